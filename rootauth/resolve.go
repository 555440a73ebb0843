// Package rootauth decides who owns a root.
//
// The owner is the process that holds an exclusive flock on the root directory
// itself. No file's deletion frees that lock, and the owner's death always does.
// Three files go with it:
//
//	root.json   the format and the root's id, written once
//	host.sock   where the owner accepts connections
//	host.json   the owner's epoch, pid and endpoint; only a hint without the lock
//
// A host calls [Acquire]. Everyone else calls [Inspect], which writes nothing.
package rootauth

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Resolve returns the absolute path of the root that dir names. An empty dir
// means RUNTIME_HOST_ROOT, or else runtime-host in the user's state directory.
// A leading ~ is the user's home. The root need not exist.
func Resolve(dir string) (string, error) {
	if dir == "" {
		dir = os.Getenv("RUNTIME_HOST_ROOT")
	}
	if dir == "" {
		dir = filepath.Join(stateDir(), "runtime-host")
	}
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("can't find the root %s: %w; give --root or set RUNTIME_HOST_ROOT", dir, err)
		}
		dir = home + dir[1:]
	}
	return filepath.Abs(dir)
}

func stateDir() string {
	if runtime.GOOS == "darwin" {
		return "~/Library/Application Support"
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir
	}
	return "~/.local/state"
}
