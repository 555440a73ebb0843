package launch

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAnUntouchedDirectoryIsUsedAgain(t *testing.T) {
	for name, use := range map[string]func(dir string) error{
		"untouched": func(string) error { return nil },
		"a file":    func(dir string) error { return os.WriteFile(dir+"/notes", nil, 0o600) },
		"opened up": func(dir string) error { return os.Chmod(dir, 0o755) },
		"a link":    func(dir string) error { return errors.Join(os.Rename(dir, dir+"2"), os.Symlink(dir+"2", dir)) },
	} {
		s := spares{dir: t.TempDir()}
		used, next := filepath.Join(s.dir, "used"), filepath.Join(s.dir, "next")
		if err := errors.Join(os.Mkdir(used, 0o700), use(used)); err != nil {
			t.Fatal(err)
		}
		if want := name == "untouched"; s.keep(used) != want || s.place(next) != want || isPristine(next) != want {
			t.Errorf("%s: used again is not %v", name, want)
		}
	}
}
