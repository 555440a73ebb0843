package registry

import (
	"errors"
	"io"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// Create is session.create. It blocks until the session is durable.
func (g *Registry) Create(in *protocol.SessionCreateInput) (protocol.Session, error) {
	return g.CreateIf(in, nil)
}

// CreateIf is Create with a further check of a session that is new. No other
// session comes or goes meanwhile. The check may call Summary and Summaries.
func (g *Registry) CreateIf(in *protocol.SessionCreateInput, check func() error) (protocol.Session, error) {
	if in.SessionID == "" {
		in.SessionID = g.Host.NewID()
	}
	if in.OnFailure == protocol.OnFailurePause {
		in.OnFailure = "" // means the same, to a retry too
	}
	if err := g.Audit(); err != nil {
		return protocol.Session{}, err
	}
	g.naming.Lock()
	defer g.naming.Unlock()
	created, err := g.create(in, check)
	return created, journal.Refusal(err)
}

func (g *Registry) create(in *protocol.SessionCreateInput, check func() error) (none protocol.Session, err error) {
	if g.isClosing() {
		return none, runner.ErrDraining()
	}
	if err := g.syncNamesLocked(); err != nil {
		return none, err
	}
	first, err := g.creation(in.SessionID)
	if err != nil {
		return none, err
	}
	attempt := journal.NewAttempt(protocol.OpSessionCreate.Operation, in, g.Host.Epoch)
	if repeat, err := attempt.Judge(first.Mutation); err != nil {
		return none, err
	} else if repeat {
		return first.Body.(*protocol.SessionCreated).Session, nil
	}
	if in.Name != "" {
		release, err := g.catalog.claimName(in.Name, in.SessionID)
		if err != nil {
			return none, err
		}
		defer release(nil) // by then the session is in the catalog, or nowhere
	}
	if _, found := g.catalog.summary(in.ParentSessionID); !found && in.ParentSessionID != "" {
		return none, protocol.Errorf(protocol.ErrNotFound, "parentSessionId: there is no session %s; session.list shows those that exist", in.ParentSessionID)
	}
	if check != nil {
		if err := check(); err != nil {
			return none, err
		}
	}
	return g.write(in, attempt.Mutation)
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

func (g *Registry) write(in *protocol.SessionCreateInput, mutation *protocol.Mutation) (none protocol.Session, err error) {
	defaults, err := g.Defaults()
	if err != nil {
		return none, err
	}
	files, staged := g.Host.FS, g.path("staging", in.SessionID)
	if err := errors.Join(files.RemoveAll(staged), fsys.EnsureDir(files, staged)); err != nil {
		return none, err
	}
	state, end, err := runner.Create(g.Host, staged, in, mutation, defaults)
	if err == nil {
		err = files.Rename(staged, g.path("sessions", in.SessionID))
	}
	if err != nil {
		_ = files.RemoveAll(staged) // or else by the next audit
		return none, err
	}
	// Even if the sync fails the session exists; nothing shows it until a later sync succeeds.
	err = files.SyncDir(g.path("sessions"))
	g.namesSynced.Store(err == nil)
	g.catalog.put(&entry{Summary: state.Summary(), End: end})
	g.saveCatalogSoon()
	return state.Session, err
}
