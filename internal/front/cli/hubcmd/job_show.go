package hubcmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// deepestBranch keeps the drawing of a long chain from growing with its square.
const deepestBranch = 8

func jobShowCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show JOB",
		Short:   "Draw a job's tasks, with dependencies, workers and states",
		Long:    "Draw a job's tasks. Below each are those that it depends on.",
		Example: "  runtime-host job show release",
		Args:    app.Arguments("JOB"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withHub(a, cmd, func(ctx context.Context, h *hubClient) error {
			id, err := h.jobID(ctx, args[0])
			if err != nil {
				return err
			}
			job, err := h.QueryJob(ctx, id)
			if err != nil {
				return err
			}
			if a.JSON {
				return a.PrintJSON(job)
			}
			label, err := h.labels(ctx)
			if err == nil {
				heading := []string{jobHeading(job.Job), "coordinator: " + coordinatorOf(job.Job, label)}
				if len(job.Workers) > 0 {
					heading = append(heading, "workers: "+joinLabels(job.Workers, label))
				}
				if job.MaxAttempts != 0 {
					heading = append(heading, fmt.Sprintf("attempts: at most %d a task", job.MaxAttempts))
				}
				if job.AttemptTimeoutMs != 0 {
					heading = append(heading, "time limit: "+format.Limit(job.AttemptTimeoutMs)+" an attempt")
				}
				if job.KeepOutput {
					heading = append(heading, "output: "+a.CommandLine("job", "output", turntext.ShortID(id)))
				}
				err = printQuoted(a, job.Objective, heading...)
			}
			if err == nil && len(job.Tasks) > 0 {
				err = a.PrintTable(drawTasks(job))
			}
			if err != nil {
				return err
			}
			if err := h.noteObstacles(ctx, job, map[string]bool{}, func(protocol.Snapshot) {}); err != nil {
				a.Notef("%v", err)
			}
			return nil
		})
	}
	hubFlags(a, cmd)
	return cmd
}

// taskTree draws each task once. Where another depends on it too, a row points there.
type taskTree struct {
	table  *termtext.Table
	tasks  map[string]protocol.Task
	latest map[string]protocol.Dispatch
	drawn  map[string]bool
	roots  []string // tasks that are yet to be drawn from the left edge
}

func drawTasks(job protocol.JobQueryResult) *termtext.Table {
	t := &taskTree{
		table: termtext.NewTable("TASK", "STATE", "WORKER", "TITLE", "REPORT"),
		tasks: map[string]protocol.Task{}, latest: map[string]protocol.Dispatch{}, drawn: map[string]bool{},
	}
	t.table.KeepWhole(0)
	t.table.KeepWhole(1)
	needed := map[string]bool{}
	for _, task := range job.Tasks {
		t.tasks[task.TaskID] = task
		for _, id := range task.DependsOn {
			needed[id] = true
		}
	}
	for _, dispatch := range job.Dispatches {
		t.latest[dispatch.TaskID] = dispatch
	}
	for _, task := range job.Tasks {
		if !needed[task.TaskID] {
			t.roots = append(t.roots, task.TaskID)
		}
	}
	for i := 0; i < len(t.roots); i++ {
		if !t.drawn[t.roots[i]] {
			t.draw(t.roots[i], "", "", 0)
		}
	}
	return t.table
}

// draw puts prefix before the task's own row, and indent before the rows below it.
func (t *taskTree) draw(id, prefix, indent string, depth int) {
	task, dispatch := t.tasks[id], t.latest[id]
	switch {
	case t.drawn[id]:
		t.table.Row(prefix+turntext.ShortID(id), "(above)")
		return
	case depth == deepestBranch && len(task.DependsOn) > 0:
		t.table.Row(prefix+turntext.ShortID(id), "(below)")
		t.roots = append(t.roots, id)
		return
	}
	t.drawn[id] = true
	t.table.Row(prefix+turntext.ShortID(id), taskState(task), workerLabel(dispatch),
		termtext.Excerpt(task.Title, format.ExcerptWidth), termtext.Excerpt(lastLine(dispatch.Summary), format.ExcerptWidth))
	for i, dependency := range task.DependsOn {
		if i < len(task.DependsOn)-1 {
			t.draw(dependency, indent+"├─ ", indent+"│  ", depth+1)
		} else {
			t.draw(dependency, indent+"└─ ", indent+"   ", depth+1)
		}
	}
}

// lastLine is where a command's output has its result or its error.
func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func workerLabel(d protocol.Dispatch) string { return cmp.Or(d.WorkerName, turntext.ShortID(d.Worker)) }

func taskState(task protocol.Task) string {
	switch {
	case task.FailedDependency != "":
		return fmt.Sprintf("blocked (%s failed)", turntext.ShortID(task.FailedDependency))
	case task.Status == protocol.TaskReady && task.Attempts > 0:
		return fmt.Sprintf("ready (%s)", termtext.Count(task.Attempts, "failure"))
	case task.Attempts > 1:
		return fmt.Sprintf("%s (attempt %d)", task.Status, task.Attempts)
	}
	return string(task.Status)
}
