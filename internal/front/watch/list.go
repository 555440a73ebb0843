package watch

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// sessionList is the root's sessions, those that need a person first. It has no
// cursor: the choice is a session's id, so no new order can move it to another.
type sessionList struct {
	all          []*protocol.Summary
	shown        []*protocol.Summary // those that pass the filter
	filter       string
	showArchived bool
	top          int

	waiting, running, failed, archived int
	nameWidth, backendWidth            int // no less than the widest
}

// The groups of the list, in order.
const (
	rankWaiting = iota
	rankRunning
	rankHeld // messages wait behind a pause, or for their time
	rankResting
	rankKilled
	rankArchived
)

func rank(s *protocol.Summary) int {
	switch {
	case s.Asking != "" || s.Turn != nil && s.Turn.Status == protocol.StatusWaitingForUser:
		return rankWaiting
	case isOn(s.Turn):
		return rankRunning
	case s.Queued > 0 || s.Schedules > 0:
		return rankHeld
	case s.Session.Archived:
		return rankArchived
	case s.Session.State == protocol.StateAborted:
		return rankKilled
	}
	return rankResting
}

func isOn(turn *protocol.Turn) bool { return turn != nil && !turn.Status.Ended() }

// hasFailed reports whether a session's latest turn failed, and it has not been put away since.
func hasFailed(s *protocol.Summary) bool {
	return s.Turn != nil && s.Turn.Status == protocol.StatusFailed && rank(s) < rankKilled
}

func lastActive(s *protocol.Summary) time.Time {
	if s.Turn == nil {
		return s.Session.CreatedAt
	}
	return s.Turn.EndedAt
}

// set takes the sessions, oldest first. Busy ones keep that order, so that each
// new turn doesn't shuffle them; of the others, the latest to work comes first.
func (l *sessionList) set(sessions []protocol.Summary, chosen string) {
	if l.index(chosen) < 0 {
		chosen = ""
	}
	*l = sessionList{all: make([]*protocol.Summary, len(sessions)), filter: l.filter, showArchived: l.showArchived, top: l.top}
	for i := range sessions {
		s := &sessions[i]
		switch l.all[i] = s; rank(s) {
		case rankWaiting:
			l.waiting++
		case rankRunning:
			l.running++
		case rankArchived:
			l.archived++
		}
		if hasFailed(s) {
			l.failed++
		}
		l.nameWidth, l.backendWidth = max(l.nameWidth, len(label(s.Session))), max(l.backendWidth, len(backend(s.Session)))
	}
	slices.SortStableFunc(l.all, func(a, b *protocol.Summary) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), lastActive(b).Compare(lastActive(a)))
	})
	l.applyFilter(chosen) // a new name doesn't take it from under the cursor
}

// hidden counts the archived sessions that are left out, which are the last.
func (l *sessionList) hidden() int {
	if l.showArchived {
		return 0
	}
	return l.archived
}

func (l *sessionList) setFilter(filter string) {
	l.filter = strings.TrimSpace(filter)
	l.applyFilter("")
}

// applyFilter shows the session keep, and those that have each word in their name, title, state or backend, or at the start of their id.
func (l *sessionList) applyFilter(keep string) {
	if l.shown = l.all[:len(l.all)-l.hidden()]; l.filter == "" {
		return
	}
	words := strings.Fields(strings.ToLower(l.filter))
	l.shown = slices.DeleteFunc(slices.Clone(l.shown), func(s *protocol.Summary) bool {
		text := strings.ToLower(label(s.Session) + " " + title(s.Session) + " " + state(s).text + " " + backend(s.Session))
		if hasFailed(s) {
			text += " failed" // also where the state is the pause that followed
		}
		return s.Session.SessionID != keep && slices.ContainsFunc(words, func(word string) bool {
			byID := len(word) >= len(turntext.ShortID(s.Session.SessionID)) && strings.HasPrefix(s.Session.SessionID, word)
			return !byID && !strings.Contains(text, word)
		})
	})
}

// index is a session's place among those shown, or -1.
func (l *sessionList) index(sessionID string) int {
	return slices.IndexFunc(l.shown, func(s *protocol.Summary) bool { return s.Session.SessionID == sessionID })
}

func state(s *protocol.Summary) span {
	switch turn := s.Turn; {
	case s.Session.State == protocol.StateDamaged:
		return span{alarm, "damaged"}
	case rank(s) == rankArchived:
		return span{faint, "archived"}
	case s.Session.State == protocol.StateAborted:
		return span{faint, "aborted"}
	case s.Session.Unavailable != "":
		return span{yellow, "away"}
	case isOn(turn) && turn.AbortSource != "":
		return span{yellow, "stopping"}
	case rank(s) == rankWaiting:
		return span{urgent, "answer?"}
	case isOn(turn) && turn.WaitingFor != "":
		return span{yellow, "waiting"}
	case isOn(turn) && turn.Status == protocol.StatusAdmitted:
		return span{green, "admitted"}
	case isOn(turn):
		return span{green, "running"}
	case s.PausedBy != "":
		return span{yellow, "paused"}
	case turn != nil && turn.Status == protocol.StatusFailed:
		return span{red, "failed"}
	case s.NotDue > 0 || s.Schedules > 0:
		return span{blue, "later"}
	}
	return span{faint, string(s.Session.State)}
}

func backend(s protocol.Session) string {
	if s.Agent != nil && s.Agent.Name != "" {
		return s.Agent.Name
	}
	return string(s.Backend.Kind)
}
