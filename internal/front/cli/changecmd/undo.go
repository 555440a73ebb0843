package changecmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func undoCommand(a *app.App) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "undo [TURN]",
		Short: "Put back the files that a turn changed",
		Long: `Put back the files that a turn changed, and no others. The default is the last
turn that changed something and is not undone, so each 'undo' goes one further
back. The session is found as for 'diff'.

If one of the files has changed since, nothing is done unless you give --force.
What an undo overwrites is kept, and 'redo' brings it back. The conversation
stays as it is, and an agent is told with its next prompt.`,
		Example: `  runtime-host undo
  runtime-host undo 3f9a --force`,
		Args: app.Arguments("[TURN]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			src, err := source.OpenToChange(ctx, a)
			if err != nil {
				return err
			}
			defer src.Close()
			c, err := choose(ctx, a, src, args)
			if err != nil {
				return err
			}
			host, err := c.connect(ctx, "'undo'")
			if err != nil {
				return err
			}
			defer host.Close()
			turn, err := c.turnToUndo(ctx, args, force)
			if err != nil {
				return err
			}
			if id := turntext.ShortID(turn.TurnID); turn.Changes.Late && !force {
				return fmt.Errorf("can't undo the %s: %s\nTo see them: %s\nTo go ahead, and keep what is overwritten: %s",
					c.name(turn.TurnID), turntext.Late, a.CommandLine("diff", id), a.CommandLine("undo", id, "-s", c.label, "--force"))
			}
			in := protocol.TurnUndoInput{SessionID: turn.SessionID, UndoID: uuid.NewString(), TurnID: turn.TurnID, Force: force}
			result, err := host.UndoTurn(ctx, in)
			if err != nil {
				return c.explainRefusal(err, force, "undo", turn.TurnID, turn.TurnID)
			}
			return c.report(restoration{turn.SessionID, turn.TurnID, in.UndoID, result}, "undid the "+c.describe(ctx, turn))
		},
	}
	target.Flag(a, cmd)
	a.JSONFlag(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "overwrite what has changed since, and accept a record that was made after a crash")
	return cmd
}

// connect reaches a host, and reads on from there: a new one first ends the turn that a crash cut short.
func (c *choice) connect(ctx context.Context, command string) (*client.Client, error) {
	host, err := source.Client(ctx, c.App, c.src)
	if err != nil {
		return nil, err
	}
	if err := connect.RequireFeature(ctx, c.App, host, protocol.FeatureWorkspaces, command); err != nil {
		host.Close()
		return nil, err
	}
	c.src = source.Host{Client: host}
	c.awaitRecord(ctx)
	return host, nil
}

func (c *choice) turnToUndo(ctx context.Context, args []string, force bool) (turn protocol.ListedTurn, err error) {
	if len(args) == 0 {
		last, err := c.lastChange(ctx)
		switch {
		case err != nil:
			return turn, err
		case last == nil && !c.session.TrackChanges:
			return turn, c.errNotTracking()
		case last == nil:
			return turn, fmt.Errorf("%s has no changes left to undo", c.label)
		}
		return *last, nil
	}
	if turn, err = c.namedTurn(ctx, args[0]); err != nil {
		return turn, err
	}
	undos, err := source.UndosOf(ctx, c.App, c.src, turn)
	switch {
	case turn.Changes.Files == 0:
		err = fmt.Errorf("the %s changed no files, so there is nothing to undo", c.name(turn.TurnID))
	case err == nil && undos.Undone(turn.TurnID) && !force:
		err = fmt.Errorf("the %s is undone already; to bring its changes back: %s", c.name(turn.TurnID), c.CommandLine("redo", turntext.ShortID(turn.TurnID), "-s", c.label))
	}
	return turn, err
}

// explainRefusal names the turn, and the command that goes ahead.
func (c *choice) explainRefusal(err error, force bool, command, ref, turnID string) error {
	err = fmt.Errorf("can't %s the %s: %w", command, c.name(turnID), err)
	switch {
	case errors.Is(err, protocol.ErrOperationConflict) && !force:
		return c.WithCommand(err, "To go ahead", command, turntext.ShortID(ref), "-s", c.label, "--force")
	case errors.Is(err, protocol.ErrSessionBusy):
		return c.WithCommand(err, "To wait for its work", "wait", "-s", c.label)
	}
	return err
}

// restoration is what undo and redo print with --json. Its UndoID is what takes it back.
type restoration struct {
	SessionID string `json:"sessionId"`
	TurnID    string `json:"turnId"`
	UndoID    string `json:"undoId"`
	protocol.UndoResult
}

func (c *choice) report(r restoration, what string) error {
	if c.JSON {
		return c.PrintJSON(r)
	}
	for _, path := range r.Restored {
		did := "restored"
		if slices.Contains(r.Deleted, path) {
			did = "deleted"
		}
		if err := c.Printf("%s %s", did, path); err != nil {
			return err
		}
	}
	if r.Omitted > 0 {
		c.Notef("%d more paths are not listed", r.Omitted)
	}
	c.noteSkipped("left as it is", r.Skipped)
	c.Notef("%s; to take that back: %s", what, c.CommandLine("redo", turntext.ShortID(r.UndoID), "-s", c.label))
	return nil
}
