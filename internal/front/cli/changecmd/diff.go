package changecmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// mostSkipped is how many skipped paths a command names.
const mostSkipped = 10

// turnDiff is what diff prints with --json.
type turnDiff struct {
	SessionID string `json:"sessionId"`
	TurnID    string `json:"turnId"`
	Undone    bool   `json:"undone,omitzero"`
	protocol.TurnChangesResult
}

func diffCommand(a *app.App) *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:   "diff [TURN]",
		Short: "Show what a turn did to the files",
		Long: `Show what a turn did to the files, in a session that has --track-changes. The
default is the last turn that has ended, in the session that tracks this
directory or a worktree of its repository. A TURN is found in any session.

A terminal gets colours, unless $NO_COLOR is set, and $PAGER. A pipe or a file
gets the exact patch, for 'git apply'.`,
		Example: `  runtime-host diff
  runtime-host diff 3f9a --stat
  runtime-host diff -s fix | git apply`,
		Args: app.Arguments("[TURN]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			src, err := source.Open(ctx, a)
			if err != nil {
				return err
			}
			defer src.Close()
			c, err := choose(ctx, a, src, args)
			if err != nil {
				return err
			}
			c.awaitRecord(ctx)
			var turn protocol.ListedTurn
			if len(args) == 1 {
				turn, err = c.namedTurn(ctx, args[0])
			} else {
				turn, err = c.lastEnded(ctx)
			}
			if err != nil {
				return err
			}
			return c.diff(ctx, turn, stat)
		},
	}
	target.Flag(a, cmd)
	a.JSONFlag(cmd)
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files and count their lines, without the patch")
	return cmd
}

func (c *choice) lastEnded(ctx context.Context) (protocol.ListedTurn, error) {
	turns, err := source.LastTurns(ctx, c.src, c.session.SessionID, 2)
	switch {
	case err != nil:
		return protocol.ListedTurn{}, err
	case len(turns) == 0:
		return protocol.ListedTurn{}, fmt.Errorf("%s has had no turn yet", c.label)
	case len(turns) == 2 && !turns[0].Status.Ended():
		c.Notef("the %s has not ended, so this is the one before", c.name(turns[0].TurnID))
		turns = turns[1:]
	}
	return turns[0], c.requireRecord(turns[0].Turn)
}

func (c *choice) diff(ctx context.Context, turn protocol.ListedTurn, stat bool) error {
	changes, err := source.Changes(ctx, c.App, c.src, turn.Turn)
	if err != nil {
		return err
	}
	undos, err := source.UndosOf(ctx, c.App, c.src, turn)
	if err != nil {
		return err
	}
	undone := undos.Undone(turn.TurnID)
	if c.JSON {
		if stat {
			changes.Patch, changes.PatchBase64 = "", ""
		}
		return c.PrintJSON(turnDiff{turn.SessionID, turn.TurnID, undone, changes})
	}
	remark := c.describe(ctx, turn) + " " + turntext.Changed(turn.Changes)
	if undone {
		remark += ", and is undone"
	}
	c.Notef("%s", remark)
	switch {
	case len(changes.Files) == 0:
		if earlier, _ := c.lastChange(ctx); earlier != nil { // it is only advice
			c.Notef("for the last turn that did: %s", c.CommandLine("diff", turntext.ShortID(earlier.TurnID)))
		}
	case stat:
		err = printStat(c.App, changes.Files)
	default:
		err = printPatch(c.App, changes.PatchBytes())
	}
	// These come last, where a pager doesn't hide them.
	c.noteSkipped("not tracked", changes.Skipped)
	if changes.Late {
		c.Notef("%s", turntext.Late)
	}
	if err == nil && changes.Truncated && (!stat || len(changes.Files) < turn.Changes.Files) {
		return errors.New("some files are left out, since the whole is too large; 'undo' still takes back all of it")
	}
	return err
}

func (c *choice) noteSkipped(what string, skipped []protocol.SkippedFile) {
	for _, file := range skipped[:min(len(skipped), mostSkipped)] {
		c.Notef("%s: %s: %s", what, file.Path, file.Reason)
	}
	if more := len(skipped) - mostSkipped; more > 0 {
		c.Notef("%s: %d more, which --json lists", what, more)
	}
}
