package cli

import (
	"context"
	"errors"
	"io"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

// source answers the commands that only look: a host if one is running, and
// else the root's files. Starting a host to look would also start its queues.
type source interface {
	io.Closer
	// sessions may leave each one's state as it was at creation.
	sessions(context.Context) ([]protocol.Session, error)
	summaries(context.Context) ([]protocol.Summary, error)
	snapshot(context.Context, protocol.SessionQueryInput) (protocol.Snapshot, error)
	turns(context.Context, protocol.TurnListInput) (protocol.TurnListResult, error)
	events(context.Context, protocol.SessionEventsInput) (protocol.SessionEventsResult, error)
}

// look opens a source. It never starts a host.
func (a *app) look(ctx context.Context) (source, error) {
	c, err := a.connectIfLive(ctx)
	if errors.Is(err, client.ErrNoHost) && a.ssh == "" {
		return a.openFiles()
	}
	if err != nil {
		return nil, err
	}
	return hostSource{c}, nil
}

// lookAtSession opens a source and finds the session that the command means.
func (a *app) lookAtSession(ctx context.Context) (source, protocol.Snapshot, error) {
	src, err := a.look(ctx)
	if err != nil {
		return nil, protocol.Snapshot{}, err
	}
	snapshot, err := a.chosenSnapshot(ctx, src)
	if err != nil {
		src.Close()
		return nil, snapshot, err
	}
	a.noteUnattended(src, snapshot.Summary())
	return src, snapshot, nil
}

// noteUnattended warns that work which the files show as running or queued is not moving.
func (a *app) noteUnattended(src source, summaries ...protocol.Summary) {
	if _, live := src.(hostSource); live {
		return
	}
	for _, summary := range summaries {
		if hasWork(summary) {
			a.notef("no host is running, so this is what the last one left; '%s' takes it up", a.commandLine("start"))
			return
		}
	}
}

// turnProgress gives a turn's state and length for a table. With no host, one
// that the files show as running is not.
func turnProgress(src source, turn protocol.Turn) (state, length string) {
	if _, live := src.(hostSource); !live && !turn.StartedAt.IsZero() && !turn.Status.Ended() && !turn.Finalizing {
		return "cut short", ""
	}
	return turnState(turn), turnLength(turn)
}

func hasWork(s protocol.Summary) bool { return s.Queued > 0 || runningTurn(s.Turn) != nil }

type hostSource struct{ *client.Client }

func (h hostSource) sessions(ctx context.Context) ([]protocol.Session, error) {
	return h.ListSessions(ctx)
}

func (h hostSource) summaries(ctx context.Context) ([]protocol.Summary, error) {
	feed, err := h.SubscribeSessions(ctx)
	if err != nil {
		return nil, err
	}
	defer feed.Close()
	return feed.Sessions(), nil
}

func (h hostSource) snapshot(ctx context.Context, in protocol.SessionQueryInput) (protocol.Snapshot, error) {
	return client.Do(ctx, h.Client, protocol.OpSessionQuery, in)
}

func (h hostSource) turns(ctx context.Context, in protocol.TurnListInput) (protocol.TurnListResult, error) {
	return h.ListTurns(ctx, in)
}

func (h hostSource) events(ctx context.Context, in protocol.SessionEventsInput) (protocol.SessionEventsResult, error) {
	return h.ListEvents(ctx, in)
}

// eventAt reads one event.
func eventAt(ctx context.Context, src source, sessionID string, seq int64) (protocol.Event, error) {
	page, err := src.events(ctx, protocol.SessionEventsInput{SessionID: sessionID, AfterSeq: seq - 1, Limit: 1})
	if err != nil || len(page.Events) == 0 {
		return protocol.Event{}, err
	}
	return page.Events[0], nil
}

// lastTurns lists a session's last n turns, newest first.
func lastTurns(ctx context.Context, src source, sessionID string, n int) ([]protocol.ListedTurn, error) {
	turns := []protocol.ListedTurn{}
	in := protocol.TurnListInput{SessionID: sessionID, Limit: n}
	for in.Limit > 0 {
		page, err := src.turns(ctx, in)
		turns = append(turns, page.Turns...)
		if err != nil || !page.More || len(page.Turns) == 0 {
			return turns, err
		}
		in.BeforeTurnID, in.Limit = turns[len(turns)-1].TurnID, n-len(turns)
	}
	return turns, nil
}
