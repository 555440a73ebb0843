package hubcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func taskReportCommand(a *app.App) *cobra.Command {
	var in protocol.TaskReportInput
	var taskRef string
	cmd := &cobra.Command{
		Use:   "report completed|failed [SUMMARY]",
		Short: "Report how your task went",
		Long: `Settle a dispatch, and mail the SUMMARY to the job's coordinator. Inside a turn
it is the dispatch that started the turn, and for an external worker its only
open one. SUMMARY of - is read from stdin.`,
		Example: `  runtime-host task report completed 'all green'   # inside a turn
  runtime-host task report failed 'the signing key has expired' --task sign --as me`,
		Args:      app.Arguments("OUTCOME", "[SUMMARY]"),
		ValidArgs: []string{string(protocol.ReportCompleted), string(protocol.ReportFailed)},
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if in.Outcome = protocol.TaskOutcome(strings.ToLower(args[0])); !slices.Contains(in.Outcome.Values(), in.Outcome) {
			return app.Usagef("%.80q is no outcome; write completed or failed, and then the summary", args[0])
		}
		if len(args) > 1 && args[1] != "" {
			if in.Summary, err = hubText(a, args[1]); err != nil {
				return err
			}
		}
		with := withHubAs
		if in.DispatchID != "" {
			if with = withHub; taskRef != "" {
				return app.Usagef("--task and --dispatch both say what to report on; keep one")
			}
		}
		return with(a, cmd, func(ctx context.Context, h *hubClient) error {
			if in.DispatchID == "" {
				if in.DispatchID, err = h.ownDispatch(ctx, taskRef); err != nil {
					return err
				}
			}
			dispatch, err := h.ReportTask(ctx, in)
			if err != nil {
				return err
			}
			return a.PrintResult(dispatch, "reported task %s as %s", turntext.ShortID(dispatch.TaskID), dispatch.Status)
		})
	}
	hubFlags(a, cmd)
	asFlag(a, cmd, "report as this `AGENT`")
	cmd.Flags().StringVar(&taskRef, "task", "", "report on your latest attempt at this `TASK`")
	cmd.Flags().StringVar(&in.DispatchID, "dispatch", "", "report on the dispatch with this whole `ID`, whoever has it")
	return cmd
}

// ownDispatch is the actor's latest dispatch of a task or, with no task, the one that it is on.
func (h *hubClient) ownDispatch(ctx context.Context, taskRef string) (string, error) {
	self, err := h.self(ctx)
	if err != nil {
		return "", err
	}
	if taskRef == "" {
		dispatch, err := h.CurrentTask(ctx, self)
		if errors.Is(err, protocol.ErrNotFound) {
			err = fmt.Errorf("%w; --task names one", err)
		}
		return dispatch.DispatchID, err
	}
	id, err := h.taskID(ctx, taskRef)
	if err != nil {
		return "", err
	}
	found, err := h.QueryTask(ctx, id)
	if err != nil {
		return "", err
	}
	for _, dispatch := range slices.Backward(found.Dispatches) {
		if strings.EqualFold(dispatch.Worker, self) {
			return dispatch.DispatchID, nil
		}
	}
	return "", fmt.Errorf("task %s was not dispatched to you; '%s' says who has it", turntext.ShortID(id), h.app.CommandLine("task", "show", turntext.ShortID(id)))
}
