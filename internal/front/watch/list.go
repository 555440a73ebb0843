package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// sessionList is the root's sessions, those that need a person first. It has no
// cursor: the choice is a session's id, so no new order can move it to another.
type sessionList struct {
	all    []*protocol.Summary
	shown  []*protocol.Summary // those that pass the filter
	filter string
	top    int

	waiting, running int
}

// The groups of the list, in order.
const (
	rankWaiting = iota
	rankRunning
	rankHeld // messages wait behind a pause
	rankResting
	rankKilled
)

func rank(s *protocol.Summary) int {
	switch {
	case s.Turn != nil && s.Turn.Status == protocol.StatusWaitingForUser:
		return rankWaiting
	case isOn(s.Turn):
		return rankRunning
	case s.Queued > 0:
		return rankHeld
	case s.Session.State == protocol.StateAborted:
		return rankKilled
	}
	return rankResting
}

func isOn(turn *protocol.Turn) bool { return turn != nil && !turn.Status.Ended() }

func lastActive(s *protocol.Summary) time.Time {
	if s.Turn == nil {
		return s.Session.CreatedAt
	}
	return s.Turn.EndedAt
}

// set takes the sessions, oldest first. Busy ones keep that order, so that each
// new turn doesn't shuffle them; of the others, the latest to work comes first.
func (l *sessionList) set(sessions []protocol.Summary) {
	l.all, l.waiting, l.running = make([]*protocol.Summary, len(sessions)), 0, 0
	for i := range sessions {
		switch l.all[i] = &sessions[i]; rank(l.all[i]) {
		case rankWaiting:
			l.waiting++
		case rankRunning:
			l.running++
		}
	}
	slices.SortStableFunc(l.all, func(a, b *protocol.Summary) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), lastActive(b).Compare(lastActive(a)))
	})
	l.setFilter(l.filter)
}

// setFilter keeps the sessions that have each word in their name, state or backend, or at the start of their id.
func (l *sessionList) setFilter(filter string) {
	l.filter, l.shown = strings.TrimSpace(filter), l.all
	if l.filter == "" {
		return
	}
	words := strings.Fields(strings.ToLower(filter))
	l.shown = slices.DeleteFunc(slices.Clone(l.all), func(s *protocol.Summary) bool {
		text := strings.ToLower(label(s.Session) + " " + state(s).text + " " + backend(s.Session))
		return slices.ContainsFunc(words, func(word string) bool {
			byID := len(word) >= len(shortID(s.Session.SessionID)) && strings.HasPrefix(s.Session.SessionID, word)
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
	case s.Session.State == protocol.StateAborted:
		return span{faint, "aborted"}
	case isOn(turn) && turn.AbortSource != "":
		return span{yellow, "stopping"}
	case rank(s) == rankWaiting:
		return span{urgent, "approve?"}
	case isOn(turn) && turn.Status == protocol.StatusAdmitted:
		return span{green, "admitted"}
	case isOn(turn):
		return span{green, "running"}
	case s.PausedBy != "":
		return span{yellow, "paused"}
	case turn != nil && turn.Status == protocol.StatusFailed:
		return span{red, "failed"}
	}
	return span{faint, string(s.Session.State)}
}

func backend(s protocol.Session) string {
	if s.Agent != nil && s.Agent.Name != "" {
		return s.Agent.Name
	}
	return string(s.Backend.Kind)
}

func runningTime(turn *protocol.Turn, now time.Time) string {
	if !isOn(turn) {
		return ""
	}
	return duration(now.Sub(cmp.Or(turn.StartedAt, turn.AdmittedAt)))
}

// rows draws a heading and the sessions around the chosen one.
func (l *sessionList) rows(width, height int, chosen string, focused bool, now time.Time) []string {
	const fixedWidth, backendWidth = 25, 16
	nameWidth := max(width-fixedWidth, 9)
	wide := nameWidth >= 2*backendWidth
	name := func(name, backend string) string {
		if wide {
			return cell(name, nameWidth-backendWidth-1) + " " + cell(backend, backendWidth) + " "
		}
		return cell(name, nameWidth) + " "
	}
	figures := func(queued, time string) string {
		if width < fixedWidth+nameWidth {
			return ""
		}
		return fmt.Sprintf(" %5s %6s ", queued, time)
	}
	var rows []string
	at, heading := l.index(chosen), "SESSION"
	if height > 1 {
		if height--; len(l.shown) > height {
			heading = fmt.Sprintf("SESSION %d/%d", at+1, len(l.shown))
		}
		rows = append(rows, row(width, span{faint, "  " + name(heading, "BACKEND") + "STATE   " + figures("QUEUE", "TIME")}))
	}
	l.top = window(l.top, at, height, len(l.shown))
	for i := l.top; i < min(l.top+height, len(l.shown)); i++ {
		s, queued := l.shown[i], ""
		if s.Queued > 0 {
			queued = fmt.Sprint(s.Queued)
		}
		spans := []span{{plain, "  "}, {plain, name(label(s.Session), backend(s.Session))}, state(s), {plain, figures(queued, runningTime(s.Turn, now))}}
		spans[2].text = cell(spans[2].text, 8)
		if i == at {
			spans[0].text, spans[1].style = "▸ ", bold
			for j := 0; focused && j < len(spans); j++ {
				spans[j].style = reversed
			}
		}
		rows = append(rows, row(width, spans...))
	}
	return rows
}
