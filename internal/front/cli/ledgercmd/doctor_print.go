package ledgercmd

import (
	"fmt"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func (r *rootReader) printDiagnosis(d *diagnosis) {
	_ = r.line("root   %s (format %d)", d.Root, d.Format)
	_ = r.line("host   %s", d.hostRemark())
	if remark := d.crashRemark(); remark != "" {
		_ = r.line("crash  %s", remark)
	}
	space := fmt.Sprintf("%s in %s", format.Size(d.Bytes), termtext.Count(d.Ledgers, "ledger"))
	if d.FreeBytes != nil {
		space += fmt.Sprintf("; %s free", format.Size(*d.FreeBytes))
	}
	_ = r.line("space  %s", space)
	if d.Tracking.Sessions > 0 {
		_ = r.line("       %s", d.Tracking)
	}
	if h := d.Hub; h != nil {
		_ = r.line("hub    %s, %s, %s, %s without a report", termtext.Count(h.UnreadMail, "unacknowledged mail"),
			termtext.Count(h.Channels, "active channel"), termtext.Count(h.Jobs, "open job"), termtext.Count(h.Dispatches, "dispatched task"))
		if h.PooledTasks > 0 {
			_ = r.line("       %s that a host hands to a job's workers by itself", termtext.Count(h.PooledTasks, "ready task"))
		}
	}
	if len(d.Sessions) == 0 && d.unread {
		_ = r.line("work   nothing running or queued in the ledgers that can be read")
	} else if len(d.Sessions) == 0 {
		_ = r.line("work   nothing running, nothing queued")
	}
	for _, work := range d.Sessions {
		r.heading("Session " + work.label)
		r.printWork(work)
	}
	r.section("Problems", d.Problems)
	r.section("Notes", d.Notes)
	r.heading("What to do next")
	if len(d.Next) == 0 && len(d.Problems) == 0 {
		_ = r.line("  Nothing: all is well.")
	} else if len(d.Next) == 0 {
		_ = r.line("  Check the permissions of those files, and the disk.")
	}
	for _, step := range d.Next {
		_ = r.line("  %s", step.Why)
		if step.Command != "" {
			_ = r.line("    %s", step.Command)
		}
	}
}

func (d *diagnosis) hostRemark() string {
	who := ""
	if d.Host != nil {
		who = fmt.Sprintf(" (pid %d, version %s, epoch %s)", d.Host.PID, d.Host.Version, turntext.ShortID(d.Host.HostEpoch))
	}
	switch pending := len(d.recoveredCrashes()) < len(d.Crashes); {
	case d.Frozen && d.Host != nil:
		return "a host owns the root" + who + ", and does not answer"
	case d.Live && d.Host != nil:
		return "a live host owns the root" + who
	case d.Live:
		return "the root is locked: a host is starting or stopping, or a repair is under way"
	case pending && (d.Host == nil || d.Host.HostEpoch != d.Crashes[len(d.Crashes)-1].HostEpoch):
		return "none; the last one did not end cleanly: it recorded its start and no end"
	case d.Host != nil:
		return "none; the last one" + who + " did not end cleanly: it left host.json behind"
	case d.Crashed:
		return "none; the last one did not end cleanly: it left a turn without an end"
	}
	return "none; the last one ended cleanly"
}

func (r *rootReader) heading(title string) {
	_ = r.out.WriteByte('\n')
	_ = r.line("%s", title)
}

func (r *rootReader) section(title string, lines []string) {
	if len(lines) > 0 {
		r.heading(title)
	}
	for _, line := range lines {
		_ = r.line("  %s", line)
	}
}

func (r *rootReader) printWork(work unfinishedWork) {
	row := func(label, format string, args ...any) { _ = r.line("  %-10s %s", label, fmt.Sprintf(format, args...)) }
	list := func(label string, some messageSample) {
		for _, message := range some.First {
			row(label, "%s", message)
			label = ""
		}
		if more := some.Count - len(some.First); more > 0 {
			row("", "and %d more", more)
		}
	}
	for _, cut := range work.CutEarlier {
		row("cut short", "%s", cut.Message)
		row("", "turn %s, started %s; the session has gone on since", turntext.ShortID(cut.TurnID), cut.StartedAt.Local().Format(time.DateTime))
	}
	if turn := work.Turn; turn != nil {
		label := "running"
		if work.Survival.TurnID != "" && !work.Survival.Hook {
			label = string(work.Survival.Fate)
		} else if work.CutShort {
			label = "cut short"
		}
		row(label, "%s", work.Message)
		row("", "turn %s, started %s", turntext.ShortID(turn.TurnID), turn.StartedAt.Local().Format(time.DateTime))
		if work.Survival.TurnID != "" {
			row("", "it %s", format.Survival(work.Survival))
		}
		switch {
		case work.EndsAs != "":
			row("", "the next host ends it as %s", work.EndsAs)
		case work.Asks > 0 && !work.CutShort && !work.question:
			row("", "it waits for %s", termtext.Count(work.Asks, "approval"))
		case work.CutShort:
			row("", "a later host ended it as %s", format.TurnState(*turn))
		}
	}
	if s := work.Survival; s.Fate != "" && s.TurnID == "" {
		label := "hook"
		if s.Agent {
			label = "idle agent"
		}
		row(label, "it %s", format.Survival(s))
	}
	if work.Asks > 0 {
		row("asks", "%s", work.Asking)
	}
	list("unanswered", messageSample{len(work.Unanswered), work.Unanswered[:min(len(work.Unanswered), 5)]})
	if len(work.StopHooks) > 0 {
		row("stop hooks", "the next host runs %s", strings.Join(work.StopHooks, ", "))
	}
	list("retracted", work.Retracts)
	list("runs next", work.Runs)
	if work.WaitingFor != "" && work.WaitingFor != protocol.WaitResume { // the pause has its own row
		row("waits for", "%s", turntext.Awaited(work.WaitingFor))
	}
	list("queued", work.Held)
	list("later", work.Later)
	list("schedule", work.Schedules)
	switch {
	case !work.PausedUntil.IsZero():
		row("paused", "by hand%s; the queue goes on by itself then", turntext.Until(work.PausedUntil))
	case work.PausedBy == protocol.PausedByFailure:
		row("paused", "because a turn failed or was cut short; the queue waits until you resume it")
	case work.PausedBy == protocol.PausedByUser:
		row("paused", "by hand or by a repair; the queue waits until you resume it")
	}
}
