package runcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func scheduleCommand(*app.App) *cobra.Command {
	return app.Parent(&cobra.Command{
		Use:   "schedule COMMAND",
		Short: "Add, list and remove work that comes again and again",
		Example: `  runtime-host schedule add --every 15m 'git fetch'
  runtime-host schedule list`,
	})
}

func scheduleListCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [SESSION]",
		Aliases: []string{"ls"},
		Short:   "List the schedules of all sessions, and when each is next due",
		Example: "  runtime-host schedule list",
		RunE: func(cmd *cobra.Command, _ []string) error {
			src, err := source.Open(cmd.Context(), a)
			if err != nil {
				return err
			}
			defer src.Close()
			schedules, err := chosenSchedules(cmd.Context(), a, src)
			if err != nil {
				return err
			}
			if _, live := src.(source.Host); !live && len(schedules) > 0 {
				source.NoteLaterNeedsHost(a)
			}
			switch {
			case a.JSON:
				return app.PrintJSONLines(a, schedules)
			case len(schedules) == 0:
				a.Notef("there are no schedules; 'schedule add' makes one")
				return nil
			}
			labels, err := sessionLabels(cmd.Context(), src)
			if err != nil {
				return err
			}
			table := termtext.NewTable("ID", "SESSION", "WHEN", "NEXT", "MESSAGE")
			for _, s := range schedules {
				table.Row(turntext.ShortID(s.ScheduleID), labels[s.SessionID], turntext.Recurrence(s.Recurrence), nextTime(s), format.Content(s.Content))
			}
			for column := range 4 {
				table.KeepWhole(column)
			}
			return a.PrintTable(table)
		},
	}
	target.Argument(a, cmd)
	cmd.Flag("session").Usage = "list only those of this `SESSION`"
	a.JSONFlag(cmd)
	return cmd
}

func nextTime(s protocol.Schedule) string {
	switch {
	case s.NextAt.IsZero():
		return "never"
	case s.PendingMessageID != "":
		return turntext.Moment(s.NextAt) + ", if " + turntext.ShortID(s.PendingMessageID) + " has ended"
	case s.NextAt.Before(time.Now()):
		return "due since " + turntext.Moment(s.NextAt)
	}
	return turntext.Moment(s.NextAt)
}

func scheduleRemoveCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "remove ID...",
		Aliases:           []string{"rm"},
		Short:             "End schedules; a message that one has submitted stays",
		Example:           "  runtime-host schedule remove backup",
		Args:              app.Arguments("ID..."),
		ValidArgsFunction: completeSchedules(a),
		RunE:              func(cmd *cobra.Command, args []string) error { return removeSchedules(cmd.Context(), a, args) },
	}
	target.Flag(a, cmd)
	cmd.Flag("session").Usage = "look only in this `SESSION`"
	a.JSONFlag(cmd)
	return cmd
}

func removeSchedules(ctx context.Context, a *app.App, refs []string) error {
	src, err := source.OpenToChange(ctx, a)
	if err != nil {
		return err
	}
	defer src.Close()
	schedules, err := chosenSchedules(ctx, a, src)
	if err != nil {
		return err
	}
	var picked []protocol.Schedule
	for _, ref := range refs {
		schedule, err := pickSchedule(a, schedules, ref)
		if err != nil {
			return err
		}
		picked = append(picked, schedule)
	}
	c, err := source.Client(ctx, a, src)
	if err != nil {
		return err
	}
	defer c.Close()
	for _, s := range picked {
		if err := c.RemoveSchedule(ctx, s.SessionID, s.ScheduleID); err != nil {
			return err
		}
		if err := a.PrintResult(s, "removed %s: %s", turntext.ShortID(s.ScheduleID), format.Content(s.Content)); err != nil {
			return err
		}
		if s.PendingMessageID != "" {
			a.Notef("its last message, %s, still waits or runs; 'queue retract' or 'stop' ends that", turntext.ShortID(s.PendingMessageID))
		}
	}
	return nil
}

func pickSchedule(a *app.App, schedules []protocol.Schedule, ref string) (protocol.Schedule, error) {
	found, err := lookup.ByPrefix(schedules, func(s protocol.Schedule) string { return s.ScheduleID }, "schedule", ref)
	switch {
	case errors.Is(err, protocol.ErrNotFound):
		err = fmt.Errorf("%w; '%s' shows them", err, a.CommandLine("schedule", "list"))
	case err == nil && slices.ContainsFunc(schedules, func(s protocol.Schedule) bool {
		return s.ScheduleID == found.ScheduleID && s.SessionID != found.SessionID
	}):
		err = fmt.Errorf("more than one session has a schedule %q; name one with -s", found.ScheduleID)
	}
	return found, err
}

// chosenSchedules lists those of the session that was named, or else of all.
func chosenSchedules(ctx context.Context, a *app.App, src source.Source) ([]protocol.Schedule, error) {
	var session protocol.Session
	var err error
	if host, live := src.(source.Host); live {
		err = connect.RequireFeature(ctx, a, host.Client, protocol.FeatureScheduling, "schedules")
	}
	if err == nil && a.Session != "" {
		session, err = lookup.Session(ctx, a, src, a.Session)
	}
	if err != nil {
		return nil, err
	}
	return src.ListSchedules(ctx, session.SessionID)
}

func sessionLabels(ctx context.Context, src source.Source) (map[string]string, error) {
	sessions, err := src.Sessions(ctx)
	labels := make(map[string]string, len(sessions))
	for _, session := range sessions {
		labels[session.SessionID] = format.SessionLabel(session)
	}
	return labels, err
}

// completeSchedules reads the files, so that a key press never starts a host.
func completeSchedules(a *app.App) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (ids []string, _ cobra.ShellCompDirective) {
		if src, err := source.OpenFiles(a); err == nil && a.SSH == "" {
			schedules, _ := chosenSchedules(cmd.Context(), a, src)
			for _, s := range schedules {
				if id := turntext.ShortID(s.ScheduleID); strings.HasPrefix(id, typed) {
					ids = append(ids, termtext.Line(id)+"\t"+format.Content(s.Content))
				}
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}
