package hostcmd

import (
	"context"
	"net"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/hold"
)

func stdioCommand(a *app.App) *cobra.Command {
	var noStart bool
	cmd := &cobra.Command{
		Use:   "stdio",
		Short: "Bridge stdin and stdout to the host, for ssh",
		Long: `Bridge stdin and stdout to the host's socket, starting a host if none is
running. This is what --ssh runs on the other machine.`,
		Example: "  ssh box runtime-host stdio < requests.bin > responses.bin",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if app.IsTerminal(a.Stdin) && app.IsTerminal(a.Stdout) {
				return app.Usagef("stdio carries binary frames, which a terminal would alter; run it through a pipe, or ssh -T")
			}
			policy := connect.MayStart
			if noStart {
				policy = connect.NeverStart
			}
			opts, err := connect.Options(a, policy)
			if err != nil {
				return err
			}
			dial := func(ctx context.Context) (*net.UnixConn, error) { return client.Dial(ctx, opts) }
			return hold.Bridge(cmd.Context(), dial, a.Stdin, a.Stdout)
		},
	}
	cmd.Flags().BoolVar(&noStart, "no-start", false, "fail if no host is running")
	return cmd
}
