package rootauth

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
)

// Format is the newest layout of a root that this version reads and writes.
const Format = 1

const (
	identityFile = "root.json"
	infoFile     = "host.json"
	lastInfoFile = ".host.json.last" // of a predecessor that left its host.json behind
	socketFile   = "host.sock"
	sessionsDir  = "sessions"
	configFile   = "config.toml" // the user's, who may write it before the first start
)

var (
	// ErrNoRoot marks a path at which no root has been made yet.
	ErrNoRoot = errors.New("no root")
	// ErrRefused marks a path that can't be used as a root. It is left untouched.
	ErrRefused = errors.New("not usable as a root")
)

func refuse(path, reason string, args ...any) error {
	return fmt.Errorf("%s is %w: %s", path, ErrRefused, fmt.Sprintf(reason, args...))
}

func noRoot(path string) error {
	return fmt.Errorf("there is %w at %s; check --root and RUNTIME_HOST_ROOT", ErrNoRoot, path)
}

// identity is the content of root.json.
type identity struct {
	Format int    `json:"format"`
	RootID string `json:"rootId"`
}

// readIdentity returns ErrNoRoot for a directory that may become a root.
func readIdentity(path string) (identity, error) {
	file := filepath.Join(path, identityFile)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = explainMissing(path)
		// A first start may have made the root since the read.
		if again, readErr := os.ReadFile(file); readErr == nil {
			data, err = again, nil
		}
	}
	if err != nil {
		return identity{}, err
	}
	var id identity
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &id)
	switch {
	case id.Format > Format:
		return id, refuse(path, "it has format %d, and this version knows formats up to %d; use a newer runtime-host", id.Format, Format)
	case err != nil || id.Format < 1 || id.RootID == "":
		return identity{}, refuse(path, "its %s is garbled. %s", identityFile, restoreAdvice(file))
	}
	return id, nil
}

// explainMissing says what a directory without root.json is.
func explainMissing(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return noRoot(path)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, ".") || name == configFile })
	switch {
	case len(names) == 0:
		return noRoot(path)
	case slices.Contains(names, sessionsDir):
		return refuse(path, "it has a %s folder but no %s. %s", sessionsDir, identityFile, restoreAdvice(filepath.Join(path, identityFile)))
	}
	return refuse(path, "it holds other files, such as %q; choose an empty or new directory", slices.Min(names))
}

func restoreAdvice(file string) string {
	return fmt.Sprintf(`If this is a root, its sessions are unharmed: restore that file, or write {"format":%d,"rootId":"%s"} to %s. Otherwise choose another directory`,
		Format, uuid.NewString(), file)
}

// makeIdentity turns a locked, empty directory into a root. Until its last
// step the directory holds only a dotfile, so after a crash it still counts as empty.
func makeIdentity(dir *os.Root) (identity, error) {
	id := identity{Format, uuid.NewString()}
	var parent sync.WaitGroup // ends before the rename, since a later start won't make up for it
	parent.Go(func() { syncParent(dir.Name()) })
	temp, err := stageFile(dir, identityFile, id, true)
	if parent.Wait(); err != nil {
		return id, err
	}
	return id, placeFile(dir, temp, identityFile, true)
}

// makeDirs is os.MkdirAll with a mode that no umask changes.
func makeDirs(path string) error {
	err := os.Mkdir(path, 0o700)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		if err := makeDirs(parent); err != nil {
			return err
		}
		syncParent(parent)
		err = os.Mkdir(path, 0o700)
	}
	switch {
	case err == nil:
		return os.Chmod(path, 0o700)
	case errors.Is(err, fs.ErrExist):
		return nil
	}
	return err
}

// syncParent makes path's own entry durable, where the user may read the parent.
func syncParent(path string) {
	if parent, err := os.Open(filepath.Dir(path)); err == nil {
		_ = parent.Sync()
		parent.Close()
	}
}

// replaceFile atomically gives name one line of JSON. Only the lock's holder calls it.
func replaceFile(dir *os.Root, name string, value any, durable bool) error {
	temp, err := stageFile(dir, name, value, durable)
	if err != nil {
		return err
	}
	return placeFile(dir, temp, name, durable)
}

// stageFile writes the next content of name to a dotfile.
func stageFile(dir *os.Root, name string, value any, durable bool) (temp string, err error) {
	line, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	temp = "." + name + ".new"
	f, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	_, err = f.Write(append(line, '\n'))
	if err == nil {
		err = f.Chmod(0o600)
	}
	if err == nil && durable {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = dir.Remove(temp)
	}
	return temp, err
}

func placeFile(dir *os.Root, temp, name string, durable bool) error {
	if err := dir.Rename(temp, name); err != nil {
		_ = dir.Remove(temp)
		return err
	}
	if !durable {
		return nil
	}
	self, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer self.Close()
	return self.Sync()
}
