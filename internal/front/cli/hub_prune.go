package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/protocol"
)

func init() {
	registerGroup(taskTogether, "hub", "Look after the log of mail, channels and jobs", "  runtime-host hub prune --older-than 30d")
	register(taskTogether, "hub prune", hubPruneCommand)
}

func hubPruneCommand(a *app) *cobra.Command {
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
			return usagef("--older-than is missing; give a time such as 30d")
		}
		return a.withHub(cmd, func(ctx context.Context, h *hubLink) error {
			pruned, err := h.PruneHub(ctx, protocol.HubPruneInput{OlderThanMs: *ageMs, DryRun: dryRun})
			if err != nil {
				return err
			}
			verb := "deleted"
			if dryRun {
				verb = "would delete"
			}
			return a.printResult(pruned, "%s %s, %s and %s (%s)", verb,
				counted(pruned.Mails, "mail"), counted(pruned.Channels, "channel"), counted(pruned.Jobs, "job"), counted(int(pruned.Bytes), "byte"))
		})
	}
	a.hubFlags(cmd)
	millisFlag(cmd, &ageMs, "older-than", "the `TIME` since anything happened to them, such as 30d or 12h")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only count what would be deleted")
	return cmd
}
