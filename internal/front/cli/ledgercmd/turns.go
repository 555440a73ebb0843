package ledgercmd

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func turnsCommand(a *app.App) *cobra.Command {
	search := turnSearch{TurnFilter: source.TurnFilter{Last: 20}}
	cmd := &cobra.Command{
		Use:   "turns [SESSION]",
		Short: "List the latest turns of a session, or of all, and how they ended",
		Example: `  runtime-host turns
  runtime-host turns --all --failed --since 1d
  runtime-host turns -s build -n all --json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if err := search.complete(cmd, a); err != nil {
				return err
			}
			src, summaries, err := search.open(ctx, a)
			if err != nil {
				return err
			}
			defer src.Close()
			table := turnTable{App: a, src: src, withSession: search.all}
			var unread error
			listed := 0
			for turns, err := range search.inBatches(ctx, a, src, summaries) {
				listed, unread = listed+len(turns), cmp.Or(unread, err)
				if err = nil; a.JSON {
					err = app.PrintJSONLines(a, turns)
				} else if len(turns) > 0 || search.Last == 0 {
					err = table.print(turns)
				}
				if err != nil {
					return err
				}
			}
			if listed == 0 && search.Last > 0 && !a.JSON && unread == nil {
				a.Notef("%s", search.whyNone(summaries))
			}
			return unread
		},
	}
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
	search.addFlags(cmd)
	return cmd
}

// turnTable has columns for tokens and cost only where an agent has told them, and for changes where they were tracked.
// A later batch that needs another column starts a new table.
type turnTable struct {
	*app.App
	src                            source.Source
	withSession                    bool
	hasTokens, hasCost, hasChanges bool
	table                          *termtext.Table
}

func (t *turnTable) print(turns []source.TurnWithMessage) error {
	for _, turn := range turns {
		t.needs(&t.hasTokens, turn.Usage != nil)
		t.needs(&t.hasCost, turn.CostSoFar != nil)
		t.needs(&t.hasChanges, turn.Changes != nil)
	}
	if t.table == nil {
		t.table = termtext.NewTable(t.cells("ID", "SESSION", "STATUS", "STARTED", "TOOK", "TOKENS", "COST SO FAR", "CHANGES", "MESSAGE")...)
		t.table.KeepWhole(0)
		t.table.KeepWhole(1)
	}
	for _, turn := range turns {
		state, length := source.TurnProgress(t.src, turn.Turn)
		t.table.Row(t.cells(turntext.ShortID(turn.TurnID), cmp.Or(turn.SessionName, turntext.ShortID(turn.SessionID)), state, format.Ago(turn.StartedAt), length,
			tokensLabel(turn.Usage), format.Cost(turn.CostSoFar), changesLabel(turn), messageLabel(turn))...)
	}
	defer t.table.DropRows()
	return t.PrintTable(t.table)
}

func (t *turnTable) needs(column *bool, needed bool) {
	if needed && !*column {
		*column, t.table = true, nil
	}
}

func (t *turnTable) cells(id, session, state, started, length, tokens, cost, changes, message string) []string {
	cells := []string{id, state, started, length}
	if t.withSession {
		cells = slices.Insert(cells, 2, session)
	}
	if t.hasTokens {
		cells = append(cells, tokens)
	}
	if t.hasCost {
		cells = append(cells, cost)
	}
	if t.hasChanges {
		cells = append(cells, changes)
	}
	return append(cells, message)
}

func changesLabel(turn source.TurnWithMessage) string {
	if turn.Undone {
		return turntext.Counts(turn.Changes) + ", undone"
	}
	return turntext.Counts(turn.Changes)
}

func messageLabel(turn source.TurnWithMessage) string {
	if turn.Setup {
		return "[setup] " + format.Content(turn.Content)
	}
	return turntext.Cause(turn.Cause) + format.Content(turn.Content)
}

func tokensLabel(usage *protocol.TokenUsage) string {
	if usage == nil {
		return ""
	}
	return strconv.FormatInt(usage.TotalTokens, 10)
}
