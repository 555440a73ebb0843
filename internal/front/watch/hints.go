package watch

import (
	"slices"
)

// binding is a key and what it does.
type binding struct{ key, does string }

// hints are the keys that matter most at the moment, in that order.
func (m *model) hints() []binding {
	switch {
	case m.overlay != nil && m.overlay.diff != nil:
		return m.diffHints()
	case m.overlay != nil:
		return []binding{{"esc", "close"}, {"↑↓", "scroll"}}
	case m.confirm != nil:
		return []binding{{"enter", m.confirm.verb}, {"esc", "cancel"}}
	case m.prompt != nil && m.prompt.kind == promptField:
		return m.fieldHints()
	case m.prompt != nil:
		hints := m.prompt.hints()
		if m.guard.shown != nil && (m.prompt.kind == promptMessage || m.prompt.kind == promptSteer) {
			hints[len(hints)-1].does = "back, to answer"
		}
		return hints
	}
	var hints []binding
	add := func(applies bool, more ...binding) {
		if applies {
			hints = append(hints, more...)
		}
	}
	now, up, asking := m.session.snapshot, m.hostIsUp(), m.session.question != nil
	add(!up, binding{"H", "start a host"})
	if up && m.guard.armed(m.guard.drawnAt) {
		hints = append(hints, m.guard.shown.hints()...)
	}
	add(m.inQueue, binding{"e", "edit"}, binding{"d", "retract"}, binding{"K J", "move"}, binding{"esc", "back"})
	add(up && !asking && m.list.waiting > 0, binding{"a", "go to question"})
	add(!m.inQueue && m.list.filter != "", binding{"esc", "show all"})
	add(up && hasTerminal(now.Turn), binding{"t", `attach (ctrl+\ returns)`})
	add(up && !m.inQueue && m.session.id != "", binding{"enter", "type"})
	add(up && isOn(now.Turn), binding{"s", "steer"}, binding{"x", "stop"})
	add(up && mayRetry(now.Turn), binding{"r", "retry"})
	add(up && !m.inQueue && now.Queue.Len() > 0, binding{"tab", "queue"})
	add(up && now.Queue.PausedBy != "", binding{"p", "resume"})
	add(up && now.Queue.PausedBy == "" && now.Queue.Len() > 0, binding{"p", "pause"})
	add(up && now.Session.TrackChanges && now.Turn != nil, binding{"D", "diff"})
	add(up && now.Session.Resident && !isOn(now.Turn), binding{"z", "park"})
	add(up && isOn(now.Turn) && now.Queue.Len() > 0, binding{"X", "interrupt"})
	add(up, binding{"c", "new session"})
	add(len(m.list.all) > 1, binding{"/", "filter"})
	add(m.list.archived > 0 && !m.list.showArchived, binding{"A", "show archived"})
	add(m.list.archived > 0 && m.list.showArchived, binding{"A", "hide archived"})
	return append(hints, binding{"?", "help"}, binding{"q", "quit"})
}

// hintRow drops hints until the rest fit, the last two last.
func hintRow(width int, hints []binding) string {
	for {
		var spans []span
		for _, hint := range hints {
			spans = append(spans, span{plain, "  "}, span{keycap, hint.key}, span{faint, " " + hint.does})
		}
		if len(hints) <= 2 || spansWidth(spans[1:]) <= width {
			return row(width, spans[1:]...)
		}
		hints = slices.Delete(hints, len(hints)-3, len(hints)-2)
	}
}
