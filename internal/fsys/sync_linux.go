package fsys

import (
	"errors"
	"io/fs"
	"syscall"
)

// Sync is fdatasync, which covers the file's length but not its times.
// Elsewhere it is os.File's, which on macOS is F_FULLFSYNC.
func (f osFile) Sync() error {
	for {
		err := syscall.Fdatasync(int(f.Fd()))
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return &fs.PathError{Op: "sync", Path: f.Name(), Err: err}
		}
	}
}
