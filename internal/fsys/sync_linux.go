package fsys

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// syncData is fdatasync, which covers the file's length but not its times.
func syncData(f *os.File) error {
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
