package runcmd

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func stopCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop [SESSION]",
		Short: "Cancel the running turn; the queue goes on",
		Long: `Cancel the running turn and wait for its end; the queue goes on. A command's
processes get SIGTERM, and SIGKILL after the session's grace. It is no failure
if nothing is running.`,
		Example: "  runtime-host stop -s build",
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := target.ChangeTurn(cmd.Context(), a, func(c *client.Client, snapshot protocol.Snapshot) error {
				on := snapshot.Turn
				turn, err := c.StopTurn(cmd.Context(), protocol.TurnStopInput{SessionID: on.SessionID, TurnID: on.TurnID, RunID: on.RunID})
				if err != nil {
					return err
				}
				return a.PrintResult(turn, "turn %s %s", turntext.ShortID(turn.TurnID), format.TurnState(turn))
			})
			if errors.Is(err, target.ErrNoTurn) {
				a.Notef("%v; '%s' shows what runs", err, a.CommandLine("status"))
				return nil
			}
			if errors.Is(err, client.ErrNoHost) { // with --ssh, where no files say so
				a.Notef("%v", err)
				return nil
			}
			return err
		},
	}
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
	return cmd
}

func interruptCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "interrupt [SESSION]",
		Short: "Cancel the running turn and retract the whole queue",
		Long: `Cancel the running turn and retract the whole queue, in one step, so that no
further turn starts. With no turn running, it retracts the queue.`,
		Example: "  runtime-host interrupt -s build",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return target.ChangeQueue(cmd.Context(), a, func(ctx context.Context, c *client.Client, snapshot protocol.Snapshot) error {
				return interrupt(ctx, a, c, snapshot)
			})
		},
	}
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
	return cmd
}

func interrupt(ctx context.Context, a *app.App, c *client.Client, snapshot protocol.Snapshot) error {
	var printed struct {
		protocol.QueueRetractResult
		Turn *protocol.Turn `json:"turn,omitzero"`
	}
	var err error
	// A turn whose stop hooks run is past cancelling.
	if on := source.RunningTurn(snapshot.Turn); on != nil && !on.Finalizing {
		var result protocol.TurnInterruptResult
		result, err = c.InterruptTurn(ctx, protocol.TurnInterruptInput{SessionID: on.SessionID, TurnID: on.TurnID, RunID: on.RunID})
		printed.QueueRevision, printed.Retracted, printed.Truncated, printed.Turn = result.QueueRevision, result.Retracted, result.Truncated, &result.Turn
	} else {
		// By id, so that it is refused if one of them has started a turn meanwhile.
		printed.QueueRetractResult, err = c.RetractEntries(ctx, protocol.QueueRetractInput{SessionID: snapshot.Session.SessionID,
			EntryIDs: lookup.EntryIDs(slices.Concat(snapshot.Queue.Steering, snapshot.Queue.Followup))})
	}
	switch {
	case err != nil:
		return err
	case a.JSON:
		return a.PrintJSON(printed)
	case printed.Turn != nil:
		err = a.Printf("turn %s %s", turntext.ShortID(printed.Turn.TurnID), format.TurnState(*printed.Turn))
	default:
		a.Notef("%v in %s", target.ErrNoTurn, format.SessionLabel(snapshot.Session))
	}
	return errors.Join(err, a.PrintRetracted(printed.QueueRetractResult))
}
