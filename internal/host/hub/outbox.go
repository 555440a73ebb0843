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

// flightCards bounds how long a burst of cards holds its reader's lock.
const flightCards = 256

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
	flight := l.waiting[:1]
	if !l.specs {
		flight = l.waiting[:min(len(l.waiting), flightCards)]
	}
	h.env.Go(func() { h.fly(l, flight) })
}

// fly hands a session its next spec, or a run of cards, which then share a sync.
func (h *Hub) fly(l *lane, flight []*parcel) {
	land := func(delivered int, err error) { h.locked(func() { h.land(l, delivered, err) }) }
	text, err := h.textOf(flight[0].Delivery)
	if err != nil {
		land(0, err)
		return
	}
	s, err := h.acquire(l.sessionID)
	if err != nil {
		land(0, err)
		return
	}
	messages := make([]session.Message, len(flight))
	for i, p := range flight {
		messages[i] = session.Message{ID: p.MessageID, Content: protocol.Content{Text: text}, Placement: protocol.NextTurn, From: p.From}
	}
	s.Deliver(messages, func(delivered int, err error) {
		s.Release()
		land(delivered, err)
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

// land takes in what became of a flight: so many were delivered, and the next met err.
func (h *Hub) land(l *lane, delivered int, err error) {
	l.flying, h.outbox.flying, h.used = false, h.outbox.flying-1, true
	for range delivered {
		if p := h.retire(l); l.specs {
			h.follow(p.DispatchID)
		}
	}
	switch {
	case errors.Is(err, errGone), errors.Is(err, protocol.ErrSessionAborted), l.specs && errors.Is(err, protocol.ErrSessionDamaged):
		if p := h.retire(l); l.specs {
			h.mu.Later(func() { h.reportFor(p.DispatchID, failure(err)) })
		}
	case err != nil:
		h.stall(l, err)
		return
	}
	if len(l.waiting) == 0 {
		delete(h.outbox.lanes, l.laneKey)
	}
	h.launch(l)
}

// retire takes a lane's first parcel off the books: it has arrived, or never will.
func (h *Hub) retire(l *lane) *parcel {
	o, p := &h.outbox, l.waiting[0]
	l.waiting, l.delay = l.waiting[1:], 0
	delete(o.parcels, p.MessageID)
	o.delivered = append(o.delivered, p.MessageID)
	p.answer(nil)
	return p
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
	if ids := h.outbox.delivered; len(ids) > 0 && h.store.hasLog() {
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
