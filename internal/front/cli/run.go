package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() { register(taskRun, "run", runCommand) }

// lastWordsTime is how long a stopped turn's output may go on scrolling.
const lastWordsTime = 2 * time.Second

func runCommand(a *app) *cobra.Command {
	w := &work{app: a}
	cmd := &cobra.Command{
		Use:   "run [flags] {TEXT | -- PROGRAM [ARG...]}",
		Short: "Run a command or a prompt in its turn, and show its output",
		Long: `Run a command or a prompt when its turn comes, with your environment, and pass
its output through. The host and the session are made if need be. TEXT is a
line for /bin/sh, or with --agent a prompt; - reads it from stdin.

Ctrl-C stops the turn, or retracts the message if it still waits; a second one
leaves at once. If the terminal is closed instead, the turn goes on.

The exit code is the command's: 128+N after signal N, 130 if it was cancelled,
124 after its session's timeout, and 127 if it could not start.`,
		Example: `  runtime-host run 'make test 2>&1 | tail'
  runtime-host run -s deploy -- rsync -a 'my site/' web:/srv
  runtime-host run --agent opencode 'fix the failing test'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			c, err := w.open(ctx, args)
			if err != nil {
				return err
			}
			defer c.Close()
			session, _, err := w.findOrCreate(ctx, c)
			if err != nil {
				return err
			}
			if err := a.refuseOwnSession(session); err != nil {
				return err
			}
			if w.permissions != "" && session.Permissions != protocol.PermissionsAsk && session.Permissions != w.permissions {
				return fmt.Errorf("%s answers every request with %s before 'run' can; change that first: %s", sessionLabel(session),
					session.Permissions, a.commandLine("session", "update", sessionLabel(session), "--permissions", "ask"))
			}
			message, err := w.message(session)
			if err == nil {
				// A script's --permissions must not outlast it, and answer for the next person.
				err = w.applyOptions(ctx, c, session, "")
			}
			if err != nil {
				return err
			}
			f, err := a.follow(ctx, c, session.SessionID)
			if err != nil {
				return err
			}
			f.showOutput, f.view.raw, f.view.quiet, f.permissions = true, true, w.quiet, w.permissions
			return runToEnd(ctx, f, message)
		},
	}
	w.addFlags(cmd, "the `ANSWER` to the agent's requests in this turn: ask, allow or deny")
	return cmd
}

// refuseOwnSession prevents a turn from waiting for what can only follow it.
func (a *app) refuseOwnSession(session protocol.Session) error {
	if a.enclosingSession() != session.SessionID {
		return nil
	}
	return fmt.Errorf("this command runs inside a turn of %s, so it would wait for itself; "+
		"name another session with -s, or use 'submit', which doesn't wait", sessionLabel(session))
}

// runToEnd submits a message and follows it. The submit, the output and the
// withdrawal can each block, so each has a goroutine and signals are always heard.
func runToEnd(ctx context.Context, f *follower, message protocol.SubmitInput) error {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	// A closed pipe must be an error, so that the turn can be stopped. Ignore would pass on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	sent, followed := make(chan struct{}), make(chan error, 1)
	go func() {
		_, err := f.client.Submit(ctx, message)
		close(sent)
		if err == nil {
			f.messageID = message.MessageID
			err = f.untilDone(ctx)
		}
		followed <- err
	}()

	var withdrawn chan error
	startWithdrawal := func() {
		f.withdrawing.Store(true)
		withdrawn = make(chan error, 1)
		go func() {
			<-sent // or the message could arrive after the search for it
			withdrawn <- withdraw(ctx, f.client, message.SessionID, message.MessageID)
		}()
	}
	var slow, enough <-chan time.Time
	var pipeClosed bool
	for {
		select {
		case <-signals:
			if withdrawn != nil {
				return exitStatus(exitCancelled)
			}
			startWithdrawal()
			slow = time.After(time.Second)
		case <-slow:
			go f.notef("stopping; press Ctrl-C again to leave at once") // stderr may be stalled too
		case err := <-followed:
			if pipeClosed = errors.Is(err, syscall.EPIPE); !pipeClosed {
				return err
			}
			if enough != nil {
				return exitStatus(exitCancelled)
			}
			if withdrawn == nil {
				startWithdrawal() // as SIGPIPE would end the command itself
			}
		case err := <-withdrawn:
			if err != nil {
				return fmt.Errorf("the turn could not be stopped: %w", err)
			}
			if pipeClosed {
				return exitStatus(exitBySignal + int(syscall.SIGPIPE))
			}
			slow, enough = nil, time.After(lastWordsTime)
		case <-enough:
			return exitStatus(exitCancelled)
		}
	}
}

// withdraw retracts a message or, if it has started a turn, stops that turn and no other.
func withdraw(ctx context.Context, c *client.Client, sessionID, messageID string) error {
	for {
		where, err := c.QueryMessage(ctx, sessionID, messageID)
		switch {
		case err != nil:
		case where.State == protocol.MessageStateAdmitted:
			var turn protocol.Turn
			if turn, err = c.QueryTurn(ctx, sessionID, where.TurnID); err == nil {
				_, err = c.StopTurn(ctx, protocol.TurnStopInput{SessionID: sessionID, TurnID: turn.TurnID, RunID: turn.RunID})
			}
		case where.State == protocol.MessageStateQueued:
			var left bool
			if left, err = retractMessage(ctx, c, sessionID, messageID); left {
				continue
			}
		}
		if errors.Is(err, protocol.ErrNotFound) {
			return nil // the session is gone, and its turn with it
		}
		return err
	}
}

// retractMessage reports whether the message left the queue before it could be retracted.
func retractMessage(ctx context.Context, c *client.Client, sessionID, messageID string) (left bool, err error) {
	snapshot, err := c.QuerySession(ctx, sessionID)
	if err != nil {
		return false, err
	}
	entry, _, found := findQueued(snapshot.Queue, messageID)
	if !found {
		return true, nil
	}
	_, err = c.RetractEntries(ctx, protocol.QueueRetractInput{SessionID: sessionID, EntryIDs: []string{entry.EntryID}})
	return errors.Is(err, protocol.ErrOperationConflict), err
}
