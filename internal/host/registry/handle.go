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
	// maxLoaded is the number of loaded sessions past which idle ones leave at once. It bounds
	// memory: a runner closes its files by itself when descriptors are scarce.
	maxLoaded = 512
	// maxInspected is that number for the audit, which may load every session, and none that is wanted again.
	maxInspected = 32
)

// handle counts the users of one session id, and has its runner while the session is loaded.
type handle struct {
	g  *Registry
	id string

	mu     sync.Mutex // held while the session is loaded, unloaded or renamed
	runner *runner.Runner

	// Guarded by the registry's lock.
	refs       int
	loaded     bool // runner is set
	timerArmed bool
	used       bool // since the timer was armed

	marked bool // cache/active has its file; guarded by the runner's lock
}

func (h *handle) load() (*runner.Runner, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.runner != nil {
		return h.runner, nil
	}
	g := h.g
	if g.isClosing() {
		return nil, runner.ErrDraining()
	}
	dir := g.path("sessions", h.id)
	exists, err := g.exists(dir)
	if err != nil {
		return nil, err
	} else if !exists {
		return nil, g.errMissing(h.id)
	}
	if removing, err := fsys.Exists(g.Host.FS, g.removingPath(h.id)); err != nil {
		return nil, err
	} else if removing {
		return nil, cmp.Or(h.erase(), runner.ErrRemoved(h.id))
	}
	r, err := runner.Open(g.Host, dir, h)
	if _, damaged := errors.AsType[*storage.Damage](err); damaged {
		g.catalog.markDamaged(h.id)
	}
	if err != nil {
		return nil, err
	}
	if found := r.Snapshot(&protocol.SessionQueryInput{OmitQueue: true}).Session.SessionID; found != h.id {
		r.Discard()
		return nil, &storage.Damage{Position: storage.Start(), Path: dir + "/" + storage.Start().File(), Reason: "the ledger is that of the session " + found}
	}
	h.marked, _ = fsys.Exists(g.Host.FS, h.marker())
	h.set(r)
	r.Start()
	return r, nil
}

// exists reports whether a session's directory exists, durably.
func (g *Registry) exists(dir string) (bool, error) {
	g.naming.Lock()
	defer g.naming.Unlock()
	if err := g.syncNamesLocked(); err != nil {
		return false, err
	}
	return fsys.Exists(g.Host.FS, dir)
}

func (h *handle) set(r *runner.Runner) {
	h.g.mu.Lock()
	defer h.g.mu.Unlock()
	h.runner, h.loaded = r, r != nil
}

func (h *handle) release() { h.releaseAbove(maxLoaded) }

// releaseAbove ends a use, and unloads an idle session at once if more than so many are loaded.
func (h *handle) releaseAbove(loaded int) {
	g := h.g
	g.mu.Lock()
	h.refs--
	restNow := h.refs == 0 && h.loaded && len(g.handles) > loaded
	h.touchLocked()
	g.mu.Unlock()
	if restNow {
		h.rest()
	}
}

// touchLocked drops a handle that has no runner and no user. For a loaded
// session it notes a use, and arms the timer that unloads it.
func (h *handle) touchLocked() {
	switch {
	case !h.loaded:
		if h.refs == 0 && h.g.handles[h.id] == h {
			delete(h.g.handles, h.id)
		}
	case h.timerArmed:
		h.used = true
	case !h.g.closing:
		h.timerArmed, h.used = true, false
		h.g.Host.After(restAfter, h.timeUp)
	}
}

func (h *handle) timeUp() {
	h.g.mu.Lock()
	used := h.used
	if h.timerArmed = false; used {
		h.touchLocked()
	}
	h.g.mu.Unlock()
	if !used {
		h.rest()
	}
}

// rest unloads an idle session. One that has subscribers only gives up its descriptors.
func (h *handle) rest() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.runner == nil {
		return
	}
	g, emptied := h.g, false
	h.runner.Rest(func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		if h.refs == 0 {
			h.runner, h.loaded = nil, false
			h.touchLocked()
			emptied = len(g.handles) == 0
		}
		return !h.loaded
	})
	if emptied && g.Emptied != nil {
		g.Host.Go(g.Emptied)
	}
}

func (h *handle) marker() string { return h.g.path("cache", "active", h.id) }

// Working implements [runner.Observer]. The marker is not synced, and may fail
// to be written: the audit finds the session then, a moment after start-up.
func (h *handle) Working() {
	if h.marked {
		return
	}
	h.marked = true
	files := h.g.Host.FS
	if err := fsys.WriteFile(files, h.marker(), nil); errors.Is(err, fs.ErrNotExist) && fsys.EnsureDir(files, h.g.path("cache", "active")) == nil {
		_ = fsys.WriteFile(files, h.marker(), nil)
	}
}

// Rested implements [runner.Observer].
func (h *handle) Rested(durable *session.State, end storage.Position) {
	h.Changed(durable, end)
	h.g.catalog.rest(h.id)
	if h.marked && !durable.HasWork() {
		h.marked = h.g.Host.FS.RemoveAll(h.marker()) != nil
	}
	h.g.saveCatalogSoon()
}

// Changed implements [runner.Observer].
func (h *handle) Changed(durable *session.State, end storage.Position) {
	h.g.catalog.put(entryOf(durable, end))
}

// SetBusy implements [runner.Observer].
func (h *handle) SetBusy(busy bool) {
	if busy {
		h.g.Busy(1)
	} else {
		h.g.Busy(-1)
	}
}

// Idle implements [runner.Observer].
func (h *handle) Idle() {
	h.g.mu.Lock()
	defer h.g.mu.Unlock()
	h.touchLocked()
}
