package watch

import (
	"context"
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/formtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// The bounds of the texts that ↑ recalls.
const (
	maxHistory      = 200
	maxHistoryBytes = 8 << 20
)

type promptKind int

const (
	promptMessage promptKind = iota
	promptSteer
	promptEdit
	promptFilter
	promptCreate
	promptField
)

// prompt is the line that is being typed, and what it is for.
type prompt struct {
	kind promptKind
	*editor
	recalled  int            // steps back in the history
	setAside  string         // what was typed before the first step
	entry     protocol.Entry // to edit
	templates []Template     // to create from; the first is the chosen one
	question  *question      // whose form is being filled in

	// pending means that the prompt waits for the host, and keys wait with it.
	pending    bool
	typedAhead []tea.Msg
}

// draft is a session's message that is not sent yet.
type draft struct {
	editor
	// unconfirmed is a message that may have reached the host. Sent again with its id, it still applies once.
	unconfirmed protocol.SubmitInput
}

func (m *model) draft() *draft {
	if m.drafts[m.session.id] == nil {
		m.drafts[m.session.id] = &draft{}
	}
	return m.drafts[m.session.id]
}

func (p *prompt) label() string {
	if p.kind == promptField {
		return formtext.Label(p.question.form.field())
	}
	if p.kind == promptCreate && len(p.templates) > 0 {
		return "name of the new " + p.templates[0].Label + " session"
	}
	return [...]string{"message", "steer", "edit", "filter", "name"}[p.kind]
}

func (p *prompt) hints() []binding {
	switch p.kind {
	case promptMessage:
		return []binding{{"enter", "send"}, {"tab", "steer instead"}, {"ctrl+j", "new line"}, {"↑", "earlier"}, {"esc", "back"}}
	case promptSteer:
		return []binding{{"enter", "steer"}, {"tab", "queue instead"}, {"ctrl+j", "new line"}, {"↑", "earlier"}, {"esc", "back"}}
	case promptEdit:
		return []binding{{"enter", "save"}, {"tab", "make it a new message"}, {"ctrl+j", "new line"}, {"esc", "cancel"}}
	case promptFilter:
		return []binding{{"enter", "keep"}, {"↑↓", "choose"}, {"esc", "show all"}}
	}
	if len(p.templates) > 1 {
		return []binding{{"enter", "create"}, {"tab", p.templates[1].Label + " instead"}, {"esc", "cancel"}}
	}
	return []binding{{"enter", "create"}, {"esc", "cancel"}}
}

func (m *model) openMessage(kind promptKind) {
	if m.hasSession() {
		m.prompt, m.inQueue = &prompt{kind: kind, editor: &m.draft().editor}, false
	}
}

// openEdit edits what the backend will get, which a displayText may differ from.
func (m *model) openEdit(entry protocol.Entry) tea.Cmd {
	m.prompt = &prompt{kind: promptEdit, editor: &editor{before: entry.Content.Text}, entry: entry}
	return nil
}

func (m *model) openCreate() tea.Cmd {
	p := &prompt{kind: promptCreate, editor: &editor{}, pending: true}
	m.prompt = p
	return func() tea.Msg {
		templates, err := m.opts.Templates(m.ctx)
		return resultMsg(func() tea.Cmd {
			p.templates = templates
			cmd := m.replayKeys(p)
			if err != nil {
				m.refuse("%s", explain(err))
			}
			return cmd
		})
	}
}

// replayKeys handles the keys that were typed while a prompt waited for the host.
func (m *model) replayKeys(p *prompt) tea.Cmd {
	keys := p.typedAhead
	p.pending, p.typedAhead = false, nil
	var cmds []tea.Cmd
	for _, key := range keys {
		cmds = append(cmds, m.input(key))
	}
	return tea.Batch(cmds...)
}

func (m *model) promptInput(msg tea.Msg, key string) tea.Cmd {
	p := m.prompt
	isMessage := p.kind != promptFilter && p.kind != promptCreate
	switch press, _ := msg.(tea.KeyPressMsg); {
	case key == "":
		text := pasted(msg.(tea.PasteMsg).Content)
		if !isMessage {
			text = strings.Join(strings.Fields(text), " ")
		}
		m.insert(text)
	case press.Text != "":
		m.insert(press.Text)
	case key == "enter":
		return m.accept()
	case key == "esc" || key == "ctrl+c":
		m.leavePrompt()
	case key == "tab":
		m.switchPrompt()
	case isMessage && (key == "ctrl+j" || key == "alt+enter" || key == "shift+enter"):
		m.insert("\n")
	case isMessage && (key == "up" || key == "down"):
		m.recall(-step(key))
	case p.kind == promptFilter && (key == "up" || key == "down"):
		m.chooseAt(m.list.index(m.session.id) + step(key))
	default:
		p.press(key)
	}
	if p.kind == promptFilter && strings.TrimSpace(p.text()) != m.list.filter {
		if m.list.setFilter(p.text()); m.list.index(m.session.id) < 0 {
			m.choose("")
			m.chooseAt(0)
		}
	}
	return nil
}

func (m *model) insert(text string) {
	if p := m.prompt; len(p.before)+len(text)+len(p.after) > protocol.MaxMessageBytes {
		m.refuse("That would pass a message's limit of 1 MiB; put the text in a file and name that.")
	} else {
		p.before += text
	}
}

func (m *model) leavePrompt() {
	switch p := m.prompt; {
	case p.kind == promptFilter:
		p.set("")
	case p.kind == promptEdit && p.text() != p.entry.Content.Text:
		m.remember(p.text())
	}
	m.prompt.typedAhead, m.prompt = nil, nil
}

func (m *model) switchPrompt() {
	switch p := m.prompt; p.kind {
	case promptMessage:
		p.kind = promptSteer
	case promptSteer:
		p.kind = promptMessage
	case promptEdit:
		m.remember(m.draft().text())
		m.draft().set(p.text())
		m.openMessage(promptMessage)
	case promptCreate:
		if len(p.templates) > 1 {
			p.templates = slices.Concat(p.templates[1:], p.templates[:1])
		}
	}
}

// remember keeps a text for ↑.
func (m *model) remember(text string) {
	if text == "" {
		return
	}
	m.history = append(slices.DeleteFunc(m.history, func(old string) bool { return old == text }), text)
	size := 0
	for i, kept := range slices.Backward(m.history) {
		if size += len(kept); size > maxHistoryBytes || len(m.history)-i > maxHistory {
			m.history = slices.Delete(m.history, 0, i+1)
			return
		}
	}
}

func (m *model) recall(steps int) {
	p := m.prompt
	if p.recalled == 0 {
		p.setAside = p.text()
	}
	if p.recalled = max(min(p.recalled+steps, len(m.history)), 0); p.recalled == 0 {
		p.set(p.setAside)
	} else {
		p.set(m.history[len(m.history)-p.recalled])
	}
}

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
