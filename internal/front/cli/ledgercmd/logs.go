package ledgercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/turnview"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// logReader prints a stretch of a ledger.
type logReader struct {
	*app.App
	view *turnview.View
	// With either of these, only that turn is printed.
	messageID, turnID string
	entryID           string // of the message
	// readsOn has an agent's turn read past its end, for what the agent did later.
	readsOn, ended bool
	// With --tail, lines are left out of the events up to skipsUntil, and counted in those up to lastSeq.
	skipsUntil, lastSeq int64
}

func logsCommand(a *app.App) *cobra.Command {
	count := 1
	var follow, quiet bool
	var tail int
	cmd := &cobra.Command{
		Use:   "logs [ID]",
		Short: "Print the output of turns, or follow it",
		Long: `Print the output of the turn or the message with an ID, in any session, or else
of the last turn. With -f, go on until that turn ends, or with no ID until Ctrl-C.

An agent's answer goes to stdout. Its tool calls, diffs, questions and log go to
stderr. What it did after a turn's end is shown with that turn.

A pipe gets the bytes as they were; a terminal gets no escape sequences, and the
latest state of a progress bar. A turn that ran with -t gives both its lines of
text, and its bytes only with --json.`,
		Example: `  runtime-host logs
  runtime-host logs -f --tail 20 -s build
  runtime-host logs 3f9a --json`,
		Args: app.Arguments("[ID]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if a.JSON && tail != flagval.All {
				return app.Usagef("--tail counts lines of output, and --json prints events; give one, or pipe the events to tail")
			}
			src, snapshot, err := target.OpenForWork(ctx, a, args)
			if err != nil {
				return err
			}
			defer src.Close()
			r := &logReader{App: a, view: turnview.New(a)}
			r.view.Quiet, r.view.Full = quiet, true
			defer func() { _ = r.view.EndAnswer() }() // late words have no end of their own
			afterSeq, err := r.findStart(ctx, src, snapshot, args, count)
			if err != nil {
				return err
			}
			if afterSeq == snapshot.Seq {
				r.view.Join(snapshot)
			}
			running := source.RunningTurn(snapshot.Turn)
			over := r.turnID != "" && (running == nil || running.TurnID != r.turnID)
			r.readsOn = over && !a.JSON && snapshot.Session.Backend.Kind == protocol.BackendACP
			if tail != flagval.All && afterSeq < snapshot.Seq {
				if afterSeq, err = r.keepLast(ctx, src, snapshot, afterSeq, tail); err != nil {
					return err
				}
			}
			host, live := src.(source.Host)
			unstarted := r.messageID != "" || r.turnID != "" && !over && running.Status == protocol.StatusAdmitted
			followOn := func(ctx context.Context) error { return r.follow(ctx, host.Client, snapshot.Session, afterSeq) }
			switch {
			case live && follow && unstarted: // it may need the slot of a turn that runs this command
				return host.Lend(ctx, snapshot.Session.SessionID, followOn)
			case live && follow && !r.readsOn:
				return followOn(ctx)
			case r.messageID != "":
				r.view.Inform("the message still waits in the queue; 'logs -f' waits for its output")
			case snapshot.Turn == nil:
				r.view.Inform("%s has had no turn yet", format.SessionLabel(snapshot.Session))
			case follow && !live:
				defer r.view.Inform("no host is running, so there is nothing to follow")
			}
			if err = cmp.Or(r.read(ctx, src, snapshot, afterSeq), r.view.ShowOpenLine()); err == nil && !live {
				r.noteWhatIsLeft(snapshot, source.SurvivalOf(src, snapshot.Session.SessionID))
			}
			return err
		},
	}
	target.Flag(a, cmd)
	a.JSONFlag(cmd)
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on with new output")
	flagval.Last(cmd, &count, "start with the last `N` turns")
	tailFlag(cmd, &tail)
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print only the output")
	return cmd
}

func (r *logReader) noteWhatIsLeft(snapshot protocol.Snapshot, survival ledger.Survival) {
	if !survival.GoesOn() {
		r.view.HostDied(snapshot)
	}
	if survival.TurnID != "" && !survival.Hook && (r.turnID == "" || r.turnID == survival.TurnID) {
		_ = r.view.EndAnswer()
		r.view.Warn("the turn %s. Any further output waits in its spool until '%s'", format.Survival(survival), r.CommandLine("start"))
	}
}

// findStart returns the seq after which to read.
func (r *logReader) findStart(ctx context.Context, src source.Source, snapshot protocol.Snapshot, args []string, count int) (int64, error) {
	if len(args) == 1 {
		turn, entry, err := lookup.Work(ctx, r.App, src, snapshot, args[0])
		if err != nil || turn == nil {
			r.messageID, r.entryID = entry.MessageID, entry.EntryID
			if starts := turntext.Condition(entry); starts != "" && err == nil {
				r.view.Inform("the message starts %s", starts)
			}
			return snapshot.Seq, err
		}
		r.turnID = turn.TurnID
		return turn.FirstSeq - 1, nil
	}
	if count == flagval.All {
		return 0, nil
	}
	turns, err := source.LastTurns(ctx, src, snapshot.Session.SessionID, count)
	if len(turns) == 0 {
		return snapshot.Seq, err
	}
	return turns[len(turns)-1].FirstSeq - 1, err
}

// read stops at about the snapshot, so that a turn that floods can't keep it going.
func (r *logReader) read(ctx context.Context, src source.Source, snapshot protocol.Snapshot, afterSeq int64) error {
	// Pages start small, since most turns are, and whatever follows one is not wanted.
	for limit := 64; afterSeq < snapshot.Seq; limit = min(8*limit, math.MaxInt16) {
		page, err := src.Events(ctx, protocol.SessionEventsInput{SessionID: snapshot.Session.SessionID, AfterSeq: afterSeq, Limit: limit})
		for _, event := range page.Events {
			if done, err := r.print(event); done || err != nil {
				return err
			}
			afterSeq = event.Seq
		}
		if err != nil || !page.More {
			return err
		}
	}
	return nil
}

func (r *logReader) follow(ctx context.Context, c *client.Client, session protocol.Session, afterSeq int64) error {
	subscription, err := c.Subscribe(ctx, session.SessionID, client.After(afterSeq))
	for done := false; err == nil && !done; {
		var event protocol.Event
		if event, err = subscription.Next(ctx); err == nil {
			done, err = r.print(event)
		}
		if err == nil && subscription.Buffered() == 0 {
			err = r.view.ShowOpenLine()
		}
	}
	switch {
	case errors.Is(err, protocol.ErrNotFound):
		r.view.Warn("the session %s was removed", format.SessionLabel(session))
	case errors.Is(err, protocol.ErrHostDraining):
		r.view.Warn("the host was shut down")
	case errors.Is(err, client.ErrNoHost):
		return fmt.Errorf("the host has died; 'runtime-host doctor' says what it left, and '%s' starts another", r.CommandLine("start"))
	default:
		return err
	}
	return nil
}

func (r *logReader) print(event protocol.Event) (done bool, err error) {
	switch b := event.Body.(type) {
	case *protocol.TurnAdmitted:
		if b.UserMessageID == r.messageID {
			r.turnID = b.TurnID
		}
	case *protocol.SteeringMessage:
		if b.MessageID == r.messageID {
			r.turnID = b.TurnID
		}
	case *protocol.QueueRetracted:
		if why := lookup.WhyRetracted(b, r.messageID); why != "" {
			return true, app.WithExit(app.ExitCancelled, errors.New("the message was retracted, since "+why))
		} else if lookup.WasRetracted(b, r.messageID, r.entryID) {
			return true, app.WithExit(app.ExitCancelled, errors.New("the message was retracted; it did not run"))
		}
	case *protocol.TurnEnded:
		r.ended = r.ended || b.TurnID == r.turnID
	}
	switch {
	case r.messageID != "" && r.turnID == "":
		return false, nil
	case r.JSON:
		return r.ended, r.PrintJSON(event)
	}
	r.view.Only = r.turnID
	err = r.view.Show(event)
	done = r.ended && (!r.readsOn || r.view.Settled(r.turnID)) || event.Seq == r.lastSeq
	if r.skipsUntil > 0 && (done || event.Seq == r.skipsUntil) {
		r.skipsUntil, err = 0, cmp.Or(err, r.view.ShowOpenLine())
		r.view.EndSkip()
	}
	return done, err
}
