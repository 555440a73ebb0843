package sessioncmd

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/protocol"
)

func queuePauseCommand(a *app.App) *cobra.Command {
	var until time.Time
	cmd := &cobra.Command{
		Use:   "pause [SESSION]",
		Short: "Let the running turn finish, and start no more",
		Example: `  runtime-host queue pause -s build
  runtime-host queue pause -s reviewer --until 5pm`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return target.ChangeSession(cmd.Context(), a, func(ctx context.Context, c *client.Client, session protocol.Session) error {
				var end string
				if !until.IsZero() {
					if err := connect.RequireFeature(ctx, a, c, protocol.FeatureScheduling, "--until"); err != nil {
						return err
					}
					end = " until " + format.Ahead(until)
				}
				in := target.Pause(c.Host(), session.SessionID)
				in.Until = until
				result, err := c.PauseQueue(ctx, in)
				if err != nil {
					return err
				}
				return a.PrintResult(result, "paused the queue of %s%s", format.SessionLabel(session), end)
			})
		},
	}
	flagval.Future(cmd, &until, "until", "end the pause by itself at this `TIME`, such as 17:30, 'mon 9:00' or 2h")
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
	return cmd
}

func queueResumeCommand(a *app.App) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "resume [SESSION | --all]",
		Short: "End a pause, whether it was made by hand or by a failure",
		Example: `  runtime-host queue resume -s build
  runtime-host queue resume --all`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if all {
				return resumeAll(cmd.Context(), a)
			}
			return target.ChangeSession(cmd.Context(), a, func(ctx context.Context, c *client.Client, session protocol.Session) error {
				result, err := c.ResumeQueue(ctx, protocol.QueueResumeInput{SessionID: session.SessionID})
				if err != nil {
					return err
				}
				return a.PrintResult(result, "the queue of %s is not paused now", format.SessionLabel(session))
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "end the pause of every session, as after 'start --hold'")
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
	return cmd
}
