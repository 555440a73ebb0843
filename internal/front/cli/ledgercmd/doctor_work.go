package ledgercmd

import (
	"fmt"
	"time"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// unfinishedWork is a session's part of a diagnosis. Messages are excerpts.
type unfinishedWork struct {
	SessionID string `json:"sessionId"`
	Name      string `json:"name,omitzero"`
	// Turn is the one that runs, or the last one if a crash cut it short.
	Turn     *protocol.Turn `json:"turn,omitzero"`
	Message  string         `json:"message,omitzero"`
	CutShort bool           `json:"cutShort"`
	// Survival is what has become of its processes, with no host.
	Survival ledger.Survival `json:"survival,omitzero"`
	// CutEarlier are recent turns that a crash cut short, and that others have followed.
	CutEarlier []cutTurn `json:"cutEarlier,omitzero"`
	// WaitingFor is what keeps a live host from starting the admitted turn.
	WaitingFor protocol.WaitReason `json:"waitingFor,omitzero"`
	// EndsAs is how the next host will end the turn.
	EndsAs    string   `json:"endsAs,omitzero"`
	StopHooks []string `json:"stopHooks,omitzero"`
	Asks      int      `json:"asks,omitzero"`
	// Asking is the subject of the first of those.
	Asking string `json:"asking,omitzero"`
	// Unanswered are the subjects of those that a crash left open, between turns too.
	Unanswered  []string          `json:"unanswered,omitzero"`
	Runs        messageSample     `json:"runs"`
	Held        messageSample     `json:"held"`
	Retracts    messageSample     `json:"retracts"`
	PausedBy    protocol.PausedBy `json:"pausedBy,omitzero"`
	PausedUntil time.Time         `json:"pausedUntil,omitzero"`
	Later       messageSample     `json:"later,omitzero"`
	Schedules   messageSample     `json:"schedules,omitzero"`

	label    string
	lost     string // the turn to offer a retry of
	question bool   // what is asked first is no approval
}

type messageSample struct {
	Count int      `json:"count"`
	First []string `json:"first"`
}

func sampleOf(entries []protocol.Entry) messageSample {
	some := messageSample{len(entries), []string{}}
	for _, entry := range entries[:min(len(entries), 5)] {
		text := turntext.Cause(entry.Cause) + messageExcerpt(entry.Content, entry.From)
		if starts := turntext.Condition(entry); starts != "" {
			text += " (" + starts + ")"
		}
		some.First = append(some.First, text)
	}
	return some
}

func (w *unfinishedWork) addLater(f ledger.Forecast) {
	if w.PausedUntil, w.Schedules.Count = f.PausedUntil, len(f.Schedules); len(f.Later) > 0 {
		w.Later = sampleOf(f.Later)
	}
	for _, s := range f.Schedules[:min(len(f.Schedules), 5)] {
		w.Schedules.First = append(w.Schedules.First, turntext.Schedule(s)+": "+format.Content(s.Content))
	}
}

func (d *diagnosis) addSession(s, hub *ledger.Survey) {
	f := s.Forecast(hub)
	work := unfinishedWork{
		SessionID: s.Session.SessionID, Name: s.Session.Name, Turn: s.Running(), StopHooks: f.StopHooks,
		Runs: sampleOf(f.Runs), Held: sampleOf(f.Held), Retracts: sampleOf(f.Retracts), PausedBy: f.PausedBy, label: s.Label(),
		CutEarlier: earlierCuts(s), Survival: f.Survival, lost: lostTurn(s, f),
	}
	if s.State.Run != nil {
		d.busy = append(d.busy, s.State.Summary())
	}
	if last := s.State.Turn; last != nil && last.FailureClass == protocol.FailureHostRestarted && work.Turn == nil {
		work.Turn, work.CutShort = last, true
	} else if work.Turn != nil && !d.Live {
		work.CutShort, d.Crashed = !f.Survival.GoesOn() || f.Survival.TurnID == "", true
	}
	work.addInteractions(s.State.OpenInteractions(), d.Live || f.Survival.Agent)
	work.addLater(f)
	if f.Ends != nil {
		work.EndsAs = format.TurnState(*f.Ends)
	}
	if work.Turn != nil {
		work.Message = messageExcerpt(s.LastMessage.Content, s.LastMessage.From)
	}
	if work.Turn != nil || f.Survival.Fate != "" || work.PausedBy != "" || work.Runs.Count+work.Later.Count+work.Schedules.Count+work.Retracts.Count+work.Asks+len(work.Unanswered)+len(work.CutEarlier) > 0 {
		d.Sessions = append(d.Sessions, work)
	}
}

func (w *unfinishedWork) addInteractions(open []protocol.Interaction, answerable bool) {
	for i, asked := range open {
		subject := termtext.Excerpt(asked.Subject(), format.ExcerptWidth)
		if !answerable {
			w.Unanswered = append(w.Unanswered, subject)
		} else if i == 0 {
			w.Asks, w.Asking, w.question = len(open), subject, asked.Kind == protocol.InteractionQuestion
		}
	}
}

func (d *diagnosis) adviseOnWork(a *app.App) {
	if d.Hub != nil && d.Hub.PooledTasks > 0 && !d.Live {
		d.advise("The next host goes on with the jobs that have workers. To stop one first, cancel it.", a.CommandLine("job", "cancel", "JOB"))
	}
	willRun, cutShort, stillRuns, later := 0, false, false, false
	for _, work := range d.Sessions {
		willRun += work.Runs.Count
		later = later || work.Later.Count+work.Schedules.Count > 0 || work.Held.Count > 0 && !work.PausedUntil.IsZero()
		stillRuns = stillRuns || work.Survival.Fate == ledger.StillRunning
		if work.CutShort {
			cutShort = true
			d.advise("See how far the turn of "+work.label+" got.", a.CommandLine("logs", "-s", work.label))
		}
		if n := len(work.CutEarlier); n > 0 {
			cutShort = true
			turn := turntext.ShortID(work.CutEarlier[n-1].TurnID)
			d.advise("See how far an earlier turn of "+work.label+" got before a crash.", a.CommandLine("logs", turn, "-s", work.label))
		}
		if work.lost != "" && (work.CutShort || len(work.CutEarlier) > 0) {
			d.advise("Run it again, if that is safe. No host does so by itself.", a.CommandLine("retry", turntext.ShortID(work.lost), "-s", work.label))
		}
		if work.question {
			d.advise(work.label+" waits for an answer.", a.CommandLine("answer", "-s", work.label))
		} else if work.Asks > 0 {
			d.advise(work.label+" waits for an approval.", a.CommandLine("approve", "-s", work.label))
		}
		if work.Held.Count > 0 && work.PausedUntil.IsZero() {
			d.advise("Let the queue of "+work.label+" go on, or retract what should not run.", a.CommandLine("queue", "resume", "-s", work.label))
		}
	}
	switch {
	case stillRuns:
		why := "Start a host in time, which takes up what still runs"
		if willRun > 0 {
			why += " and goes on with " + termtext.Count(willRun, "waiting message")
		}
		d.advise(why+".", a.CommandLine("start"))
		d.advise("Or end what still runs.", a.CommandLine("shutdown"))
	case !d.Live && willRun > 0:
		d.advise(fmt.Sprintf("Start a host, which runs %s by itself. Any command that needs one starts it too.", termtext.Count(willRun, "waiting message")), a.CommandLine("start"))
		d.advise("Or start one with every queue paused, to retract first what should not run.", a.CommandLine("start", "--hold"))
	case !d.Live && later:
		d.advise("Start a host: work that is due later runs only while one does.", a.CommandLine("start"))
	case d.Crashed:
		d.advise("The next host recovers by itself. Any command that needs one starts it too.", a.CommandLine("start"))
	}
	if d.Crashed || cutShort || d.crashedRecently() {
		d.advise("See it all on one page.", a.CommandLine("ledger", "report", "-o", "report.html"))
	}
}
