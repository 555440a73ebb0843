package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() { register(taskLookBack, "logs", logsCommand) }

// logReader prints a stretch of a ledger.
type logReader struct {
	*app
	view *turnView
	// With either of these, only that turn is printed.
	messageID, turnID string
}

func logsCommand(a *app) *cobra.Command {
	count := 1
	var follow, quiet bool
	cmd := &cobra.Command{
		Use:   "logs [ID]",
		Short: "Print the output of turns, or follow it",
		Long: `Print the output of the turn or the message with an ID, or else of the last
turn. With -f, go on until that turn ends, or with no ID until Ctrl-C.

A pipe gets the bytes as they were; a terminal, no escape sequences.`,
		Example: `  runtime-host logs
  runtime-host logs -f -s build
  runtime-host logs 3f9a --json`,
		Args: arguments("[ID]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			src, snapshot, err := a.lookAtSession(ctx)
			if err != nil {
				return err
			}
			defer src.Close()
			r := &logReader{app: a, view: a.newTurnView()}
			r.view.quiet = quiet
			afterSeq, err := r.findStart(ctx, src, snapshot, args, count)
			if err != nil {
				return err
			}
			host, live := src.(hostSource)
			switch {
			case live && follow:
				return r.follow(ctx, host.Client, snapshot.Session, afterSeq)
			case r.messageID != "":
				r.view.inform("the message still waits in the queue; 'logs -f' waits for its output")
			case snapshot.Turn == nil:
				r.view.inform("%s has had no turn yet", sessionLabel(snapshot.Session))
			case follow:
				defer r.view.inform("no host is running, so there is nothing to follow")
			}
			return r.read(ctx, src, snapshot, afterSeq)
		},
	}
	a.sessionFlag(cmd)
	a.jsonFlag(cmd)
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on with new output")
	lastFlag(cmd, &count, "start with the last `N` turns")
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print only the output")
	return cmd
}

// findStart returns the seq after which to read.
func (r *logReader) findStart(ctx context.Context, src source, snapshot protocol.Snapshot, args []string, count int) (int64, error) {
	if len(args) == 1 {
		turn, entry, err := r.findWork(ctx, src, snapshot, args[0])
		if err != nil || turn == nil {
			r.messageID = entry.MessageID
			return snapshot.Seq, err
		}
		r.turnID = turn.TurnID
		return turn.FirstSeq - 1, nil
	}
	if count == everything {
		return 0, nil
	}
	turns, err := lastTurns(ctx, src, snapshot.Session.SessionID, count)
	if len(turns) == 0 {
		return snapshot.Seq, err
	}
	return turns[len(turns)-1].FirstSeq - 1, err
}

// read stops at about the snapshot, so that a turn that floods can't keep it going.
func (r *logReader) read(ctx context.Context, src source, snapshot protocol.Snapshot, afterSeq int64) error {
	for afterSeq < snapshot.Seq {
		page, err := src.events(ctx, protocol.SessionEventsInput{SessionID: snapshot.Session.SessionID, AfterSeq: afterSeq})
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
	}
	switch {
	case errors.Is(err, protocol.ErrNotFound):
		r.view.warn("the session %s was removed", sessionLabel(session))
	case errors.Is(err, protocol.ErrHostDraining):
		r.view.warn("the host was shut down")
	case errors.Is(err, client.ErrNoHost):
		return fmt.Errorf("the host has died; 'runtime-host doctor' says what it left, and '%s' starts another", r.commandLine("start"))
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
		if _, _, ours := findQueued(protocol.Queue{Followup: b.Retracted}, r.messageID); ours {
			return true, withExit(exitCancelled, errors.New("the message was retracted; it did not run"))
		}
	case *protocol.TurnEnded:
		done = b.TurnID == r.turnID
	}
	switch {
	case r.messageID != "" && r.turnID == "":
		return false, nil
	case r.json:
		return done, r.printJSON(event)
	}
	err = r.view.show(event)
	if !r.view.quiet {
		r.remark(event)
	}
	return done, err
}

// remark marks where turns begin and end, and what they wait for.
func (r *logReader) remark(event protocol.Event) {
	switch b := event.Body.(type) {
	case *protocol.TurnAdmitted:
		for _, message := range b.SourceMessages {
			r.view.line(fmt.Sprintf("[turn %s] %s", shortID(b.TurnID), contentExcerpt(message.Content)))
		}
	case *protocol.InteractionOpened:
		title := toolcall.Of(b.Interaction).Title
		r.view.line(fmt.Sprintf("[question %s] %.200s", shortID(b.Interaction.InteractionID), title))
	case *protocol.TurnEnded:
		state := turnState(b.Turn)
		if b.Message != "" {
			state += ": " + b.Message
		}
		r.view.line(fmt.Sprintf("[turn %s] %s", shortID(b.TurnID), state))
	}
}
