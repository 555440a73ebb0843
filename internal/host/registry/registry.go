// Package registry knows a root's sessions: it creates, finds, loads, unloads
// and removes them. An idle session holds no memory but its line in the
// catalog, and no descriptor.
//
//	sessions/<id>/          a session; it comes and goes by one rename
//	staging/<id>            one that is being made
//	staging/<id>.doomed     marks one as removed, while its processes end
//	staging/<id>.removed    one whose files are being deleted
//	staging/<id>.worktree   says that its worktree is to be deleted, unless it exists
//	removed/<id>/           an empty tombstone
//	cache/active/<id>       says that the session may have work
//	cache/catalog           every session's summary
//
// Locks are taken in this order: a handle's, a runner's, then the registry's or the catalog's, then the alarm's.
package registry

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/registry/catalogfile"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
)

// Options configure a Registry.
type Options struct {
	Host      *runner.Host
	Root      string
	Worktrees backend.Worktrees
	// Defaults is asked for each new session.
	Defaults func() (session.Defaults, error)
	// Busy gets +1 when a session starts to keep the host from exiting for idleness, and -1 when it stops.
	Busy func(delta int)
	// Emptied, if set, is called when the last loaded session has left memory.
	Emptied func()
	// Loaders is how many sessions with survivors [Registry.Recover] loads at once. With 0 it starts no goroutine.
	Loaders int
	// BlockRecords is how many idle sessions' summaries are compressed together. Zero is the default, which a simulation lowers.
	BlockRecords int
}

// Registry is the sessions of one root, for one epoch.
type Registry struct {
	Options
	catalog catalog
	alarm   alarm

	mu      sync.Mutex
	handles map[string]*handle
	closing bool
	// heldIDs has, for each id that is held, the tasks that wait for it.
	heldIDs map[string][]func()
	// ctx is that of slow work on a session that is coming or going. Close cancels it.
	ctx    context.Context
	cancel context.CancelFunc
	// slowWork counts such work, and afterSlow waits for there to be none.
	slowWork  int
	afterSlow []func()

	// naming serialises the steps that change which sessions exist.
	naming sync.Mutex
	// namesSynced is false while the names in sessions/ may not be durable.
	namesSynced atomic.Bool
}

// New returns a registry that has read nothing yet.
func New(opts Options) *Registry {
	g := &Registry{Options: opts, handles: map[string]*handle{}, heldIDs: map[string][]func(){}}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.catalog.entries, g.catalog.names, g.catalog.claims = map[string]*entry{}, map[string]string{}, map[string]*claim{}
	g.catalog.resting, g.catalog.unsaved = map[string]bool{}, map[string]bool{}
	g.catalog.file, g.catalog.blockRecords = catalogfile.In(opts.Host.FS, opts.Root), cmp.Or(opts.BlockRecords, defaultBlockRecords)
	g.alarm.times, g.catalog.setAlarm = map[string]time.Time{}, g.setAlarm
	return g
}

func (g *Registry) path(parts ...string) string {
	return filepath.Join(g.Root, filepath.Join(parts...))
}

// syncNames syncs the names of the sessions, which an earlier host, or a failed
// sync, may have left visible but not durable. Nothing is answered before it.
func (g *Registry) syncNames() error {
	if g.namesSynced.Load() {
		return nil
	}
	g.naming.Lock()
	defer g.naming.Unlock()
	return g.syncNamesLocked()
}

func (g *Registry) syncNamesLocked() error {
	if g.namesSynced.Load() {
		return nil
	}
	dirs := []string{"sessions", "staging", "removed"}
	for _, dir := range dirs {
		if err := fsys.EnsureDir(g.Host.FS, g.path(dir)); err != nil {
			return err
		}
	}
	for _, dir := range append(dirs, ".") {
		if err := g.Host.FS.SyncDir(g.path(dir)); err != nil {
			return err
		}
	}
	g.namesSynced.Store(true)
	return nil
}

// Session is a loaded session. It stays loaded until Release.
type Session struct {
	*runner.Runner
	handle *handle
}

// Release ends the use of a session. No lock of a runner may be held.
func (s Session) Release() { s.handle.release() }

// Acquire loads a session, if it isn't loaded. The error is a refusal.
func (g *Registry) Acquire(sessionID string) (Session, error) {
	h := g.claim(sessionID)
	r, err := h.load()
	if err != nil {
		h.release()
		return Session{}, journal.Refusal(err)
	}
	return Session{r, h}, nil
}

func (g *Registry) claim(sessionID string) *handle {
	g.mu.Lock()
	defer g.mu.Unlock()
	h := g.handles[sessionID]
	if h == nil {
		h = &handle{g: g, id: sessionID}
		g.handles[sessionID] = h
	}
	h.refs++
	return h
}

// errMissing explains why there is no session with an id.
func (g *Registry) errMissing(sessionID string) error {
	removed, err := g.wasRemoved(sessionID)
	switch {
	case err != nil:
		return err
	case removed:
		return runner.ErrRemoved(sessionID)
	}
	return protocol.Errorf(protocol.ErrNotFound, "there is no session %s; session.list shows those that exist", sessionID)
}

func (g *Registry) wasRemoved(sessionID string) (bool, error) {
	// In the order in which a removal makes them.
	removing, removingErr := fsys.Exists(g.Host.FS, g.removingPath(sessionID))
	deleting, err := fsys.Exists(g.Host.FS, g.path("staging", sessionID+removedSuffix))
	gone, goneErr := fsys.Exists(g.Host.FS, g.path("removed", sessionID))
	return removing || deleting || gone, errors.Join(removingErr, err, goneErr)
}

func (g *Registry) isClosing() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.closing
}

// loaded returns the runners that are in memory, in the order of their ids.
func (g *Registry) loaded() []*runner.Runner {
	g.mu.Lock()
	var handles []*handle
	for _, id := range slices.Sorted(maps.Keys(g.handles)) {
		handles = append(handles, g.handles[id])
	}
	g.mu.Unlock()
	var runners []*runner.Runner
	for _, h := range handles {
		h.mu.Lock()
		if h.runner != nil {
			runners = append(runners, h.runner)
		}
		h.mu.Unlock()
	}
	return runners
}

// CloseOptions configure [Registry.Close].
type CloseOptions struct {
	// KeepAdmitted leaves the turns that have not started for the next host.
	KeepAdmitted bool
	// HandOver leaves it all turns, and all that runs.
	HandOver bool
}

// CanRecord calls done with whether every ledger is up to date.
func (g *Registry) CanRecord(done func(bool)) {
	var behind atomic.Bool
	each(g.loaded(), func(r *runner.Runner, checked func()) {
		r.CanRecord(func(ok bool) {
			behind.CompareAndSwap(false, !ok)
			checked()
		})
	}, func() { done(!behind.Load()) })
}

// Close cancels every turn, keeps every queue, and calls done once no process
// is left, unless the options say otherwise.
func (g *Registry) Close(opts CloseOptions, done func()) {
	g.mu.Lock()
	g.closing = true
	g.mu.Unlock()
	g.cancel()
	each(g.loaded(), func(r *runner.Runner, closed func()) {
		if opts.HandOver {
			r.HandOver(closed)
		} else {
			r.Close(runner.Closing{Reason: protocol.AbortHostShutdown, KeepAdmitted: opts.KeepAdmitted}, closed)
		}
	}, func() {
		g.afterSlowWork(func() {
			g.saveCatalog(true)
			done()
		})
	})
}

// each starts a task for every item, and calls done once all have finished.
func each[T any](items []T, start func(item T, finished func()), done func()) {
	var left atomic.Int64
	left.Store(int64(len(items)) + 1)
	finished := func() {
		if left.Add(-1) == 0 {
			done()
		}
	}
	for _, item := range items {
		start(item, finished)
	}
	finished()
}
