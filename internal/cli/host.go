package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() {
	register(taskHost, "start", startCommand)
	register(taskHost, "shutdown", shutdownCommand)
	register(taskHost, "restart", restartCommand)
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
				return nil
			}
			if err != nil {
				return err
			}
			defer c.Close()
			slow := time.AfterFunc(time.Second, func() { a.notef("waiting for the host's turns and hooks to end") })
			defer slow.Stop()
			return c.Shutdown(cmd.Context())
		},
	}
	a.sshFlag(cmd)
	return cmd
}

func restartCommand(a *app) *cobra.Command {
	var noWait bool
	cmd := &cobra.Command{
		Use:   "restart",
		Short: "Hand the root to this binary, once the running turns end",
		Long: `Have the host finish its running turns, start no more, and hand the root to this
binary (with --ssh, to the one at the host's own path). Queues stay as they are
and clients reconnect. Ctrl-C ends only the waiting. With no host, one starts.`,
		Example: "  runtime-host restart",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.enclosingSession() != "" && !noWait {
				return errors.New("this command runs inside a turn, so the restart would wait for it; add --no-wait")
			}
			return a.restart(cmd.Context(), !noWait)
		},
	}
	a.sshFlag(cmd)
	a.jsonFlag(cmd)
	cmd.Flags().BoolVar(&noWait, "no-wait", false, "return once the host has agreed")
	return cmd
}

func (a *app) restart(ctx context.Context, wait bool) error {
	c, err := a.connectIfLive(ctx)
	if errors.Is(err, client.ErrNoHost) {
		return a.start(ctx)
	}
	if err != nil {
		return err
	}
	defer c.Close()
	opts, err := a.clientOptions(false)
	if err != nil {
		return err
	}
	old := c.Host().HostEpoch
	if err := c.Restart(ctx, protocol.HostRestartInput{Binary: opts.Binary}); err != nil {
		return err
	}
	// No event marks a handover that fails, so the host is asked until it is over.
	var said string
	for pause, since := 5*time.Millisecond, time.Now(); ; pause = min(2*pause, 250*time.Millisecond) {
		status, err := c.Status(ctx)
		switch {
		case err != nil:
			return fmt.Errorf("the restart did not finish: %w", err)
		case status.HostEpoch != old || !wait:
			return a.printResult(status, "%s", describeHost(status, cmp.Or(a.ssh, c.Root())))
		case !status.Restarting:
			return errors.New("the handover failed, and the old host goes on; host.log in the root says why")
		case time.Since(since) > noticeDelay:
			if names := sessionsInTurn(ctx, c); names != "" && names != said {
				said = names
				a.notef("waiting for the turns of %s to end; 'stop -s SESSION' ends one now", names)
			}
		}
		time.Sleep(pause)
	}
}

func sessionsInTurn(ctx context.Context, c *client.Client) string {
	summaries, _ := hostSource{c}.summaries(ctx) // the next status tells of any trouble
	var names []string
	for _, s := range summaries {
		if turn := runningTurn(s.Turn); turn != nil && turn.Status != protocol.StatusAdmitted {
			names = append(names, sessionLabel(s.Session))
		}
	}
	if len(names) > 5 {
		names = append(names[:4], fmt.Sprintf("%d more", len(names)-4))
	}
	return strings.Join(names, ", ")
}
