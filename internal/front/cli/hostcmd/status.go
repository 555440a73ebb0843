package hostcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// hostReport is what status prints with --json.
type hostReport struct {
	Running bool   `json:"running"`
	Root    string `json:"root,omitzero"`
	*protocol.HostStatus
	// Busy lists the sessions that have a turn on, a message queued or a schedule.
	Busy []protocol.Summary `json:"busy"`
	// Asking lists those that wait for an answer, which one may between turns too.
	Asking []protocol.Summary `json:"asking,omitzero"`
	// Unavailable lists the external sessions that can take no work, such as the workers of a machine that is unreachable.
	Unavailable []protocol.Summary `json:"unavailable,omitzero"`
	// Survivors lists, with no host, the sessions whose processes have outlived the last one.
	Survivors []source.Survivor `json:"survivors,omitzero"`
	troubles
}

func statusCommand(a *app.App) *cobra.Command {
	var archived bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the host, what runs and what waits for an answer",
		Long: `Show the host, the sessions that have work, and agents' open questions and
requests for permission. It names damage, a deadlock and a crash of the last day.
With no host, it says what has survived the last one, and until when it may run.
It starts no host, and exits 0 with or without one, but 1 if the host is frozen.`,
		Example: `  runtime-host status
  runtime-host status --json | jq .running`,
		RunE: func(cmd *cobra.Command, _ []string) error { return status(cmd.Context(), a, archived) },
	}
	a.SSHFlag(cmd)
	a.JSONFlag(cmd)
	cmd.Flags().BoolVar(&archived, "archived", false, "count archived sessions too")
	return cmd
}

func status(ctx context.Context, a *app.App, archived bool) error {
	report := hostReport{Busy: []protocol.Summary{}}
	src, err := openUnlessFrozen(ctx, a)
	if _, live := src.(source.Host); !live && (err == nil || errors.Is(err, client.ErrNoHost)) {
		report.Survivors = source.Survivors(ctx, a)
	}
	if errors.Is(err, client.ErrNoHost) {
		if err := a.PrintResult(report, "%v", err); err != nil || a.JSON {
			return err
		}
		return printSurvivors(a, report.Survivors)
	}
	if err != nil {
		return err
	}
	defer src.Close()
	if a.SSH == "" {
		report.Root, _ = a.RootDir() // source.Open has resolved it
	}
	headline := "no host is running on " + report.Root
	if host, live := src.(source.Host); live {
		status, err := host.Status(ctx)
		if err != nil {
			return err
		}
		report.Running, report.HostStatus = true, &status
		headline = describeHost(status, cmp.Or(a.SSH, report.Root))
	}
	summaries, err := src.Summaries(ctx)
	if err != nil {
		return err
	}
	report.troubles = findTroubles(ctx, a, src, report.HostStatus, summaries)
	if report.Running {
		report.Asking = lookup.Asking(summaries)
	}
	if !archived { // but a schedule goes on in an archived session
		summaries = slices.DeleteFunc(summaries, func(s protocol.Summary) bool { return s.Session.Archived && !source.HasLaterWork(s) })
	}
	for _, s := range summaries {
		if s.Session.Unavailable != "" {
			report.Unavailable = append(report.Unavailable, s)
		}
	}
	total := len(summaries)
	report.Busy = append(report.Busy, slices.DeleteFunc(summaries, func(s protocol.Summary) bool { return !source.HasWork(s) && !source.HasLaterWork(s) })...)
	if err := a.PrintResult(report, "%s", headline); err != nil || a.JSON {
		return err
	}
	if err := a.Printf("%s, %d with work", termtext.Count(total, "session"), len(report.Busy)); err != nil {
		return err
	}
	if err := printTroubles(a, report.troubles, report.HostStatus); err != nil {
		return err
	}
	if err := cmp.Or(printUnavailable(a, report.Unavailable), printSurvivors(a, report.Survivors)); err != nil {
		return err
	}
	source.NoteLeft(a, src, report.Busy...)
	if host, live := src.(source.Host); live && report.Restarting {
		if notice := handoverNotice(a, host.Host(), report.Busy); notice != "" {
			if err := a.Printf("%s", notice); err != nil {
				return err
			}
		}
	}
	if err := printBusy(ctx, a, src, report.Busy); err != nil {
		return err
	}
	return printQuestions(ctx, a, src, lookup.SessionsOf(report.Asking))
}

func describeHost(status protocol.HostStatus, where string) string {
	line := fmt.Sprintf("host %s is running on %s (pid %d, epoch %s)", status.Version, where, status.PID, turntext.ShortID(status.HostEpoch))
	if status.Restarting {
		line += ", and is about to restart"
	}
	return line
}

func printSurvivors(a *app.App, survivors []source.Survivor) error {
	for _, survivor := range survivors {
		if err := a.Printf("%s", survivor); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(survivors, func(s source.Survivor) bool { return s.Fate == ledger.StillRunning }) {
		return nil
	}
	return a.Printf("'%s' takes up what still runs, and '%s' ends it", a.CommandLine("start"), a.CommandLine("shutdown"))
}

func printBusy(ctx context.Context, a *app.App, src source.Source, busy []protocol.Summary) error {
	if len(busy) == 0 {
		return nil
	}
	table := termtext.NewTable("SESSION", "TURN", "FOR", "QUEUE", "MESSAGE")
	for _, s := range busy {
		state, length, message := "none", "", ""
		if turn := source.RunningTurn(s.Turn); turn != nil {
			state, length = source.TurnProgress(src, *turn)
			message = source.RunningMessage(ctx, src, *turn)
		}
		table.Row(format.SessionLabel(s.Session), state, length, format.QueueState(s), message)
	}
	for column := range 4 {
		table.KeepWhole(column)
	}
	fmt.Fprintln(a.Stdout)
	return a.PrintTable(table)
}

// detailLines is how much of each request status shows.
const detailLines = 12

func printQuestions(ctx context.Context, a *app.App, src source.Source, sessions []protocol.Session) error {
	questions, err := lookup.Questions(ctx, src, sessions)
	if len(questions) == 0 {
		return err
	}
	table := termtext.NewTable("REQUEST", "SESSION", "TO 'approve', 'deny' OR 'answer'")
	for _, question := range questions {
		title, details := format.Request(question.Interaction)
		label := format.SessionLabel(question.Session)
		table.Row(turntext.ShortID(question.InteractionID), label, termtext.Excerpt(title, 200))
		for _, line := range details[:min(len(details), detailLines)] {
			table.Row("", "", "| "+termtext.Excerpt(line, 1000))
		}
		if len(details) > detailLines {
			table.Row("", "", "for the rest: "+a.CommandLine("session", "show", label))
		}
	}
	table.KeepWhole(1)
	fmt.Fprintln(a.Stdout)
	return a.PrintTable(table)
}
