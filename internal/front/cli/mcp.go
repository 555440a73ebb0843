package cli

import (
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/mcpserver"
)

func init() { register(taskTogether, "mcp", mcpCommand) }

func mcpCommand(a *app) *cobra.Command {
	var noStart bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve mail, channels, tasks and subagents as MCP tools",
		Long: `Serve mail, channels, tasks and subagents as tools of the Model Context
Protocol, on stdin and stdout. The tools act as one agent, and only as that one.

An agent outside the host has this command in its MCP settings, with --as.
A session made with --hub-tools gets it from the host, and needs no settings.`,
		Example: "  runtime-host mcp --as editor",
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, connect := cmd.Context(), a.connect
		if _, err := a.actor(); err != nil {
			return err
		}
		if noStart {
			connect = a.connectIfLive
		}
		c, err := connect(ctx)
		if err != nil {
			return err
		}
		defer c.Close()
		id, err := (&hubLink{c, a}).ensureSelf(ctx)
		if err != nil {
			return err
		}
		self, err := a.findSession(ctx, c, id)
		if err != nil {
			return err
		}
		if isTerminal(a.stdin) {
			a.notef("waiting for an MCP client's messages on stdin; Ctrl-D ends it")
		}
		return mcpserver.Serve(ctx, c, self, a.stdin, a.stdout)
	}
	a.sshFlag(cmd)
	a.asFlag(cmd, "act as this `AGENT`, made as an external session if it is new")
	cmd.Flags().BoolVar(&noStart, "no-start", false, "never start a host; fail if none is running")
	return cmd
}
