package runcmd

import (
	"context"
	"slices"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// remarkOn tells what a caller would not expect of a message that is now on disk. before is the session just ahead of that.
func (s *submission) remarkOn(ctx context.Context, c *client.Client, before protocol.Snapshot, message protocol.SubmitInput, result protocol.SubmitResult) {
	if result.Disposition == protocol.DispositionTurnStarted {
		if message.OnlyAfter == "" && !s.quiet {
			s.noteFailureBefore(ctx, c, before.Turn, result.TurnID)
		}
		return
	}
	if message.OnlyAfter != "" {
		if where, _ := c.QueryMessage(ctx, message.SessionID, message.MessageID); where.State == protocol.MessageStateRetracted {
			s.Notef("the message was retracted at once, since it was to run after %s, which did not complete", turntext.ShortID(message.OnlyAfter))
			return
		}
	}
	s.noteStart(message)
	if before.Queue.PausedBy != "" {
		s.Notef("%s", s.PauseNotice(before.Session, before.Queue))
	}
}

// noteFailureBefore is for a script that counts on a failure to hold back what it submits next.
// last is the session's turn as it was before the submit, when it may still have been on.
func (s *submission) noteFailureBefore(ctx context.Context, c *client.Client, last *protocol.Turn, startedID string) {
	if last == nil || last.TurnID == startedID {
		return
	}
	if !last.Status.Ended() {
		turns, _ := source.LastTurns(ctx, source.Host{Client: c}, last.SessionID, 4) // the message stands either way
		at := slices.IndexFunc(turns, func(t protocol.ListedTurn) bool { return t.TurnID == startedID })
		if at < 0 || at+1 == len(turns) {
			return
		}
		last = &turns[at+1].Turn
	}
	if last.Status == protocol.StatusFailed {
		s.Notef("this starts although the turn before it, %s, %s; a step that depends on the one before needs --after last",
			turntext.ShortID(last.TurnID), format.TurnState(*last))
	}
}
