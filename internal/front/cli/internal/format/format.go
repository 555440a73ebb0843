// Package format spells ids, messages, states and quantities for people.
package format

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/shellwords"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// ExcerptWidth is how much of a message a table or a remark shows.
const ExcerptWidth = 60

// SessionLabel is a session's name, or else its short id.
func SessionLabel(s protocol.Session) string { return cmp.Or(s.Name, turntext.ShortID(s.SessionID)) }

// Content is the start of a message's text, after a count of its quotes and attachments.
func Content(c protocol.Content) string {
	text := cmp.Or(c.DisplayText, c.Text)
	if n := len(c.Attachments); n > 0 {
		text = fmt.Sprintf("[%s] %s", termtext.Count(n, "attachment"), text)
	}
	if n := len(c.Quotes); n > 0 {
		text = fmt.Sprintf("[%s] %s", termtext.Count(n, "quote"), text)
	}
	return termtext.Excerpt(strings.TrimSpace(text), ExcerptWidth)
}

// TurnState is a turn's status with its reason, such as "failed (exit 2)".
func TurnState(t protocol.Turn) string {
	var reason string
	switch {
	case t.Finalizing:
		reason = "finalizing"
	case t.Status == protocol.StatusCancelled:
		reason = string(t.AbortSource)
	case t.AbortSource != "" && !t.Status.Ended():
		reason = "stopping"
	case t.WaitingFor != "" && !t.Status.Ended():
		reason = "waits for " + turntext.Awaited(t.WaitingFor)
	case t.FailureClass == protocol.FailureExitCode && t.ExitCode != nil:
		reason = fmt.Sprintf("exit %d", *t.ExitCode)
	case t.FailureClass == protocol.FailureSignal:
		reason = t.Signal
	case t.FailureClass != "":
		reason = string(t.FailureClass)
	case turntext.StoppedEarly(t):
		reason = "stopped early: " + turntext.EarlyStop(t.StopReason)
	}
	status := string(t.Status)
	if t.Status == protocol.StatusWaitingForUser {
		status = "waits for an answer"
	}
	if reason == "" {
		return status
	}
	return fmt.Sprintf("%s (%s)", status, reason)
}

// QueueState is a queue's length, its later work and its pause, such as "2, paused (user)" or "3 (1 later), next at 17:30".
func QueueState(s protocol.Summary) string {
	text := fmt.Sprint(s.Queued)
	if s.NotDue > 0 {
		text += fmt.Sprintf(" (%d later)", s.NotDue)
	}
	if s.Schedules > 0 {
		text += ", " + termtext.Count(s.Schedules, "schedule")
	}
	if !s.NextAt.IsZero() && !s.NextAt.Equal(s.PausedUntil) {
		text += ", next at " + turntext.Moment(s.NextAt)
	}
	if s.PausedBy != "" {
		text += fmt.Sprintf(", paused (%s)%s", s.PausedBy, turntext.Until(s.PausedUntil))
	}
	return text
}

// Entry is [Content] for a queued message. For a mail it names the sender instead.
func Entry(entry protocol.Entry) string {
	if entry.From != nil {
		return "[mail from " + entry.From.Name + "]"
	}
	return turntext.Cause(entry.Cause) + Content(entry.Content)
}

// Backend is a backend's kind and program.
func Backend(b protocol.Backend) string {
	if b.Shell != "" {
		b.Command = []string{b.Shell}
	}
	return strings.TrimSpace(string(b.Kind) + " " + shellwords.Join(b.Command))
}

// Options lists the ids and kinds of the answers that a request for permission offers.
func Options(question protocol.Interaction) string {
	var options []string
	for _, option := range question.Options {
		options = append(options, fmt.Sprintf("%s (%s)", option.OptionID, option.Kind))
	}
	return strings.Join(options, ", ")
}
