package rootauth

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// dirWatch calls a function when a watched directory changes.
type dirWatch struct {
	queue int
	dirs  map[string]watchedDir
	done  chan struct{}
}

type watchedDir struct {
	fd   int
	stat fs.FileInfo
}

func newDirWatch(changed func()) (*dirWatch, error) {
	queue, err := unix.Kqueue() // no child inherits a kqueue
	if err != nil {
		return nil, err
	}
	w := &dirWatch{queue, map[string]watchedDir{}, make(chan struct{})}
	if err := w.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD}); err != nil {
		unix.Close(queue)
		return nil, err
	}
	go func() {
		defer close(w.done)
		for events := make([]unix.Kevent_t, 1); ; changed() {
			_, err := unix.Kevent(queue, nil, events, nil)
			if err != nil && !errors.Is(err, unix.EINTR) || events[0].Filter == unix.EVFILT_USER {
				return
			}
		}
	}()
	return w, nil
}

func (w *dirWatch) change(event unix.Kevent_t) error {
	_, err := unix.Kevent(w.queue, []unix.Kevent_t{event}, nil, nil)
	return err
}

// add watches for dir's own rename and, with entries, for names that come and go in it.
func (w *dirWatch) add(dir string, entries bool) error {
	stat, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if old, ok := w.dirs[dir]; ok {
		if os.SameFile(old.stat, stat) {
			return nil
		}
		unix.Close(old.fd)
		delete(w.dirs, dir)
	}
	fd, err := unix.Open(dir, unix.O_EVTONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	notes := uint32(unix.NOTE_RENAME | unix.NOTE_DELETE | unix.NOTE_REVOKE)
	if entries {
		notes |= unix.NOTE_WRITE
	}
	if err := w.change(unix.Kevent_t{Ident: uint64(fd), Filter: unix.EVFILT_VNODE, Flags: unix.EV_ADD | unix.EV_CLEAR, Fflags: notes}); err != nil {
		unix.Close(fd)
		return err
	}
	w.dirs[dir] = watchedDir{fd, stat}
	return nil
}

func (w *dirWatch) close() {
	if w.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER}) == nil {
		<-w.done
	}
	for _, dir := range w.dirs {
		unix.Close(dir.fd)
	}
	unix.Close(w.queue)
}

// sharedFileSystem names path's file system if other machines may mount it too.
func sharedFileSystem(path string) string {
	var volume unix.Statfs_t
	if unix.Statfs(path, &volume) != nil || volume.Flags&unix.MNT_LOCAL != 0 {
		return ""
	}
	return unix.ByteSliceToString(volume.Fstypename[:])
}
