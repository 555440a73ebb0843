package rootauth

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// ErrOwned marks a root whose lock another process holds.
var ErrOwned = errors.New("another host owns the root")

const (
	// ownerPatience covers a killed host whose descriptors are still being closed.
	ownerPatience = 500 * time.Millisecond
	// readerPatience covers readers, whose probes hold the lock shared for an instant.
	readerPatience = 10 * time.Second
)

// dirLock is a held lock: a *flock.Flock, or the *os.File that [Owner.Exec] passed on.
type dirLock interface {
	Stat() (fs.FileInfo, error)
	Close() error
}

func newLock(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

// isLocked probes the lock without keeping it.
func isLocked(path string) (bool, error) {
	probe := newLock(path)
	free, err := probe.TryRLock()
	if err != nil {
		return false, err
	}
	return !free, probe.Close()
}

func takeLock(path string) (dirLock, error) {
	lock, start := newLock(path), time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, 16*time.Millisecond) {
		won, err := lock.TryLock()
		if err != nil {
			return nil, refuse(path, "it can't be locked (%v); choose a directory of your own on a local disk", err)
		}
		if won {
			// Some file systems accept every lock and enforce none.
			if held, err := isLocked(path); err == nil && !held {
				lock.Close()
				return nil, refuse(path, "its file system ignores locks, so two hosts could run; choose a directory on a local disk")
			}
			return lock, nil
		}
		status, _ := Inspect(path)
		if waited := time.Since(start); waited > readerPatience || status.Live && (waited > ownerPatience || answers(status.Endpoint)) {
			if status.Endpoint != "" {
				return nil, fmt.Errorf("%w %s (pid %d, version %s); use that one, or end it with `runtime-host shutdown`", ErrOwned, path, status.Host.PID, status.Host.Version)
			}
			return nil, fmt.Errorf("%w %s: one is starting or stopping, or a repair is under way; try again shortly", ErrOwned, path)
		}
		time.Sleep(pause/2 + rand.N(pause))
	}
}

// answers tells a working host, which hangs up on a caller with nothing to say,
// from a dying one, which resets the connection. It spares the losers of an
// election their wait, during which they could undo a shutdown.
func answers(endpoint string) bool {
	if endpoint == "" {
		return false
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: endpoint})
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.CloseWrite()
	_ = conn.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	_, err = conn.Read(make([]byte, 1))
	return errors.Is(err, io.EOF)
}

// checkDirectory refuses a place where the lock would mean nothing.
func checkDirectory(path string) error {
	stat, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return noRoot(path)
	case err != nil:
		return err
	case !stat.IsDir():
		return refuse(path, "it is not a directory; choose an empty or new one")
	case ownerOf(stat) != os.Geteuid():
		return refuse(path, "it belongs to another user (uid %d); run as that user, or choose a directory of your own", ownerOf(stat))
	}
	if kind := sharedFileSystem(path); kind != "" {
		return refuse(path, "it is on a network file system (%s), where a lock doesn't keep out other machines; choose a directory on a local disk", kind)
	}
	return nil
}

func ownerOf(stat fs.FileInfo) int { return int(stat.Sys().(*syscall.Stat_t).Uid) }

// Hold locks an existing root, so that no host starts while its files are
// repaired. It writes nothing. The error is [ErrOwned] if a host lives.
func Hold(path string) (io.Closer, error) {
	if err := checkDirectory(path); err != nil {
		return nil, err
	}
	if _, err := readIdentity(path); err != nil {
		return nil, err
	}
	return takeLock(path)
}
