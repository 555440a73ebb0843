package hubcmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func jobCreateCommand(a *app.App) *cobra.Command {
	var in protocol.JobCreateInput
	var workers []string
	var attemptTimeoutMs *int64
	cmd := &cobra.Command{
		Use:   "create [OBJECTIVE]",
		Short: "Create a job, with you as its coordinator",
		Long: `Create a job and print its id. The reports on its tasks come to you as mail.
With workers, the host hands each ready task to a free one, oldest first.`,
		Example: `  runtime-host job create 'ship 1.2' --id release --as me
  runtime-host job create --worker w1 --worker w2 --max-attempts 1 --as me`,
		Args: app.Arguments("[OBJECTIVE]"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if cmd.Flags().Changed("max-attempts") && (in.MaxAttempts < 1 || in.MaxAttempts > protocol.MaxJobAttempts) {
			return app.Usagef("--max-attempts is %d; give a number from 1 to %d", in.MaxAttempts, protocol.MaxJobAttempts)
		}
		if len(args) > 0 {
			if in.Objective, err = hubText(a, args[0]); err != nil {
				return err
			}
		}
		return withHubAs(a, cmd, func(ctx context.Context, h *hubClient) error {
			if len(workers) > 0 || in.MaxAttempts != 0 {
				if in.Workers, err = h.pool(ctx, workers); err != nil {
					return err
				}
			}
			if attemptTimeoutMs != nil && *attemptTimeoutMs > 0 {
				in.AttemptTimeoutMs = *attemptTimeoutMs
				if err := connect.RequireFeature(ctx, a, h.Client, protocol.FeatureRemoteWorkers, "--attempt-timeout"); err != nil {
					return err
				}
			}
			if in.Coordinator, err = h.ensureSelf(ctx); err != nil {
				return err
			}
			job, err := h.CreateJob(ctx, in)
			if err == nil && in.JobID != "" {
				_, err = h.jobID(ctx, in.JobID) // the host takes a pruned job's id for a retry
			}
			if err != nil {
				return err
			}
			return a.PrintResult(job, "%s", job.JobID)
		})
	}
	hubFlags(a, cmd)
	asFlag(a, cmd, "the coordinating `AGENT`, made as an external session if it is new")
	idFlag(cmd, &in.JobID)
	workerFlag(a, cmd, &workers)
	cmd.Flags().IntVar(&in.MaxAttempts, "max-attempts", 0, "give a task up after `N` failures (default 3)")
	flagval.Millis(cmd, &attemptTimeoutMs, "attempt-timeout", "give an attempt up if it has no report after this `TIME`")
	return cmd
}

func jobListCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the jobs",
		Example: `  runtime-host job list
  runtime-host job list --as me --json`,
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withHub(a, cmd, func(ctx context.Context, h *hubClient) error {
			coordinator, err := h.listFilter(ctx)
			if err != nil {
				return err
			}
			jobs, err := h.jobs(ctx, coordinator)
			if err != nil {
				return err
			}
			if a.JSON {
				return app.PrintJSONLines(a, jobs)
			}
			label, err := h.labels(ctx)
			if err != nil {
				return err
			}
			table := termtext.NewTable("JOB", "STATUS", "DONE", "COORDINATOR", "CREATED", "OBJECTIVE")
			table.KeepWhole(0)
			for _, job := range jobs {
				table.Row(turntext.ShortID(job.JobID), jobState(job), fmt.Sprintf("%d/%d", job.Counts.Completed, taskTotal(job)),
					coordinatorOf(job, label), format.Ago(job.CreatedAt), termtext.Excerpt(job.Objective, format.ExcerptWidth))
			}
			return a.PrintTable(table)
		})
	}
	hubFlags(a, cmd)
	asFlag(a, cmd, "list only those that this `AGENT` coordinates")
	return cmd
}

func taskTotal(job protocol.Job) int {
	n := job.Counts
	return n.Blocked + n.Ready + n.Dispatched + n.Completed + n.Failed
}

func jobState(job protocol.Job) string {
	if job.Cancelled {
		return "cancelled"
	}
	return string(job.Status)
}

func jobHeading(job protocol.Job) string {
	return fmt.Sprintf("job %s: %s, %d of %s completed", turntext.ShortID(job.JobID), jobState(job), job.Counts.Completed, termtext.Count(taskTotal(job), "task"))
}
