package proc

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/proc/keeper"
	"github.com/runtimehost/runtime-host/internal/child/proc/wire"
	"github.com/runtimehost/runtime-host/internal/shortage"
)

// Spooling has a child's keeper hold its streams, so that it can outlive the host.
type Spooling struct {
	// Dir is made for the keeper. It is two levels inside a root, in a parent that need not exist.
	Dir string
	// Note is stored there for the next host.
	Note []byte
	// Survive is how long the child goes on with no host.
	Survive time.Duration
	// Epoch tells the keeper which host.json is this host's.
	Epoch string
}

// spoolFiles are the files of a [keeper.Spooling]. Those that the child lacks are nil.
type spoolFiles [keeper.SpoolingFiles]*os.File

// create makes the directory, and opens what the keeper needs of it. The state is locked from its first instant.
func (f *spoolFiles) create(s Spooling) (err error) {
	defer func() {
		if err != nil {
			f.closeOwn()
			_ = os.RemoveAll(s.Dir)
		}
	}()
	if err := errors.Join(MakeDir(filepath.Dir(s.Dir)), MakeDir(s.Dir)); err != nil {
		return err
	}
	if f[keeper.StateFile], err = createFile(filepath.Join(s.Dir, wire.StateFile), wire.State{Version: wire.Version}.Bytes()); err != nil {
		return err
	}
	if err := syscall.Flock(int(f[keeper.StateFile].Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	note, err := createFile(filepath.Join(s.Dir, wire.NoteFile), s.Note)
	if note.Close(); err != nil {
		return err
	}
	if f[keeper.DirFile], err = os.Open(s.Dir); err != nil {
		return err
	}
	f[keeper.ListenerFile], err = socketIn(s.Dir, func(fd int, address syscall.Sockaddr) error {
		if err := syscall.Bind(fd, address); err != nil {
			return err
		}
		return errors.Join(os.Chmod(filepath.Join(s.Dir, wire.SocketFile), 0o600), syscall.Listen(fd, 8))
	})
	return err
}

func createFile(path string, data []byte) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = file.Write(data)
		_ = file.Chmod(0o600) // whatever the umask
	}
	return file, err
}

// closeOwn closes the files that create opened.
func (f *spoolFiles) closeOwn() {
	for i := range keeper.StdoutFile {
		f[i].Close()
		f[i] = nil
	}
}

// numbers returns the descriptors of the files that are open, and a bit for each. They must stay open while those are used.
func (f *spoolFiles) numbers() (fds []int, bits uint8) {
	for i, file := range f {
		if raw, err := file.SyscallConn(); err == nil { // Fd would make it block
			_ = raw.Control(func(fd uintptr) { fds, bits = append(fds, int(fd)), bits|1<<i })
		}
	}
	return fds, bits
}

// socketIn returns a socket that use has bound or connected to the one in a keeper's directory.
func socketIn(dir string, use func(fd int, address syscall.Sockaddr) error) (*os.File, error) {
	const longestPath = 100 // macOS's limit is 103
	if len(dir)+len("/"+wire.SocketFile) > longestPath {
		short, done, err := shortPath(dir)
		if err != nil {
			return nil, err
		}
		defer done()
		dir = short
	}
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	socket := polled(fd, "keeper")
	if err := use(fd, &syscall.SockaddrUnix{Name: dir + "/" + wire.SocketFile}); err != nil {
		socket.Close()
		return nil, err
	}
	return socket, nil
}

// ReadState returns what a spooling keeper says of its child, and whether that keeper lives. It is safe beside a host.
func ReadState(dir string) (state wire.State, lives bool, err error) {
	state, _, lives, err = readState(dir)
	return state, lives, err
}

func readState(dir string) (state wire.State, keys *wire.Keys, lives bool, err error) {
	file, err := os.Open(filepath.Join(dir, wire.StateFile))
	if err != nil {
		return state, nil, false, err
	}
	defer file.Close()
	lives = errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	data, err := io.ReadAll(file)
	state, keys = wire.ParseState(data)
	return state, keys, lives, err
}

// resumeKeeper wakes a keeper that may be stopped. While it holds its lock, the pid in its state is its own.
func resumeKeeper(dir string) {
	if state, lives, _ := ReadState(dir); lives && state.Version == wire.Version && state.KeeperPid > 1 {
		_ = syscall.Kill(int(state.KeeperPid), syscall.SIGCONT)
	}
}

// awaitLastState waits for a keeper to be gone.
func awaitLastState(dir string) (wire.State, *wire.Keys) {
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 100*time.Millisecond) {
		state, keys, lives, err := readState(dir)
		if errors.Is(err, fs.ErrNotExist) || state.Phase >= wire.Gone || !lives && shortage.Of(err) == "" {
			return state, keys
		}
		time.Sleep(pause)
	}
}
