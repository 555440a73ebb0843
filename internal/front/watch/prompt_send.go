package watch

import (
	"context"
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

func (m *model) accept() tea.Cmd {
	switch p := m.prompt; {
	case p.kind == promptFilter:
		m.prompt = nil
	case p.kind == promptCreate:
		return m.create(p)
	case p.kind == promptEdit:
		return m.saveEdit(p)
	case strings.TrimSpace(p.text()) != "":
		return m.submit(p)
	}
	return nil
}

// submit frees the line at once, and puts the text back if the host doesn't take it.
func (m *model) submit(p *prompt) tea.Cmd {
	d, text := m.draft(), p.text()
	in := protocol.SubmitInput{SessionID: m.session.id, MessageID: uuid.NewString(), Content: protocol.Content{Text: text}, Placement: protocol.NextTurn}
	if !m.hasHost() {
		return nil
	}
	if turn := m.session.snapshot.Turn; p.kind == promptSteer {
		if !isOn(turn) {
			m.refuse("Not sent: no turn is running. Tab makes it a message that starts one.")
			return nil
		}
		in.Placement, in.ExpectedTurnID = protocol.CurrentTurn, turn.TurnID
	} else if slices.Contains(m.host.accepted.Features, protocol.FeatureRunOptions) {
		in.Umask = m.opts.Umask
	}
	if d.unconfirmed.Content.Text == text && d.unconfirmed.ExpectedTurnID == in.ExpectedTurnID {
		in = d.unconfirmed
	}
	m.remember(p.setAside)
	m.remember(text)
	*d, p.recalled, p.setAside, m.session.frozen = draft{}, 0, "", nil
	return request(m, inOrder, (*client.Client).Submit, in, func(result protocol.SubmitResult, err error) tea.Cmd {
		if err == nil {
			if result.Disposition == protocol.DispositionFollowup {
				m.inform("Queued.")
			}
			return nil
		}
		reason := "Not sent: " + explain(err)
		if _, refused := errors.AsType[*protocol.Error](err); !refused || errors.Is(err, protocol.ErrStorageFailed) {
			d.unconfirmed, reason = in, "Perhaps not sent, and safe to send again: "+explain(err)
		} else if errors.Is(err, protocol.ErrOutcomeUnknown) {
			reason = "Perhaps not read: " + explain(err)
		} else if in.ExpectedTurnID != "" && errors.Is(err, protocol.ErrOperationConflict) {
			reason = "Not sent: this turn can't be steered, or has ended. Tab queues it instead."
		}
		if d.text() == "" {
			d.set(text)
		} else {
			reason += " (↑ has the text)"
		}
		m.refuse("%s", reason)
		return nil
	})
}

func (m *model) saveEdit(p *prompt) tea.Cmd {
	in := protocol.QueueEditInput{SessionID: m.session.id, EntryID: p.entry.EntryID, Content: p.entry.Content}
	if in.Content.Text == p.text() {
		m.prompt = nil
		return nil
	}
	in.Content.Text, in.Content.DisplayText = p.text(), ""
	return sendFromPrompt(m, p, "Not saved", (*client.Client).EditEntry, in, func(protocol.QueueResult) { m.inform("Saved.") })
}

func (m *model) create(p *prompt) tea.Cmd {
	if len(p.templates) == 0 {
		return m.openCreate()
	}
	in := p.templates[0].Input
	in.Name = strings.TrimSpace(p.text())
	if !slices.Contains(m.host.accepted.Features, protocol.FeatureSurvival) {
		in.SurviveMs = 0 // it is only a default
	}
	if in.Backend != nil && in.Backend.Shell != "" && !slices.Contains(m.host.accepted.Features, protocol.FeatureRunOptions) {
		in.Backend = nil // likewise
	}
	// Someone is here to answer.
	in.Questions = in.Backend != nil && in.Backend.Kind == protocol.BackendACP && slices.Contains(m.host.accepted.Features, protocol.FeatureConversation)
	return sendFromPrompt(m, p, "Not created", (*client.Client).CreateSession, in, func(session protocol.Session) {
		m.list.setFilter("")
		m.choose(session.SessionID)
		m.session.snapshot.Session = session
		m.openMessage(promptMessage)
	})
}

// sendFromPrompt sends a request, and keeps its prompt open unless the host takes it.
func sendFromPrompt[I, R any](m *model, p *prompt, failure string, call func(*client.Client, context.Context, I) (R, error), in I, done func(R)) tea.Cmd {
	cmd := request(m, inOrder, call, in, func(result R, err error) tea.Cmd {
		if err != nil {
			p.pending, p.typedAhead = false, nil // they were typed for what would have come next
			m.refuse("%s: %s", failure, explain(err))
			return nil
		}
		if m.prompt == p {
			m.prompt = nil
			done(result)
		}
		return m.replayKeys(p)
	})
	p.pending = cmd != nil
	return cmd
}
