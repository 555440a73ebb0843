package hub

import (
	"math"
	"slices"

	"github.com/runtimehost/runtime-host/internal/host/hub/state"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
)

// Ready hears that a query can be answered: all that came before it is durable,
// and its wait is over. The answer is made up when read is called, so a caller
// can put that off until its peer is ready. After a query's cancel, Ready may never be called.
type Ready[R any] func(read func() (R, error))

// view passes the durable state to look, under the lock. The view's Pause releases
// the lock for a moment, so that a long answer doesn't hold up mutations.
func view[R any](h *Hub, look func(*state.View) (R, error)) (result R, err error) {
	var v state.View
	refresh := func() {
		pause := v.Pause
		v = h.store.durableView()
		if v.Pause = pause; err != nil {
			v.Find = func(string) ([]*state.Event, error) { return nil, err }
		}
	}
	h.mu.Lock()
	defer h.unlock()
	if err = h.readable(); err != nil {
		return result, journal.Refusal(err)
	}
	v.Pause = func() {
		h.unlock()
		h.mu.Lock()
		err = h.readable()
		refresh()
	}
	refresh()
	result, err = look(&v)
	return result, journal.Refusal(err)
}

func (h *Hub) readable() error {
	if h.closed {
		return runner.ErrDraining()
	}
	return h.open()
}

// wait is what a query waits for, if anything.
type wait struct {
	ms    int64
	topic string
	// over is asked under the lock: at first, and whenever the topic is touched.
	over func(*state.View) bool
}

// forever is the longest wait, which needs no timer.
const forever = math.MaxInt64

func query[R any](h *Hub, until wait, ready Ready[R], look func(*state.View) (R, error)) (cancel func()) {
	var stopTimer func()
	w, ended := new(waiter), false
	end := func() {
		ended = true
		if h.waiters.remove(until.topic, w); stopTimer != nil {
			stopTimer()
		}
	}
	answer := func() {
		if !ended {
			end()
			h.mu.Later(func() { ready(func() (R, error) { return view(h, look) }) })
		}
	}
	w.wake = func() {
		if v := h.store.durableView(); h.draining || until.over(&v) {
			answer()
		}
	}
	h.begin(func(refusal error) {
		h.store.afterSync(func(error) {
			if ended || refusal != nil || until.ms == 0 {
				answer()
				return
			}
			h.waiters.add(until.topic, w)
			if w.wake(); !ended && until.ms != forever {
				stopTimer = h.env.After(protocol.Millis(until.ms), func() { h.locked(answer) })
			}
		})
	})
	return func() { h.locked(end) }
}

// waiters are woken, under the lock, when a durable event touches their topic.
type waiters map[string][]*waiter

type waiter struct{ wake func() }

func inboxTopic(agent string) string { return "inbox " + agent }
func channelTopic(id string) string  { return "channel " + id }
func jobTopic(id string) string      { return "job " + id }

func (ws waiters) add(topic string, w *waiter) { ws[topic] = append(ws[topic], w) }

func (ws waiters) remove(topic string, w *waiter) {
	if ws[topic] = slices.DeleteFunc(ws[topic], func(other *waiter) bool { return other == w }); len(ws[topic]) == 0 {
		delete(ws, topic)
	}
}

func (ws waiters) wake(topics []string) {
	slices.Sort(topics)
	for _, topic := range slices.Compact(topics) {
		for _, w := range slices.Clone(ws[topic]) {
			w.wake()
		}
	}
}

// withAgentID resolves an agent's id or name, and starts a query with the id. An empty ref gives an empty id.
func withAgentID[R any](h *Hub, ref string, ready Ready[R], start func(id string) (cancel func())) (cancel func()) {
	if ref == "" {
		return start("")
	}
	agent, err := h.agent(ref)
	if err != nil {
		ready(func() (none R, _ error) { return none, err })
		return func() {}
	}
	return start(agent.SessionID)
}

// Check is mail.check.
func (h *Hub) Check(in *protocol.MailCheckInput, ready Ready[protocol.MailCheckResult]) (cancel func()) {
	return withAgentID(h, in.Agent, ready, func(id string) func() {
		if in.WaitMs > 0 {
			h.watchSessions()
		}
		until := wait{in.WaitMs, inboxTopic(id), func(v *state.View) bool { return v.Inboxes[id] != nil || h.hasLeft(id) }}
		return query(h, until, ready, func(v *state.View) (protocol.MailCheckResult, error) {
			if _, err := h.agent(id); err != nil {
				return protocol.MailCheckResult{}, err
			}
			return v.Check(id)
		})
	})
}

// ReadChannel is channel.read.
func (h *Hub) ReadChannel(in *protocol.ChannelReadInput, ready Ready[protocol.ChannelReadResult]) (cancel func()) {
	until := wait{in.WaitMs, channelTopic(in.ChannelID), func(v *state.View) bool {
		c, err := v.Channel(in.ChannelID, h.env.Now())
		return err != nil || c.State != protocol.ChannelActive || c.LastSeq > in.AfterSeq
	}}
	return query(h, until, ready, func(v *state.View) (protocol.ChannelReadResult, error) { return v.ReadChannel(in, h.env.Now()) })
}

// ListChannels is channel.list.
func (h *Hub) ListChannels(in *protocol.ChannelListInput, ready Ready[protocol.ChannelListResult]) (cancel func()) {
	return withAgentID(h, in.Agent, ready, func(id string) func() {
		return query(h, wait{}, ready, func(v *state.View) (protocol.ChannelListResult, error) {
			return v.ListChannels(id, in.AfterChannelID, h.env.Now())
		})
	})
}

// QueryJob is job.query.
func (h *Hub) QueryJob(in *protocol.JobQueryInput, ready Ready[protocol.JobQueryResult]) (cancel func()) {
	return query(h, wait{}, ready, func(v *state.View) (protocol.JobQueryResult, error) { return v.QueryJob(in.JobID) })
}

// ListJobs is job.list.
func (h *Hub) ListJobs(in *protocol.JobListInput, ready Ready[protocol.JobListResult]) (cancel func()) {
	return withAgentID(h, in.Coordinator, ready, func(id string) func() {
		return query(h, wait{}, ready, func(v *state.View) (protocol.JobListResult, error) { return v.ListJobs(id, in.AfterJobID) })
	})
}

// WaitJob is job.wait.
func (h *Hub) WaitJob(in *protocol.JobWaitInput, ready Ready[protocol.Job]) (cancel func()) {
	// The job is kept as it was when the wait ended: a new task may make it active again at once.
	var finished *protocol.Job
	until := wait{forever, jobTopic(in.JobID), func(v *state.View) bool {
		if _, busy := v.Jobs[in.JobID]; busy {
			return false
		}
		job, err := v.Job(in.JobID)
		if err == nil && job.Status != protocol.JobActive {
			finished = &job
		}
		return err != nil || finished != nil
	}}
	if in.WaitMs != nil {
		until.ms = *in.WaitMs
	}
	return query(h, until, ready, func(v *state.View) (protocol.Job, error) {
		switch {
		case finished != nil:
			return *finished, nil
		case h.draining:
			return protocol.Job{}, runner.ErrDraining()
		}
		return v.Job(in.JobID)
	})
}

// QueryTask is task.query.
func (h *Hub) QueryTask(in *protocol.TaskQueryInput, ready Ready[protocol.TaskQueryResult]) (cancel func()) {
	return query(h, wait{}, ready, func(v *state.View) (protocol.TaskQueryResult, error) { return v.QueryTask(in.TaskID) })
}

// CurrentTask is task.current.
func (h *Hub) CurrentTask(in *protocol.TaskCurrentInput, ready Ready[protocol.Dispatch]) (cancel func()) {
	source := h.turnSource(in.Worker)
	return query(h, wait{}, ready, func(v *state.View) (protocol.Dispatch, error) {
		worker, err := h.agent(in.Worker)
		if err != nil {
			return protocol.Dispatch{}, err
		}
		return v.Current(worker, source.MessageID)
	})
}

// Cursor is a place in an agent's unacknowledged mail. It holds no mail itself.
type Cursor struct {
	hub    *Hub
	agent  string
	order  int64
	waiter waiter
}

// NewCursor starts before an agent's oldest unacknowledged mail. It calls wake,
// with no lock held, whenever there may be more.
func (h *Hub) NewCursor(agentID string, wake func()) (*Cursor, error) {
	h.watchSessions()
	c := &Cursor{hub: h, agent: agentID, waiter: waiter{func() { h.mu.Later(wake) }}}
	return view(h, func(*state.View) (*Cursor, error) {
		h.waiters.add(inboxTopic(agentID), &c.waiter)
		return c, nil
	})
}

// Next returns the next mail, or nil if there is none yet. Once the agent has left, it is not_found.
func (c *Cursor) Next() (*protocol.Mail, error) {
	return view(c.hub, func(v *state.View) (*protocol.Mail, error) {
		unread := v.UnreadAfter(c.agent, c.order)
		if _, err := c.hub.agent(c.agent); err != nil || len(unread) == 0 {
			return nil, err
		}
		mail, err := v.Mail(unread[0])
		if err != nil {
			return nil, err
		}
		c.order = unread[0].Order
		return &mail, nil
	})
}

// Close ends the calls of wake.
func (c *Cursor) Close() {
	c.hub.locked(func() { c.hub.waiters.remove(inboxTopic(c.agent), &c.waiter) })
}
