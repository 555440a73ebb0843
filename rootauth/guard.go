package rootauth

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// A deleted file is put back once deletions have paused for quietPeriod, so
	// that `rm -rf` can finish, and after longestWait in any case.
	quietPeriod = 400 * time.Millisecond
	longestWait = 3 * time.Second
	// The removal of a directory that is held open raises no event. But it must
	// be emptied first, so the guard looks this often while a file is missing.
	missingPoll = 50 * time.Millisecond
	// blindPoll is for when the system has no watch to spare.
	blindPoll = time.Second
)

// guard keeps the root's files in place and reports its loss. While all is well
// it sleeps on its watches, with no timer.
//
// Those are the system's own, since fsnotify can't watch a parent for a rename
// alone: every write in /tmp or the user's home would wake the host. On macOS
// it would also open each file there, and it overlooks sockets.
func (o *Owner) guard() {
	defer close(o.done)
	watch, _ := newDirWatch(o.wakeGuard)
	if watch != nil {
		// Closing a watch takes milliseconds, for which the lock need not be held.
		defer func() { go watch.close() }()
	}
	var missingSince, lastChange time.Time
	for {
		watching := watch != nil && o.addWatches(watch)
		if err := o.checkPlace(); err != nil {
			o.lost <- err
			return
		}
		var timer <-chan time.Time
		if !o.incomplete() {
			missingSince = time.Time{}
			if !watching {
				timer = time.After(blindPoll)
			}
		} else {
			now := time.Now()
			if missingSince.IsZero() {
				missingSince, lastChange = now, now
			}
			if now.Sub(lastChange) > quietPeriod || now.Sub(missingSince) > longestWait {
				o.repair()
				missingSince = time.Time{}
			}
			timer = time.After(missingPoll)
		}
		select {
		case <-o.stop:
			return
		case <-o.changed:
			lastChange = time.Now()
		case <-timer:
		}
	}
}

func (o *Owner) wakeGuard() {
	select {
	case o.changed <- struct{}{}:
	default:
	}
}

// addWatches watches what is there now, and reports whether that is enough to sleep on.
func (o *Owner) addWatches(watch *dirWatch) bool {
	ok := watch.add(o.path, true) == nil
	// Deletions in here show that a removal of the whole root is still under way.
	_ = watch.add(filepath.Join(o.path, sessionsDir), true)
	for dir := filepath.Dir(o.path); dir != "/"; dir = filepath.Dir(dir) {
		// A directory that the user can't read is hardly one that they will rename.
		if err := watch.add(dir, false); err != nil && !errors.Is(err, fs.ErrPermission) {
			ok = false
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if l := o.listener; l != nil && filepath.Dir(l.endpoint) != o.path {
		ok = watch.add(filepath.Dir(l.endpoint), true) == nil && ok
	}
	return ok
}

// checkPlace returns an error if the path no longer leads to the root that was locked.
func (o *Owner) checkPlace() error {
	stat, err := os.Stat(o.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("the root %s was removed or renamed", o.path)
	case err == nil && !os.SameFile(stat, o.stat):
		return fmt.Errorf("the root %s was replaced by another directory", o.path)
	}
	_, err = o.dir.Lstat(sessionsDir)
	if o.sawSessions && errors.Is(err, fs.ErrNotExist) {
		if o.restoredIdentity {
			_ = o.dir.Remove(identityFile) // it would be all that a slow removal leaves
		}
		return fmt.Errorf("the root %s was emptied: its %s folder is gone", o.path, sessionsDir)
	}
	o.sawSessions = o.sawSessions || err == nil
	return nil
}

// incomplete reports whether one of the owner's files is missing.
func (o *Owner) incomplete() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.lacks(identityFile) || o.info != nil && o.lacks(infoFile) || o.listener != nil && o.listener.unreachable()
}

// repair puts back what it can. What fails is still missing at the next look.
func (o *Owner) repair() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.lacks(identityFile) {
		o.restoredIdentity = replaceFile(o.dir, identityFile, o.id, true) == nil
	}
	if l := o.listener; l != nil && l.unreachable() {
		if socket, file, err := o.bind(l.endpoint); err == nil {
			l.replace(socket, file)
		}
	}
	if o.info != nil && o.lacks(infoFile) {
		_ = replaceFile(o.dir, infoFile, o.info, false)
	}
}

func (o *Owner) lacks(name string) bool {
	_, err := o.dir.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}
