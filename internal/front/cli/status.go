package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() { register(taskHost, "status", statusCommand) }

// hostReport is what status prints with --json.
type hostReport struct {
	Running bool   `json:"running"`
	Root    string `json:"root,omitzero"`
	*protocol.HostStatus
	// Busy lists the sessions that have a turn on or a message queued.
	Busy []protocol.Summary `json:"busy"`
}

func statusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the host, what runs and what waits for an answer",
		Long: `Show the host, the sessions that have work, and agents' open requests for
permission. It starts no host, and exits 0 with or without one.`,
		Example: `  runtime-host status
  runtime-host status --json | jq .running`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.status(cmd.Context()) },
	}
	a.sshFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) status(ctx context.Context) error {
	report := hostReport{Busy: []protocol.Summary{}}
	src, err := a.look(ctx)
	if errors.Is(err, client.ErrNoHost) {
		return a.printResult(report, "%v", err)
	}
	if err != nil {
		return err
	}
	defer src.Close()
	if a.ssh == "" {
		report.Root, _ = a.rootDir() // look has resolved it
	}
	headline := "no host is running on " + report.Root
	if host, live := src.(hostSource); live {
		status, err := host.Status(ctx)
		if err != nil {
			return err
		}
		report.Running, report.HostStatus = true, &status
		headline = describeHost(status, cmp.Or(a.ssh, report.Root))
	}
	summaries, err := src.summaries(ctx)
	if err != nil {
		return err
	}
	total := len(summaries)
	report.Busy = append(report.Busy, slices.DeleteFunc(summaries, func(s protocol.Summary) bool { return !hasWork(s) })...)
	if err := a.printResult(report, "%s", headline); err != nil || a.json {
		return err
	}
	if err := a.printf("%s, %d with work", counted(total, "session"), len(report.Busy)); err != nil || len(report.Busy) == 0 {
		return err
	}
	a.noteUnattended(src, report.Busy...)
	if notice := a.handoverNotice(report.Busy); notice != "" && report.Running && report.Restarting {
		if err := a.printf("%s", notice); err != nil {
			return err
		}
	}
	if err := a.printBusy(ctx, src, report.Busy); err != nil || !report.Running {
		return err
	}
	return a.printQuestions(ctx, src, waitingForUser(report.Busy))
}

func describeHost(status protocol.HostStatus, where string) string {
	line := fmt.Sprintf("host %s is running on %s (pid %d, epoch %s)", status.Version, where, status.PID, shortID(status.HostEpoch))
	if status.Restarting {
		line += ", and restarts when its turns have ended"
	}
	return line
}

func (a *app) printBusy(ctx context.Context, src source, busy []protocol.Summary) error {
	table := termtext.NewTable("SESSION", "TURN", "FOR", "QUEUE", "MESSAGE")
	for _, s := range busy {
		state, length, message := "none", "", ""
		if turn := runningTurn(s.Turn); turn != nil {
			state, length = turnProgress(src, *turn)
			message = runningMessage(ctx, src, *turn)
		}
		table.Row(sessionLabel(s.Session), state, length, queueState(s.Queued, s.PausedBy), message)
	}
	for column := range 4 {
		table.KeepWhole(column)
	}
	fmt.Fprintln(a.stdout)
	return a.printTable(table)
}

func (a *app) printQuestions(ctx context.Context, src source, sessions []protocol.Session) error {
	questions, err := openQuestions(ctx, src, sessions)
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
		table.Row(shortID(question.InteractionID), sessionLabel(question.session), termtext.Excerpt(title, 200))
	}
	table.KeepWhole(1)
	fmt.Fprintln(a.stdout)
	return a.printTable(table)
}
