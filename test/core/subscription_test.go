package core_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestASubscriptionStartsWhereItsTranscriptSays(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s := shelltest.New(t, h)
	var beforeTurn []int64
	for range 3 {
		beforeTurn = append(beforeTurn, s.Snapshot().Seq)
		s.Run("echo x")
	}
	now := s.Snapshot()
	starts := map[*protocol.Transcript]int64{
		nil: now.Seq, {Kind: protocol.TranscriptNone}: now.Seq,
		client.After(0): 0, client.After(3): 3, client.After(now.Seq): now.Seq,
		client.Tail(0): now.Seq, client.Tail(1): beforeTurn[2], client.Tail(2): beforeTurn[1], client.Tail(9): beforeTurn[0],
	}
	wires := map[*hosttest.Wire]int64{}
	for transcript, after := range starts {
		w := h.Wire()
		w.Request("subscription.open", &protocol.SubscriptionOpenInput{SessionID: s.ID, Transcript: transcript})
		var opened protocol.SubscriptionOpenResult
		err := w.Next().(*protocol.Response).Result.(protocol.Raw).Decode(&opened) // the response comes first
		shelltest.Equal(t, "the snapshot", hosttest.Must(opened, err)(t).Snapshot, now)
		wires[w] = after
	}
	s.Run("echo y")
	events := s.Events()
	for w, after := range wires {
		for _, want := range events[after:] {
			shelltest.Equal(t, "the next event", w.Next().(*protocol.EventFrame).Event, want)
		}
	}
}

func TestTheFoldOfEventsIsTheHostsSnapshot(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s := shelltest.New(t, h, shelltest.Steerable)
	fold := s.Snapshot()
	agrees := func(when string) {
		t.Helper()
		want := s.Snapshot()
		for _, event := range s.Events()[fold.Seq:want.Seq] {
			fold.Apply(event)
		}
		shelltest.Equal(t, when, fold, want)
	}
	turn, gate := s.Hold("exit 1")
	a, b := s.Submit("a", "sleep 3600").EntryID, s.Submit("b", "true").EntryID
	shelltest.Do(s, protocol.OpSubmit, steer(s, "c", "steering", turn.TurnID))
	agrees("with a queue")
	shelltest.Do(s, protocol.OpQueueReorder, protocol.QueueReorderInput{SessionID: s.ID, EntryIDs: []string{b, a}})
	shelltest.Do(s, protocol.OpQueueEdit, protocol.QueueEditInput{SessionID: s.ID, EntryID: b, Content: protocol.Content{Text: "sleep 3600"}})
	agrees("after changes to it")
	gate.Open()
	s.Wait(turn.TurnID)
	agrees("after a failure")
	s.Resume()
	agrees("after an admission")
	h.Kill()
	h.Start()
	agrees("after a crash")
	shelltest.Do(s, protocol.OpQueueRetract, protocol.QueueRetractInput{SessionID: s.ID})
	agrees("after the pause ended by itself")
	shelltest.Equal(t, "the pause", fold.Queue.PausedBy, "")
}

// rest reads a subscription to its end, and returns its events and the reason.
func rest(w *hosttest.Wire) (events []protocol.Event, reason protocol.CloseReason) {
	for {
		switch frame := w.Next().(type) {
		case *protocol.EventFrame:
			events = append(events, frame.Event)
		case *protocol.ClosedFrame:
			return events, frame.Reason
		default:
			return events, ""
		}
	}
}

func subscribe(t *testing.T, w *hosttest.Wire, s *shelltest.Session) string {
	return hosttest.Must(hosttest.Call(w, protocol.OpSubscriptionOpen, protocol.SubscriptionOpenInput{SessionID: s.ID}))(t).SubscriptionID
}

func TestRemovalClosesSubscriptionsAndFreesTheNameButNotTheID(t *testing.T) {
	t.Parallel()
	h, ctx := hosttest.Start(t), hosttest.Context(t)
	named := func(in *protocol.SessionCreateInput) { in.Name = "work" }
	s, w := shelltest.New(t, h, named), h.Wire()
	shelltest.Refused(t, shelltest.Err(s.Client.CreateSession(ctx, protocol.SessionCreateInput{Name: "work"})), protocol.ErrAlreadyExists)
	s.Hold("")
	subscribe(t, w, s)
	for range 2 {
		shelltest.Do(s, protocol.OpSessionRemove, protocol.SessionInput{SessionID: s.ID})
	}
	_, reason := rest(w)
	shelltest.Equal(t, "the reason", reason, protocol.ClosedSessionRemoved)
	if _, err := os.Stat(s.Dir); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("the session's files: %v", err)
	}
	h.Restart()
	shelltest.Refused(t, shelltest.Err(s.Client.CreateSession(ctx, protocol.SessionCreateInput{SessionID: s.ID})), protocol.ErrOperationConflict)
	shelltest.New(t, h, named)
}

func TestAClosedSubscriptionIsSilent(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s, w := shelltest.New(t, h), h.Wire()
	hosttest.Must(hosttest.Call(w, protocol.OpSubscriptionClose, protocol.SubscriptionCloseInput{SubscriptionID: subscribe(t, w, s)}))(t)
	s.Run("echo x")
	h.Stop()
	shelltest.Equal(t, "the next frame", w.Next(), nil)
}

func TestASlowReaderMissesNothingAndHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s, slow := shelltest.New(t, h), h.Wire()
	subscribe(t, slow, s)
	s.Run("yes é😀 | head -n 500000")
	var output strings.Builder
	for seq, last := int64(2), s.Snapshot().Seq; seq <= last; seq++ {
		event := slow.Next().(*protocol.EventFrame).Event
		shelltest.Equal(t, "the seq", event.Seq, seq)
		if body, ok := event.Body.(*protocol.Output); ok {
			output.WriteString(body.Text)
		}
	}
	if output.String() != strings.Repeat("é😀\n", 500_000) {
		t.Fatalf("the text has %d bytes, or other ones", output.Len())
	}
}

func TestAHalfCloseEndsWaitsAndSubscriptionsAndNothingElse(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s, w := shelltest.New(t, h), h.Wire()
	turn, _ := s.Hold("")
	subscribe(t, w, s)
	w.Request("turn.wait", &protocol.TurnInput{SessionID: s.ID, TurnID: turn.TurnID})
	input := s.Message("m", "true")
	input.Origin = w.Origin()
	submit := w.Request("turn.message.submit", &input)
	query := w.Request("message.query", &protocol.MessageQueryInput{SessionID: s.ID, MessageID: "m"})
	_ = w.Conn.CloseWrite()

	var where protocol.MessageQueryResult
	err := errors.Join(w.Await(submit, nil), w.Await(query, &where))
	shelltest.Equal(t, "the message", hosttest.Must(where, err)(t).State, protocol.MessageStateQueued)
	for frame := w.Next(); frame != nil; frame = w.Next() {
		if _, ok := frame.(*protocol.EventFrame); !ok {
			t.Fatalf("then came %#v", frame)
		}
	}

	w = h.Wire() // a client that goes altogether
	input.MessageID = "n"
	w.Request("turn.message.submit", &input)
	w.Conn.Close()
	hosttest.Eventually(t, "its message", func() bool { return s.Where("n") == protocol.MessageStateQueued })
	shelltest.Equal(t, "the turn", s.Snapshot().Turn.Status, protocol.StatusRunning)
}
