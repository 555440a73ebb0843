package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
	"github.com/runtimehost/runtime-host/storage"
)

// fileSource answers as a host would, from the ledgers. It writes nothing.
type fileSource struct{ dir string }

func (a *app) openFiles() (source, error) {
	root, err := a.rootDir()
	if err != nil {
		return nil, err
	}
	if _, err := rootauth.Inspect(root); err != nil && !errors.Is(err, rootauth.ErrNoRoot) {
		return nil, err
	}
	return fileSource{filepath.Join(root, "sessions")}, nil
}

func (fileSource) Close() error { return nil }

// read passes a ledger's events from a seq on to visit, until that returns false.
func (f fileSource) read(sessionID string, from int64, withOutput bool, visit func(event protocol.Event, size int) bool) error {
	log := storage.Dir{Path: filepath.Join(f.dir, sessionID)}
	start, err := storage.Start(), error(nil)
	if from > 1 {
		start, err = log.Locate(from)
	}
	reader := log.NewReader(start)
	defer reader.Close()
	for more := true; more && err == nil; {
		var record storage.Record
		if record, err = reader.Next(); err != nil {
			break
		}
		event := protocol.Event{EventHeader: protocol.EventHeader{Seq: record.Seq}}
		if _, rest, _ := bytes.Cut(record.JSON, []byte(",")); withOutput || !bytes.HasPrefix(rest, []byte(`"type":"output"`)) {
			err = event.UnmarshalJSON(record.JSON)
		}
		more = err == nil && visit(event, len(record.JSON))
	}
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	return protocol.Errorf(protocol.ErrSessionDamaged, "%v; see 'runtime-host ledger verify'", err)
}

func (f fileSource) sessions(context.Context) ([]protocol.Session, error) {
	entries, err := os.ReadDir(f.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	sessions := []protocol.Session{}
	for _, entry := range entries {
		if !protocol.IsUUID(entry.Name()) {
			continue
		}
		session := protocol.Session{SessionID: entry.Name(), State: protocol.StateDamaged}
		_ = f.read(entry.Name(), 1, false, func(event protocol.Event, _ int) bool {
			if created, ok := event.Body.(*protocol.SessionCreated); ok {
				session = created.Session
			}
			return false
		})
		sessions = append(sessions, session)
	}
	slices.SortStableFunc(sessions, func(a, b protocol.Session) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return sessions, nil
}

func (f fileSource) summaries(ctx context.Context) ([]protocol.Summary, error) {
	sessions, err := f.sessions(ctx)
	summaries := make([]protocol.Summary, len(sessions))
	for i, session := range sessions {
		snapshot, err := f.fold(session.SessionID)
		if err != nil || session.State == protocol.StateDamaged {
			session.State = protocol.StateDamaged
			snapshot = protocol.Snapshot{Session: session}
		}
		summaries[i] = snapshot.Summary()
	}
	return summaries, err
}

func (f fileSource) snapshot(ctx context.Context, in protocol.SessionQueryInput) (protocol.Snapshot, error) {
	if in.Name != "" {
		sessions, err := f.sessions(ctx)
		if err != nil {
			return protocol.Snapshot{}, err
		}
		if at := slices.IndexFunc(sessions, func(s protocol.Session) bool { return s.Name == in.Name }); at >= 0 {
			return f.fold(sessions[at].SessionID)
		}
	} else if _, err := os.Stat(filepath.Join(f.dir, in.SessionID)); err == nil {
		return f.fold(in.SessionID)
	}
	return protocol.Snapshot{}, fmt.Errorf("session %s%s: %w", in.Name, in.SessionID, protocol.ErrNotFound)
}

func (f fileSource) fold(sessionID string) (snapshot protocol.Snapshot, err error) {
	err = f.read(sessionID, 1, false, func(event protocol.Event, _ int) bool {
		snapshot.Apply(event)
		return true
	})
	return snapshot, err
}

// turns answers in one page, so it is never asked for a second.
func (f fileSource) turns(_ context.Context, in protocol.TurnListInput) (page protocol.TurnListResult, err error) {
	var snapshot protocol.Snapshot
	err = f.read(in.SessionID, 1, false, func(event protocol.Event, _ int) bool {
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

func (f fileSource) events(_ context.Context, in protocol.SessionEventsInput) (page protocol.SessionEventsResult, err error) {
	room := 1 << 20
	err = f.read(in.SessionID, in.AfterSeq+1, true, func(event protocol.Event, size int) bool {
		page.Events = append(page.Events, event)
		room -= size
		page.More = room <= 0 || len(page.Events) == in.Limit
		return !page.More
	})
	return page, err
}
