package watch

import (
	"fmt"
	"strings"
	"time"

	"github.com/clipperhouse/displaywidth"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// style is the parameters of an SGR sequence. The colours are the terminal's
// own, so they suit its theme, and none is the only sign of anything.
type style string

const (
	plain    style = ""
	bold     style = "1"
	faint    style = "2"
	reversed style = "7"
	red      style = "31"
	green    style = "32"
	yellow   style = "33"
	blue     style = "34"
	cyan     style = "36"
	urgent   style = "1;33"
	alarm    style = "1;31"
	keycap   style = "1;36"
)

// span is any text, trusted or not, in one style.
type span struct {
	style style
	text  string
}

// row draws spans in exactly width cells. It is the only writer of escape sequences.
func row(width int, spans ...span) string {
	var out strings.Builder
	for _, s := range spans {
		text := termtext.Excerpt(s.text, width)
		width -= termtext.Width(text)
		if s.style != plain && text != "" {
			text = "\x1b[" + string(s.style) + "m" + text + "\x1b[m"
		}
		out.WriteString(text)
	}
	return out.String() + strings.Repeat(" ", max(width, 0))
}

// rule is a horizontal line with a heading in it.
func rule(width int, heading ...span) string {
	if len(heading) > 0 {
		heading = append(append([]span{{faint, "─ "}}, heading...), span{plain, " "})
	}
	return row(width, append(heading, span{faint, strings.Repeat("─", max(width-spansWidth(heading), 0))})...)
}

func spansWidth(spans []span) (width int) {
	for _, s := range spans {
		width += termtext.Width(termtext.Line(s.text))
	}
	return width
}

// cell is any text in a column of width cells.
func cell(text string, width int) string { return termtext.Pad(termtext.Excerpt(text, width), width) }

// breaking says where a row may end.
type breaking int

const (
	anywhere breaking = iota
	betweenWords
)

// wrap breaks one line of any text into safe rows.
func wrap(text string, width int, breaks breaking) []string {
	text = termtext.Line(expandTabs(text))
	var rows []string
	start, at, used := 0, 0, 0
	space, usedAtSpace := 0, 0 // just after the row's last space
	for chars := displaywidth.StringGraphemes(text); chars.Next(); {
		for used+chars.Width() > width && at > start {
			if breaks == anywhere || space <= start {
				space, usedAtSpace = at, used
			}
			rows = append(rows, text[start:space])
			start, used = space, used-usedAtSpace
		}
		at, used = at+len(chars.Value()), used+chars.Width()
		if chars.Value() == " " {
			space, usedAtSpace = at, used
		}
	}
	return append(rows, text[start:])
}

func expandTabs(text string) string {
	const tabStop = 8
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "\t")
		if out.WriteString(before); !found {
			return out.String()
		}
		out.WriteString(strings.Repeat(" ", tabStop-termtext.Width(before)%tabStop))
		text = after
	}
}

// paragraph draws any text, wrapped.
func paragraph(width int, s style, text string) (rows []string) {
	for part := range strings.SplitSeq(text, "\n") {
		for _, wrapped := range wrap(part, width, betweenWords) {
			rows = append(rows, row(width, span{s, wrapped}))
		}
	}
	return rows
}

// fill cuts rows, or adds empty ones, to make height.
func fill(rows []string, width, height int) []string {
	for len(rows) < height {
		rows = append(rows, row(width))
	}
	return rows[:max(height, 0)]
}

// window moves the top of a list's visible part no further than it takes to show the item at.
func window(top, at, visible, total int) int {
	if at >= 0 {
		top = max(min(top, at), at-visible+1)
	}
	return max(min(top, total-visible), 0)
}

func duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = max(d, 0); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < 2*day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd", d/day)
}

// tokens rounds a count, as 950, 12k or 1.5M.
func tokens(n int64) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1e6), ".0") + "M"
}

func money(cost protocol.Cost) string {
	digits := 2
	if 0 < cost.Amount && cost.Amount < 0.01 {
		digits = 4
	}
	return fmt.Sprintf("%.*f %s", digits, cost.Amount, utf8cut.Head(cost.Currency, 8))
}

// oneLine is the start of a text, with its line breaks as signs.
func oneLine(text string) string {
	return strings.ReplaceAll(utf8cut.Clip(text, maxLineBytes), "\n", "↵")
}

// title is the app's for a session, or else the agent's.
func title(s protocol.Session) string {
	if s.Title == "" && s.Agent != nil {
		return oneLine(s.Agent.Title)
	}
	return s.Title
}

func label(s protocol.Session) string {
	if s.Name == "" {
		return turntext.ShortID(s.SessionID)
	}
	return s.Name
}
