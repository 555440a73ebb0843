package fsys

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// writebackBytes is how much of a large write the disk is given at a time.
const writebackBytes = 256 << 10

// WriteAt has the disk start on a large write while the rest is being copied.
// That waits for nothing, so the disk's later errors are left for Sync to report.
func (f osFile) WriteAt(p []byte, offset int64) (written int, err error) {
	for len(p)-written > writebackBytes {
		at := offset + int64(written)
		// A piece ends with a page, lest the next one wait for a page that is being written.
		n, err := f.File.WriteAt(p[written:written+writebackBytes-int(at%writebackBytes)], at)
		if written += n; err != nil {
			return written, err
		}
		// Any other error only means that the hint isn't taken here.
		if err := unix.SyncFileRange(int(f.Fd()), at, int64(n), unix.SYNC_FILE_RANGE_WRITE); errors.Is(err, unix.EIO) || errors.Is(err, unix.ENOSPC) {
			return written, &fs.PathError{Op: "write", Path: f.Name(), Err: err}
		}
	}
	n, err := f.File.WriteAt(p[written:], offset+int64(written))
	return written + n, err
}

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
