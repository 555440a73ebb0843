package watch

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
)

const (
	minWidth, minHeight = 20, 6
	// From sideBySideWidth on, the list stands beside the session instead of above it.
	sideBySideWidth = 110
	maxNoticeRows   = 3
)

// View implements tea.Model.
func (m *model) View() tea.View {
	view, now := tea.View{AltScreen: true}, time.Now()
	var rows []string
	var shown *question
	switch {
	case m.width < minWidth || m.height < minHeight:
		rows = fill(paragraph(m.width, plain, "The window is too small."), m.width, m.height)
	case m.overlay != nil:
		rows = m.overlayRows()
	default:
		notice := m.noticeRows()
		rows = []string{m.header()}
		body, drawn := m.body(m.height-len(notice)-3, now)
		shown = drawn
		line, cursor := m.promptRow()
		rows = slices.Concat(rows, body, notice, []string{line})
		if cursor >= 0 {
			view.Cursor = tea.NewCursor(cursor, len(rows)-1)
		}
	}
	if m.guard.drawn(shown, now); shown != nil && !m.guard.armed(now) {
		m.link.changed.raise() // keep drawing, to show when the keys apply
	}
	if len(rows) < m.height {
		rows = append(rows, hintRow(m.width, m.hints()))
	}
	view.SetContent(strings.Join(rows, "\n"))
	return view
}

func (m *model) header() string {
	left := []span{{bold, "runtime-host"}}
	if m.opts.Machine != "" {
		left = append(left, span{plain, " on " + m.opts.Machine})
	}
	if m.host.away == nil && m.host.client == nil {
		return row(m.width, append(left, span{faint, "  connecting…"})...)
	}
	if m.host.away != nil {
		text := "  no host is running"
		if !isAbsence(m.host.away) {
			text = "  reconnecting: " + explain(m.host.away)
		} else if len(m.list.all) > 0 {
			text += "; this is how it was"
		}
		return row(m.width, append(left, span{alarm, text})...)
	}
	if n := m.list.waiting; n > 0 {
		left = append(left, span{urgent, fmt.Sprintf("  %d to answer", n)})
	}
	if n := m.list.running; n > 0 {
		left = append(left, span{green, fmt.Sprintf("  %d running", n)})
	}
	if n := m.list.failed; n > 0 {
		left = append(left, span{red, fmt.Sprintf("  %d failed", n)})
	}
	hidden := m.list.hidden()
	count := termtext.Count(len(m.list.all)-hidden, "session")
	if m.list.filter != "" {
		count = fmt.Sprintf("%d of %s match %q", len(m.list.shown), count, utf8cut.Head(m.list.filter, 200))
	}
	if hidden > 0 {
		count += fmt.Sprintf("  %d archived", hidden)
	}
	left = append(left, span{faint, "  " + count})
	if at := m.host.restartedAt; !at.IsZero() {
		text := "  restarted " + at.Format("15:04")
		left = append(left, span{plain, strings.Repeat(" ", max(m.width-spansWidth(left)-len(text), 0))}, span{yellow, text})
	}
	return row(m.width, left...)
}

// body draws what has outlived a host, above the panes, and returns the question if it found room.
func (m *model) body(height int, now time.Time) (rows []string, shown *question) {
	lines, room := m.host.survivors, height/3
	if len(lines) > room && room > 0 {
		lines = append(lines[:room-1:room-1], fmt.Sprintf("%d more have outlived the host; 'status' lists them", len(lines)-room+1))
	}
	var above []string
	for _, line := range lines[:min(len(lines), room)] {
		above = append(above, row(m.width, span{yellow, oneLine(line)}))
	}
	rows, shown = m.panes(height-len(above), now)
	return append(above, rows...), shown
}

// panes draws the list and the chosen session.
func (m *model) panes(height int, now time.Time) (rows []string, shown *question) {
	filtering := m.prompt != nil && m.prompt.kind == promptFilter
	focused := !m.inQueue && (m.prompt == nil || filtering)
	if m.session.id == "" {
		return fill(append([]string{row(m.width)}, paragraph(m.width, plain, m.whyEmpty())...), m.width, height), nil
	}
	if m.width >= sideBySideWidth {
		listWidth := min(m.width*3/8, 56)
		list := fill(m.list.rows(listWidth, height, aboutBelow, m.session.id, focused, now), listWidth, height)
		rows, shown = m.sessionRows(m.width-listWidth-2, height, now)
		for i := range rows {
			rows[i] = list[i] + row(2, span{faint, "│"}) + rows[i]
		}
		return rows, shown
	}
	share := height / 3
	if filtering {
		share = height * 2 / 3
	}
	if share > 0 {
		rows = m.list.rows(m.width, share, aboutBeside, m.session.id, focused, now)
	}
	session, shown := m.sessionRows(m.width, height-len(rows), now)
	return append(rows, session...), shown
}

func (m *model) whyEmpty() string {
	switch {
	case m.host.away != nil:
		return "Waiting for a host. Press H to start one."
	case m.host.client == nil:
		return "Connecting…"
	case len(m.list.all) > 0 && m.list.filter == "":
		return "Every session is archived. Press A to show them, or c to create one."
	case len(m.list.all) > 0:
		return "No session matches. Esc shows them all."
	}
	return "There are no sessions yet. Press c to create one, or try this in another terminal:\n\n  runtime-host submit 'echo hello'"
}

// sessionRows shares the height out: the question first, then the queue, and the rest to the output.
func (m *model) sessionRows(width, height int, now time.Time) (rows []string, shown *question) {
	v, room := &m.session, height-1
	var asking []string
	if q := v.question; q != nil {
		next := m.guard
		next.drawn(q, now)
		active, others := next.armed(now) && m.prompt == nil && m.hostIsUp(), len(v.snapshot.Interactions)+len(v.snapshot.LateInteractions)-1
		if m.filling() != nil {
			asking = q.formRows(width, room)
		} else if asking = q.rows(width, room*5/6, others, active); asking == nil {
			asking = q.rows(width, room, others, active)
		}
		if room -= len(asking); asking != nil {
			shown = q
		}
	}
	queueHeight := min(room/2, max(room/4, 4))
	if m.inQueue {
		queueHeight = min(room, max(room*2/3, 2))
	}
	queue := v.queueRows(width, queueHeight, m.inQueue)
	m.outputWidth, m.outputHeight = width, room-len(queue)
	output := fill(v.outputRows(width, m.outputHeight, m.hostIsUp(), now), width, m.outputHeight)
	return slices.Concat([]string{v.heading(width, m.home)}, output, queue, asking), shown
}

// noticeRows is the rule above the prompt, which a notice takes the place of.
func (m *model) noticeRows() []string {
	notice := m.notice
	if m.confirm != nil {
		notice = span{urgent, m.confirm.question}
	} else if p := m.prompt; p != nil && p.kind == promptField && !p.pending && m.filling() == nil {
		notice = span{yellow, questionGone + " Esc goes back."}
	} else if notice.text == "" && m.overdue() {
		notice = span{yellow, "Waiting for the host to answer…"}
	}
	if notice.text == "" {
		return []string{rule(m.width)}
	}
	rows := paragraph(m.width, notice.style, notice.text)
	return rows[:min(len(rows), maxNoticeRows, m.height-minHeight+1)]
}

// promptRow draws the line to type in, and returns the cursor's column or -1.
func (m *model) promptRow() (string, int) {
	if m.prompt == nil {
		text := "press enter to type a message"
		if d := m.drafts[m.session.id]; d != nil && d.text() != "" {
			before, after := d.view(m.width - 2)
			text = before + after
		} else if m.session.id == "" {
			text = ""
		}
		return row(m.width, span{faint, "› " + text}), -1
	}
	if m.prompt.kind == promptField && m.filling() == nil {
		return row(m.width), -1
	}
	lead := termtext.Excerpt(m.prompt.label(), m.width/2) + " › "
	before, after := m.prompt.view(m.width - termtext.Width(lead))
	return row(m.width, span{keycap, lead}, span{plain, before + after}), termtext.Width(lead + before)
}

func (m *model) overlayRows() []string {
	rows := fill(m.overlay.rows(m.width, m.height-3), m.width, m.height-3)
	end := rule(m.width)
	if m.overlay.below > 0 {
		end = rule(m.width, span{yellow, termtext.Count(m.overlay.below, "more line")})
	}
	return slices.Concat([]string{rule(m.width, span{bold, m.overlay.title})}, rows, []string{end})
}
