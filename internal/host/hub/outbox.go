package hub

import (
	"cmp"
	"errors"
	"time"

	"github.com/runtimehost/runtime-host/internal/host/hub/state"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
)

// maxBatchCards bounds how long a burst of cards holds its reader's lock.
const maxBatchCards = 256

// outbox holds each card and spec from the time that its event is durable in the
// hub's log until its message is durable in the session's ledger.
type outbox struct {
	pending  map[string]*delivery // by message id
	queues   map[queueKey]*queue
	sending  int            // how many queues have a batch under way
	removals map[string]int // that are pending, by job
	// delivered lists the message ids not yet recorded as delivered. If a crash
	// loses them, the next host delivers them again, which does no harm.
	delivered []string
}

// delivery is a card or a spec in the outbox.
type delivery struct {
	state.Delivery
	queue   *queue
	senders []func(error) // the mutations whose answers wait for it
}

// queueKey separates a session's cards from its specs: when the session's own
// queue is full, specs have to wait, and cards must not wait behind them. A
// withdrawal goes with the specs, to follow its own. A removal waits for neither.
type queueKey struct {
	sessionID      string
	specs, removal bool
}

// queue keeps one session's deliveries in order. It sends one batch at a time.
type queue struct {
	queueKey
	waiting     []*delivery // starts with the batch under way, if any
	sending     bool
	delay       time.Duration
	cancelRetry func()
}

// errGone is the answer of a session that is durably removed. A runner's own
// not_found isn't that: it comes as soon as a removal begins, which may yet fail.
var errGone = errors.New("the worker was removed")

// enqueue adds a delivery to the outbox, unless it is there already.
func (h *Hub) enqueue(owed state.Delivery) {
	o := &h.outbox
	if o.pending[owed.MessageID] != nil {
		return
	}
	key := queueKey{owed.SessionID, owed.DispatchID != "" || owed.Withdraw != "", owed.Remove}
	if owed.Remove {
		o.removals[owed.JobID]++
	}
	if o.queues[key] == nil {
		o.queues[key] = &queue{queueKey: key}
	}
	d := &delivery{Delivery: owed, queue: o.queues[key]}
	o.pending[owed.MessageID], d.queue.waiting = d, append(d.queue.waiting, d)
	h.sendNext(d.queue)
}

// awaitDelivery calls done, under the lock, once each delivery is durable or has failed.
func (h *Hub) awaitDelivery(deliveries []state.Delivery, done func(error)) {
	var failure error
	left := 1
	one := func(err error) {
		if failure, left = cmp.Or(failure, err), left-1; left == 0 {
			done(failure)
		}
	}
	for _, owed := range deliveries {
		if d := h.outbox.pending[owed.MessageID]; d != nil {
			left, d.senders = left+1, append(d.senders, one)
			h.sendNext(d.queue)
		}
	}
	one(nil)
}

func (q *queue) stopRetry() {
	if q.cancelRetry != nil {
		q.cancelRetry()
		q.cancelRetry = nil
	}
}

// sendNext starts a queue's next batch, unless one is under way.
func (h *Hub) sendNext(q *queue) {
	if q.sending || len(q.waiting) == 0 || h.closed {
		return
	}
	q.stopRetry()
	q.sending = true
	h.outbox.sending++
	batch := q.waiting[:1]
	if !q.specs && !q.removal {
		batch = q.waiting[:min(len(q.waiting), maxBatchCards)]
	}
	h.env.Go(func() { h.deliver(q, batch) })
}

// deliver hands a session a batch: one spec, or several cards, which then share a sync.
// The lock must NOT be held.
func (h *Hub) deliver(q *queue, batch []*delivery) {
	finish := func(delivered int, err error) { h.locked(func() { h.finishBatch(q, delivered, err) }) }
	finishOne := func(err error) {
		if err != nil {
			finish(0, err)
		} else {
			finish(1, nil)
		}
	}
	switch first := batch[0].Delivery; {
	case first.Remove:
		h.removeTemporary(first.SessionID, finishOne)
		return
	case first.Withdraw != "":
		h.withdraw(first, finishOne)
		return
	}
	text, err := h.textOf(batch[0].Delivery)
	if err != nil || text == "" {
		finishOne(err)
		return
	}
	s, err := h.acquire(q.sessionID)
	if err != nil {
		finish(0, err)
		return
	}
	messages := make([]session.Message, len(batch))
	for i, d := range batch {
		messages[i] = session.Message{ID: d.MessageID, Content: protocol.Content{Text: text}, Placement: protocol.NextTurn, From: d.From, Options: protocol.RunOptions{Umask: d.Umask}}
	}
	s.Deliver(messages, func(delivered int, err error) {
		s.Release()
		finish(delivered, err)
	})
}

// textOf is empty for a spec that is no longer owed, since it was cancelled or given up.
func (h *Hub) textOf(d state.Delivery) (string, error) {
	if d.DispatchID == "" {
		return protocol.CardText, nil
	}
	return view(h, func(v *state.View) (string, error) {
		if dispatch, open := v.Dispatches[d.DispatchID]; open {
			return v.Spec(dispatch.TaskID)
		} else if _, owed := v.Owed[d.MessageID]; !owed {
			return "", nil
		}
		dispatch, err := v.QueryDispatch(d.DispatchID)
		if err != nil {
			return "", err
		}
		return v.Spec(dispatch.TaskID)
	})
}

// finishBatch notes that the first n messages of a batch were delivered and,
// unless err is nil, that the next failed with it.
func (h *Hub) finishBatch(q *queue, n int, err error) {
	q.sending, h.outbox.sending, h.used = false, h.outbox.sending-1, true
	for range n {
		if d := h.dequeue(q); q.specs {
			h.watchDispatch(d.DispatchID)
		}
	}
	switch {
	case errors.Is(err, errGone), errors.Is(err, protocol.ErrSessionAborted), q.specs && errors.Is(err, protocol.ErrSessionDamaged):
		if d := h.dequeue(q); d.DispatchID != "" {
			h.mu.Later(func() { h.reportFor(d.DispatchID, failure(err)) })
		}
	case err != nil:
		h.retryLater(q, err)
		return
	}
	if len(q.waiting) == 0 {
		delete(h.outbox.queues, q.queueKey)
	}
	h.sendNext(q)
}

// dequeue removes a queue's first delivery, which has arrived or never will, and answers its senders.
func (h *Hub) dequeue(q *queue) *delivery {
	o, d := &h.outbox, q.waiting[0]
	q.waiting, q.delay = q.waiting[1:], 0
	delete(o.pending, d.MessageID)
	o.delivered = append(o.delivered, d.MessageID)
	if d.Remove {
		if o.removals[d.JobID]--; o.removals[d.JobID] == 0 {
			delete(o.removals, d.JobID)
			h.waiters.wake([]string{jobTopic(d.JobID)})
		}
	}
	d.answer(nil)
	return d
}

// retryLater handles a queue whose first delivery failed but may yet succeed. It
// answers the senders and, unless the session needs a repair, arms a timer.
func (h *Hub) retryLater(q *queue, cause error) {
	answerAll := func(err error) {
		for _, d := range q.waiting {
			d.answer(err)
		}
	}
	switch {
	case errors.Is(cause, protocol.ErrSessionDamaged):
		// The mail can be read. Its card stays owed, for the host after the repair.
		h.env.Log.Warn("a card has to wait for a repair", "session", q.sessionID, "error", cause)
		answerAll(nil)
		return
	case errors.Is(cause, protocol.ErrLimitExceeded):
		answerAll(nil) // the dispatch stands, and its spec follows when there is room
	case !errors.Is(cause, protocol.ErrNotFound): // on not_found a removal is under way, so senders wait for the next attempt
		answerAll(cause)
	}
	if !h.draining {
		q.delay = backoff(q.delay)
		q.cancelRetry = h.env.After(q.delay, func() { h.locked(func() { h.sendNext(q) }) })
	}
}

func (d *delivery) answer(err error) {
	senders := d.senders
	d.senders = nil
	for _, sender := range senders {
		sender(err)
	}
}

// recordDelivered appends the event that lists what has been delivered. Callers
// put it off until another event is written, so that it costs no sync of its own.
func (h *Hub) recordDelivered() {
	if ids := h.outbox.delivered; len(ids) > 0 && h.store.hasLog() {
		h.outbox.delivered = nil
		h.record(&state.Event{Type: state.Delivered, IDs: ids}, h.env.Now())
	}
}

func (h *Hub) closeOutbox() {
	for _, id := range sortedKeys(h.outbox.pending) {
		d := h.outbox.pending[id]
		d.queue.stopRetry()
		d.answer(runner.ErrDraining())
	}
}
