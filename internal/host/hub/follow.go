package hub

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/runtimehost/runtime-host/internal/host/hub/state"
	"github.com/runtimehost/runtime-host/internal/host/registry"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// summaryBytes is how much of the end of a turn's output the host reports.
const summaryBytes = 4 << 10

// follow is the wait for what becomes of a spec that is in its worker's ledger.
type follow struct {
	state.Dispatch
	stop func() // ends the wait, with no lock held
}

func (h *Hub) follow(dispatchID string) {
	d, open := h.store.durable.Dispatches[dispatchID]
	if open && h.follows[dispatchID] == nil && !h.draining {
		f := &follow{Dispatch: d}
		h.follows[dispatchID] = f
		h.env.Go(func() { h.awaitFate(f, 0) })
	}
}

func (h *Hub) unfollow(dispatchID string) {
	if f := h.follows[dispatchID]; f != nil && f.stop != nil {
		h.mu.Later(f.stop)
	}
	delete(h.follows, dispatchID)
}

// acquire is Acquire, with errGone for a session that is no more.
func (h *Hub) acquire(sessionID string) (registry.Session, error) {
	s, err := h.Sessions.Acquire(sessionID)
	if errors.Is(err, protocol.ErrNotFound) {
		err = errGone
	}
	return s, err
}

func (h *Hub) awaitFate(f *follow, delay time.Duration) {
	conclude := func(verdict state.Verdict, err error) {
		switch {
		case err == nil:
			h.reportFor(f.DispatchID, verdict)
		case errors.Is(err, errGone), errors.Is(err, protocol.ErrSessionDamaged):
			h.reportFor(f.DispatchID, failure(err))
		case !errors.Is(err, protocol.ErrHostDraining): // which leaves it to the next host
			h.env.After(longer(delay), func() { h.awaitFate(f, longer(delay)) })
		}
	}
	s, err := h.acquire(f.Worker)
	if err != nil {
		conclude(state.Verdict{}, err)
		return
	}
	release := sync.OnceFunc(s.Release)
	cancel := s.AwaitFate(f.Spec, func(fate runner.Fate, err error) {
		h.env.Go(func() { // so that the worker's next commit doesn't wait for this read
			var verdict state.Verdict
			if err == nil {
				verdict, err = verdictOn(s.Runner, fate)
			}
			release()
			conclude(verdict, err)
		})
	})
	stop := func() {
		cancel()
		release()
	}
	h.locked(func() {
		if f.stop = stop; h.follows[f.DispatchID] != f {
			h.mu.Later(stop)
		}
	})
}

func (h *Hub) reportFor(dispatchID string, verdict state.Verdict) {
	h.chore(0, func(s *state.Step) (*state.Event, error) { return s.ReportFor(dispatchID, verdict) })
}

func failure(cause error) state.Verdict {
	why := cause.Error()
	if refusal, ok := errors.AsType[*protocol.Error](cause); ok {
		why = refusal.Message
	}
	return state.Verdict{Outcome: protocol.ReportFailed, Why: why}
}

func verdictOn(r *runner.Runner, fate runner.Fate) (state.Verdict, error) {
	verdict, turn := state.Verdict{Outcome: protocol.ReportFailed}, fate.Turn
	switch {
	case fate.State == protocol.MessageStateRetracted:
		verdict.Why = "the spec was retracted from the worker's queue"
		return verdict, nil
	case fate.State != protocol.MessageStateAdmitted:
		verdict.Why = "the spec is not in the worker's ledger"
		return verdict, nil
	case turn.Status == protocol.StatusCompleted:
		verdict.Outcome = protocol.ReportCompleted
	case turn.Status == protocol.StatusCancelled:
		verdict.Why = fmt.Sprintf("the turn was cancelled: %s", turn.AbortSource)
	case turn.FailureClass == protocol.FailureExitCode && turn.ExitCode != nil:
		verdict.Why = fmt.Sprintf("exit code %d", *turn.ExitCode)
	default:
		verdict.Why = cmp.Or(turn.Message, turn.Signal, string(turn.FailureClass))
	}
	var err error
	verdict.Output, err = endOfOutput(r, turn.TurnID)
	return verdict, err
}

// endOfOutput reads a turn backwards, in growing steps, until it has enough.
func endOfOutput(r *runner.Runner, turnID string) (string, error) {
	turn, err := r.PastTurn(turnID)
	var tail []byte
	for end, step := turn.LastSeq, int64(16); err == nil && end > turn.FirstSeq && len(tail) < summaryBytes; end, step = end-step, 4*step {
		var earlier []byte
		earlier, err = outputBetween(r, max(end-step, turn.FirstSeq), end)
		tail = lastBytes(slices.Concat(earlier, tail))
	}
	if len(tail) == summaryBytes { // the cut may have split a character
		tail = utf8cut.TrimPartialStart(tail)
	}
	return strings.ToValidUTF8(string(tail), "\ufffd"), err
}

func lastBytes(data []byte) []byte { return data[max(0, len(data)-summaryBytes):] }

// outputBetween returns the end of what a transcript has of the events from first up to, but without, end.
func outputBetween(r *runner.Runner, first, end int64) (output []byte, err error) {
	from, err := r.Locate(first)
	if err != nil {
		return nil, err
	}
	_, err = r.Read(from, func(record storage.Record) bool {
		var e protocol.Event
		_ = e.UnmarshalJSON(record.JSON) // a failure leaves no output
		if o, ok := e.Body.(*protocol.Output); ok && o.Stream != protocol.StreamThought && o.Stream != protocol.StreamUpdate {
			output = lastBytes(append(output, o.Bytes()...))
		}
		return record.Next.Seq < end
	})
	return output, err
}
