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
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
)

// hostReport is what status prints with --json.
type hostReport struct {
	Running bool   `json:"running"`
	Root    string `json:"root,omitzero"`
	*protocol.HostStatus
	// Busy lists the sessions that have a turn on or a message queued.
	Busy []protocol.Summary `json:"busy"`
}

func statusCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the host, what runs and what waits for an answer",
		Long: `Show the host, the sessions that have work, and agents' open requests for
permission. It starts no host, and exits 0 with or without one.`,
		Example: `  runtime-host status
  runtime-host status --json | jq .running`,
		RunE: func(cmd *cobra.Command, _ []string) error { return status(cmd.Context(), a) },
	}
	a.SSHFlag(cmd)
	a.JSONFlag(cmd)
	return cmd
}

func status(ctx context.Context, a *app.App) error {
	report := hostReport{Busy: []protocol.Summary{}}
	src, err := source.Open(ctx, a)
	if errors.Is(err, client.ErrNoHost) {
		return a.PrintResult(report, "%v", err)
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
	total := len(summaries)
	report.Busy = append(report.Busy, slices.DeleteFunc(summaries, func(s protocol.Summary) bool { return !source.HasWork(s) })...)
	if err := a.PrintResult(report, "%s", headline); err != nil || a.JSON {
		return err
	}
	if err := a.Printf("%s, %d with work", format.Count(total, "session"), len(report.Busy)); err != nil || len(report.Busy) == 0 {
		return err
	}
	source.NoteStalled(a, src, report.Busy...)
	if notice := handoverNotice(a, report.Busy); notice != "" && report.Running && report.Restarting {
		if err := a.Printf("%s", notice); err != nil {
			return err
		}
	}
	if err := printBusy(ctx, a, src, report.Busy); err != nil || !report.Running {
		return err
	}
	return printQuestions(ctx, a, src, lookup.WaitingForUser(report.Busy))
}

func describeHost(status protocol.HostStatus, where string) string {
	line := fmt.Sprintf("host %s is running on %s (pid %d, epoch %s)", status.Version, where, status.PID, format.ShortID(status.HostEpoch))
	if status.Restarting {
		line += ", and restarts when its turns have ended"
	}
	return line
}

func printBusy(ctx context.Context, a *app.App, src source.Source, busy []protocol.Summary) error {
	table := termtext.NewTable("SESSION", "TURN", "FOR", "QUEUE", "MESSAGE")
	for _, s := range busy {
		state, length, message := "none", "", ""
		if turn := source.RunningTurn(s.Turn); turn != nil {
			state, length = source.TurnProgress(src, *turn)
			message = source.RunningMessage(ctx, src, *turn)
		}
		table.Row(format.SessionLabel(s.Session), state, length, format.QueueState(s.Queued, s.PausedBy), message)
	}
	for column := range 4 {
		table.KeepWhole(column)
	}
	fmt.Fprintln(a.Stdout)
	return a.PrintTable(table)
}

func printQuestions(ctx context.Context, a *app.App, src source.Source, sessions []protocol.Session) error {
	questions, err := lookup.Questions(ctx, src, sessions)
	if len(questions) == 0 {
		return err
	}
	table := termtext.NewTable("REQUEST", "SESSION", "TO 'approve' OR 'deny'")
	for _, question := range questions {
		call := toolcall.Of(question.Interaction)
		title, detail := call.Title, call.Input()
		if detail != "" {
			title += ": " + detail
		}
		table.Row(format.ShortID(question.InteractionID), format.SessionLabel(question.Session), termtext.Excerpt(title, 200))
	}
	table.KeepWhole(1)
	fmt.Fprintln(a.Stdout)
	return a.PrintTable(table)
}
