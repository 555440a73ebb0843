package index_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/journal/index"
	"github.com/runtimehost/runtime-host/storage"
)

// filled returns an index that has been flushed and reopened many times, and what it must hold.
func filled(t *testing.T, dir string) (index.Manifest, map[string][]storage.Position) {
	random, want := rand.New(rand.NewPCG(1, 1)), map[string][]storage.Position{}
	var manifest index.Manifest
	seq := int64(0)
	for range 40 {
		x := index.Open(fsys.OS, dir, manifest)
		for range random.IntN(600) {
			seq++
			key := fmt.Sprint(random.IntN(6000))
			if random.IntN(20) == 0 {
				key = "spans many blocks"
			}
			at := storage.Position{Seq: seq, Segment: seq/100*100 + min(seq%100, 1), Offset: seq * 7}
			x.Add(key, at)
			want[key] = append(want[key], at)
		}
		var err error
		if manifest, err = x.Flush(200, uint32(seq)); err != nil || x.Sweep() != nil {
			t.Fatal(err)
		}
		x.Close()
	}
	return manifest, want
}

func TestLookupsAgreeWithAMap(t *testing.T) {
	dir := t.TempDir()
	manifest, want := filled(t, dir)
	if files, _ := os.ReadDir(dir); len(files) != len(manifest.Runs) || len(files) > 6 {
		t.Errorf("%d files for %d runs", len(files), len(manifest.Runs))
	}
	x := index.Open(fsys.OS, dir, manifest)
	defer x.Close()
	for n := range 1000 {
		want[fmt.Sprint("absent", n)] = nil
	}
	for key, positions := range want {
		if got, err := x.Lookup(key); err != nil || !slices.Equal(got, positions) {
			t.Fatalf("%s: got %v, %v; want %v", key, got, err, positions)
		}
	}
}

func TestACorruptRunNeverGivesAWrongAnswer(t *testing.T) {
	dir := t.TempDir()
	manifest, want := filled(t, dir)
	files, _ := filepath.Glob(dir + "/*")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		data[len(data)/2] ^= 4
		if err := os.WriteFile(file, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	x, noticed := index.Open(fsys.OS, dir, manifest), false
	defer x.Close()
	for key, positions := range want {
		got, err := x.Lookup(key)
		if errors.Is(err, index.ErrCorrupt) {
			noticed = true
		} else if !slices.Equal(got, positions) {
			t.Fatalf("%s: got %v, %v; want %v", key, got, err, positions)
		}
	}
	if !noticed {
		t.Error("no lookup noticed the flipped bits")
	}
}
