package ledgercmd

import (
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/termtext"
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
			table := termtext.NewTable("ID", "STATUS", "STARTED", "TOOK", "MESSAGE")
			for _, turn := range turns {
				state, length := source.TurnProgress(src, turn.Turn)
				table.Row(format.ShortID(turn.TurnID), state, format.Ago(turn.StartedAt), length, format.Content(turn.Content))
			}
			table.KeepWhole(0)
			table.KeepWhole(1)
			return a.PrintTable(table)
		},
	}
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
	flagval.Last(cmd, &count, "list the last `N` turns")
	return cmd
}
