package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
)

func init() {
	register(taskHost, "start", startCommand)
	register(taskHost, "shutdown", shutdownCommand)
}

func startCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Start a host in the background, if none is running",
		Long: `Start a host in the background, if none is running. It takes up the queues that
the last one left. Commands that bring work do this by themselves.`,
		Example: "  runtime-host start",
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.start(cmd.Context()) },
	}
	a.sshFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) start(ctx context.Context) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	return a.printResult(status, "%s", describeHost(status, cmp.Or(a.ssh, c.Root())))
}

func shutdownCommand(a *app) *cobra.Command {
	report := func(wasRunning bool) error {
		if !a.json {
			return nil
		}
		return a.printJSON(map[string]bool{"wasRunning": wasRunning})
	}
	cmd := &cobra.Command{
		Use:   "shutdown",
		Short: "Cancel the running turns, keep the queues and end the host",
		Long: `Cancel the running turns, keep the queues and end the host. It returns once the
host has let go of the root, and it is no failure if none is running.`,
		Example: "  runtime-host shutdown",
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.connectIfLive(cmd.Context())
			if errors.Is(err, client.ErrNoHost) {
				a.notef("%v", client.ErrNoHost)
				return report(false)
			}
			if err != nil {
				return err
			}
			defer c.Close()
			slow := time.AfterFunc(time.Second, func() { a.notef("waiting for the host's turns and hooks to end") })
			defer slow.Stop()
			if err := c.Shutdown(cmd.Context()); err != nil {
				return err
			}
			return report(true)
		},
	}
	a.sshFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}
