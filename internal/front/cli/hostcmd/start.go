package hostcmd

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
)

func startCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Start a host in the background, if none is running",
		Long: `Start a host in the background, if none is running. It takes up the queues that
the last one left. Commands that bring work do this by themselves.`,
		Example: "  runtime-host start",
		RunE:    func(cmd *cobra.Command, _ []string) error { return start(cmd.Context(), a) },
	}
	a.SSHFlag(cmd)
	a.JSONFlag(cmd)
	return cmd
}

func start(ctx context.Context, a *app.App) error {
	c, err := connect.OrStart(ctx, a)
	if err != nil {
		return err
	}
	defer c.Close()
	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	return a.PrintResult(status, "%s", describeHost(status, cmp.Or(a.SSH, c.Root())))
}
