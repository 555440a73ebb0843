package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() { register(taskLookBack, "turns", turnsCommand) }

// turnWithMessage is a turn and the message that started it.
type turnWithMessage struct {
	protocol.ListedTurn
	MessageID string           `json:"messageId"`
	Content   protocol.Content `json:"content"`
}

func turnsCommand(a *app) *cobra.Command {
	count := 20
	cmd := &cobra.Command{
		Use:   "turns [SESSION]",
		Short: "List a session's latest turns and how they ended",
		Example: `  runtime-host turns
  runtime-host turns -s build -n all --json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			src, snapshot, err := a.lookAtSession(ctx)
			if err != nil {
				return err
			}
			defer src.Close()
			listed, err := lastTurns(ctx, src, snapshot.Session.SessionID, count)
			if err != nil {
				return err
			}
			turns := make([]turnWithMessage, len(listed))
			for i, turn := range listed {
				if turns[len(turns)-1-i], err = withMessage(ctx, src, turn); err != nil {
					return err
				}
			}
			switch {
			case a.json:
				return printJSONLines(a, turns)
			case snapshot.Turn == nil:
				a.notef("%s has had no turn yet", sessionLabel(snapshot.Session))
				return nil
			}
			table := termtext.NewTable("ID", "STATUS", "STARTED", "TOOK", "MESSAGE")
			for _, turn := range turns {
				state, length := turnProgress(src, turn.Turn)
				table.Row(shortID(turn.TurnID), state, ago(turn.StartedAt), length, contentExcerpt(turn.Content))
			}
			table.KeepWhole(0)
			table.KeepWhole(1)
			return a.printTable(table)
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	lastFlag(cmd, &count, "list the last `N` turns")
	return cmd
}

func turnLength(turn protocol.Turn) string {
	if turn.StartedAt.IsZero() {
		return ""
	}
	return roughly(cmp.Or(turn.EndedAt, time.Now()).Sub(turn.StartedAt))
}

func withMessage(ctx context.Context, src source, turn protocol.ListedTurn) (turnWithMessage, error) {
	full := turnWithMessage{ListedTurn: turn}
	event, err := eventAt(ctx, src, turn.SessionID, turn.FirstSeq)
	if admitted, ok := event.Body.(*protocol.TurnAdmitted); ok && len(admitted.SourceMessages) > 0 {
		full.MessageID, full.Content = admitted.UserMessageID, admitted.SourceMessages[0].Content
	}
	return full, err
}

// runningMessage is the start of a turn's message, for a remark. It is empty if that is not to be had.
func runningMessage(ctx context.Context, src source, turn protocol.Turn) string {
	last, _ := lastTurns(ctx, src, turn.SessionID, 1)
	if len(last) == 0 || last[0].TurnID != turn.TurnID {
		return ""
	}
	full, _ := withMessage(ctx, src, last[0])
	return contentExcerpt(full.Content)
}

// findWork finds what an id or its start names: a message that waits in the
// snapshot, a turn, or the turn that a message started.
func (a *app) findWork(ctx context.Context, src source, snapshot protocol.Snapshot, ref string) (*protocol.ListedTurn, protocol.Entry, error) {
	entry, entryErr := pickEntry(slices.Concat(snapshot.Queue.Steering, snapshot.Queue.Followup), ref)
	if entryErr != nil && !errors.Is(entryErr, protocol.ErrNotFound) || entryErr == nil && len(ref) >= shortestPrefix {
		return nil, entry, entryErr
	}
	sessionID, label := snapshot.Session.SessionID, sessionLabel(snapshot.Session)
	// Recent turns are the likely ones, and a session may have had a great many.
	for _, depth := range []int{50, everything} {
		turns, err := lastTurns(ctx, src, sessionID, depth)
		if err != nil {
			return nil, entry, err
		}
		turn, err := pick(turns, func(t protocol.ListedTurn) string { return t.TurnID }, "turn", ref)
		switch {
		case err == nil && entryErr == nil:
			return nil, entry, fmt.Errorf("both a turn and a queued message start with %q; give more of the id", ref)
		case !errors.Is(err, protocol.ErrNotFound):
			return &turn, entry, err
		case entryErr == nil:
			return nil, entry, nil
		}
		if len(ref) >= shortestPrefix || depth == everything {
			if turn, err := turnOfMessage(ctx, src, sessionID, turns, ref); turn != nil || err != nil {
				return turn, entry, err
			}
		}
	}
	wayOut := fmt.Sprintf("'%s' lists them", a.commandLine("turns", "-s", label))
	if a.session == "" {
		wayOut = "if it is another session's, name that with -s; otherwise " + wayOut
	}
	if _, err := a.lookUp(ctx, src, ref); err == nil {
		wayOut = "to name a session, write -s " + shellQuote(ref)
	}
	return nil, entry, notFound("%s has no turn or queued message %q; %s", label, ref, wayOut)
}

// turnOfMessage finds, among turns, the newest that took a message with the id or its start.
func turnOfMessage(ctx context.Context, src source, sessionID string, turns []protocol.ListedTurn, ref string) (*protocol.ListedTurn, error) {
	if host, live := src.(hostSource); live {
		where, _ := host.QueryMessage(ctx, sessionID, ref) // not every ref is a whole id
		if where.State == protocol.MessageStateRetracted {
			return nil, withExit(exitCancelled, fmt.Errorf("the message %s was retracted; it did not run", shortID(ref)))
		}
		if where.TurnID != "" {
			if at := slices.IndexFunc(turns, func(t protocol.ListedTurn) bool { return t.TurnID == where.TurnID }); at >= 0 {
				return &turns[at], nil
			}
			return nil, nil
		}
	}
	for _, turn := range turns {
		full, err := withMessage(ctx, src, turn)
		if err != nil {
			return nil, err
		}
		if full.MessageID == ref || len(ref) >= shortestPrefix && strings.HasPrefix(strings.ToLower(full.MessageID), strings.ToLower(ref)) {
			return &turn, nil
		}
	}
	return nil, nil
}
