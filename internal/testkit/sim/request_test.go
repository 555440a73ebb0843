package sim

import (
	"encoding/json"
	"errors"

	"github.com/runtimehost/runtime-host/protocol"
)

// request is a mutation, as a careful client retries it.
type request struct {
	op, id string // id is empty for one that may simply be repeated
	// target is the session whose ledger must hold the id, if any.
	target string
	// do sends it once under an epoch, and must see to it that reply is called once.
	do func(h *host, epoch string, reply func(result any, err error))
	// gone, if set, says whether what the request was about may have been removed since.
	gone func() bool

	epoch    string
	inFlight int
	settled  bool   // it needs no retry
	answer   string // the first result, as JSON
	result   any
	doubt    bool // some attempt may have been recorded without an answer
}

// send makes a request's first attempt.
func (w *world) send(r *request) {
	r.epoch = w.host.Epoch
	w.requests = append(w.requests, r)
	w.transmit(r)
}

// retry sends again one that needs it, or else any that has an id.
func (w *world) retry() {
	for _, r := range w.requests {
		if !r.settled && r.inFlight == 0 && w.chance(0.5) {
			w.transmit(r)
			return
		}
	}
	if len(w.requests) > 0 {
		if r := pick(w, w.requests...); r.id != "" && (r.answer != "" || !r.settled) {
			w.transmit(r)
		}
	}
}

func (w *world) transmit(r *request) {
	h, replied, known := w.host, false, r.answer != ""
	r.inFlight++
	w.tracef("send %s %s to %.8s", r.op, r.id, r.target)
	r.do(h, r.epoch, func(result any, err error) {
		if !w.alive(h) {
			return
		}
		if replied {
			w.failf("%s %s was answered twice", r.op, r.id)
		}
		replied = true
		r.inFlight--
		w.tracef("  %s %s: %v", r.op, r.id, err)
		if err == nil {
			w.answered(r, result)
		} else {
			w.refused(r, protocol.AsError(err), known)
		}
	})
}

func (w *world) answered(r *request, result any) {
	spelled, _ := json.Marshal(result)
	switch {
	case r.answer == "":
		w.seen["answered "+r.op]++
		r.answer, r.result, r.settled = string(spelled), result, true
	case r.id == "":
	case r.answer != string(spelled):
		w.failf("%s %s was answered with %s, and then with %s", r.op, r.id, r.answer, spelled)
	default:
		w.seen["retry answered again"]++
	}
}

// refused is told whether the request had been acknowledged before this attempt was sent.
func (w *world) refused(r *request, refusal *protocol.Error, known bool) {
	w.seen["refused "+string(refusal.Code)]++
	switch {
	case errors.Is(refusal, protocol.ErrInternalFailure), errors.Is(refusal, protocol.ErrSessionDamaged):
		w.failf("%s %s: %v", r.op, r.id, refusal)
	case errors.Is(refusal, protocol.ErrStorageFailed):
		if w.calm {
			w.failf("%s %s failed on a healthy disk: %v", r.op, r.id, refusal)
		}
	case errors.Is(refusal, protocol.ErrHostDraining):
	case refusal.Recorded != nil && *refusal.Recorded:
		r.settled, r.doubt = true, true
	case known && r.id != "" && (r.gone == nil || !r.gone()):
		w.failf("%s %s was acknowledged, and its retry got: %v", r.op, r.id, refusal)
	case refusal.Recorded != nil:
		r.epoch = w.host.Epoch
	default:
		r.settled, r.doubt = true, r.doubt || r.inFlight > 0
	}
}

func (w *world) unanswered() (ops []string) {
	for _, r := range w.requests {
		if !r.settled || r.inFlight > 0 {
			ops = append(ops, r.op+" "+r.id+" to "+r.target)
		}
	}
	return ops
}
