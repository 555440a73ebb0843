package hubcmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

func workerFlag(a *app.App, cmd *cobra.Command, workers *[]string) {
	cmd.Flags().StringArrayVar(workers, "worker", nil, "an `AGENT` that the host hands ready tasks to; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc("worker", target.CompleteSessions(a))
}

func (h *hubClient) requirePools(ctx context.Context) error {
	return connect.RequireFeature(ctx, h.app, h.Client, protocol.FeatureScheduling, "a job that runs by itself, or is cancelled")
}

// pool returns the ids of workers.
func (h *hubClient) pool(ctx context.Context, workers []string) (*[]string, error) {
	if err := h.requirePools(ctx); err != nil {
		return nil, err
	}
	ids, err := h.agentIDs(ctx, workers)
	if ids == nil {
		ids = []string{}
	}
	return &ids, err
}

// printJob prints a job as it is now.
func (h *hubClient) printJob(ctx context.Context, jobID string, line func(protocol.Job) string) error {
	job, err := h.WaitJob(ctx, protocol.JobWaitInput{JobID: jobID, WaitMs: new(int64)})
	if err != nil {
		return err
	}
	return h.app.PrintResult(job, "%s", line(job))
}

func jobUpdateCommand(a *app.App) *cobra.Command {
	var workers []string
	var none bool
	cmd := &cobra.Command{
		Use:   "update JOB",
		Short: "Replace a job's workers",
		Long:  "Replace the workers that the host hands a job's ready tasks to. Tasks that are\ndispatched go on.",
		Example: `  runtime-host job update release --worker w1 --worker w3
  runtime-host job update release --no-workers`,
		Args: app.Arguments("JOB"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if none == (len(workers) > 0) {
			return app.Usagef("give either --worker, once for each that the job is to have, or --no-workers")
		}
		return withHeldHub(a, cmd, func(ctx context.Context, h *hubClient) error {
			ids, err := h.pool(ctx, workers)
			if err != nil {
				return err
			}
			id, err := h.jobID(ctx, args[0])
			if err == nil {
				err = h.UpdateJob(ctx, protocol.JobUpdateInput{JobID: id, Workers: *ids})
			}
			if err != nil {
				return err
			}
			return h.printJob(ctx, id, func(job protocol.Job) string { return jobHeading(job) + ", " + termtext.Count(len(*ids), "worker") })
		})
	}
	hubFlags(a, cmd)
	workerFlag(a, cmd, &workers)
	cmd.Flags().BoolVar(&none, "no-workers", false, "start no more tasks, unless they are dispatched by hand")
	return cmd
}

func jobCancelCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cancel JOB",
		Short: "End a job, and stop the work on it",
		Long: `Fail every unfinished task of a job, for good. Specs that wait are retracted,
turns that run are stopped, and an external worker gets mail.`,
		Example: "  runtime-host job cancel release",
		Args:    app.Arguments("JOB"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withHeldHub(a, cmd, func(ctx context.Context, h *hubClient) error {
			if err := h.requirePools(ctx); err != nil {
				return err
			}
			id, err := h.jobID(ctx, args[0])
			if err == nil {
				err = h.CancelJob(ctx, protocol.JobCancelInput{JobID: id})
			}
			if err != nil {
				return err
			}
			return h.printJob(ctx, id, jobHeading)
		})
	}
	hubFlags(a, cmd)
	return cmd
}
