package hostcmd

import (
	"errors"
	"io"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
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
			socket, err := client.Dial(cmd.Context(), opts)
			if err != nil {
				return err
			}
			defer socket.Close()
			go func() {
				// Only half is closed: the host still answers what it has received.
				_, _ = io.Copy(socket, a.Stdin)
				_ = socket.CloseWrite()
			}()
			if _, err := io.Copy(a.Stdout, socket); !errors.Is(err, syscall.ECONNRESET) {
				return err
			}
			return nil // the host hung up, which its client sees by itself
		},
	}
	cmd.Flags().BoolVar(&noStart, "no-start", false, "fail if no host is running")
	return cmd
}
