package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() { register(taskTogether, "job wait", jobWaitCommand) }

// errNoCoordinator is the one obstacle that nobody can clear.
var errNoCoordinator = errors.New("the job's coordinator was removed, so none of its tasks can be dispatched; create a new job")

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
			if err != nil {
				return err
			}
			job, err := h.awaitJob(ctx, id, timeoutMs)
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

// awaitJob returns a job once it has ended or the time is up. The host answers at
// once when it ends; the wait is in ever longer parts only to look for obstacles.
func (h *hubLink) awaitJob(ctx context.Context, jobID string, timeoutMs *int64) (protocol.Job, error) {
	began, limit, said := time.Now(), time.Duration(math.MaxInt64), map[string]bool{}
	if timeoutMs != nil {
		limit = protocol.Millis(*timeoutMs)
	}
	for part := time.Second; ; part = min(2*part, time.Minute) {
		whole, err := h.QueryJob(ctx, jobID)
		if err == nil {
			err = h.refuseOwnJob(whole)
		}
		if err == nil {
			err = h.noteObstacles(ctx, whole, said)
		}
		if err != nil {
			return whole.Job, err
		}
		left := max(0, limit-time.Since(began))
		job, err := h.WaitJob(ctx, protocol.JobWaitInput{JobID: jobID, WaitMs: new(min(part, left).Milliseconds())})
		if err != nil || job.Status != protocol.JobActive || left <= part {
			return job, err
		}
	}
}

func (h *hubLink) refuseOwnJob(job protocol.JobQueryResult) error {
	own := h.app.enclosingSession()
	for _, dispatch := range job.Dispatches {
		if dispatch.Worker == own && dispatch.Status == protocol.DispatchOpen {
			return fmt.Errorf("this runs in the session that is to do task %s, so the job can't end while it waits; report that task first, or wait from elsewhere", shortID(dispatch.TaskID))
		}
	}
	return nil
}

// noteObstacles remarks on what keeps a job from moving, unless that has been said.
func (h *hubLink) noteObstacles(ctx context.Context, job protocol.JobQueryResult, said map[string]bool) error {
	note := func(text string) {
		if !said[text] {
			said[text] = true
			h.app.notef("%s", text)
		}
	}
	if job.Status == protocol.JobActive && job.Counts.Dispatched == 0 {
		if _, err := client.Do(ctx, h.Client, protocol.OpSessionQuery, exactly(job.Coordinator)); errors.Is(err, protocol.ErrNotFound) {
			return errNoCoordinator
		}
		note("no task is dispatched, so nothing happens until one is")
	}
	asked := map[string]bool{}
	for _, dispatch := range job.Dispatches {
		if dispatch.Status != protocol.DispatchOpen || asked[dispatch.Worker] {
			continue
		}
		asked[dispatch.Worker] = true
		worker, _ := client.Do(ctx, h.Client, protocol.OpSessionQuery, exactly(dispatch.Worker)) // if it is gone, a report follows
		name := workerLabel(dispatch)
		if worker.Queue.PausedBy != "" {
			note(fmt.Sprintf("the queue of %s is paused (%s); to go on: %s", name, worker.Queue.PausedBy, h.app.commandLine("queue", "resume", "-s", name)))
		}
		if len(worker.Interactions) > 0 {
			note(fmt.Sprintf("%s waits for permission; '%s' shows for what", name, h.app.commandLine("status")))
		}
	}
	return nil
}
