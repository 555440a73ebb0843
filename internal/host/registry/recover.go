package registry

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// Recover loads the sessions that had work or have survivors, and calls done once the turns
// that the last host left are ended or adopted. It reads no other session, unless the
// markers are gone. An Audit should follow soon.
func (g *Registry) Recover(withSurvivors []string, done func()) {
	ids, err := g.Host.FS.List(g.path("cache", "active"))
	if err != nil {
		if known, _ := g.Host.FS.List(g.path("sessions")); len(known) > 0 {
			_ = g.Audit() // it is tried again, and reported, by the next one
		}
		_ = fsys.EnsureDir(g.Host.FS, g.path("sessions"))
		_ = fsys.EnsureDir(g.Host.FS, g.path("cache", "active"))
	}
	g.preload(withSurvivors)
	ids = slices.Compact(slices.Sorted(slices.Values(append(ids, withSurvivors...))))
	each(ids, g.wake, func() { each(g.loaded(), (*runner.Runner).AwaitRecovery, done) })
}

// preload overlaps the syncs that loading takes, since no client is served meanwhile. It leaves failures to wake.
func (g *Registry) preload(ids []string) {
	var taken atomic.Int64
	var loaders sync.WaitGroup
	for range min(g.Loaders, len(ids)) {
		loaders.Go(func() {
			for n := taken.Add(1); n <= int64(len(ids)); n = taken.Add(1) {
				if !protocol.IsUUID(ids[n-1]) {
					continue
				}
				if s, err := g.Acquire(ids[n-1]); err == nil {
					s.Release()
				}
			}
		})
	}
	loaders.Wait()
}

// wake loads a session so that it gets on with its work. If the disk or the
// descriptors are short, it keeps trying.
func (g *Registry) wake(sessionID string, done func()) {
	defer done()
	if !protocol.IsUUID(sessionID) {
		return
	}
	s, err := g.Acquire(sessionID)
	if errors.Is(err, protocol.ErrNotFound) || errors.Is(err, protocol.ErrSessionDamaged) {
		for _, child := range g.Host.Launcher.Survivors(sessionID) {
			g.Host.Launcher.Release(child.Name)
		}
	}
	switch {
	case err == nil:
		s.Release()
	case errors.Is(err, protocol.ErrNotFound):
		_ = g.Host.FS.RemoveAll(g.path("cache", "active", sessionID))
	case errors.Is(err, protocol.ErrStorageFailed):
		g.Host.After(time.Second, func() { g.wake(sessionID, func() {}) })
	case errors.Is(err, protocol.ErrSessionDamaged):
		g.Host.Log.Error("a session can't be opened", "session", sessionID, "error", err)
	}
}

// Audit completes the catalog, once: it checks each cached summary against the
// length of its ledger, and reads the sessions that are unknown, have grown or
// have work. So no lost or stale cache can hide a name or a queue.
func (g *Registry) Audit() error {
	if err := g.syncNames(); err != nil || g.catalog.complete.Load() {
		return journal.Refusal(err)
	}
	g.catalog.auditing.Lock()
	defer g.catalog.auditing.Unlock()
	if g.catalog.complete.Load() {
		return nil
	}
	removing, noted, err := g.clearStaging()
	if err != nil {
		return journal.Refusal(err)
	}
	ids, err := g.Host.FS.List(g.path("sessions"))
	if err != nil {
		return journal.Refusal(err)
	}
	cached, hasRemoved := g.catalog.read(ids)
	current := cached[:0]
	var others []string
	for i, id := range ids {
		if !protocol.IsUUID(id) {
			continue
		}
		if e := cached[i]; e != nil && !e.hasWork && !removing[id] && g.Host.Dir(g.path("sessions", id)).EndsAt(e.end) {
			current = append(current, e)
		} else {
			others = append(others, id)
		}
	}
	sortByPlace(current) // so that each is entered at the end
	for _, e := range current {
		g.catalog.putIfUnknown(e)
	}
	for _, id := range others {
		if err := g.inspect(id); err != nil {
			return err
		}
	}
	g.catalog.finish(hasRemoved)
	g.settleWorktrees(noted)
	g.Host.Go(g.catalog.repack)
	g.saveCatalogSoon()
	return nil
}

// inspect enters a session in the catalog from its ledger. One that can't be
// read is listed as damaged, under its name if that can be read.
func (g *Registry) inspect(sessionID string) error {
	s, err := g.Acquire(sessionID)
	switch {
	case err == nil:
		s.handle.releaseAbove(maxInspected)
		return nil
	case errors.Is(err, protocol.ErrNotFound):
		return nil
	case errors.Is(err, protocol.ErrHostDraining):
		return err
	case !errors.Is(err, protocol.ErrSessionDamaged):
		if e, ok := g.readEntry(sessionID); ok {
			g.catalog.putIfUnknown(e)
			g.wake(sessionID, func() {})
			return nil
		}
	}
	shown := protocol.Session{SessionID: sessionID, Backend: protocol.Backend{Kind: protocol.BackendShell}}
	first, err := g.firstEvent(sessionID)
	if err == nil && first.Mutation.ID == sessionID {
		shown = first.Body.(*protocol.SessionCreated).Session
	} else if _, damaged := errors.AsType[*storage.Damage](err); err != nil && !damaged {
		return journal.Refusal(err)
	}
	g.catalog.putIfUnknown(damagedEntry(shown))
	g.wake(sessionID, func() {})
	return nil
}

// RunIsOn reports whether a run is some loaded session's turn, or stands for one of its hooks.
func (g *Registry) RunIsOn(runID string) bool {
	return slices.ContainsFunc(g.loaded(), func(r *runner.Runner) bool { return r.UsesDir(runID) })
}
