package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/shellwords"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// Work finds what an id or its start names: a message that waits in the
// snapshot, a turn, or the turn that a message started.
func Work(ctx context.Context, a *app.App, src source.Source, snapshot protocol.Snapshot, ref string) (*protocol.ListedTurn, protocol.Entry, error) {
	entry, entryErr := Entry(slices.Concat(snapshot.Queue.Steering, snapshot.Queue.Followup), ref)
	if entryErr != nil && !errors.Is(entryErr, protocol.ErrNotFound) || entryErr == nil && len(ref) >= ShortestPrefix {
		return nil, entry, entryErr
	}
	sessionID, label := snapshot.Session.SessionID, format.SessionLabel(snapshot.Session)
	named, err := source.TurnsNamed(ctx, src, sessionID, ref)
	if err != nil {
		return nil, entry, err
	}
	if entryErr == nil && len(named) > 0 && entry.MessageID != ref {
		return nil, entry, fmt.Errorf("both a turn and a queued message start with %q; give more of the id", ref)
	} else if entryErr == nil {
		return nil, entry, nil
	}
	if len(named) == 1 && (named[0].TurnID == ref || named[0].MessageID == ref) {
		return &named[0].ListedTurn, entry, nil
	}
	if err := refuseRetracted(ctx, src, sessionID, ref); err != nil {
		return nil, entry, err
	}
	if len(named) > 0 {
		turn, err := likeliest(ctx, src, named, ref)
		return &turn.ListedTurn, entry, err
	}
	// Files that can't be read leave the answer at "not found".
	if messageID, by, _ := source.Retraction(a, src, sessionID, ref); by != nil {
		return nil, entry, errRetracted(messageID, WhyRetracted(by, messageID))
	}
	advice := fmt.Sprintf("'%s' lists them", a.CommandLine("turns", "-s", label))
	if _, err := Session(ctx, a, src, ref); err == nil {
		advice = "to name a session, write -s " + shellwords.Quote(ref)
	}
	return nil, entry, NotFound("%s has no turn or queued message %q; %s", label, ref, advice)
}

// likeliest chooses among the turns that ref may mean: a recent one before the others,
// and one whose own id starts so before the newest whose message's does.
func likeliest(ctx context.Context, src source.Source, named []protocol.FoundTurn, ref string) (protocol.FoundTurn, error) {
	if len(named) > 1 {
		recent, err := source.LastTurns(ctx, src, named[0].SessionID, source.RecentTurns)
		if err != nil || len(recent) == 0 {
			return named[0], err
		}
		if old := slices.IndexFunc(named, func(t protocol.FoundTurn) bool { return t.FirstSeq < recent[len(recent)-1].FirstSeq }); old > 0 {
			named = named[:old]
		}
	}
	turn, err := ByPrefix(named, func(t protocol.FoundTurn) string { return t.TurnID }, "turn", ref)
	if errors.Is(err, protocol.ErrNotFound) {
		return named[0], nil
	}
	return turn, err
}

// refuseRetracted is an error if ref is the whole id of a message that was retracted.
func refuseRetracted(ctx context.Context, src source.Source, sessionID, ref string) error {
	host, live := src.(source.Host)
	if !live {
		return nil
	}
	if where, _ := host.QueryMessage(ctx, sessionID, ref); where.State != protocol.MessageStateRetracted { // not every ref is a whole id
		return nil
	}
	return errRetracted(ref, recentRetraction(ctx, src, sessionID, ref))
}

func errRetracted(messageID, reason string) error {
	why := "; it did not run"
	if reason != "" {
		why = ", since " + reason
	}
	return app.WithExit(app.ExitCancelled, fmt.Errorf("the message %s was retracted%s", turntext.ShortID(messageID), why))
}
