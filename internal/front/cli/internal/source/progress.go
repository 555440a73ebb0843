package source

import (
	"cmp"
	"slices"
	"time"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/protocol"
)

// RunningTurn is the session's turn if it is on, and else nil.
func RunningTurn(turn *protocol.Turn) *protocol.Turn {
	if turn == nil || turn.Status.Ended() {
		return nil
	}
	return turn
}

// HasWork reports whether a session has a turn on or a message queued.
func HasWork(s protocol.Summary) bool { return s.Queued > 0 || RunningTurn(s.Turn) != nil }

// TurnProgress gives a turn's state and length for a table. With no host, one
// that the files show as running may not be.
func TurnProgress(src Source, turn protocol.Turn) (state, length string) {
	if _, live := src.(Host); !live && !turn.StartedAt.IsZero() && !turn.Status.Ended() && !turn.Finalizing {
		survival := SurvivalOf(src, turn.SessionID)
		if survival.TurnID == "" {
			survival.Fate = ""
		}
		if turn.EndedAt = survival.EndedAt; survival.Fate == ledger.StillRunning || survival.Fate != "" && !turn.EndedAt.IsZero() {
			length = turnLength(turn)
		}
		return format.SurvivalState(survival), length
	}
	if _, live := src.(Host); !live && turn.WaitingFor != protocol.WaitResume {
		turn.WaitingFor = "" // that was the last host's shortage
	}
	return format.TurnState(turn), turnLength(turn)
}

func turnLength(turn protocol.Turn) string {
	if turn.StartedAt.IsZero() {
		return ""
	}
	return format.Duration(cmp.Or(turn.EndedAt, time.Now()).Sub(turn.StartedAt))
}

// NoteStalled warns that work which the files show as running or queued has no host.
func NoteStalled(a *app.App, src Source, summaries ...protocol.Summary) {
	noteStalled(a, src, "no host is running, so this is what the last one left", summaries)
}

// NoteLeft is [NoteStalled] for a command that has said already that no host runs.
func NoteLeft(a *app.App, src Source, summaries ...protocol.Summary) {
	noteStalled(a, src, "this is what the last host left", summaries)
}

func noteStalled(a *app.App, src Source, lead string, summaries []protocol.Summary) {
	if _, live := src.(Host); live {
		return
	}
	for _, summary := range summaries {
		if summary.Queued > summary.NotDue || RunningTurn(summary.Turn) != nil || summary.Asking != "" {
			a.Notef("%s; '%s' takes it up", lead, a.CommandLine("start"))
			return
		}
	}
	if slices.ContainsFunc(summaries, HasLaterWork) {
		NoteLaterNeedsHost(a)
	}
}
