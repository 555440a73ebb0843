package registry

import (
	"errors"
	"strings"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/internal/runner"
	"github.com/runtimehost/runtime-host/protocol"
)

const removedSuffix = ".removed"

// Remove is session.remove. It needs neither a readable ledger nor free space,
// since it is the way out of both troubles.
func (g *Registry) Remove(in *protocol.SessionInput, done func(error)) {
	s := g.claim(in.SessionID)
	finish := func(err error) {
		s.release()
		done(journal.Refusal(err))
	}
	exists, err := g.exists(g.path("sessions", s.id))
	switch {
	case err != nil:
		finish(err)
	case !exists:
		if removed, _ := g.wasRemoved(s.id); removed {
			finish(nil)
		} else {
			finish(g.absence(s.id))
		}
	case journal.NewAttempt(protocol.OpSessionRemove.Operation, in, g.Host.Epoch).Stale:
		finish(journal.NotRecorded())
	case g.isClosing():
		finish(runner.ErrDraining())
	default:
		s.remove(finish)
	}
}

func (s *slot) remove(done func(error)) {
	s.mu.Lock()
	r := s.runner
	if r != nil && r.Closed() == nil {
		s.mu.Unlock()
		r.Close(protocol.AbortSessionRemoved, false, func() { s.g.Host.Go(func() { s.remove(done) }) })
		return
	}
	s.set(nil)
	err := s.g.unlink(s.id)
	if err == nil {
		_ = s.g.Host.FS.RemoveAll(s.marker()) // or else by the next start
		s.g.bury(s.id)
	}
	s.mu.Unlock()
	if err != nil {
		s.g.wake(s.id, func() {}) // if it is still there, its queue goes on
	}
	done(err)
}

// unlink takes a session out of sessions/, in one step.
func (g *Registry) unlink(sessionID string) error {
	g.naming.Lock()
	defer g.naming.Unlock()
	from := g.path("sessions", sessionID)
	if exists, err := fsys.Exists(g.Host.FS, from); err != nil {
		return err
	} else if exists {
		if err := g.Host.FS.Rename(from, g.path("staging", sessionID+removedSuffix)); err != nil {
			return err
		}
		g.secured.Store(false)
	}
	err := g.secureLocked()
	g.catalog.drop(sessionID)
	g.saveCatalogSoon()
	return err
}

// bury empties a removed session's directory, and keeps it as the tombstone.
func (g *Registry) bury(sessionID string) {
	files, dir := g.Host.FS, g.path("staging", sessionID+removedSuffix)
	if exists, _ := fsys.Exists(files, dir); !exists {
		return
	}
	names, err := files.List(dir)
	for _, name := range names {
		err = errors.Join(err, files.RemoveAll(dir+"/"+name))
	}
	if err == nil {
		err = files.SyncDir(dir) // or a power cut could leave secrets in a tombstone
	}
	if err == nil {
		err = files.Rename(dir, g.path("removed", sessionID))
	}
	if err != nil {
		g.Host.Log.Warn("deleting a removed session's files failed; the next host tries again", "session", sessionID, "error", err)
	}
}

// clearStaging finishes the removals, and undoes the creations, that a crash cut short.
func (g *Registry) clearStaging() {
	g.naming.Lock()
	defer g.naming.Unlock()
	names, _ := g.Host.FS.List(g.path("staging"))
	for _, name := range names {
		if id, removed := strings.CutSuffix(name, removedSuffix); removed {
			g.bury(id)
		} else {
			_ = g.Host.FS.RemoveAll(g.path("staging", name)) // or else by the next host
		}
	}
}
