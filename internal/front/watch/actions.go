package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// quitTimeout is how long a quit waits for requests that are on their way.
const quitTimeout = 2 * time.Second

// ordering says whether later requests wait for this one's answer.
type ordering bool

const (
	inOrder ordering = true
	slow    ordering = false // it answers once a process has come or gone
)

// request calls the host off the UI's loop, after the requests before it, and
// hands the outcome to done on that loop. Without a host it says so and returns nil.
func request[I, R any](m *model, order ordering, call func(*client.Client, context.Context, I) (R, error), in I, done func(R, error) tea.Cmd) tea.Cmd {
	if !m.hasHost() {
		return nil
	}
	c, before, answered := m.host.client, m.lastRequest, make(chan struct{})
	if order == inOrder {
		m.lastRequest, m.requestedAt = answered, time.Now()
	}
	var result R
	var err error
	go func() { // now, since a command may never run if a quit follows
		defer close(answered)
		<-before
		if result, err = call(c, m.ctx, in); errors.Is(err, client.ErrClosed) {
			err = client.ErrDisconnected
		}
	}()
	return func() tea.Msg {
		<-answered
		return resultMsg(func() tea.Cmd { return done(result, err) })
	}
}

// overdue reports whether the host is slow to answer what it should answer at once.
func (m *model) overdue() bool {
	select {
	case <-m.lastRequest:
		return false
	default:
		return time.Since(m.requestedAt) > time.Second
	}
}

func (m *model) finishRequests() {
	select {
	case <-m.lastRequest:
	case <-time.After(quitTimeout):
	}
}

// report is the done callback for a request whose outcome only needs to be shown.
func report[R any](m *model, success, failure string) func(R, error) tea.Cmd {
	return func(_ R, err error) tea.Cmd {
		if err != nil {
			m.refuse("%s: %s", failure, explain(err))
		} else if success != "" {
			m.inform("%s", success)
		}
		return nil
	}
}

func (m *model) hasHost() bool {
	if away := m.host.away; away != nil && isAbsence(away) {
		m.refuse("Nothing was sent, since the host is away. 'start --hold' starts one that runs no queue.")
	} else if !m.hostIsUp() {
		m.refuse("Nothing was sent, since the host is away.")
	}
	return m.hostIsUp()
}

func (m *model) hasSession() bool {
	if m.session.id == "" {
		m.refuse("No session is chosen; c creates one.")
	}
	return m.session.id != ""
}

func (m *model) hasTurn() bool {
	if !isOn(m.session.snapshot.Turn) {
		m.refuse("No turn is running.")
	}
	return isOn(m.session.snapshot.Turn)
}

func (m *model) startHost() tea.Cmd {
	if m.hostIsUp() {
		m.inform("The host is running.")
		return nil
	}
	m.inform("Starting a host…")
	return func() tea.Msg {
		err := m.opts.StartHost(m.ctx)
		return resultMsg(func() tea.Cmd { return report[any](m, "", "Not started")(nil, err) })
	}
}

// answer answers the question that was last drawn, and never any other.
func (m *model) answer(key string) tea.Cmd {
	q := m.guard.shown
	switch {
	case q == nil && m.session.question != nil:
		m.refuse("Not answered: the window is too small to show the question.")
		return nil
	case q == nil:
		m.refuse("No question is on the screen.")
		return nil
	case m.guard.warn(time.Now()):
		m.refuse("Not answered: the question before was answered elsewhere or withdrawn, and this is another. Read it, then press the key again.")
		return nil
	case !m.guard.armed(time.Now()) || q != m.session.question:
		m.refuse("Not answered: the question is new. Read it, then press the key again.")
		return nil
	}
	option, ok := q.option(key)
	switch {
	case !ok && key == "y" && len(q.OptionsOfKind(protocol.OptionAllowOnce)) > 1:
		m.refuse("Not answered: there are several ways to say yes; choose one by its number.")
		return nil
	case !ok:
		m.refuse("%s is none of this question's options; choose one by its number.", key)
		return nil
	case q.form != nil && option.OptionID == protocol.OptionAccept:
		m.openField(q, q.form.at)
		return nil
	}
	refused := m.guard.answering(q)
	in := protocol.InteractionAnswerInput{SessionID: q.sessionID, InteractionID: q.InteractionID, OptionID: option.OptionID}
	return request(m, inOrder, sendAnswer, in, func(_ any, err error) tea.Cmd {
		if err != nil {
			refused()
			m.refuse("Not answered: %s", explain(err))
		}
		return nil
	})
}

func (m *model) pauseOrResume() tea.Cmd {
	switch id := m.session.id; {
	case !m.hasSession():
		return nil
	case m.session.snapshot.Queue.PausedBy == "":
		holdTurn := slices.Contains(m.host.accepted.Features, protocol.FeatureScheduling)
		return request(m, inOrder, (*client.Client).PauseQueue, protocol.QueuePauseInput{SessionID: id, HoldTurn: holdTurn}, report[protocol.QueueResult](m, "", "Not paused"))
	default:
		return request(m, inOrder, (*client.Client).ResumeQueue, protocol.QueueResumeInput{SessionID: id}, report[protocol.QueueResult](m, "Resumed.", "Not resumed"))
	}
}

func (m *model) parkOrRevive() tea.Cmd {
	session := m.session.snapshot.Session
	if at := m.list.index(m.session.id); at >= 0 {
		session = m.list.shown[at].Session // the state on the screen is the list's, which may be ahead
	}
	switch {
	case !m.hasSession():
		return nil
	case session.Backend.Kind != protocol.BackendACP:
		m.refuse("Only an agent can be parked, and %s has none.", label(session))
		return nil
	case session.State == protocol.StateParked:
		m.inform("Reviving %s…", label(session))
		return request(m, slow, (*client.Client).ReviveSession, protocol.SessionReviveInput{SessionID: m.session.id},
			report[protocol.Session](m, "Revived "+label(session)+".", "Not revived"))
	default:
		return request(m, slow, (*client.Client).ParkSession, m.session.id, report[protocol.Session](m, "Parked "+label(session)+".", "Not parked"))
	}
}

// askToStop names the run now, so that the confirmation can't hit the next one.
func (m *model) askToStop() {
	if !m.hasTurn() {
		return
	}
	turn := m.session.snapshot.Turn
	in := protocol.TurnStopInput{SessionID: m.session.id, TurnID: turn.TurnID, RunID: turn.RunID}
	m.confirm = &confirmation{fmt.Sprintf("Stop the turn of %s? Its queue goes on.", label(m.session.snapshot.Session)), "stop", func() tea.Cmd {
		return request(m, slow, (*client.Client).StopTurn, in, report[protocol.Turn](m, "", "Not stopped"))
	}}
}

func (m *model) askToInterrupt() {
	if !m.hasTurn() {
		return
	}
	now := m.session.snapshot
	in := protocol.TurnInterruptInput{SessionID: m.session.id, TurnID: now.Turn.TurnID, RunID: now.Turn.RunID}
	m.confirm = &confirmation{fmt.Sprintf("Stop the turn of %s and retract its whole queue?", label(now.Session)), "interrupt", func() tea.Cmd {
		return request(m, slow, (*client.Client).InterruptTurn, in, func(result protocol.TurnInterruptResult, err error) tea.Cmd {
			return report[any](m, m.keepRetracted(result.Retracted, result.Truncated), "Not interrupted")(nil, err)
		})
	}}
}

func (m *model) retract(entry protocol.Entry) tea.Cmd {
	in := protocol.QueueRetractInput{SessionID: m.session.id, EntryIDs: []string{entry.EntryID}}
	cmd := request(m, inOrder, (*client.Client).RetractEntries, in, func(result protocol.QueueRetractResult, err error) tea.Cmd {
		return report[any](m, m.keepRetracted(result.Retracted, result.Truncated), "Not retracted")(nil, err)
	})
	switch at, count := m.session.cursor(), m.session.snapshot.Queue.Len(); {
	case cmd == nil:
	case count == 1:
		m.inQueue = false
	case at == count-1:
		m.session.moveCursor(at - 1)
	default:
		m.session.moveCursor(at + 1)
	}
	return cmd
}

// keepRetracted puts the texts in the history, and returns the words that say so.
func (m *model) keepRetracted(entries []protocol.Entry, truncated bool) string {
	for _, entry := range entries[max(len(entries)-maxHistory, 0):] {
		m.remember(entry.Content.Text)
	}
	if len(entries) == 0 {
		return ""
	}
	count := termtext.Count(len(entries), "message")
	if truncated {
		count = "more than " + count
	}
	return "Retracted " + count + "; ↑ brings a text back while you type."
}

// move asks for the order anew, since the screen may not yet show the move before.
func (m *model) move(entry protocol.Entry, by int) tea.Cmd {
	call := func(c *client.Client, ctx context.Context, sessionID string) (any, error) {
		now, err := c.QuerySession(ctx, sessionID)
		if err != nil {
			return nil, err
		}
		ids := make([]string, len(now.Queue.Followup))
		for i, followup := range now.Queue.Followup {
			ids[i] = followup.EntryID
		}
		at := slices.Index(ids, entry.EntryID)
		if at < 0 {
			return nil, errors.New("only a message that waits for a turn of its own has a place to change")
		}
		if at+by < 0 || at+by >= len(ids) {
			return nil, nil
		}
		ids[at], ids[at+by] = ids[at+by], ids[at]
		return c.ReorderEntries(ctx, protocol.QueueReorderInput{SessionID: sessionID, EntryIDs: ids})
	}
	return request(m, inOrder, call, m.session.id, report[any](m, "", "Not moved"))
}
