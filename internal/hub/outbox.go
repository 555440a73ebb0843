package hub

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"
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
	waiting []*parcel // the first are those in flight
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
	h.env.Go(func() { h.fly(l) })
}

// fly hands a session all of a lane's cards, which then share a sync, or its next spec.
func (h *Hub) fly(l *lane) {
	var flight []*parcel
	h.locked(func() {
		if flight = l.waiting[:1:1]; !l.specs {
			flight = l.waiting
		}
		flight = slices.Clone(flight)
	})
	results := make([]error, len(flight))
	land := func() { h.locked(func() { h.land(l, results) }) }
	text, err := h.textOf(flight[0].Delivery)
	s, acquireErr := h.acquire(l.sessionID)
	if acquireErr == nil && err != nil {
		s.Release()
	}
	if err = cmp.Or(acquireErr, err); err != nil {
		for i := range results {
			results[i] = err
		}
		land()
		return
	}
	var left atomic.Int64
	left.Store(int64(len(flight)))
	for i, p := range flight {
		s.Deliver(p.MessageID, protocol.Content{Text: text}, p.From, func(err error) {
			if results[i] = err; left.Add(-1) == 0 {
				s.Release()
				land()
			}
		})
	}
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
func (h *Hub) land(l *lane, results []error) {
	o := &h.outbox
	l.flying, o.flying, h.used = false, o.flying-1, true
	var obstacle error
	var kept []*parcel
	for i, err := range results {
		p := l.waiting[i]
		hopeless := errors.Is(err, errGone) || errors.Is(err, protocol.ErrSessionAborted) || l.specs && errors.Is(err, protocol.ErrSessionDamaged)
		switch {
		case err != nil && !hopeless:
			obstacle, kept = cmp.Or(obstacle, err), append(kept, p)
			continue
		case l.specs && hopeless:
			h.later(func() { h.reportFor(p.DispatchID, failure(err)) })
		case l.specs:
			h.follow(p.DispatchID)
		}
		delete(o.parcels, p.MessageID)
		o.delivered = append(o.delivered, p.MessageID)
		p.answer(nil)
	}
	switch l.waiting = append(kept, l.waiting[len(results):]...); {
	case len(l.waiting) == 0:
		delete(o.lanes, l.laneKey)
	case obstacle == nil:
		l.delay = 0
		h.launch(l)
	default:
		h.stall(l, obstacle)
	}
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
