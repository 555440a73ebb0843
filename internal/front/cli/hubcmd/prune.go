package hubcmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

func hubPruneCommand(a *app.App) *cobra.Command {
	var ageMs *int64
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "prune --older-than TIME",
		Short: "Delete old mail, channels and jobs that are done with",
		Long: `Delete acknowledged mail, channels that are closed or expired, and finished
jobs, if nothing has happened to them for TIME. Their ids stay used.`,
		Example: `  runtime-host hub prune --older-than 30d --dry-run
  runtime-host hub prune --older-than 30d`,
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if ageMs == nil {
			return app.Usagef("--older-than is missing; give a time such as 30d")
		}
		return withHub(a, cmd, func(ctx context.Context, h *hubClient) error {
			pruned, err := h.PruneHub(ctx, protocol.HubPruneInput{OlderThanMs: *ageMs, DryRun: dryRun})
			if err != nil {
				return err
			}
			verb := "deleted"
			if dryRun {
				verb = "would delete"
			}
			return a.PrintResult(pruned, "%s %s, %s and %s (%s)", verb,
				termtext.Count(pruned.Mails, "mail"), termtext.Count(pruned.Channels, "channel"), termtext.Count(pruned.Jobs, "job"), termtext.Count(int(pruned.Bytes), "byte"))
		})
	}
	hubFlags(a, cmd)
	flagval.Millis(cmd, &ageMs, "older-than", "the `TIME` since anything happened to them, such as 30d or 12h")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only count what would be deleted")
	return cmd
}
