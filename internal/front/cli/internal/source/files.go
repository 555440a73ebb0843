package source

import (
	"context"
	"errors"
	"slices"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
	"github.com/runtimehost/runtime-host/storage"
)

// fileSource answers as a host would, from the ledgers. It writes nothing.
type fileSource struct{ root *ledger.Root }

// OpenFiles opens the root's files as a source, whether or not a host is running.
func OpenFiles(a *app.App) (Source, error) {
	path, err := a.RootDir()
	if err != nil {
		return nil, err
	}
	root, err := ledger.Open(path)
	if errors.Is(err, rootauth.ErrNoRoot) {
		root, err = &ledger.Root{Path: path}, nil // it has no sessions
	}
	return fileSource{root}, err
}

func (fileSource) Close() error { return nil }

// read passes a ledger's events from a seq on to visit, until that returns false.
func (f fileSource) read(sessionID string, from int64, decode func(ledger.Line) (protocol.Event, error), visit func(event protocol.Event, size int) bool) error {
	if !f.root.Has(sessionID) {
		return protocol.Errorf(protocol.ErrNotFound, "there is no session %s", sessionID)
	}
	enough := errors.New("enough")
	_, err := f.root.Ledger(sessionID).ReadFromSeq(from, func(line ledger.Line) error {
		event, err := decode(line)
		if err == nil && !visit(event, len(line.JSON)) {
			return enough
		}
		return err
	})
	if _, damaged := errors.AsType[*storage.Damage](err); damaged {
		return protocol.Errorf(protocol.ErrSessionDamaged, "%v; 'runtime-host ledger repair' shows what can be saved", err)
	}
	if errors.Is(err, enough) {
		return nil
	}
	return err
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
	summaries := make([]protocol.Summary, len(logs))
	for i, log := range logs {
		summaries[i] = log.Summary()
	}
	return summaries, err
}

// Snapshot needs an id: names are looked up in the list.
func (f fileSource) Snapshot(_ context.Context, in protocol.SessionQueryInput) (snapshot protocol.Snapshot, err error) {
	err = f.read(in.SessionID, 1, ledger.Line.Outline, func(event protocol.Event, _ int) bool {
		snapshot.Apply(event)
		return true
	})
	return snapshot, err
}

// turns answers in one page, so it is never asked for a second.
func (f fileSource) turns(_ context.Context, in protocol.TurnListInput) (page protocol.TurnListResult, err error) {
	var snapshot protocol.Snapshot
	err = f.read(in.SessionID, 1, ledger.Line.Outline, func(event protocol.Event, _ int) bool {
		snapshot.Apply(event)
		if _, admitted := event.Body.(*protocol.TurnAdmitted); admitted {
			page.Turns = append(page.Turns, protocol.ListedTurn{FirstSeq: event.Seq})
		}
		if snapshot.Turn != nil {
			page.Turns[len(page.Turns)-1].Turn = *snapshot.Turn
		}
		return true
	})
	slices.Reverse(page.Turns)
	if page.More = 0 < in.Limit && in.Limit < len(page.Turns); page.More {
		page.Turns = page.Turns[:in.Limit]
	}
	return page, err
}

func (f fileSource) Events(_ context.Context, in protocol.SessionEventsInput) (page protocol.SessionEventsResult, err error) {
	room := 1 << 20
	err = f.read(in.SessionID, in.AfterSeq+1, ledger.Line.Event, func(event protocol.Event, size int) bool {
		page.Events = append(page.Events, event)
		room -= size
		page.More = room <= 0 || len(page.Events) == in.Limit
		return !page.More
	})
	return page, err
}
