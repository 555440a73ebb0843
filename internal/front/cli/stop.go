package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() {
	register(taskRun, "stop", stopCommand)
	register(taskRun, "interrupt", interruptCommand)
}

func stopCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop [SESSION]",
		Short: "Cancel the running turn; the queue goes on",
		Long: `Cancel the running turn and wait for its end; the queue goes on. A command's
processes get SIGTERM, and SIGKILL after the session's grace. It is no failure
if nothing is running.`,
		Example: "  runtime-host stop -s build",
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := a.changeTurn(cmd.Context(), func(c *client.Client, snapshot protocol.Snapshot) error {
				on := snapshot.Turn
				turn, err := c.StopTurn(cmd.Context(), protocol.TurnStopInput{SessionID: on.SessionID, TurnID: on.TurnID, RunID: on.RunID})
				if err != nil {
					return err
				}
				return a.printResult(turn, "turn %s %s", shortID(turn.TurnID), turnState(turn))
			})
			if errors.Is(err, errNoTurn) {
				a.notef("%v; '%s' shows what runs", err, a.commandLine("status"))
				return nil
			}
			if errors.Is(err, client.ErrNoHost) { // with --ssh, where no files say so
				a.notef("%v", err)
				return nil
			}
			return err
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func interruptCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "interrupt [SESSION]",
		Short: "Cancel the running turn and retract the whole queue",
		Long: `Cancel the running turn and retract the whole queue, in one step, so that no
further turn starts. With no turn running, it retracts the queue.`,
		Example: "  runtime-host interrupt -s build",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.changeQueue(cmd.Context(), a.interrupt)
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) interrupt(ctx context.Context, c *client.Client, snapshot protocol.Snapshot) error {
	var printed struct {
		protocol.QueueRetractResult
		Turn *protocol.Turn `json:"turn,omitzero"`
	}
	var err error
	// A turn whose stop hooks run is past cancelling.
	if on := runningTurn(snapshot.Turn); on != nil && !on.Finalizing {
		var result protocol.TurnInterruptResult
		result, err = c.InterruptTurn(ctx, protocol.TurnInterruptInput{SessionID: on.SessionID, TurnID: on.TurnID, RunID: on.RunID})
		printed.QueueRevision, printed.Retracted, printed.Turn = result.QueueRevision, result.Retracted, &result.Turn
	} else {
		// By id, so that it is refused if one of them has started a turn meanwhile.
		printed.QueueRetractResult, err = c.RetractEntries(ctx, protocol.QueueRetractInput{SessionID: snapshot.Session.SessionID,
			EntryIDs: entryIDs(slices.Concat(snapshot.Queue.Steering, snapshot.Queue.Followup))})
	}
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(printed)
	case printed.Turn != nil:
		err = a.printf("turn %s %s", shortID(printed.Turn.TurnID), turnState(*printed.Turn))
	default:
		a.notef("%v in %s", errNoTurn, sessionLabel(snapshot.Session))
	}
	return errors.Join(err, a.printRetracted(printed.Retracted))
}
