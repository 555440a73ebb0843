package catalogfile

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/fsys"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func texts(all ...string) func(func([]byte) bool) {
	return func(yield func([]byte) bool) {
		for _, text := range all {
			if !yield([]byte(text)) {
				return
			}
		}
	}
}

func read(f *File) (all []string) {
	f.Read(func(text []byte) { all = append(all, string(text)) })
	return all
}

var three = []string{`{"n":1}`, `{"n":2}`, `{"n":3}`}

const recordBytes = len(`{"n":1}` + "\n00000000\n")

func written(t *testing.T) (*File, []byte) {
	f := In(fsys.OS, t.TempDir())
	check(t, f.Replace(texts(three[:2]...)))
	check(t, f.Append(texts(three[2])))
	data, err := os.ReadFile(f.Path())
	check(t, err)
	return f, data
}

func TestAFileThatIsCutAnywhereKeepsItsWholeRecords(t *testing.T) {
	f, data := written(t)
	for size := range len(data) + 1 {
		check(t, os.WriteFile(f.Path(), data[:size], 0o600))
		if got, want := read(f), three[:(size+1)/recordBytes]; !slices.Equal(got, want) {
			t.Errorf("cut to %d bytes: read %q, want %q", size, got, want)
		}
		if err := f.Append(texts(three[0])); errors.Is(err, ErrReplace) != (size == 0 || size%recordBytes != 0) {
			t.Errorf("cut to %d bytes: appending gave %v", size, err)
		}
	}
}

func TestDamageCostsOnlyTheRecordsThatItTouches(t *testing.T) {
	f, data := written(t)
	for at := range data {
		spoilt := slices.Clone(data)
		spoilt[at] ^= 1
		check(t, os.WriteFile(f.Path(), spoilt, 0o600))
		want := slices.Delete(slices.Clone(three), at/recordBytes, min((at+1)/recordBytes+1, len(three)))
		if got := read(f); !slices.Equal(got, want) || f.Records() != 0 {
			t.Errorf("with byte %d flipped: read %q, want %q, and %d are taken for sound", at, got, want, f.Records())
		}
	}
}

func TestNothingIsAppendedToAFileThatAnotherHasChanged(t *testing.T) {
	for _, change := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, int64(recordBytes)) }} {
		f, _ := written(t)
		check(t, change(f.Path()))
		if err := f.Append(texts(three[0])); !errors.Is(err, ErrReplace) {
			t.Errorf("appending gave %v", err)
		}
	}
}

func TestARecordMayBeLongerThanTheBuffers(t *testing.T) {
	f, _ := written(t)
	long := `"` + strings.Repeat("x", 3*bufferBytes) + `"`
	check(t, f.Append(texts(long, three[0])))
	if got := read(f); !slices.Equal(got, append(three, long, three[0])) || f.Records() != 5 {
		t.Errorf("read %d records, and %d are taken for sound", len(got), f.Records())
	}
}

func TestTheListOfAnOlderReleaseIsReadIfItsSealHolds(t *testing.T) {
	f := In(fsys.OS, t.TempDir())
	check(t, fsys.WriteCache(fsys.OS, f.Path(), json.RawMessage("["+strings.Join(three, ",")+"]")))
	if got, err := read(f), f.Append(texts(three[0])); !slices.Equal(got, three) || !errors.Is(err, ErrReplace) {
		t.Errorf("read %q, and appending gave %v", got, err)
	}
	data, err := os.ReadFile(f.Path())
	check(t, err)
	check(t, os.WriteFile(f.Path(), []byte(strings.Replace(string(data), ":2", ":7", 1)), 0o600))
	if got := read(f); got != nil {
		t.Errorf("read %q from a list with a broken seal", got)
	}
}
