package fsys_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/runtimehost/runtime-host/internal/fsys"
)

func TestWritesOfAnySizeLandWhereTheyAreAimed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	file, err := fsys.OS.Open(path, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var want []byte
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{1 << 20, 0, 7, 256 << 10, 256<<10 + 1, 3<<20 - 5} {
		data := make([]byte, size)
		_, _ = random.Read(data)
		if n, err := file.WriteAt(data, int64(len(want))); n != size || err != nil {
			t.Fatalf("wrote %d of %d bytes: %v", n, size, err)
		}
		want = append(want, data...)
	}
	if err := file.Sync(); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); !bytes.Equal(got, want) {
		t.Fatalf("the file's %d bytes are not the %d that were written (%v)", len(got), len(want), err)
	}
}
