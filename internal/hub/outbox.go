package hub

import (
	"cmp"
	"errors"
	"time"

	"github.com/runtimehost/runtime-host/internal/hub/state"
	"github.com/runtimehost/runtime-host/internal/runner"
	"github.com/runtimehost/runtime-host/protocol"
)

// outbox holds what is owed to sessions, from its event's sync to the session's.
type outbox struct {
	parcels map[string]*parcel // by message id
	lanes   map[laneKey]*lane
	flying  int // lanes
	// delivered waits to be recorded. If that never happens, the next host only repeats it.
	delivered []string
}

type parcel struct {
	state.Delivery
	lane    *lane
	senders []func(error)
}

// laneKey parts a session's cards from its specs, which alone a full queue holds up.
type laneKey struct {
	sessionID string
	specs     bool
}

// lane keeps one session's deliveries in order. It has one flight at a time.
type lane struct {
	laneKey
	waiting []*parcel // the first may be in flight
	flying  bool
	delay   time.Duration
	retry   func() // cancels the timer
}

// errGone is the answer of a session that is durably removed. A runner's own
// not_found isn't that: it comes as soon as a removal begins, which may yet fail.
var errGone = errors.New("the worker was removed")

func (h *Hub) post(d state.Delivery) {
	o := &h.outbox
	if o.parcels[d.MessageID] != nil {
		return
	}
	key := laneKey{d.SessionID, d.DispatchID != ""}
	if o.lanes[key] == nil {
		o.lanes[key] = &lane{laneKey: key}
	}
	p := &parcel{Delivery: d, lane: o.lanes[key]}
	o.parcels[d.MessageID], p.lane.waiting = p, append(p.lane.waiting, p)
	h.launch(p.lane)
}

// awaitDelivery calls done, under the lock, once each delivery is durable or has met an obstacle.
func (h *Hub) awaitDelivery(deliveries []state.Delivery, done func(error)) {
	var failure error
	left := 1
	one := func(err error) {
		if failure, left = cmp.Or(failure, err), left-1; left == 0 {
			done(failure)
		}
	}
	for _, d := range deliveries {
		if p := h.outbox.parcels[d.MessageID]; p != nil {
			left, p.senders = left+1, append(p.senders, one)
			h.launch(p.lane)
		}
	}
	one(nil)
}

func (l *lane) stopRetry() {
	if l.retry != nil {
		l.retry()
		l.retry = nil
	}
}

func (h *Hub) launch(l *lane) {
	if l.flying || len(l.waiting) == 0 || h.closed {
		return
	}
	l.stopRetry()
	l.flying = true
	h.outbox.flying++
	next := l.waiting[0]
	h.env.Go(func() { h.fly(next) })
}

// fly hands a session one message. If several went at once, a later one could
// arrive while an earlier one failed.
func (h *Hub) fly(p *parcel) {
	land := func(err error) { h.locked(func() { h.land(p, err) }) }
	text, err := h.textOf(p.Delivery)
	if err != nil {
		land(err)
		return
	}
	s, err := h.acquire(p.SessionID)
	if err != nil {
		land(err)
		return
	}
	s.Deliver(p.MessageID, protocol.Content{Text: text}, p.From, func(err error) {
		s.Release()
		land(err)
	})
}

func (h *Hub) textOf(d state.Delivery) (string, error) {
	if d.DispatchID == "" {
		return protocol.CardText, nil
	}
	return view(h, func(v *state.View) (string, error) {
		dispatch, err := v.QueryDispatch(d.DispatchID)
		if err != nil {
			return "", err
		}
		return v.Spec(dispatch.TaskID)
	})
}

// land takes in what became of a flight.
func (h *Hub) land(p *parcel, err error) {
	o, l := &h.outbox, p.lane
	l.flying, o.flying, h.used = false, o.flying-1, true
	hopeless := errors.Is(err, errGone) || errors.Is(err, protocol.ErrSessionAborted) || l.specs && errors.Is(err, protocol.ErrSessionDamaged)
	switch {
	case err != nil && !hopeless:
		h.stall(l, err)
		return
	case l.specs && hopeless:
		h.later(func() { h.reportFor(p.DispatchID, failure(err)) })
	case l.specs:
		h.follow(p.DispatchID)
	}
	delete(o.parcels, p.MessageID)
	o.delivered = append(o.delivered, p.MessageID)
	p.answer(nil)
	if l.waiting, l.delay = l.waiting[1:], 0; len(l.waiting) == 0 {
		delete(o.lanes, l.laneKey)
	}
	h.launch(l)
}

// stall deals with a lane that can't go on just now.
func (h *Hub) stall(l *lane, obstacle error) {
	answerAll := func(err error) {
		for _, p := range l.waiting {
			p.answer(err)
		}
	}
	switch {
	case errors.Is(obstacle, protocol.ErrSessionDamaged):
		// The mail can be read. Its card stays owed, for the host after the repair.
		h.env.Log.Warn("a card has to wait for a repair", "session", l.sessionID, "error", obstacle)
		answerAll(nil)
		return
	case errors.Is(obstacle, protocol.ErrLimitExceeded):
		answerAll(nil) // the dispatch stands, and its spec follows when there is room
	case !errors.Is(obstacle, protocol.ErrNotFound): // or else the next flight finds the removal done
		answerAll(obstacle)
	}
	if !h.draining {
		l.delay = longer(l.delay)
		l.retry = h.env.After(l.delay, func() { h.locked(func() { h.launch(l) }) })
	}
}

func (p *parcel) answer(err error) {
	senders := p.senders
	p.senders = nil
	for _, sender := range senders {
		sender(err)
	}
}

// recordDelivered is put off until there is another batch, so that it costs no sync of its own.
func (h *Hub) recordDelivered() {
	if ids := h.outbox.delivered; len(ids) > 0 && h.book.Load().exists {
		h.outbox.delivered = nil
		h.record(&state.Event{Type: state.Delivered, IDs: ids}, h.env.Now())
	}
}

func (h *Hub) closeOutbox() {
	for _, id := range sortedKeys(h.outbox.parcels) {
		p := h.outbox.parcels[id]
		p.lane.stopRetry()
		p.answer(runner.ErrDraining())
	}
}
