package hold

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/runtimehost/runtime-host/rootauth"
)

// pipeFile names the pipe that is a starting host's stdin. The host starts no turn until the pipe has
// no writer, so each client that races to start it can hold it, and one that dies lets go.
const pipeFile = ".hold"

// openPipe returns both ends of the root's pipe, which it makes if it may. They are nil if there is nothing to hold.
func openPipe(root string, create bool) (r, w *os.File) {
	if create {
		_, err := rootauth.Inspect(root)
		create = err == nil // a host makes a root only of an empty directory
	}
	if create {
		_ = unix.Mkfifo(filepath.Join(root, pipeFile), 0o600) // another client may have been first
	}
	if r = openPipeEnd(root, unix.O_RDONLY); r != nil {
		if w = openPipeEnd(root, unix.O_WRONLY); w != nil {
			return r, w
		}
		r.Close()
	}
	if !create {
		return nil, nil
	}
	r, w, _ = os.Pipe() // as on a full disk: the other clients can't join this one
	return r, w
}

// joinPipe is nil unless the root has a pipe that somebody reads.
func joinPipe(root string) *os.File { return openPipeEnd(root, unix.O_WRONLY) }

func removePipe(root string) {
	if path := filepath.Join(root, pipeFile); isPipe(path) {
		_ = os.Remove(path) // one that stays is used again
	}
}

func openPipeEnd(root string, mode int) *os.File {
	path := filepath.Join(root, pipeFile)
	if !isPipe(path) {
		return nil
	}
	fd, err := unix.Open(path, mode|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	// Only the open must not wait. On macOS, a poll of a named pipe misses its end.
	_ = unix.SetNonblock(fd, false)
	return os.NewFile(uintptr(fd), path)
}

func isPipe(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeNamedPipe
}
