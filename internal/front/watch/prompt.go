package watch

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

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
