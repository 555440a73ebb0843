package registry

import (
	"context"
	"errors"
	"io"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// Creation is a request for a session.
type Creation struct {
	Options *protocol.SessionCreateInput
	// Attempt defaults to that of a session.create with the Options.
	Attempt journal.Attempt
	// Check, if set, is a further check of a session that is new, and may fill in its options. It may be called twice, and no
	// other session comes or goes between the last call and the creation. It may call Summary and Family.
	Check func() error
	// Prepare, if set, does slow work once the worktree is made. What it adds to the draft's directory it must sync, but for that directory itself.
	Prepare func(context.Context, *Draft) error
}

// Draft is a session that is being made.
type Draft struct {
	session.Beginning
	Dir string
}

// Create is session.create, but for the rules on subagents and imports. It blocks until the session is durable.
func (g *Registry) Create(in *protocol.SessionCreateInput) (protocol.Session, error) {
	return g.CreateBy(Creation{Options: in})
}

// CreateBy makes a session, or finds the one that an earlier attempt made.
func (g *Registry) CreateBy(c Creation) (created protocol.Session, err error) {
	in := c.Options
	if in.SessionID == "" {
		in.SessionID = g.Host.NewID()
	}
	if in.OnFailure == protocol.OnFailurePause {
		in.OnFailure = "" // means the same, to a retry too
	}
	if c.Attempt.Mutation == nil {
		c.Attempt = journal.NewAttempt(protocol.OpSessionCreate.Operation, in, g.Host.Epoch)
	}
	if created, found, err := g.Created(c.Attempt); found || err != nil {
		return created, err
	}
	g.withID(in.SessionID, func() { created, err = g.create(c) })
	if err != nil && g.isClosing() { // a process that was ended by that is no cause
		return created, runner.ErrDraining()
	}
	return created, journal.Refusal(err)
}

// Created applies the table of retries to a creation, whose id is the session's.
func (g *Registry) Created(attempt journal.Attempt) (_ protocol.Session, found bool, _ error) {
	if err := g.Audit(); err != nil {
		return protocol.Session{}, false, err
	}
	g.naming.Lock()
	defer g.naming.Unlock()
	created, found, err := g.createdLocked(attempt)
	return created, found, journal.Refusal(err)
}

func (g *Registry) createdLocked(attempt journal.Attempt) (none protocol.Session, found bool, err error) {
	if g.isClosing() {
		return none, false, runner.ErrDraining()
	}
	if err := g.syncNamesLocked(); err != nil {
		return none, false, err
	}
	first, err := g.creation(attempt.Mutation.ID)
	if err != nil {
		return none, false, err
	}
	if repeat, err := attempt.Judge(first.Mutation); err != nil || !repeat {
		return none, false, err
	}
	return first.Body.(*protocol.SessionCreated).Session, true, nil
}

// create does the slow work between two checks, so that it holds up no other session.
func (g *Registry) create(c Creation) (created protocol.Session, err error) {
	in := c.Options
	g.naming.Lock()
	defer g.naming.Unlock()
	if created, found, err := g.createdLocked(c.Attempt); found || err != nil { // a twin may have had the id first
		return created, err
	}
	if in.Name != "" {
		release, err := g.catalog.claimName(in.Name, in.SessionID)
		if err != nil {
			return created, err
		}
		defer release(nil) // by then the session is in the catalog, or nowhere
	}
	if err := g.check(c); err != nil {
		return created, err
	}
	files, draft := g.Host.FS, &Draft{Dir: g.path("staging", in.SessionID)}
	if draft.Defaults, err = g.Defaults(); err != nil {
		return created, err
	}
	if err := errors.Join(files.RemoveAll(draft.Dir), fsys.EnsureDir(files, draft.Dir)); err != nil {
		return created, err
	}
	if in.TrackChanges || in.Worktree != nil || c.Prepare != nil {
		defer g.outsideNaming(func() { g.settleWorktree(in.SessionID, nil, in.Env) })
		cwd := in.Cwd
		if g.outsideNaming(func() { cwd, err = g.prepare(c, draft) }); err == nil && g.isClosing() {
			err = runner.ErrDraining()
		} else if err == nil {
			err = g.check(c)
		}
		in.Cwd = cwd
	}
	if err == nil {
		created, err = g.write(in, c.Attempt.Mutation, draft)
	}
	if err != nil {
		_ = files.RemoveAll(draft.Dir) // or else by the next audit
	}
	return created, err
}

func (g *Registry) outsideNaming(slow func()) {
	g.naming.Unlock()
	defer g.naming.Lock()
	defer g.beginSlowWork()()
	slow()
}

func (g *Registry) check(c Creation) error {
	parent := c.Options.ParentSessionID
	if parent != "" && g.catalog.entry(parent) == nil {
		return protocol.Errorf(protocol.ErrNotFound, "parentSessionId: there is no session %s; session.list shows those that exist", parent)
	}
	if c.Check != nil {
		return c.Check()
	}
	return nil
}

// prepare returns the session's directory, which a worktree changes.
func (g *Registry) prepare(c Creation, draft *Draft) (cwd string, err error) {
	in := c.Options
	if in.TrackChanges {
		err = g.Host.Tracker.Check(g.ctx, in.Env)
	}
	if err == nil && in.Worktree != nil {
		err = g.addWorktree(in, draft)
	}
	if err == nil && c.Prepare != nil {
		err = c.Prepare(g.ctx, draft)
	}
	return in.Cwd, err
}

// creation returns the event that made a session, or the zero event if its id is new.
func (g *Registry) creation(sessionID string) (protocol.Event, error) {
	if removed, err := g.wasRemoved(sessionID); err != nil {
		return protocol.Event{}, err
	} else if removed {
		return protocol.Event{}, protocol.Errorf(protocol.ErrOperationConflict, "the session %s was removed, and its id can't be used again; choose a new one", sessionID)
	}
	if exists, err := fsys.Exists(g.Host.FS, g.path("sessions", sessionID)); !exists {
		return protocol.Event{}, err
	}
	return g.firstEvent(sessionID)
}

// firstEvent reads a session's session_created.
func (g *Registry) firstEvent(sessionID string) (protocol.Event, error) {
	reader := g.Host.Dir(g.path("sessions", sessionID)).NewReader(storage.Start())
	defer reader.Close()
	record, err := reader.Next()
	if err != nil && !errors.Is(err, io.EOF) {
		return protocol.Event{}, err
	}
	var e protocol.Event
	_ = e.UnmarshalJSON(record.JSON) // a failure leaves no body
	if _, ok := e.Body.(*protocol.SessionCreated); !ok || e.Mutation == nil {
		return e, &storage.Damage{Position: storage.Start(), Path: g.path("sessions", sessionID, storage.Start().File()), Reason: "the ledger does not begin with session_created"}
	}
	return e, nil
}

func (g *Registry) write(in *protocol.SessionCreateInput, mutation *protocol.Mutation, draft *Draft) (none protocol.Session, err error) {
	files := g.Host.FS
	state, end, err := runner.Create(g.Host, draft.Dir, in, mutation, draft.Beginning)
	if err == nil {
		err = files.Rename(draft.Dir, g.path("sessions", in.SessionID))
	}
	if err != nil {
		return none, err
	}
	// Even if the sync fails the session exists; nothing shows it until a later sync succeeds.
	err = files.SyncDir(g.path("sessions"))
	g.namesSynced.Store(err == nil)
	g.catalog.put(entryOf(state, end))
	g.catalog.rest(in.SessionID)
	g.saveCatalogSoon()
	if state.HasWork() {
		g.Host.Go(func() { g.wake(in.SessionID, func() {}) })
	}
	return session.New(in, draft.Beginning, state.Session.CreatedAt), err
}
