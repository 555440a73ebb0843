package hubcmd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/health"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// errNoCoordinator is the one obstacle that nobody can clear.
var errNoCoordinator = errors.New("the job's coordinator was removed, so none of its tasks can be dispatched; create a new job")

func jobWaitCommand(a *app.App) *cobra.Command {
	var timeoutMs *int64
	cmd := &cobra.Command{
		Use:   "wait JOB",
		Short: "Wait for a job, and exit with its outcome",
		Long: `Wait until every task is completed (exit 0), or one has failed for good and
no other can go on (exit 1). In a job with no workers, a task that is ready,
also after a failed attempt, waits for its coordinator to dispatch it.`,
		Example: "  runtime-host job wait release --timeout 1h",
		Args:    app.Arguments("JOB"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if timeoutMs != nil && *timeoutMs == 0 {
			timeoutMs = nil // as for 'wait'
		}
		return withHub(a, cmd, func(ctx context.Context, h *hubClient) error {
			id, err := h.jobID(ctx, args[0])
			if err != nil {
				return err
			}
			job, err := h.awaitJob(ctx, id, timeoutMs)
			if err == nil {
				err = a.PrintResult(job, "%s", jobHeading(job))
			}
			switch {
			case err != nil || job.Status == protocol.JobCompleted:
				return err
			case job.Cancelled:
				return errors.New("the job was cancelled")
			case job.Status == protocol.JobActive && timeoutMs != nil:
				return app.WithExit(app.ExitTimedOut, fmt.Errorf("stopped waiting after %s; the job goes on", format.Limit(*timeoutMs)))
			}
			return fmt.Errorf("the job has failed; '%s' says where", a.CommandLine("job", "show", turntext.ShortID(id)))
		})
	}
	hubFlags(a, cmd)
	flagval.Millis(cmd, &timeoutMs, "timeout", "give up after this `TIME`, with exit code 124")
	return cmd
}

// awaitJob returns a job once it has ended or the time is up. The host answers at
// once when it ends; the wait is in ever longer parts only to look for obstacles.
func (h *hubClient) awaitJob(ctx context.Context, jobID string, timeoutMs *int64) (protocol.Job, error) {
	defer health.NoteWait(h.app, health.Target{JobID: jobID})()
	began, limit, said := time.Now(), time.Duration(math.MaxInt64), map[string]bool{}
	if timeoutMs != nil {
		limit = protocol.Millis(*timeoutMs)
	}
	loans := &workerLoans{client: h.Client, ends: map[string]chan struct{}{}}
	defer loans.close()
	longestPart := time.Minute
	if h.app.EnclosingSession() != "" {
		longestPart = time.Second // a worker may be waiting for this turn's slot
	}
	for part := time.Second; ; part = min(2*part, longestPart) {
		whole, err := h.QueryJob(ctx, jobID)
		if err == nil {
			err = h.refuseOwnJob(whole)
		}
		if err == nil {
			err = h.noteObstacles(ctx, whole, said, func(worker protocol.Snapshot) { loans.offer(ctx, worker) })
			loans.keepFor(whole.Dispatches)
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

func (h *hubClient) refuseOwnJob(job protocol.JobQueryResult) error {
	own := h.app.EnclosingSession()
	if job.Counts.Ready > 0 && slices.Equal(job.Workers, []string{own}) {
		return errors.New("this runs in the job's only worker, so the job can't end while it waits; wait from elsewhere")
	}
	for _, dispatch := range job.Dispatches {
		if dispatch.Worker == own && dispatch.Status == protocol.DispatchOpen {
			return fmt.Errorf("this runs in the session that is to do task %s, so the job can't end while it waits; report that task first, or wait from elsewhere", turntext.ShortID(dispatch.TaskID))
		}
	}
	return nil
}

// noteObstacles remarks on what keeps a job from moving, unless that has been said. It shows eachWorker those that it waits for.
func (h *hubClient) noteObstacles(ctx context.Context, job protocol.JobQueryResult, said map[string]bool, eachWorker func(protocol.Snapshot)) error {
	note := func(text string) {
		if !said[text] {
			said[text] = true
			h.app.Notef("%s", text)
		}
	}
	if job.Status == protocol.JobActive && job.Counts.Dispatched == 0 {
		if _, err := client.Do(ctx, h.Client, protocol.OpSessionQuery, lookup.ExactQuery(job.Coordinator)); errors.Is(err, protocol.ErrNotFound) {
			return errNoCoordinator
		}
		switch {
		case len(job.Workers) == 0:
			note("no task is dispatched, so nothing happens until one is")
		case job.Counts.Ready > 0:
			note(fmt.Sprintf("no worker of the job can take a task now; '%s' names others", h.app.CommandLine("job", "update", turntext.ShortID(job.JobID), "--worker", "AGENT")))
		}
	}
	var needed []string
	if job.Counts.Ready > 0 {
		needed = slices.Clone(job.Workers)
	}
	working := map[string]string{} // a task, by worker
	for _, dispatch := range job.Dispatches {
		if dispatch.Status == protocol.DispatchOpen {
			if working[dispatch.Worker] = dispatch.TaskID; !slices.Contains(needed, dispatch.Worker) {
				needed = append(needed, dispatch.Worker)
			}
		}
	}
	for _, id := range needed {
		worker, _ := client.Do(ctx, h.Client, protocol.OpSessionQuery, lookup.ExactQuery(id)) // if it is gone, a report follows
		eachWorker(worker)
		name := format.SessionLabel(worker.Session)
		if why, task := worker.Session.Unavailable, turntext.ShortID(working[id]); why != "" && task != "" {
			note(fmt.Sprintf("%s is %s, and has task %s; to give that attempt up: %s", name, why, task, h.app.CommandLine("task", "abandon", task)))
		} else if why != "" {
			note(fmt.Sprintf("%s is %s, so it gets no task", name, why))
		}
		if worker.Queue.PausedBy != "" {
			note(fmt.Sprintf("the queue of %s is paused (%s); to go on: %s", name, worker.Queue.PausedBy, h.app.CommandLine("queue", "resume", "-s", name)))
		}
		if len(worker.OpenInteractions()) > 0 {
			note(fmt.Sprintf("%s waits for permission or an answer; '%s' shows for what", name, h.app.CommandLine("status")))
		}
	}
	return nil
}
