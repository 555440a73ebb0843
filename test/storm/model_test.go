package storm_test

import (
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/runtimehost/runtime-host/protocol"
)

// queue is the model of a session: the messages that may still wait.
//
// A host admits messages by itself, which no client sees as an operation. So a
// message stays in the model until an answer shows that it, or one behind it,
// was admitted. In a paused session no answer may show that.
type queue struct {
	paused   bool
	waiting  []string
	revision int64
}

// step is one answered operation. It returns the next state, if the answer fits this one.
type step interface {
	after(queue) (queue, bool)
}

func model(initial queue) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return initial },
		Step: func(state, input, _ any) (bool, any) {
			next, ok := input.(step).after(state.(queue))
			return ok, next
		},
		Equal: func(a, b any) bool {
			return a.(queue).revision == b.(queue).revision && slices.Equal(a.(queue).waiting, b.(queue).waiting)
		},
	}
}

// admit takes the first n messages off the queue.
func (q queue) admit(n int) (queue, bool) {
	if n < 0 || n > 0 && q.paused {
		return q, false
	}
	q.waiting, q.revision = q.waiting[n:], q.revision+int64(n)
	return q, true
}

// reach admits as many messages as it takes to arrive at a revision.
func (q queue) reach(revision int64) (queue, bool) {
	n := int(revision - q.revision)
	if n > len(q.waiting) {
		return q, false
	}
	return q.admit(n)
}

type submitted struct {
	message string
	protocol.SubmitResult
}

func (s submitted) after(q queue) (queue, bool) {
	if s.Disposition == protocol.DispositionTurnStarted {
		next, ok := q.admit(len(q.waiting))
		return next, ok && !q.paused
	}
	q, ok := q.reach(s.QueueRevision - 1)
	q.waiting, q.revision = append(slices.Clip(q.waiting), s.message), s.QueueRevision
	return q, ok
}

type listed struct {
	messages []string
	revision int64
}

func (l listed) after(q queue) (queue, bool) {
	q, ok := q.reach(l.revision)
	return q, ok && slices.Equal(q.waiting, l.messages)
}

type retractedAll listed

func (r retractedAll) after(q queue) (queue, bool) {
	q, ok := listed{r.messages, r.revision - int64(min(len(r.messages), 1))}.after(q)
	q.waiting, q.revision = nil, r.revision
	return q, ok
}

type retractedOne struct {
	message  string
	revision int64
}

func (r retractedOne) after(q queue) (queue, bool) {
	q, ok := q.reach(r.revision - 1)
	at := slices.Index(q.waiting, r.message)
	if !ok || at < 0 {
		return q, false
	}
	q.waiting, q.revision = slices.Concat(q.waiting[:at], q.waiting[at+1:]), r.revision
	return q, true
}

// located is a message.query of an acknowledged message, or a refused retract, which has no state.
type located struct {
	message string
	state   protocol.MessageState
}

func (l located) after(q queue) (queue, bool) {
	at := slices.Index(q.waiting, l.message)
	switch l.state {
	case protocol.MessageStateQueued:
		return q, at >= 0
	case protocol.MessageStateRetracted:
		return q, at < 0
	case protocol.MessageStateAbsent:
		return q, false
	}
	return q.admit(at + 1)
}

// reordered is sent to paused sessions only. A revision of zero is a refusal.
type reordered listed

func (r reordered) after(q queue) (queue, bool) {
	complete := slices.Equal(slices.Sorted(slices.Values(q.waiting)), slices.Sorted(slices.Values(r.messages)))
	if r.revision == 0 {
		return q, !complete
	}
	if !slices.Equal(q.waiting, r.messages) {
		q.waiting, q.revision = r.messages, q.revision+1
	}
	return q, complete && q.revision == r.revision
}
