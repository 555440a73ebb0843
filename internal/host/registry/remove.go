package registry

import (
	"cmp"
	"errors"
	"strings"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
)

const (
	doomedSuffix  = ".doomed"
	removedSuffix = ".removed"
)

func (g *Registry) doomPath(sessionID string) string {
	return g.path("staging", sessionID+doomedSuffix)
}

// Remove is session.remove. It needs neither a readable ledger nor free space,
// since it is the way out of both troubles.
func (g *Registry) Remove(in *protocol.SessionInput, done func(error)) {
	s := g.claim(in.SessionID)
	finish := func(err error) {
		s.release()
		done(journal.Refusal(err))
	}
	exists, err := g.exists(g.path("sessions", s.id))
	removed, removedErr := g.wasRemoved(s.id)
	switch err = cmp.Or(err, removedErr); {
	case err != nil:
		finish(err)
	case !exists && removed:
		finish(nil)
	case !exists:
		finish(g.absence(s.id))
	case !removed && journal.NewAttempt(protocol.OpSessionRemove.Operation, in, g.Host.Epoch).Stale:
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
		s.g.doom(s.id)
		s.mu.Unlock()
		r.Close(runner.Closing{Reason: protocol.AbortSessionRemoved}, func() { s.g.Host.Go(func() { s.remove(done) }) })
		return
	}
	s.set(nil)
	err := s.erase()
	s.mu.Unlock()
	if err != nil {
		s.g.wake(s.id, func() {}) // tries again if it is doomed, and else lets its queue go on
	}
	done(err)
}

// doom makes a removal durable before others can notice it. If the disk has no
// room even for an empty file, the removal counts from the rename instead.
func (g *Registry) doom(sessionID string) {
	g.naming.Lock()
	defer g.naming.Unlock()
	if fsys.WriteFile(g.Host.FS, g.doomPath(sessionID), nil) == nil && g.Host.FS.SyncDir(g.path("staging")) != nil {
		g.secured.Store(false)
	}
}

// erase deletes a session that is not loaded. The slot's lock is held.
func (s *slot) erase() error {
	if err := s.g.unlink(s.id); err != nil {
		return err
	}
	// Whichever of these is left, the next host deletes.
	_ = s.g.Host.FS.RemoveAll(s.marker())
	_ = s.g.Host.FS.RemoveAll(s.g.doomPath(s.id))
	s.g.bury(s.id)
	return nil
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
// It returns the sessions that are doomed, which loading them removes.
func (g *Registry) clearStaging() (doomed map[string]bool, err error) {
	g.naming.Lock()
	defer g.naming.Unlock()
	names, err := g.Host.FS.List(g.path("staging"))
	doomed = map[string]bool{}
	for _, name := range names {
		id, _, _ := strings.Cut(name, ".")
		switch exists, err := fsys.Exists(g.Host.FS, g.path("sessions", id)); {
		case name == id+removedSuffix:
			g.bury(id)
		case name == id+doomedSuffix && (exists || err != nil):
			doomed[id] = true
		default:
			_ = g.Host.FS.RemoveAll(g.path("staging", name)) // or else by the next host
		}
	}
	return doomed, err
}
