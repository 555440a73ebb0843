package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

const (
	// recentTurns is how far back the diffs go.
	recentTurns = 200
	// maxPatchRows bounds the time that drawing a diff takes.
	maxPatchRows = 20_000
)

var patchStyles = map[turntext.LineKind]style{turntext.HeaderLine: bold, turntext.HunkLine: cyan, turntext.AddedLine: green, turntext.RemovedLine: red}

// diffView is what an overlay of a turn's changes knows.
type diffView struct {
	// turns are those that changed something, newest first. It is empty until they are known.
	turns []protocol.ListedTurn
	at    int
	// shown is true once the changes are on the screen, so that none is undone unseen.
	shown bool
}

func (m *model) openDiffs() tea.Cmd {
	if !m.hasSession() || !m.hasHost() {
		return nil
	}
	if !slices.Contains(m.host.accepted.Features, protocol.FeatureWorkspaces) {
		m.refuse("The host is too old to track changes; 'runtime-host restart' updates it.")
		return nil
	}
	session := m.session.snapshot.Session
	waiting := m.showWhileReading("Changes", &diffView{})
	in := protocol.TurnListInput{SessionID: m.session.id, Limit: recentTurns}
	return request(m, slow, (*client.Client).ListTurns, in, func(page protocol.TurnListResult, err error) tea.Cmd {
		if m.overlay != waiting {
			return nil
		}
		turns := slices.DeleteFunc(page.Turns, func(t protocol.ListedTurn) bool { return !turntext.HasChanges(t.Turn) })
		switch {
		case err != nil:
			waiting.say(red, explain(err))
		case len(turns) > 0:
			return m.showDiff(turns, 0)
		case session.TrackChanges:
			waiting.say(plain, "No recent turn has a record of changed files.")
		default:
			waiting.say(plain, "This session doesn't track changes. To do so from its next turn:\n\n  runtime-host session update "+label(session)+" --track-changes")
		}
		return nil
	})
}

// showWhileReading opens an overlay at once, so that keys meant for it reach nothing else.
func (m *model) showWhileReading(title string, view *diffView) *pager {
	m.overlay = &pager{title: title, diff: view}
	m.overlay.say(faint, "Reading…")
	return m.overlay
}

func (p *pager) say(s style, text string) {
	p.show(func(width int) []string { return paragraph(width, s, text) })
}

func (p *pager) show(draw func(width int) []string) { p.draw, p.width, p.drawn = draw, 0, nil }

func (m *model) showDiff(turns []protocol.ListedTurn, at int) tea.Cmd {
	turn := turns[at].Turn
	title := fmt.Sprintf("Turn %s of %s · %s", turntext.ShortID(turn.TurnID), label(m.session.snapshot.Session), turntext.Counts(turn.Changes))
	if m.session.undoneBy[turn.TurnID] != "" {
		title += " · undone"
	}
	p := m.showWhileReading(title, &diffView{turns: turns, at: at})
	read := func(c *client.Client, ctx context.Context, turn protocol.Turn) (protocol.TurnChangesResult, error) {
		return c.ReadTurnChanges(ctx, turn.SessionID, turn.TurnID)
	}
	cmd := request(m, slow, read, turn, func(changes protocol.TurnChangesResult, err error) tea.Cmd {
		if p.diff.shown = err == nil; err != nil {
			p.say(red, explain(err))
		} else {
			p.show(func(width int) []string { return changesRows(changes, width) })
		}
		return nil
	})
	if cmd == nil {
		p.say(red, "The host is away.")
	}
	return cmd
}

func changesRows(changes protocol.TurnChangesResult, width int) (rows []string) {
	if changes.Late {
		rows = paragraph(width, yellow, "! "+turntext.Late)
	}
	for _, file := range changes.Skipped[:min(len(changes.Skipped), maxRemarkLines)] {
		rows = append(rows, paragraph(width, yellow, "! not tracked: "+oneLine(file.Path)+": "+oneLine(file.Reason))...)
	}
	if more := len(changes.Skipped) - maxRemarkLines; more > 0 {
		rows = append(rows, row(width, span{yellow, fmt.Sprintf("! and %d more", more)}))
	}
	for kind, text := range turntext.PatchLines(string(changes.PatchBytes())) {
		if len(rows) >= maxPatchRows {
			return append(rows, paragraph(width, yellow, "… 'runtime-host diff' has more")...)
		}
		for _, part := range wrap(utf8cut.Clip(text, maxLineBytes), width, anywhere) {
			rows = append(rows, row(width, span{patchStyles[kind], part}))
		}
	}
	if changes.Truncated {
		rows = append(rows, paragraph(width, yellow, "… the rest is too large to send")...)
	}
	return rows
}

func (m *model) diffKey(key string) tea.Cmd {
	switch v := m.overlay.diff; {
	case (key == "left" || key == "h") && v.at+1 < len(v.turns):
		return m.showDiff(v.turns, v.at+1)
	case (key == "right" || key == "l") && v.at > 0:
		return m.showDiff(v.turns, v.at-1)
	case key == "u" && v.shown:
		m.askToUndo(v.turns[v.at].Turn)
	case key == "D":
		m.overlayKey("esc")
	default:
		m.overlayKey(key)
	}
	return nil
}

func (m *model) diffHints() []binding {
	v, hints := m.overlay.diff, []binding{{"esc", "close"}, {"↑↓", "scroll"}}
	if v.shown && m.session.undoneBy[v.turns[v.at].TurnID] != "" {
		hints = append(hints, binding{"u", "redo"})
	} else if v.shown {
		hints = append(hints, binding{"u", "undo"})
	}
	if v.at+1 < len(v.turns) {
		hints = append(hints, binding{"←", "earlier turn"})
	}
	if v.at > 0 {
		hints = append(hints, binding{"→", "later turn"})
	}
	return hints
}

// askToUndo asks to redo a turn that is undone. It forces neither: that takes a command.
func (m *model) askToUndo(turn protocol.Turn) {
	name, id := fmt.Sprintf("turn %s of %s", turntext.ShortID(turn.TurnID), label(m.session.snapshot.Session)), m.session.undoneBy[turn.TurnID]
	m.overlayKey("esc")
	done := func(command, past string) func(protocol.UndoResult, error) tea.Cmd {
		return func(result protocol.UndoResult, err error) tea.Cmd {
			switch {
			case errors.Is(err, protocol.ErrOperationConflict):
				m.refuse("Not %s ('runtime-host %s %s --force' goes ahead): %s", past, command, turntext.ShortID(turn.TurnID), explain(err))
			case err != nil:
				m.refuse("Not %s: %s", past, explain(err))
			case len(result.Skipped) > 0:
				m.refuse("The %s is %s, but for %s that changed meanwhile or had no record.", name, past, termtext.Count(len(result.Skipped), "file"))
			default:
				m.inform("The %s is %s; u in its diff takes that back.", name, past)
			}
			return nil
		}
	}
	if id != "" {
		m.confirm = &confirmation{"Bring back the changes of " + name + "?", "redo", func() tea.Cmd {
			return request(m, slow, (*client.Client).RedoTurn, protocol.TurnRedoInput{SessionID: turn.SessionID, UndoID: id}, done("redo", "redone"))
		}}
		return
	}
	m.confirm = &confirmation{fmt.Sprintf("Undo the %s, and put back %s?", name, termtext.Count(turn.Changes.Files, "file")), "undo", func() tea.Cmd {
		return request(m, slow, (*client.Client).UndoTurn, protocol.TurnUndoInput{SessionID: turn.SessionID, TurnID: turn.TurnID}, done("undo", "undone"))
	}}
}
