package ledgercmd

import (
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

func turnsCommand(a *app.App) *cobra.Command {
	count := 20
	cmd := &cobra.Command{
		Use:   "turns [SESSION]",
		Short: "List a session's latest turns and how they ended",
		Example: `  runtime-host turns
  runtime-host turns -s build -n all --json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			src, snapshot, err := target.Open(ctx, a)
			if err != nil {
				return err
			}
			defer src.Close()
			listed, err := source.LastTurns(ctx, src, snapshot.Session.SessionID, count)
			if err != nil {
				return err
			}
			turns := make([]source.TurnWithMessage, len(listed))
			for i, turn := range listed {
				if turns[len(turns)-1-i], err = source.WithMessage(ctx, src, turn); err != nil {
					return err
				}
			}
			switch {
			case a.JSON:
				return app.PrintJSONLines(a, turns)
			case snapshot.Turn == nil:
				a.Notef("%s has had no turn yet", format.SessionLabel(snapshot.Session))
				return nil
			}
			return a.PrintTable(turnTable(src, turns))
		},
	}
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
	flagval.Last(cmd, &count, "list the last `N` turns")
	return cmd
}

// turnTable has columns for tokens and cost only where an agent has told them.
func turnTable(src source.Source, turns []source.TurnWithMessage) *termtext.Table {
	hasTokens := slices.ContainsFunc(turns, func(t source.TurnWithMessage) bool { return t.Usage != nil })
	hasCost := slices.ContainsFunc(turns, func(t source.TurnWithMessage) bool { return t.CostSoFar != nil })
	row := func(id, state, started, length, tokens, cost, message string) []string {
		cells := []string{id, state, started, length}
		if hasTokens {
			cells = append(cells, tokens)
		}
		if hasCost {
			cells = append(cells, cost)
		}
		return append(cells, message)
	}
	table := termtext.NewTable(row("ID", "STATUS", "STARTED", "TOOK", "TOKENS", "COST SO FAR", "MESSAGE")...)
	for _, turn := range turns {
		state, length := source.TurnProgress(src, turn.Turn)
		table.Row(row(format.ShortID(turn.TurnID), state, format.Ago(turn.StartedAt), length, tokensLabel(turn.Usage), format.Cost(turn.CostSoFar), format.Content(turn.Content))...)
	}
	table.KeepWhole(0)
	table.KeepWhole(1)
	return table
}

func tokensLabel(usage *protocol.TokenUsage) string {
	if usage == nil {
		return ""
	}
	return strconv.FormatInt(usage.TotalTokens, 10)
}
