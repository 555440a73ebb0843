package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/protocol"
)

func init() { register(taskRun, "wait", waitCommand) }

func waitCommand(a *app) *cobra.Command {
	var timeoutMs *int64
	cmd := &cobra.Command{
		Use:   "wait [ID]",
		Short: "Wait for a turn, or for all of a session's work",
		Long: `Wait for the turn or the message with an ID, or else until the session has no
turn and an empty queue. The exit code is that turn's, or the last one's, as
for 'run'. Ctrl-C ends only the waiting.`,
		Example: `  runtime-host wait
  runtime-host wait 3f9a -s build --timeout 10m`,
		Args: arguments("[ID]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if timeoutMs != nil && *timeoutMs > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, protocol.Millis(*timeoutMs))
				defer cancel()
			}
			err := a.wait(ctx, args)
			if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
				return withExit(exitTimedOut, fmt.Errorf("stopped waiting after %s; the work goes on", limitLabel(*timeoutMs)))
			}
			return err
		},
	}
	a.sessionFlag(cmd)
	a.jsonFlag(cmd)
	millisFlag(cmd, &timeoutMs, "timeout", "give up after this `TIME`, with exit code 124")
	return cmd
}

func (a *app) wait(ctx context.Context, args []string) error {
	src, err := a.lookBeforeChanging(ctx)
	if err != nil {
		return err
	}
	defer src.Close()
	// As for submit, the default is the directory's session even inside a turn.
	var session protocol.Session
	if a.session == "" {
		session, err = a.directorySession(ctx, src)
	} else {
		session, err = a.lookUp(ctx, src, a.session)
	}
	if err != nil {
		return err
	}
	f := &follower{app: a, view: a.newTurnView()}
	if f.now, err = src.snapshot(ctx, protocol.SessionQueryInput{SessionID: session.SessionID}); err != nil {
		return err
	}
	// Work that is over needs no host.
	if hasWork(f.now.Summary()) {
		c, err := a.connectToWait(ctx, src)
		if err != nil {
			return err
		}
		defer c.Close()
		if f, err = a.follow(ctx, c, session.SessionID); err != nil {
			return err
		}
		src = hostSource{c}
	}
	if len(args) == 0 && !hasWork(f.now.Summary()) {
		return f.outcome(f.now.Turn)
	}
	if len(args) == 1 {
		turn, entry, err := a.findWork(ctx, src, f.now, args[0])
		switch {
		case err != nil:
			return err
		case turn != nil && turn.Status.Ended():
			return f.outcome(&turn.Turn)
		case f.subscription == nil: // it came just now
			return a.wait(ctx, args)
		case turn != nil:
			f.turnID = turn.TurnID
		default:
			f.messageID, f.seen = entry.MessageID, true
		}
	}
	if err := a.refuseOwnSession(session); err != nil {
		return err
	}
	return f.untilDone(ctx)
}
