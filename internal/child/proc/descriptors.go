package proc

import (
	"errors"
	"os"
	"syscall"
)

// The ends of a pipe.
const (
	readEnd  = 0
	writeEnd = 1
)

// newPipe returns one end for the host's poller, and the other, blocking, for a child.
func newPipe(ourEnd int) (ours *os.File, theirs int, err error) {
	var fds [2]int
	if err := pipe(&fds); err != nil {
		return nil, 0, os.NewSyscallError("pipe", err)
	}
	return polled(fds[ourEnd], "pipe"), fds[1-ourEnd], nil
}

func newSocket() (ours *os.File, theirs int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, 0, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return polled(fds[0], "keeper"), fds[1], nil
}

func polled(fd int, name string) *os.File {
	_ = syscall.SetNonblock(fd, true) // can't fail on a new descriptor
	return os.NewFile(uintptr(fd), name)
}

// send writes a message, with descriptors attached to its first byte.
func send(socket *os.File, message []byte, fds []int) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var n int
	var sendErr error
	err = raw.Write(func(fd uintptr) bool {
		// macOS refuses descriptors that don't fit the socket's buffer with their bytes.
		n, sendErr = syscall.SendmsgN(int(fd), message[:min(len(message), firstWrite)], syscall.UnixRights(fds...), nil, 0)
		return !errors.Is(sendErr, syscall.EAGAIN)
	})
	if err = errors.Join(err, sendErr); err == nil && n < len(message) {
		_, err = socket.Write(message[n:])
	}
	return err
}
