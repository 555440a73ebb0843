package hostcmd

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
)

// shutdownResult is what shutdown prints with --json.
type shutdownResult struct {
	WasRunning bool `json:"wasRunning"`
}

func shutdownCommand(a *app.App) *cobra.Command {
	report := func(result shutdownResult) error {
		if !a.JSON {
			return nil
		}
		return a.PrintJSON(result)
	}
	cmd := &cobra.Command{
		Use:   "shutdown",
		Short: "Cancel the running turns, keep the queues and end the host",
		Long: `Cancel the running turns, keep the queues and end the host. It returns once the
host has let go of the root, and it is no failure if none is running.`,
		Example: "  runtime-host shutdown",
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := connect.IfLive(cmd.Context(), a)
			if errors.Is(err, client.ErrNoHost) {
				a.Notef("%v", client.ErrNoHost)
				return report(shutdownResult{WasRunning: false})
			}
			if err != nil {
				return err
			}
			defer c.Close()
			slow := time.AfterFunc(time.Second, func() { a.Notef("waiting for the host's turns and hooks to end") })
			defer slow.Stop()
			if err := c.Shutdown(cmd.Context()); err != nil {
				return err
			}
			return report(shutdownResult{WasRunning: true})
		},
	}
	a.SSHFlag(cmd)
	a.JSONFlag(cmd)
	return cmd
}
