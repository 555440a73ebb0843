package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// excerptWidth is how much of a message a table or a remark shows.
const excerptWidth = 60

// shortID is the prefix by which people name a minted id. An id that a client
// chose stays whole: its start is unlikely to be unique.
func shortID(id string) string {
	if protocol.IsUUID(id) {
		return id[:8]
	}
	return id
}

func sessionLabel(s protocol.Session) string { return cmp.Or(s.Name, shortID(s.SessionID)) }

func contentExcerpt(c protocol.Content) string {
	text := cmp.Or(c.DisplayText, c.Text)
	if n := len(c.Attachments); n > 0 {
		text = fmt.Sprintf("[%s] %s", counted(n, "attachment"), text)
	}
	if n := len(c.Quotes); n > 0 {
		text = fmt.Sprintf("[%s] %s", counted(n, "quote"), text)
	}
	return termtext.Excerpt(strings.TrimSpace(text), excerptWidth)
}

// counted is "1 turn" or "2 turns".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// roughly shows a length of time as people would say it.
func roughly(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < 2*day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd", d/day)
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case t.IsZero():
		return ""
	case d < time.Minute:
		return fmt.Sprintf("%ds ago", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return roughly(d) + " ago"
	}
}

// turnState is a turn's status with its reason, such as "failed (exit 2)".
func turnState(t protocol.Turn) string {
	var reason string
	switch {
	case t.Finalizing:
		reason = "stop hooks"
	case t.Status == protocol.StatusCancelled:
		reason = string(t.AbortSource)
	case t.AbortSource != "" && !t.Status.Ended():
		reason = "stopping"
	case t.FailureClass == protocol.FailureExitCode && t.ExitCode != nil:
		reason = fmt.Sprintf("exit %d", *t.ExitCode)
	case t.FailureClass == protocol.FailureSignal:
		reason = t.Signal
	case t.FailureClass != "":
		reason = string(t.FailureClass)
	case t.StopReason != "end_turn":
		reason = t.StopReason
	}
	if reason == "" {
		return string(t.Status)
	}
	return fmt.Sprintf("%s (%s)", t.Status, reason)
}

// runningTurn is the session's turn if it is on, and else nil.
func runningTurn(turn *protocol.Turn) *protocol.Turn {
	if turn == nil || turn.Status.Ended() {
		return nil
	}
	return turn
}

func queueState(queued int, pausedBy protocol.PausedBy) string {
	if pausedBy == "" {
		return fmt.Sprint(queued)
	}
	return fmt.Sprintf("%d, paused (%s)", queued, pausedBy)
}
