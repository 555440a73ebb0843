package hubcmd

import (
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/mcpserver"
)

func mcpCommand(a *app.App) *cobra.Command {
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
		ctx := cmd.Context()
		if _, err := actor(a); err != nil {
			return err
		}
		var c *client.Client
		var err error
		if noStart {
			c, err = connect.IfLive(ctx, a)
		} else {
			c, err = connect.OrStart(ctx, a)
		}
		if err != nil {
			return err
		}
		defer c.Close()
		id, err := (&hubClient{c, a}).ensureSelf(ctx)
		if err != nil {
			return err
		}
		self, err := lookup.SessionOnHost(ctx, a, c, id)
		if err != nil {
			return err
		}
		if app.IsTerminal(a.Stdin) {
			a.Notef("waiting for an MCP client's messages on stdin; Ctrl-D ends it")
		}
		return mcpserver.Serve(ctx, c, self, a.Stdin, a.Stdout)
	}
	a.SSHFlag(cmd)
	asFlag(a, cmd, "act as this `AGENT`, made as an external session if it is new")
	cmd.Flags().BoolVar(&noStart, "no-start", false, "never start a host; fail if none is running")
	return cmd
}
