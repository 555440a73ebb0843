package runcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func (f *follower) retracted(event *protocol.QueueRetracted) error {
	if why := lookup.WhyRetracted(event, f.messageID); why != "" {
		f.view.Warn("the message was retracted, since %s", why)
	} else if f.withdrawing.Load() {
		f.view.Inform("retracted the message; it did not run")
	} else {
		f.view.Warn("another client retracted the message; it did not run")
	}
	return app.ExitStatus(app.ExitCancelled)
}

func (f *follower) explainLoss(err error) error {
	f.view.FreshLine()
	label := format.SessionLabel(f.now.Session)
	switch {
	case errors.Is(err, protocol.ErrNotFound) && f.oneOfMany:
		return err
	case errors.Is(err, protocol.ErrNotFound):
		return app.WithExit(app.ExitCancelled, fmt.Errorf("another client removed the session %s, with its turn and its queue", label))
	case errors.Is(err, protocol.ErrHostDraining):
		return fmt.Errorf("the host was shut down, and what waits in %s is kept for the next; to go on: %s", label, f.inSession("wait"))
	case errors.Is(err, client.ErrDisconnected):
		return fmt.Errorf("%w; the work goes on without this command, and this shows it: %s", err, f.inSession("logs", "-f"))
	}
	return err
}

// sessionOutcome is the outcome of the last turn, with a remark on the messages that were not waited for.
func (f *follower) sessionOutcome(ctx context.Context) error {
	if f.oneOfMany {
		return nil
	}
	if later := len(f.now.Queue.NotDue()); later > 0 {
		f.Notef("did not wait for %s due later, from %s; '%s' has the ids, which 'wait' takes", termtext.Count(later, "message"),
			turntext.Moment(source.FirstDue(f.now.Queue)), f.inSession("queue", "list"))
	}
	return f.outcome(ctx, f.now.Turn)
}

// outcome is an ended turn's exit code, with the reason if the code alone doesn't tell.
func (f *follower) outcome(ctx context.Context, turn *protocol.Turn) error {
	if turn == nil {
		return nil
	}
	if f.JSON && !f.showOutput { // or its last event has said it
		if err := f.PrintJSON(turn); err != nil {
			return err
		}
	}
	f.noteChanges(*turn)
	code, reason := app.ExitFailed, cmp.Or(turn.Message, "the turn "+format.TurnState(*turn))
	switch {
	case turn.Status == protocol.StatusCompleted:
		if turntext.StoppedEarly(*turn) {
			f.view.Warn("the agent stopped early: %s", turntext.EarlyStop(turn.StopReason))
		}
		return nil
	case turn.Status == protocol.StatusCancelled && f.withdrawing.Load():
		return app.ExitStatus(app.ExitCancelled)
	case turn.Status == protocol.StatusCancelled:
		code, reason = app.ExitCancelled, "the turn was "+format.TurnState(*turn)
	case turn.FailureClass == protocol.FailureExitCode && turn.ExitCode != nil && f.showOutput:
		return app.ExitStatus(*turn.ExitCode)
	case turn.FailureClass == protocol.FailureExitCode && turn.ExitCode != nil:
		code = *turn.ExitCode
	case turn.FailureClass == protocol.FailureSignal && unix.SignalNum(turn.Signal) != 0:
		code, reason = app.ExitBySignal+int(unix.SignalNum(turn.Signal)), "the command was ended by "+turn.Signal
	case turn.AuthRequired:
		reason += "\nTo log in: " + f.inSession("session", "login")
	case turn.FailureClass == protocol.FailureSpawn:
		code = app.ExitCannotStart
	case turn.FailureClass == protocol.FailureTimeout:
		code, reason = app.ExitTimedOut, timeoutReason(ctx, f.src, f.now.Session, turn.TurnID)
	case turn.FailureClass == protocol.FailureHostRestarted:
		reason = "the host died during the turn, which is never started twice; check what it did before you run it again"
	}
	f.view.FreshLine()
	return app.WithExit(code, errors.New(strings.TrimSpace(reason)))
}
