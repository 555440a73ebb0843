package watch

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// aboutPlace is where the list says what a session is about.
type aboutPlace int

const (
	aboutBeside aboutPlace = iota // in a last column
	aboutBelow                    // in a row of its own
)

// about is what a session asks, runs or waits for, and its title, in about width cells.
func about(s *protocol.Summary, width int) (spans []span) {
	if s.Asking != "" {
		spans = append(spans, span{yellow, "? " + oneLine(s.Asking)})
	} else if isOn(s.Turn) && s.Turn.WaitingFor != "" {
		spans = append(spans, span{yellow, oneLine("for " + turntext.Awaited(s.Turn.WaitingFor) + " › " + s.Running)})
	} else if s.Running != "" {
		spans = append(spans, span{plain, "› " + oneLine(s.Running)})
	} else if s.Session.Unavailable != "" {
		spans = append(spans, span{yellow, oneLine(s.Session.Unavailable)})
	} else if !s.PausedUntil.IsZero() {
		spans = append(spans, span{yellow, "until " + turntext.Moment(s.PausedUntil)})
	} else if !s.NextAt.IsZero() {
		spans = append(spans, span{blue, "next at " + turntext.Moment(s.NextAt)})
	}
	text := title(s.Session)
	if text == "" {
		return spans
	}
	if spans != nil {
		text = " · " + text
		spans[0].text = termtext.Excerpt(spans[0].text, max(width*3/5, width-termtext.Width(termtext.Line(text))))
	}
	return append(spans, span{faint, text})
}

func runningTime(turn *protocol.Turn, now time.Time) string {
	if !isOn(turn) {
		return ""
	}
	return duration(now.Sub(cmp.Or(turn.StartedAt, turn.AdmittedAt)))
}

// listColumns is the widths of the list's columns. One of 0 is left out.
type listColumns struct{ name, backend, figures, about int }

func (l *sessionList) columns(width int, place aboutPlace) listColumns {
	const fixedWidth, figuresWidth, minName, minAbout = 11, 14, 16, 12
	room := width - fixedWidth - figuresWidth
	if room < 9 {
		return listColumns{name: 9}
	}
	c := listColumns{name: room, figures: figuresWidth}
	if place == aboutBelow || room < minName+minAbout {
		return c
	}
	c.name = min(max(l.nameWidth, minName), room/2)
	c.about = room - c.name - 1
	if backend := min(max(l.backendWidth, len("BACKEND")), 16, c.about-2*minAbout); backend >= len("BACKEND") {
		c.backend, c.about = backend, c.about-backend-1
	}
	return c
}

func (c listColumns) spans(name, backend string, state span, queued, time string) []span {
	if name = cell(name, c.name) + " "; c.backend > 0 {
		name += cell(backend, c.backend) + " "
	}
	spans := []span{{plain, "  "}, {plain, name}, {state.style, cell(state.text, 8)}}
	if c.figures > 0 {
		spans = append(spans, span{plain, fmt.Sprintf(" %5s %6s ", queued, time)})
	}
	return spans
}

// rows draws a heading and the sessions around the chosen one.
func (l *sessionList) rows(width, height int, place aboutPlace, chosen string, focused bool, now time.Time) []string {
	at, c, room := l.index(chosen), l.columns(width, place), max(height-1, 1)
	end := l.scrollTo(at, room, place)
	var rows []string
	if height > 1 {
		heading := "SESSION"
		if end-l.top < len(l.shown) {
			heading = fmt.Sprintf("SESSION %d/%d", at+1, len(l.shown))
		}
		rows = append(rows, row(width, restyled(faint, c.spans(heading, "BACKEND", span{text: "STATE"}, "QUEUE", "TIME"))...))
	}
	for i := l.top; i < end; i++ {
		s, queued := l.shown[i], ""
		if s.Queued > 0 {
			queued = fmt.Sprint(s.Queued)
		}
		spans := c.spans(label(s.Session), backend(s.Session), state(s), queued, runningTime(s.Turn, now))
		if c.about > 0 {
			spans = append(append(spans, span{plain, " "}), about(s, c.about)...)
		}
		if i == at {
			if spans[0].text, spans[1].style = "▸ ", bold; focused {
				spans = restyled(reversed, append(spans, span{plain, strings.Repeat(" ", max(width-spansWidth(spans), 0))}))
			}
		}
		if rows = append(rows, row(width, spans...)); sessionHeight(s, place) > 1 {
			rows = append(rows, row(width, append([]span{{plain, "    "}}, about(s, width-4)...)...))
		}
	}
	return rows[:min(len(rows), height)]
}

func sessionHeight(s *protocol.Summary, place aboutPlace) int {
	if place == aboutBelow && (s.Asking+s.Running+title(s.Session) != "" || !s.NextAt.IsZero()) {
		return 2
	}
	return 1
}

// scrollTo moves the list no further than it takes to show the session at, and returns the end of those that fit.
func (l *sessionList) scrollTo(at, room int, place aboutPlace) (end int) {
	// fitting counts the sessions that fit, from one on in a direction. One always does.
	fitting := func(from, step int) (count int) {
		for left, i := room, from; 0 <= i && i < len(l.shown); i, count = i+step, count+1 {
			if left -= sessionHeight(l.shown[i], place); left < 0 && count > 0 {
				break
			}
		}
		return count
	}
	if at >= 0 {
		l.top = max(min(l.top, at), at+1-fitting(at, -1))
	}
	l.top = min(l.top, len(l.shown)-fitting(len(l.shown)-1, -1))
	return l.top + fitting(l.top, 1)
}

func restyled(s style, spans []span) []span {
	for i := range spans {
		spans[i].style = s
	}
	return spans
}
