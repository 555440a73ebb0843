package sim

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/protocol"
)

// turnRecord is what a ledger says of a turn that has started.
type turnRecord struct {
	runID     string
	started   protocol.Event
	surviveMs int64 // the least while it was on
	// stretches holds its output by stream, with a new one after each gap.
	stretches     []map[string][]byte
	kept, dropped int64
	// head is how much was kept before the cap was reached.
	head        int64
	capped, raw bool
	steering    []string
	stopping    bool
	// parkedIn is the host that gave up its agent meanwhile, if any.
	parkedIn string
	// concluded is the event that fixed its outcome.
	concluded protocol.Event
	outcome   *protocol.Turn
}

func (l *ledger) turns() (turns []*turnRecord) {
	var surviveMs int64
	t := new(turnRecord)
	conclude := func(e protocol.Event, outcome protocol.Turn) {
		if t.outcome == nil {
			t.concluded, t.outcome = e, &outcome
		}
	}
	for _, e := range l.events {
		switch b := e.Body.(type) {
		case *protocol.SessionCreated:
			surviveMs = b.Session.SurviveMs
		case *protocol.SessionUpdated:
			surviveMs, t.surviveMs = b.Session.SurviveMs, min(t.surviveMs, b.Session.SurviveMs)
		case *protocol.TurnAdmitted:
			t = &turnRecord{surviveMs: surviveMs, stretches: []map[string][]byte{{}}}
		case *protocol.TurnStarted:
			t.runID, t.started, turns = b.RunID, e, append(turns, t)
		case *protocol.Output:
			data, _ := base64.StdEncoding.DecodeString(b.Base64)
			data, last := append(data, b.Text...), t.stretches[len(t.stretches)-1]
			last[b.Stream], t.kept, t.raw = append(last[b.Stream], data...), t.kept+int64(len(data)), t.raw || b.Base64 != ""
		case *protocol.OutputCapped:
			t.capped, t.head = true, t.kept
		case *protocol.OutputDropped:
			t.stretches, t.dropped = append(t.stretches, map[string][]byte{}), t.dropped+b.Bytes
		case *protocol.SteeringMessage:
			t.steering = append(t.steering, b.Content.Text)
		case *protocol.SessionStateChanged:
			if (b.State == protocol.StateParked || b.State == protocol.StateAborted) && t.outcome == nil {
				t.parkedIn = e.HostEpoch
			}
		case *protocol.TurnStopping:
			t.stopping = true
		case *protocol.TurnFinalizing:
			conclude(e, b.Turn)
		case *protocol.TurnEnded:
			conclude(e, b.Turn)
		}
	}
	return turns
}

// checkChildren compares a ledger with what the session's children really did.
func (s *sessions) checkChildren(id string, l *ledger, at checkTime) {
	w := s.w
	fail := func(about any, problem string) {
		if problem != "" {
			w.failf("session %s, %v: %s\n%s", id, about, problem, l.excerpt())
		}
	}
	for _, t := range l.turns() {
		if w.hostOf(t.started).heldUntil.After(t.started.At) && !w.wentBack {
			fail(t.runID, "a held host started it")
		}
		if t.outcome != nil && t.outcome.FailureClass == protocol.FailureHostRestarted && !w.excuses(id, t) {
			fail(t.runID, "it failed with its host, though it could have gone on")
		}
		k := w.machine.works[t.runID]
		if k == nil {
			continue
		}
		// No host reads on in the spool of an agent that is parked.
		givenUp := t.parkedIn != "" && t.outcome != nil && t.parkedIn != t.concluded.HostEpoch && k.hosts[t.parkedIn]
		whole := t.outcome != nil && !k.torn && !givenUp && (k.hosts[t.concluded.HostEpoch] || !k.lost)
		if fail(t.runID, t.checkOutput(k, whole)); whole {
			fail(t.runID, t.checkOutcome(k))
			fail(t.runID, t.checkSteering(k, l))
		}
		if s.recovered && t.outcome == nil && k.outcome == nil && !k.ending {
			fail(t.runID, t.checkOwed(k))
		}
		if at == afterAllWork && whole && k.hosts[t.concluded.HostEpoch] && t.concluded.HostEpoch != t.started.HostEpoch {
			w.seen["turn read whole by several hosts"]++
			w.seen["such a turn with a gap"] += min(int(t.dropped), 1)
		}
	}
	said := l.said()
	for _, c := range w.machine.children {
		if c.session.SessionID == id {
			fail(fmt.Sprint("child ", c.number), said.check(c, at == afterAllWork && !c.lost && !c.unread, s.recovered))
		}
	}
}

func (l *ledger) excerpt() string {
	var text strings.Builder
	for _, line := range l.lines[max(0, len(l.lines)-40):] {
		fmt.Fprintf(&text, "%.500s\n", line)
	}
	return text.String()
}

func (w *world) hostOf(e protocol.Event) *host {
	return w.epochs[slices.IndexFunc(w.epochs, func(h *host) bool { return h.Epoch == e.HostEpoch })]
}

// excuses reports whether one of the hosts that a turn has had ended in a way that it need not survive.
func (w *world) excuses(sessionID string, t *turnRecord) bool {
	for i := slices.Index(w.epochs, w.hostOf(t.started)); w.epochs[i] != w.hostOf(t.concluded); i++ {
		h := w.epochs[i]
		if !h.handedOver && (t.surviveMs == 0 || t.parkedIn == h.Epoch) || slices.Contains(w.machine.mishaps[sessionID], i) || slices.Contains(w.machine.mishaps[""], i) {
			return true
		}
	}
	return w.machine.givenUp[t.runID] && w.machine.works[t.runID] == nil
}

// checkOutput wants each byte once and in order, or counted as dropped. Unless whole, the end may be missing.
func (t *turnRecord) checkOutput(k *work, whole bool) (problem string) {
	var wrote int64
	valid := true
	for _, stream := range []string{protocol.StreamStdout, protocol.StreamStderr, protocol.StreamMessage, protocol.StreamThought} {
		rest := k.wrote[stream]
		wrote, valid = wrote+int64(len(rest)), valid && (!t.raw || utf8.Valid(rest))
		for i, stretch := range t.stretches {
			at := bytes.Index(rest, stretch[stream])
			if at < 0 || at > 0 && i == 0 || whole && i == len(t.stretches)-1 && !bytes.HasSuffix(rest, stretch[stream]) {
				return fmt.Sprintf("its %s has %.300q after %d gaps, and the child wrote %.300q", stream, stretch[stream], i, rest)
			}
			rest = rest[at+len(stretch[stream]):]
		}
	}
	switch limit := k.job.Session.MaxOutputBytes; {
	case t.kept+t.dropped > wrote || whole && t.kept+t.dropped < wrote:
		return fmt.Sprintf("%d bytes are kept and %d dropped, of %d", t.kept, t.dropped, wrote)
	case t.head > limit || t.kept > limit+protocol.OutputTailBytes || !t.capped && t.kept > limit:
		return fmt.Sprintf("%d bytes are kept, %d of them before output_capped, with a cap of %d", t.kept, t.head, limit)
	case t.capped && wrote <= limit, t.dropped > 0 && !t.capped && !t.stopping:
		return fmt.Sprintf("%d bytes were capped at %d, or %d of them dropped without that", wrote, limit, t.dropped)
	case t.raw && valid && !k.torn:
		return "a character was cut in two"
	}
	return ""
}

func (t *turnRecord) checkOutcome(k *work) (problem string) {
	got, limit := t.outcome, protocol.Millis(k.job.Session.TurnTimeoutMs)
	if k.outcome == nil {
		return "it has an outcome while its child still works"
	}
	want := *k.outcome
	switch {
	case t.stopping:
		want.Failure = ""
	case got.FailureClass == protocol.FailureTimeout && k.stopped && limit > 0 && (t.concluded.At.Sub(t.started.At) >= limit || k.w.wentBack):
		want.Failure = protocol.FailureTimeout
	}
	recorded, _ := json.Marshal([]any{got.FailureClass, got.ExitCode, got.Signal, got.StopReason})
	if truth, _ := json.Marshal([]any{want.Failure, want.ExitCode, want.Signal, want.StopReason}); !bytes.Equal(recorded, truth) {
		return fmt.Sprintf("its outcome is recorded as %s, and was %s", recorded, truth)
	}
	return ""
}

// checkSteering holds an agent and the ledger to the same messages. A message that it took and that stayed queued would reach it again.
func (t *turnRecord) checkSteering(k *work, l *ledger) (problem string) {
	if k.role != backend.RoleAgent {
		return ""
	}
	for _, text := range t.steering {
		if !k.steered[text[:36]] {
			return "the agent never took the steering " + text
		}
	}
	for id := range k.steered {
		if state := l.messages[id]; state != protocol.MessageStateSteered && state != protocol.MessageStateRetracted {
			return fmt.Sprintf("the agent took the steering %s, which is %s", id, state)
		}
	}
	return ""
}

// checkOwed is for a host with nothing left to do: the child must have all that was recorded for it.
func (t *turnRecord) checkOwed(k *work) (problem string) {
	if k.keys[backend.StopKey(t.runID)] && k.role == backend.RoleAgent {
		return ""
	}
	if t.stopping || k.keys[backend.StopKey(t.runID)] {
		return "its stop has not reached the child"
	}
	for _, text := range t.steering {
		if k.role == backend.RoleCommand && !k.steered[text] {
			return "the child has not been given the steering " + text
		}
	}
	return ""
}

// said holds the tokens in a ledger by child, in their order.
type said struct {
	updates, logs, questions map[int][]int
	hooks                    map[int][]protocol.HookResult
	// closed has the keys of the questions that are closed.
	closed map[int][]string
}

func (l *ledger) said() said {
	s := said{map[int][]int{}, map[int][]int{}, map[int][]int{}, map[int][]protocol.HookResult{}, map[int][]string{}}
	parse := func(text string) (child, n int) {
		_, token, _ := strings.Cut(text, "child ")
		if _, err := fmt.Sscanf(token, "%d says %d", &child, &n); err != nil {
			return -1, 0
		}
		return child, n
	}
	add := func(to map[int][]int, text string) {
		child, n := parse(text)
		to[child] = append(to[child], n)
	}
	keys := map[string]string{}
	opened := func(b *protocol.InteractionOpened) {
		keys[b.Interaction.InteractionID] = b.ReplyTo
		add(s.questions, b.ReplyTo)
	}
	closed := func(id string) {
		child, _ := parse(keys[id])
		s.closed[child] = append(s.closed[child], keys[id])
	}
	for _, e := range l.events {
		switch b := e.Body.(type) {
		case *protocol.AgentUpdate:
			add(s.updates, string(b.Update))
		case *protocol.AgentLog:
			add(s.logs, b.Text)
		case *protocol.InteractionOpened:
			opened(b)
		case *protocol.LateInteractionOpened:
			opened(&b.InteractionOpened)
		case *protocol.InteractionClosed:
			closed(b.InteractionID)
		case *protocol.LateInteractionClosed:
			closed(b.InteractionID)
		case *protocol.HookFinished:
			child, _ := parse(b.Message)
			s.hooks[child] = append(s.hooks[child], b.Result)
		}
	}
	return s
}

// check wants nothing twice, and with whole nothing missing. With owed, a running agent must have all its answers.
func (s said) check(c *child, whole, owed bool) (problem string) {
	switch p := c.program.(type) {
	case *hook:
		got := s.hooks[c.number]
		if len(got) > 1 || len(got) == 1 && got[0] != p.outcome.Result || len(got) == 0 && whole && !c.expired {
			return fmt.Sprintf("the hook %s is recorded as %v, and was %s", p.occasion, got, p.outcome.Result)
		}
	case *agent:
		updates, logs, questions := s.updates[c.number], s.logs[c.number], s.questions[c.number]
		if !countsUp(updates) || !countsUp(logs) || whole && (len(updates) < p.updates || len(logs) < p.logs) {
			return fmt.Sprintf("of its %d updates the ledger has %v, and of its %d lines of log %v", p.updates, updates, p.logs, logs)
		}
		for n, key := range p.asked {
			at := slices.Index(questions, n)
			if at >= 0 && slices.Contains(questions[at+1:], n) || at < 0 && whole && !c.w.machine.refused[key] {
				return fmt.Sprintf("its question %d is not once among %v", n, questions)
			}
		}
		for _, key := range s.closed[c.number] {
			if owed && !c.gone && !c.ending && !c.keys[key] {
				return "it has not been given the answer to: " + key
			}
		}
	}
	return ""
}

func countsUp(numbers []int) bool {
	for i, n := range numbers {
		if n != i {
			return false
		}
	}
	return true
}

// checkUnwanted is for a survivor that no session takes up, which must not be a resident agent.
func (s *sessions) checkUnwanted(c *child) {
	id := c.session.SessionID
	if c.unread = c.role == backend.RoleAgent; !c.unread || s.removing[id] {
		return
	}
	var folded protocol.Snapshot
	for _, e := range s.w.ledger(id).events {
		folded.Apply(e)
	}
	isAgent := func(other *child) bool { return other.session.SessionID == id && other.role == backend.RoleAgent }
	if folded.Session.Resident && !slices.ContainsFunc(s.w.machine.children[c.number+1:], isAgent) {
		s.w.failf("the agent %d of %s is resident, and was not adopted", c.number, id)
	}
}
