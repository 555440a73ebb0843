package hubcmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func taskCreateCommand(a *app.App) *cobra.Command {
	var in protocol.TaskCreateInput
	cmd := &cobra.Command{
		Use:   "create JOB SPEC",
		Short: "Add a task to a job",
		Long: `Add a task to a job, and print its id. SPEC is the message that its worker
gets: a prompt for an agent, a command for a shell. SPEC of - is read from stdin.`,
		Example: `  runtime-host task create release 'make test' --id test
  runtime-host task create release 'make dist' --depends-on test,lint`,
		Args: app.Arguments("JOB", "SPEC"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if in.Spec, err = hubText(a, args[1], in.Title); err != nil {
			return err
		}
		return withHub(a, cmd, func(ctx context.Context, h *hubClient) error {
			if in.JobID, err = h.jobID(ctx, args[0]); err != nil {
				return err
			}
			for i, ref := range in.DependsOn {
				if in.DependsOn[i], err = h.taskID(ctx, strings.TrimSpace(ref)); err != nil {
					return fmt.Errorf("--depends-on: %w", err)
				}
			}
			task, err := h.CreateTask(ctx, in)
			if err != nil {
				return err
			}
			if task.FailedDependency != "" {
				a.Notef("it can never start, since %s has failed", turntext.ShortID(task.FailedDependency))
			}
			return a.PrintResult(task, "%s", task.TaskID)
		})
	}
	hubFlags(a, cmd)
	idFlag(cmd, &in.TaskID)
	cmd.Flags().StringVar(&in.Title, "title", "", "its title `LINE` (default: the spec's first)")
	cmd.Flags().StringSliceVar(&in.DependsOn, "depends-on", nil, "the `TASKS` that must be completed first, with commas between them")
	return cmd
}

func taskDispatchCommand(a *app.App) *cobra.Command {
	var in protocol.TaskDispatchInput
	cmd := &cobra.Command{
		Use:   "dispatch TASK WORKER",
		Short: "Hand a ready task to a worker",
		Long: `Put a ready task's spec in a worker's queue, and print the dispatch's id. If the
turn ends with no report, the host reports its outcome and the end of its output.`,
		Example:           "  runtime-host task dispatch test builder",
		Args:              app.Arguments("TASK", "WORKER"),
		ValidArgsFunction: target.CompleteSessions(a),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withHub(a, cmd, func(ctx context.Context, h *hubClient) (err error) {
			if in.TaskID, err = h.taskID(ctx, args[0]); err != nil {
				return err
			}
			if in.Worker, err = h.agentID(ctx, args[1]); err != nil {
				return err
			}
			dispatch, err := h.DispatchTask(ctx, in)
			if err != nil {
				return err
			}
			return a.PrintResult(dispatch, "%s", dispatch.DispatchID)
		})
	}
	hubFlags(a, cmd)
	idFlag(cmd, &in.DispatchID)
	return cmd
}

func taskAbandonCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "abandon TASK",
		Short: "Give up the attempt that is under way",
		Long: `Give up a task's open attempt, such as one on a machine that is unreachable. It
counts as a failure, so the task is ready again if it has attempts left. Its
worker is stopped, or told to stop, and a late report changes nothing.`,
		Example: "  runtime-host task abandon test",
		Args:    app.Arguments("TASK"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withHeldHub(a, cmd, func(ctx context.Context, h *hubClient) error {
			if err := connect.RequireFeature(ctx, a, h.Client, protocol.FeatureRemoteWorkers, "giving up an attempt"); err != nil {
				return err
			}
			id, err := h.taskID(ctx, args[0])
			if err != nil {
				return err
			}
			found, err := h.QueryTask(ctx, id)
			if err != nil {
				return err
			}
			if found.Task.Status != protocol.TaskDispatched {
				return fmt.Errorf("task %s is %s, so it has no attempt to give up", turntext.ShortID(id), taskState(found.Task))
			}
			attempt := len(found.Dispatches)
			dispatch, err := h.AbandonTask(ctx, found.Dispatches[attempt-1].DispatchID)
			if err != nil {
				return err
			}
			return a.PrintResult(dispatch, "gave up attempt %d at task %s, by %s", attempt, turntext.ShortID(id), workerLabel(dispatch))
		})
	}
	hubFlags(a, cmd)
	return cmd
}

func taskShowCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show TASK",
		Short:   "Print a task's spec, and the report on each attempt",
		Example: "  runtime-host task show test",
		Args:    app.Arguments("TASK"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withHub(a, cmd, func(ctx context.Context, h *hubClient) error {
			id, err := h.taskID(ctx, args[0])
			if err != nil {
				return err
			}
			found, err := h.QueryTask(ctx, id)
			if err != nil {
				return err
			}
			return printTask(a, found)
		})
	}
	hubFlags(a, cmd)
	return cmd
}

func printTask(a *app.App, found protocol.TaskQueryResult) error {
	if a.JSON {
		return a.PrintJSON(found)
	}
	task := found.Task
	heading := []string{fmt.Sprintf("task %s: %s", turntext.ShortID(task.TaskID), taskState(task)), "job: " + turntext.ShortID(task.JobID), "title: " + task.Title}
	if len(task.DependsOn) > 0 {
		heading = append(heading, "depends on: "+joinLabels(task.DependsOn, turntext.ShortID))
	}
	if err := printQuoted(a, task.Spec, heading...); err != nil {
		return err
	}
	for i, dispatch := range found.Dispatches {
		if err := printQuoted(a, dispatch.Summary, fmt.Sprintf("attempt %d by %s: %s", i+1, workerLabel(dispatch), dispatch.Status)); err != nil {
			return err
		}
	}
	return nil
}
