package registry

import (
	"cmp"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

const (
	// restAfter is how long a session goes unused before it leaves memory.
	restAfter = time.Second
	// crowd is the number of loaded sessions past which idle ones leave at once.
	crowd = 512
)

// slot is the place of one session id in memory, while it is loaded or wanted.
type slot struct {
	g  *Registry
	id string

	mu     sync.Mutex // held while the session is loaded, unloaded or renamed
	runner *runner.Runner

	// Guarded by the registry's lock.
	refs          int
	holds         bool // runner is set
	used, resting bool // since the timer was armed; a timer is armed

	marked bool // cache/active has its file; guarded by the runner's lock
}

func (s *slot) load() (*runner.Runner, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runner != nil {
		return s.runner, nil
	}
	g := s.g
	if g.isClosing() {
		return nil, runner.ErrDraining()
	}
	dir := g.path("sessions", s.id)
	exists, err := g.exists(dir)
	if err != nil {
		return nil, err
	} else if !exists {
		return nil, g.absence(s.id)
	}
	if doomed, err := fsys.Exists(g.Host.FS, g.doomPath(s.id)); err != nil {
		return nil, err
	} else if doomed {
		return nil, cmp.Or(s.erase(), runner.ErrRemoved(s.id))
	}
	r, err := runner.Open(g.Host, dir, s)
	if err != nil {
		return nil, err
	}
	if found := r.Snapshot(&protocol.SessionQueryInput{OmitQueue: true}).Session.SessionID; found != s.id {
		r.Discard()
		return nil, &storage.Damage{Position: storage.Start(), Path: dir + "/" + storage.Start().File(), Reason: "the ledger is that of the session " + found}
	}
	s.marked, _ = fsys.Exists(g.Host.FS, s.marker())
	s.set(r)
	r.Start()
	return r, nil
}

// exists reports whether a session's directory exists, durably.
func (g *Registry) exists(dir string) (bool, error) {
	g.naming.Lock()
	defer g.naming.Unlock()
	if err := g.secureLocked(); err != nil {
		return false, err
	}
	return fsys.Exists(g.Host.FS, dir)
}

func (s *slot) set(r *runner.Runner) {
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	s.runner, s.holds = r, r != nil
}

func (s *slot) release() {
	g := s.g
	g.mu.Lock()
	s.refs--
	restNow := s.refs == 0 && s.holds && len(g.slots) > crowd
	s.touchLocked()
	g.mu.Unlock()
	if restNow {
		s.rest()
	}
}

// touchLocked forgets an empty slot, or else has a timer look at it again.
func (s *slot) touchLocked() {
	switch {
	case !s.holds:
		if s.refs == 0 && s.g.slots[s.id] == s {
			delete(s.g.slots, s.id)
		}
	case s.resting:
		s.used = true
	case !s.g.closing:
		s.resting, s.used = true, false
		s.g.Host.After(restAfter, s.timeUp)
	}
}

func (s *slot) timeUp() {
	s.g.mu.Lock()
	used := s.used
	if s.resting = false; used {
		s.touchLocked()
	}
	s.g.mu.Unlock()
	if !used {
		s.rest()
	}
}

// rest unloads an idle session. One that has subscribers only gives up its descriptors.
func (s *slot) rest() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runner == nil {
		return
	}
	g, emptied := s.g, false
	s.runner.Rest(func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		if s.refs == 0 {
			s.runner, s.holds = nil, false
			s.touchLocked()
			emptied = len(g.slots) == 0
		}
		return !s.holds
	})
	if emptied && g.Emptied != nil {
		g.Host.Go(g.Emptied)
	}
}

func (s *slot) marker() string { return s.g.path("cache", "active", s.id) }

// Working implements [runner.Observer]. The marker is not synced, and may fail
// to be written: the audit finds the session then, a moment after start-up.
func (s *slot) Working() {
	if s.marked {
		return
	}
	s.marked = true
	files := s.g.Host.FS
	if err := fsys.WriteFile(files, s.marker(), nil); errors.Is(err, fs.ErrNotExist) && fsys.EnsureDir(files, s.g.path("cache", "active")) == nil {
		_ = fsys.WriteFile(files, s.marker(), nil)
	}
}

// Rested implements [runner.Observer].
func (s *slot) Rested(durable *session.State, end storage.Position) {
	s.Changed(durable, end)
	if s.marked && !durable.HasWork() {
		s.marked = s.g.Host.FS.RemoveAll(s.marker()) != nil
	}
	s.g.saveCatalogSoon()
}

// Changed implements [runner.Observer].
func (s *slot) Changed(durable *session.State, end storage.Position) {
	s.g.catalog.put(&entry{Summary: durable.Summary(), End: end, HasWork: durable.HasWork()})
}

// Busy implements [runner.Observer].
func (s *slot) Busy(busy bool) {
	if busy {
		s.g.Busy(1)
	} else {
		s.g.Busy(-1)
	}
}

// Idle implements [runner.Observer].
func (s *slot) Idle() {
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	s.touchLocked()
}
