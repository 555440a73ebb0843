package changecmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/protocol"
)

func redoCommand(a *app.App) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "redo [ID]",
		Short: "Bring back what an undo overwrote",
		Long: `Bring back what an undo overwrote, your own edits too if it was forced. The
default is the last undo that still stands. ID is an undone turn's, or the one
that 'undo' or 'redo' printed, to take back just that.`,
		Example: `  runtime-host redo
  runtime-host redo 3f9a -s fix --force`,
		Args: app.Arguments("[ID]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			src, err := source.OpenToChange(ctx, a)
			if err != nil {
				return err
			}
			defer src.Close()
			c, err := choose(ctx, a, src, args)
			if errors.Is(err, protocol.ErrNotFound) && len(args) == 1 {
				c, err = choose(ctx, a, src, nil) // it may be an undo's id
			}
			if err != nil {
				return err
			}
			host, err := c.connect(ctx, "'redo'")
			if err != nil {
				return err
			}
			defer host.Close()
			undo, err := c.undoToTakeBack(ctx, args)
			if err != nil {
				return err
			}
			in := protocol.TurnRedoInput{SessionID: c.session.SessionID, RedoID: uuid.NewString(), UndoID: undo.UndoID, Force: force}
			result, err := host.RedoTurn(ctx, in)
			if err != nil {
				return c.explainRefusal(err, force, "redo", undo.UndoID, undo.TurnID)
			}
			what := "redid the "
			if undo.Redo {
				what = "took back the redo of the "
			}
			return c.report(restoration{in.SessionID, undo.TurnID, in.RedoID, result}, what+c.name(undo.TurnID))
		},
	}
	target.Flag(a, cmd)
	a.JSONFlag(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "overwrite what has changed since the undo")
	return cmd
}

func (c *choice) undoToTakeBack(ctx context.Context, args []string) (*protocol.UndoFinished, error) {
	undos, err := source.UndosAfter(ctx, c.App, c.src, c.session.SessionID, 0)
	if err != nil {
		return nil, err
	}
	if len(args) == 0 {
		for _, undo := range slices.Backward(undos) {
			if !undo.Redo && undos.Last(undo.TurnID) == undo {
				return undo, nil
			}
		}
		return nil, fmt.Errorf("no turn of %s is undone, so there is nothing to redo", c.label)
	}
	undo, err := lookup.ByPrefix(undos, func(u *protocol.UndoFinished) string { return u.UndoID }, "undo", args[0])
	if !errors.Is(err, protocol.ErrNotFound) {
		return undo, err
	}
	turn, err := c.namedTurn(ctx, args[0])
	if err != nil {
		return nil, err
	}
	if undo = undos.Last(turn.TurnID); undo == nil || undo.Redo {
		return nil, fmt.Errorf("the %s is not undone, so there is nothing to redo", c.name(turn.TurnID))
	}
	return undo, nil
}
