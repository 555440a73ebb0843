package agentcmd

import (
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/agentlist"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/shellwords"
	"github.com/runtimehost/runtime-host/internal/termtext"
)

func agentsCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agents",
		Short: "List the coding agents that --agent can name",
		Long: `List the coding agents that --agent can name: the built-in ones, and those of
config.toml in the root. TESTED marks those that this project's tests drive.`,
		Example: "  runtime-host agents",
		RunE: func(cmd *cobra.Command, _ []string) error {
			agents, err := agentlist.All(cmd.Context(), a)
			if err != nil {
				return err
			}
			if a.JSON {
				return app.PrintJSONLines(a, agents)
			}
			table := termtext.NewTable("NAME", "INSTALLED", "TESTED", "COMMAND")
			yesNo := map[bool]string{true: "yes", false: "no"}
			for _, agent := range agents {
				table.Row(agent.Name, yesNo[agent.Installed], yesNo[agent.Tested], shellwords.Join(agent.Command))
			}
			table.KeepWhole(0)
			return a.PrintTable(table)
		},
	}
	a.SSHFlag(cmd)
	a.JSONFlag(cmd)
	return cmd
}
