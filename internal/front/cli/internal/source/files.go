package source

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
	"github.com/runtimehost/runtime-host/storage"
)

// fileSource answers as a host would, from the ledgers. It writes nothing.
type fileSource struct {
	root   *ledger.Root
	latest *latestPast
}

// latestPast is the session that was last asked about, which a command mostly asks about again.
type latestPast struct {
	sync.Mutex
	sessionID string
	past      *ledger.Past
}

// OpenFiles opens the root's files as a source, whether or not a host is running.
func OpenFiles(a *app.App) (Source, error) { return openFiles(a) }

func openFiles(a *app.App) (fileSource, error) {
	path, err := a.RootDir()
	if err != nil {
		return fileSource{}, err
	}
	root, err := ledger.Open(path)
	if errors.Is(err, rootauth.ErrNoRoot) {
		root, err = &ledger.Root{Path: path}, nil // it has no sessions
	}
	return fileSource{root, new(latestPast)}, err
}

func (f fileSource) Close() error {
	f.latest.Lock()
	defer f.latest.Unlock()
	if f.latest.past != nil {
		f.latest.past.Close()
	}
	return nil
}

// withLedger words the failures of use as a host would.
func (f fileSource) withLedger(sessionID string, use func(ledger.Log) error) error {
	if !f.root.Has(sessionID) {
		return protocol.Errorf(protocol.ErrNotFound, "there is no session %s", sessionID)
	}
	err := use(f.root.Ledger(sessionID))
	if _, damaged := errors.AsType[*storage.Damage](err); damaged {
		return protocol.Errorf(protocol.ErrSessionDamaged, "%v; 'runtime-host ledger repair' shows what can be saved", err)
	}
	return err
}

// withPast passes use a session that has been read to its end.
func (f fileSource) withPast(sessionID string, use func(*ledger.Past) error) error {
	return f.withLedger(sessionID, func(log ledger.Log) error {
		l := f.latest
		l.Lock()
		defer l.Unlock()
		if l.past == nil || l.sessionID != sessionID {
			if l.past != nil {
				l.past.Close()
			}
			l.sessionID, l.past = sessionID, log.Past()
		}
		if err := l.past.CatchUp(); err != nil {
			return err
		}
		return use(l.past)
	})
}

// read passes a ledger's lines from a seq on to visit, while that wants more.
func (f fileSource) read(sessionID string, from int64, visit func(ledger.Line) (more bool, err error)) error {
	return f.withLedger(sessionID, func(log ledger.Log) error {
		enough := errors.New("enough")
		_, err := log.ReadFromSeq(from, func(line ledger.Line) error {
			more, err := visit(line)
			if err == nil && !more {
				return enough
			}
			return err
		})
		if errors.Is(err, enough) {
			return nil
		}
		return err
	})
}

func (f fileSource) Sessions(context.Context) ([]protocol.Session, error) {
	logs, err := f.root.Sessions()
	sessions := make([]protocol.Session, len(logs))
	for i, log := range logs {
		sessions[i] = log.Session
	}
	return sessions, err
}

func (f fileSource) Summaries(context.Context) ([]protocol.Summary, error) {
	logs, err := f.root.Sessions()
	return ledger.Summaries(logs), err
}

// Snapshot needs an id: names are looked up in the list.
func (f fileSource) Snapshot(_ context.Context, in protocol.SessionQueryInput) (snapshot protocol.Snapshot, err error) {
	err = f.withPast(in.SessionID, func(past *ledger.Past) error {
		snapshot = past.State.Snapshot.Clone()
		return nil
	})
	return snapshot, err
}

func (f fileSource) turns(_ context.Context, in protocol.TurnListInput) (page protocol.TurnListResult, err error) {
	err = f.withPast(in.SessionID, func(past *ledger.Past) (err error) {
		page, err = session.ListTurns(past, &in, cmp.Or(past.State.Turn, &protocol.Turn{}).TurnID)
		return err
	})
	return page, err
}

func (f fileSource) find(_ context.Context, in protocol.TurnFindInput) (found protocol.TurnFindResult, err error) {
	err = f.withPast(in.SessionID, func(past *ledger.Past) (err error) {
		found, err = session.FindTurns(past, in.IDPrefix)
		return err
	})
	return found, err
}

func (f fileSource) Events(_ context.Context, in protocol.SessionEventsInput) (page protocol.SessionEventsResult, err error) {
	room := 1 << 20
	err = f.read(in.SessionID, in.AfterSeq+1, func(line ledger.Line) (bool, error) {
		event, err := line.Event()
		if err == nil {
			page.Events = append(page.Events, event)
			room -= len(line.JSON)
			page.More = room <= 0 || len(page.Events) == in.Limit
		}
		return !page.More, err
	})
	return page, err
}
