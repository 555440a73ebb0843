package app

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/runtimehost/runtime-host/protocol"
)

// Directory resolves a directory given on the command line; empty means the
// working one. On another machine it stays as it is, and empty means home.
func (a *App) Directory(dir string) (string, error) {
	if a.SSH != "" {
		if dir == "" {
			return "", nil
		}
		if !filepath.IsAbs(dir) {
			return "", Usagef("%q is relative, and with --ssh there is no working directory; give an absolute path", dir)
		}
		return filepath.Clean(dir), nil
	}
	// Links are resolved, so that a directory has one session by whatever path it is reached.
	path, err := filepath.Abs(dir)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		_, err = os.Stat(path + "/.")
	}
	if err != nil {
		return "", fmt.Errorf("the directory %q can't be used: %w; choose one that exists", cmp.Or(dir, "."), err)
	}
	return path, nil
}

// EnclosingSession is the id of the session whose turn or agent runs this
// command, if that belongs to the root in use.
func (a *App) EnclosingSession() string {
	id := os.Getenv(protocol.EnvSessionID)
	if id == "" || a.SSH != "" {
		return ""
	}
	if a.RootFlag != "" {
		root, _ := a.RootDir()
		chosen, _ := os.Stat(root)
		own, _ := os.Stat(os.Getenv(protocol.EnvRoot))
		if !os.SameFile(chosen, own) {
			return ""
		}
	}
	return id
}
