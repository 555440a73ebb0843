package rootauth

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// maxSocketPath is what a socket's address holds on macOS; Linux allows a little more.
const maxSocketPath = 103

// SocketPath is where a host of the root at path listens, unless that is too
// long for a socket. A client may dial it first, and [Inspect] if that fails.
func SocketPath(path string) string { return filepath.Join(path, socketFile) }

// Listen binds the root's socket. The listener's connections are *net.UnixConn,
// and it goes on accepting if the socket is deleted. After closing it, the
// owner may listen again.
func (o *Owner) Listen() (net.Listener, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.released:
		return nil, errors.New("the root was released")
	case o.listener != nil && o.listener.socket() != nil:
		return nil, errors.New("the host is listening already")
	}
	l := &listener{endpoint: SocketPath(o.path)}
	var err error
	if o.listener != nil {
		l.endpoint = o.listener.endpoint
	} else if len(l.endpoint) > maxSocketPath {
		if l.endpoint, err = shortEndpoint(o.stat); err != nil {
			return nil, err
		}
	}
	if l.current, l.file, err = o.bind(l.endpoint); err != nil {
		return nil, fmt.Errorf("can't listen on %s: %w", l.endpoint, err)
	}
	o.listener = l
	o.wakeGuard()
	return l, nil
}

// shortName names a socket outside its root. While the lock is held no other
// directory can have these numbers, so the name is the holder's alone.
func shortName(root fs.FileInfo) string {
	stat := root.Sys().(*syscall.Stat_t)
	return fmt.Sprintf("%x-%x.sock", stat.Dev, stat.Ino)
}

func shortEndpoint(root fs.FileInfo) (string, error) {
	name := fmt.Sprintf("runtime-host-%d", os.Geteuid())
	// The last is for when another user has taken the usual name.
	dirs := []string{"/tmp/" + name, filepath.Join(os.TempDir(), name), fmt.Sprintf("/tmp/%s-%d", name, os.Getpid())}
	var err error
	for _, dir := range dirs {
		endpoint := filepath.Join(dir, shortName(root))
		if filepath.IsAbs(endpoint) && len(endpoint) <= maxSocketPath {
			if err = makePrivateDir(dir); err == nil {
				return endpoint, nil
			}
		}
	}
	return "", fmt.Errorf("the root's path is too long for a socket, and there is no other place for one: %w; choose a shorter path", err)
}

func makePrivateDir(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	stat, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !stat.IsDir() || ownerOf(stat) != os.Geteuid() {
		return fmt.Errorf("%s is not this user's directory", dir)
	}
	return os.Chmod(dir, 0o700)
}

func (o *Owner) bind(endpoint string) (*net.UnixListener, fs.FileInfo, error) {
	if dir := filepath.Dir(endpoint); dir != o.path {
		if err := makePrivateDir(dir); err != nil {
			return nil, nil, err
		}
	}
	if err := o.unlinkSocket(endpoint); err != nil {
		return nil, nil, err
	}
	// Linux gives the file the descriptor's mode. macOS refuses this, and there
	// the private directory covers the instant until the Chmod below.
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = syscall.Fchmod(int(fd), 0o600) })
	}}
	bound, err := config.Listen(context.Background(), "unix", endpoint)
	if err != nil {
		return nil, nil, err
	}
	socket := bound.(*net.UnixListener)
	socket.SetUnlinkOnClose(false) // by then the name may be a successor's
	file, err := os.Lstat(endpoint)
	if err == nil && file.Mode().Perm() != 0o600 {
		err = os.Chmod(endpoint, 0o600)
	}
	if err != nil {
		socket.Close()
		return nil, nil, err
	}
	return socket, file, nil
}

func (o *Owner) unlinkSocket(endpoint string) error {
	if filepath.Dir(endpoint) == o.path {
		return ignoreMissing(o.dir.Remove(socketFile))
	}
	return ignoreMissing(os.Remove(endpoint))
}

// listener accepts on whichever socket is bound to its endpoint now.
type listener struct {
	endpoint string

	mu      sync.Mutex
	current *net.UnixListener // nil once closed
	file    fs.FileInfo
}

func (l *listener) socket() *net.UnixListener {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		socket := l.socket()
		if socket == nil {
			return nil, net.ErrClosed
		}
		if conn, err := socket.Accept(); !errors.Is(err, net.ErrClosed) {
			return conn, err
		}
	}
}

func (l *listener) Addr() net.Addr { return &net.UnixAddr{Net: "unix", Name: l.endpoint} }

func (l *listener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	socket := l.current
	if l.current = nil; socket == nil {
		return nil
	}
	return socket.Close()
}

// unreachable reports whether an open listener has lost its name.
func (l *listener) unreachable() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, err := os.Lstat(l.endpoint)
	return l.current != nil && (err != nil || !os.SameFile(file, l.file))
}

func (l *listener) replace(socket *net.UnixListener, file fs.FileInfo) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current != nil {
		socket, l.current, l.file = l.current, socket, file
	}
	socket.Close()
}
