package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"github.com/runtimehost/runtime-host/protocol"
)

// rootDir is the absolute path of the root on this machine. It touches nothing.
func (a *app) rootDir() (string, error) {
	if dir := cmp.Or(a.rootFlag, os.Getenv(protocol.EnvRoot)); dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "runtime-host"), err
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "runtime-host"), err
}
