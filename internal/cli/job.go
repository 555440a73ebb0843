package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() {
	registerGroup(taskTogether, "job", "Coordinate a set of tasks", `  runtime-host job create 'ship 1.2' --id release --as me
  runtime-host job show release
  runtime-host job wait release`)
	register(taskTogether, "job create", jobCreateCommand)
	register(taskTogether, "job list", jobListCommand)
	register(taskTogether, "job wait", jobWaitCommand)
}

func jobCreateCommand(a *app) *cobra.Command {
	var in protocol.JobCreateInput
	cmd := &cobra.Command{
		Use:     "create [OBJECTIVE]",
		Short:   "Create a job, with you as its coordinator",
		Long:    "Create a job and print its id. The reports on its tasks come to you as mail.",
		Example: "  runtime-host job create 'ship 1.2' --id release --as me",
		Args:    arguments("[OBJECTIVE]"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			if in.Objective, err = a.hubText(args[0]); err != nil {
				return err
			}
		}
		return a.withHubAs(cmd, func(ctx context.Context, h *hubLink) error {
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
			return a.printResult(job, "%s", job.JobID)
		})
	}
	a.hubFlags(cmd)
	a.asFlag(cmd, "the coordinating `AGENT`, made as an external session if it is new")
	idFlag(cmd, &in.JobID)
	return cmd
}

func jobListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the jobs",
		Example: `  runtime-host job list
  runtime-host job list --as me --json`,
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withHub(cmd, func(ctx context.Context, h *hubLink) error {
			coordinator, err := h.listFilter(ctx)
			if err != nil {
				return err
			}
			jobs, err := h.jobs(ctx, coordinator)
			if err != nil {
				return err
			}
			if a.json {
				return printJSONLines(a, jobs)
			}
			label, err := h.labels(ctx)
			if err != nil {
				return err
			}
			table := termtext.NewTable("JOB", "STATUS", "DONE", "COORDINATOR", "CREATED", "OBJECTIVE")
			table.KeepWhole(0)
			for _, job := range jobs {
				table.Row(shortID(job.JobID), string(job.Status), fmt.Sprintf("%d/%d", job.Counts.Completed, taskTotal(job)),
					label(job.Coordinator), ago(job.CreatedAt), termtext.Excerpt(job.Objective, excerptWidth))
			}
			return a.printTable(table)
		})
	}
	a.hubFlags(cmd)
	a.asFlag(cmd, "list only those that this `AGENT` coordinates")
	return cmd
}

func jobWaitCommand(a *app) *cobra.Command {
	var timeoutMs *int64
	cmd := &cobra.Command{
		Use:   "wait JOB",
		Short: "Wait for a job, and exit with its outcome",
		Long: `Wait until every task is completed (exit 0), or one has failed for good and
no other can go on (exit 1). It dispatches nothing: a task that is ready, also
after a failed attempt, waits for its coordinator.`,
		Example: "  runtime-host job wait release --timeout 1h",
		Args:    arguments("JOB"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if timeoutMs != nil && *timeoutMs == 0 {
			timeoutMs = nil // as for 'wait'
		}
		return a.withHub(cmd, func(ctx context.Context, h *hubLink) error {
			id, err := h.jobID(ctx, args[0])
			if err == nil {
				err = h.checkWait(ctx, id)
			}
			if err != nil {
				return err
			}
			job, err := h.WaitJob(ctx, protocol.JobWaitInput{JobID: id, WaitMs: timeoutMs})
			if err == nil {
				err = a.printResult(job, "%s", jobHeading(job))
			}
			switch {
			case err != nil || job.Status == protocol.JobCompleted:
				return err
			case job.Status == protocol.JobActive && timeoutMs != nil:
				return withExit(exitTimedOut, fmt.Errorf("stopped waiting after %s; the job goes on", limitLabel(*timeoutMs)))
			}
			return fmt.Errorf("the job has failed; '%s' says where", a.commandLine("job", "show", shortID(id)))
		})
	}
	a.hubFlags(cmd)
	millisFlag(cmd, &timeoutMs, "timeout", "give up after this `TIME`, with exit code 124")
	return cmd
}

// checkWait refuses a wait that could never end, and remarks on one that depends on somebody else.
func (h *hubLink) checkWait(ctx context.Context, jobID string) error {
	job, err := h.QueryJob(ctx, jobID)
	if err != nil {
		return err
	}
	own := h.app.enclosingSession()
	for _, dispatch := range job.Dispatches {
		if dispatch.Worker == own && dispatch.Status == protocol.DispatchOpen {
			return fmt.Errorf("this runs in the session that is to do task %s, so the job can't end while it waits; report that task first, or wait from elsewhere", shortID(dispatch.TaskID))
		}
	}
	if job.Status == protocol.JobActive && job.Counts.Dispatched == 0 {
		h.app.notef("no task is dispatched, so nothing happens until one is")
	}
	return nil
}

func taskTotal(job protocol.Job) int {
	n := job.Counts
	return n.Blocked + n.Ready + n.Dispatched + n.Completed + n.Failed
}

func jobHeading(job protocol.Job) string {
	return fmt.Sprintf("job %s: %s, %d of %s completed", shortID(job.JobID), job.Status, job.Counts.Completed, counted(taskTotal(job), "task"))
}
