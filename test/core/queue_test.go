// Package core_test checks the host's promises end to end: the built binary, and several clients at once.
package core_test

import (
	"slices"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
)

func steer(s *shelltest.Session, id, text, expectedTurnID string) protocol.SubmitInput {
	input := s.Message(id, text)
	input.Placement, input.ExpectedTurnID = protocol.CurrentTurn, expectedTurnID
	return input
}

// readUntil returns a subscription's events up to and including seq.
func readUntil(t *testing.T, from *client.Subscription, seq int64) (events []protocol.Event) {
	t.Helper()
	for ctx := hosttest.Context(t); from.Seq() < seq; {
		events = append(events, hosttest.Must(from.Next(ctx))(t))
	}
	return events
}

func TestSteeringIsEchoedToSubscribersAndRecordedOnce(t *testing.T) {
	t.Parallel()
	h, ctx := hosttest.Start(t), hosttest.Context(t)
	s := shelltest.New(t, h, shelltest.Steerable)
	watcher := hosttest.Must(h.Client().Subscribe(ctx, s.ID, nil))(t)
	turn := s.Start(`read a; read b; echo "$a, $b"`)

	first := shelltest.Do(s, protocol.OpSubmit, steer(s, "a", "left", turn.TurnID))
	shelltest.Equal(t, "the disposition", first.Disposition, protocol.DispositionSteering)
	shelltest.Equal(t, "a retry by another client", hosttest.Must(h.Client().Submit(ctx, steer(s, "a", "left", turn.TurnID)))(t), first)
	shelltest.Do(s, protocol.OpSubmit, steer(s, "b", "right", ""))
	s.Wait(turn.TurnID)

	shelltest.Equal(t, "what the child read", s.Output(turn.TurnID), "left, right\n")
	want := []*protocol.SteeringMessage{
		{TurnID: turn.TurnID, MessageID: "a", Content: protocol.Content{Text: "left"}},
		{TurnID: turn.TurnID, MessageID: "b", Content: protocol.Content{Text: "right"}},
	}
	shelltest.Equal(t, "the ledger", shelltest.Bodies[*protocol.SteeringMessage](s.Events()), want)
	shelltest.Equal(t, "the echo", shelltest.Bodies[*protocol.SteeringMessage](readUntil(t, watcher, s.Snapshot().Seq)), want)

	old := steer(s, "a", "left", turn.TurnID)
	old.OriginHostEpoch = h.Info.HostEpoch
	h.Restart()
	refusal := shelltest.Refused(t, shelltest.Err(hosttest.Call(h.Wire(), protocol.OpSubmit, old)), protocol.ErrOutcomeUnknown)
	shelltest.Equal(t, "recorded", refusal.Recorded, new(true))
}

func TestSteeringThatIsNotTakenGoesFirstOrIsRetracted(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t, "--max-running", "1")
	_, gate := shelltest.New(t, h).Hold("")
	s := shelltest.New(t, h, shelltest.Steerable)
	turn := s.Start("echo never >>runs") // it has no slot, and so no child to take steering
	s.Submit("later", "echo later >>runs")
	shelltest.Do(s, protocol.OpSubmit, steer(s, "loose", "echo loose >>runs", ""))
	shelltest.Do(s, protocol.OpSubmit, steer(s, "bound", "echo bound >>runs", turn.TurnID))
	shelltest.Equal(t, "the steering", shelltest.MessageIDs(s.Snapshot().Queue.Steering), []string{"loose", "bound"})

	shelltest.Do(s, protocol.OpTurnStop, protocol.TurnStopInput{SessionID: s.ID, TurnID: turn.TurnID, RunID: turn.RunID})
	gate.Open()
	s.Drain()
	shelltest.Equal(t, "the runs", s.Words("runs"), []string{"loose", "later"})
	shelltest.Equal(t, "the bound message", s.Where("bound"), protocol.MessageStateRetracted)
	shelltest.Refused(t, shelltest.Err(s.Client.Submit(hosttest.Context(t), steer(s, "late", "x", turn.TurnID))), protocol.ErrOperationConflict)
	shelltest.Equal(t, "the late message", s.Where("late"), protocol.MessageStateAbsent)
}

func TestReorderedFollowupsEachStartATurnAndExtendTheChain(t *testing.T) {
	t.Parallel()
	h, ctx := hosttest.Start(t), hosttest.Context(t)
	s, other := shelltest.New(t, h), h.Client()
	first, gate := s.Hold("")
	a, b := s.Submit("a", "echo a >>runs").EntryID, s.Submit("b", "echo b >>runs").EntryID
	c := shelltest.Do(s, protocol.OpSubmit, steer(s, "c", "echo c >>runs", "")).EntryID
	shelltest.Equal(t, "the queue", shelltest.MessageIDs(s.Snapshot().Queue.Followup), []string{"c", "a", "b"})
	for _, wrong := range [][]string{{}, {a, b}, {a, b, b}, {a, b, c, "d"}} {
		shelltest.Refused(t, shelltest.Err(other.ReorderEntries(ctx, protocol.QueueReorderInput{SessionID: s.ID, EntryIDs: wrong})), protocol.ErrOperationConflict)
	}
	hosttest.Must(other.ReorderEntries(ctx, protocol.QueueReorderInput{SessionID: s.ID, EntryIDs: []string{b, c, a}}))(t)
	hosttest.Must(other.EditEntry(ctx, protocol.QueueEditInput{SessionID: s.ID, EntryID: c, Content: protocol.Content{Text: "echo edited >>runs"}}))(t)
	gate.Open()
	s.Drain()

	shelltest.Equal(t, "the runs", s.Words("runs"), []string{"b", "edited", "a"})
	previous, messages := "", []string{}
	for _, link := range shelltest.Bodies[*protocol.TurnAdmitted](s.Events()) {
		shelltest.Equal(t, "the turn before "+link.UserMessageID, link.PreviousRootTurnID, previous)
		previous, messages = link.TurnID, append(messages, link.UserMessageID)
	}
	shelltest.Equal(t, "the chain", messages, []string{first.TurnID, "b", "c", "a"})
}

func TestAFailurePausesTheQueueUntilItIsResumed(t *testing.T) {
	t.Parallel()
	s := shelltest.New(t, hosttest.Start(t))
	turn, gate := s.Hold("exit 7")
	s.Submit("next", "echo next >>runs")
	gate.Open()
	shelltest.Equal(t, "the exit code", s.Wait(turn.TurnID).ExitCode, new(7))
	shelltest.Equal(t, "the pause", s.Snapshot().Queue.PausedBy, protocol.PausedByFailure)
	s.Run("echo past >>runs")
	s.Resume()
	s.Drain()
	shelltest.Equal(t, "the runs", s.Words("runs"), []string{"past", "next"})
}

func TestTurnListPagesNewestFirst(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s := shelltest.New(t, h)
	var want, got []protocol.ListedTurn
	for range 7 {
		firstSeq := s.Snapshot().Seq + 1
		want = slices.Insert(want, 0, protocol.ListedTurn{Turn: s.Run("echo x"), FirstSeq: firstSeq})
	}
	h.Restart()
	input := protocol.TurnListInput{SessionID: s.ID, Limit: 3}
	for _, more := range []bool{true, true, false} {
		page := shelltest.Do(s, protocol.OpTurnList, input)
		shelltest.Equal(t, "more", page.More, more)
		got = append(got, page.Turns...)
		input.BeforeTurnID = got[len(got)-1].TurnID
	}
	shelltest.Equal(t, "the pages", got, want)
	input.BeforeTurnID = "unknown"
	shelltest.Refused(t, shelltest.Err(s.Client.ListTurns(hosttest.Context(t), input)), protocol.ErrNotFound)
}
