package watch

import (
	"math"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/runtimehost/runtime-host/protocol"
)

// confirmation is a request that waits for a second key.
type confirmation struct {
	question, verb string
	proceed        func() tea.Cmd
}

// input routes a key or a paste to whatever has the keyboard.
func (m *model) input(msg tea.Msg) tea.Cmd {
	var key string
	if press, ok := msg.(tea.KeyPressMsg); ok {
		key = press.String()
	}
	if m.prompt != nil && m.prompt.pending && key != "ctrl+c" {
		m.prompt.typedAhead = append(m.prompt.typedAhead, msg)
		return nil
	}
	m.strokes.note(key, time.Now())
	if m.guard.pressed(m.strokes); m.strokes.repeated && m.actsAtOnce(key) {
		return nil
	}
	m.notice = span{}
	switch {
	case key == "ctrl+z":
		return tea.Suspend
	case key == "ctrl+l":
		return tea.ClearScreen
	case m.overlay != nil && m.overlay.diff != nil:
		return m.diffKey(key)
	case m.overlay != nil:
		m.overlayKey(key)
	case m.confirm != nil:
		asked := m.confirm
		if m.confirm = nil; key == "enter" {
			return asked.proceed()
		}
	case m.prompt != nil && m.prompt.kind == promptField:
		return m.fieldInput(msg, key)
	case key == "pgup":
		m.scroll(-max(m.outputHeight-1, 1))
	case key == "pgdown":
		m.scroll(max(m.outputHeight-1, 1))
	case m.prompt != nil:
		return m.promptInput(msg, key)
	case key == "": // pasted text is never a run of commands
		if m.openMessage(promptMessage); m.prompt != nil {
			return m.promptInput(msg, key)
		}
	case m.inQueue:
		return m.queueKey(key)
	default:
		return m.listKey(key)
	}
	return nil
}

// actsAtOnce reports whether a key does something to the host that a second stroke would take back, or do to something else.
func (m *model) actsAtOnce(key string) bool {
	switch {
	case m.overlay != nil || m.confirm != nil:
		return false
	case m.prompt != nil: // the stroke before may have opened the line on a draft
		return key == "enter" && (m.prompt.kind == promptMessage || m.prompt.kind == promptSteer)
	}
	return key == "p" || key == "z" || key == "t" || m.inQueue && (key == "d" || key == "delete")
}

// step is how far a key moves a cursor, or 0.
func step(key string) int {
	switch key {
	case "up", "k":
		return -1
	case "down", "j":
		return 1
	case "home", "g":
		return -math.MaxInt32
	case "end", "G":
		return math.MaxInt32
	}
	return 0
}

func (m *model) scroll(by int) { m.session.scroll(by, m.outputWidth, m.outputHeight) }

func (m *model) overlayKey(key string) {
	switch page := max(m.height-3, 1); key {
	case "pgup", "b":
		m.overlay.top -= page
	case "pgdown", "space":
		m.overlay.top += page
	case "esc", "q", "?", "v", "enter", "ctrl+c":
		if m.overlay.question != nil {
			m.guard.lastSeen = time.Now() // another may have taken its place meanwhile
		}
		m.overlay = nil
	default:
		m.overlay.top += step(key)
	}
}

func (m *model) listKey(key string) tea.Cmd {
	switch {
	case step(key) != 0:
		m.chooseAt(m.list.index(m.session.id) + step(key))
	case key == "enter":
		m.openMessage(promptMessage)
	case key == "esc" && m.session.frozen != nil:
		m.session.frozen = nil
	case key == "esc":
		m.list.setFilter("")
		if m.session.id == "" {
			m.chooseAt(0)
		}
	case key == "tab" && m.session.snapshot.Queue.Len() == 0 && (m.session.follower != nil || m.session.id == ""):
		m.refuse("The queue is empty.")
	case key == "tab":
		m.inQueue = true
		m.session.moveCursor(0)
	default:
		return m.commonKey(key)
	}
	return nil
}

func (m *model) queueKey(key string) tea.Cmd {
	var act func(protocol.Entry) tea.Cmd
	switch key {
	case "esc", "tab":
		m.inQueue = false
		return nil
	case "e", "enter":
		act = m.openEdit
	case "d", "delete":
		act = m.retract
	case "K", "shift+up":
		act = func(entry protocol.Entry) tea.Cmd { return m.move(entry, -1) }
	case "J", "shift+down":
		act = func(entry protocol.Entry) tea.Cmd { return m.move(entry, 1) }
	}
	switch at := m.session.cursor(); {
	case step(key) != 0:
		m.session.moveCursor(at + step(key))
	case act == nil:
		return m.commonKey(key)
	case at < 0:
		m.refuse("That message has left the queue; ↓ chooses another.")
	default:
		entry, _ := m.session.entry(at)
		return act(entry)
	}
	return nil
}

// commonKey handles the keys that the list and the queue share.
func (m *model) commonKey(key string) tea.Cmd {
	if isAnswer(key) {
		return m.answer(key)
	}
	switch key {
	case "q", "ctrl+c":
		return m.quit(key)
	case "?":
		m.overlay = &pager{title: "Keys", draw: helpRows}
	case "/":
		m.prompt = &prompt{kind: promptFilter, editor: &editor{before: m.list.filter}}
	case "c":
		return m.openCreate()
	case "D":
		return m.openDiffs()
	case "H":
		return m.startHost()
	case "a":
		m.chooseWaiting()
	case "A":
		m.toggleArchived()
	case "i":
		m.openMessage(promptMessage)
	case "s":
		m.openMessage(promptSteer)
	case "[":
		m.scroll(-max(m.outputHeight/2, 1))
	case "]":
		m.scroll(max(m.outputHeight/2, 1))
	case "v":
		if q := m.session.question; q != nil {
			m.overlay = &pager{title: label(m.session.snapshot.Session) + " asks", draw: q.whole, question: q}
		}
	case "p":
		return m.pauseOrResume()
	case "r":
		m.askToRetry()
	case "z":
		return m.parkOrRevive()
	case "t":
		return m.attach()
	case "x":
		m.askToStop()
	case "X":
		m.askToInterrupt()
	}
	return nil
}

// chooseWaiting goes to the next session that waits for an answer.
func (m *model) chooseWaiting() {
	if m.list.waiting == 0 {
		m.inform("No session waits for an answer.")
		return
	}
	m.list.setFilter("")
	next := m.list.index(m.session.id) + 1
	if next >= m.list.waiting {
		next = 0
	}
	m.chooseAt(next)
}

func (m *model) toggleArchived() {
	m.list.showArchived = !m.list.showArchived
	if m.list.setFilter(m.list.filter); m.list.index(m.session.id) < 0 {
		m.choose("")
		m.chooseAt(0)
	}
	if m.list.archived == 0 {
		m.inform("No session is archived.")
	}
}

func (m *model) quit(key string) tea.Cmd {
	for _, d := range m.drafts {
		if key == "q" && d.text() != "" {
			m.confirm = &confirmation{"Quit, and lose a message that was not sent?", "quit", func() tea.Cmd { return tea.Quit }}
			return nil
		}
	}
	return tea.Quit
}
