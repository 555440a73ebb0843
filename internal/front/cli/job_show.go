package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() { register(taskTogether, "job show", jobShowCommand) }

// deepestBranch keeps the drawing of a long chain from growing with its square.
const deepestBranch = 8

func jobShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show JOB",
		Short:   "Draw a job's tasks, with dependencies, workers and states",
		Long:    "Draw a job's tasks. Below each are those that it depends on.",
		Example: "  runtime-host job show release",
		Args:    arguments("JOB"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withHub(cmd, func(ctx context.Context, h *hubLink) error {
			id, err := h.jobID(ctx, args[0])
			if err != nil {
				return err
			}
			job, err := h.QueryJob(ctx, id)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(job)
			}
			label, err := h.labels(ctx)
			if err == nil {
				err = a.printQuoted(job.Objective, jobHeading(job.Job), "coordinator: "+label(job.Coordinator))
			}
			if err == nil && len(job.Tasks) > 0 {
				err = a.printTable(drawTasks(job))
			}
			if err != nil {
				return err
			}
			if err := h.noteObstacles(ctx, job, map[string]bool{}); err != nil {
				a.notef("%v", err)
			}
			return nil
		})
	}
	a.hubFlags(cmd)
	return cmd
}

// taskTree draws each task once. Where another depends on it too, a row points there.
type taskTree struct {
	table  *termtext.Table
	tasks  map[string]protocol.Task
	latest map[string]protocol.Dispatch
	drawn  map[string]bool
	trunks []string // tasks that are yet to be drawn from the left edge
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
			t.trunks = append(t.trunks, task.TaskID)
		}
	}
	for i := 0; i < len(t.trunks); i++ {
		if !t.drawn[t.trunks[i]] {
			t.draw(t.trunks[i], "", "", 0)
		}
	}
	return t.table
}

// draw puts branch before the task's own row, and stem before the rows below it.
func (t *taskTree) draw(id, branch, stem string, depth int) {
	task, dispatch := t.tasks[id], t.latest[id]
	switch {
	case t.drawn[id]:
		t.table.Row(branch+shortID(id), "(above)")
		return
	case depth == deepestBranch && len(task.DependsOn) > 0:
		t.table.Row(branch+shortID(id), "(below)")
		t.trunks = append(t.trunks, id)
		return
	}
	t.drawn[id] = true
	t.table.Row(branch+shortID(id), taskState(task), workerLabel(dispatch),
		termtext.Excerpt(task.Title, excerptWidth), termtext.Excerpt(lastLine(dispatch.Summary), excerptWidth))
	for i, dependency := range task.DependsOn {
		if i < len(task.DependsOn)-1 {
			t.draw(dependency, stem+"├─ ", stem+"│  ", depth+1)
		} else {
			t.draw(dependency, stem+"└─ ", stem+"   ", depth+1)
		}
	}
}

// lastLine is where a command's output has its result or its error.
func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func workerLabel(d protocol.Dispatch) string { return cmp.Or(d.WorkerName, shortID(d.Worker)) }

func taskState(task protocol.Task) string {
	switch {
	case task.FailedDependency != "":
		return fmt.Sprintf("blocked (%s failed)", shortID(task.FailedDependency))
	case task.Status == protocol.TaskReady && task.Attempts > 0:
		return fmt.Sprintf("ready (%s)", counted(task.Attempts, "failure"))
	case task.Attempts > 1:
		return fmt.Sprintf("%s (attempt %d)", task.Status, task.Attempts)
	}
	return string(task.Status)
}
