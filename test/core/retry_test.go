package core_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
)

type fields = map[string]any

func with(input fields, name string, value any) fields {
	input = maps.Clone(input)
	input[name] = value
	return input
}

// call returns the host's answer as JSON.
func call(w *hosttest.Wire, operation string, input any) (string, error) {
	var result json.RawMessage
	err := w.Await(w.Request(operation, input), &result)
	return string(result), err
}

func notRecorded(t *testing.T, err error) {
	t.Helper()
	shelltest.Equal(t, "recorded", shelltest.Refused(t, err, protocol.ErrOutcomeUnknown).Recorded, new(false))
}

// Each mutation goes through every row of the table of retries, on other connections and after a crash.
func TestEveryMutationFollowsTheTableOfRetries(t *testing.T) {
	t.Parallel()
	text := func(s string) fields { return fields{"text": s} }
	// Each is given a paused queue of two entries, and returns an input and a change to it.
	for operation, inputs := range map[string]func(s *shelltest.Session, a, b string) (input, other fields){
		"session.create": func(*shelltest.Session, string, string) (fields, fields) {
			return fields{"sessionId": "11111111-2222-4333-8444-555555555555", "name": "one"}, fields{"name": "two"}
		},
		"session.update": func(*shelltest.Session, string, string) (fields, fields) {
			return fields{"updateId": "x", "onFailure": "continue"}, fields{"onFailure": "pause"}
		},
		"turn.start": func(*shelltest.Session, string, string) (fields, fields) {
			return fields{"turnId": "x", "content": text("true")}, fields{"content": text("false")}
		},
		"turn.message.submit": func(*shelltest.Session, string, string) (fields, fields) {
			return fields{"messageId": "x", "content": text("true"), "placement": "next_turn"}, fields{"placement": "current_turn"}
		},
		"turn.interrupt": func(s *shelltest.Session, _, _ string) (fields, fields) {
			turn, _ := s.Hold("")
			return fields{"interruptId": "x", "turnId": turn.TurnID, "runId": turn.RunID}, fields{"runId": "other"}
		},
		"queue.retract": func(*shelltest.Session, string, string) (fields, fields) {
			return fields{"retractId": "x"}, fields{"entryIds": []string{}}
		},
		"queue.entries.reorder": func(_ *shelltest.Session, a, b string) (fields, fields) {
			return fields{"reorderId": "x", "entryIds": []string{b, a}}, fields{"entryIds": []string{a, b}}
		},
		"queue.entry.edit": func(_ *shelltest.Session, a, b string) (fields, fields) {
			return fields{"editId": "x", "entryId": a, "content": text("new")}, fields{"entryId": b}
		},
		"queue.pause": func(*shelltest.Session, string, string) (fields, fields) {
			return fields{"pauseId": "x"}, fields{"pauseId": "a"} // a message's id
		},
		"queue.resume": func(*shelltest.Session, string, string) (fields, fields) {
			return fields{"resumeId": "x"}, fields{"resumeId": "a"}
		},
	} {
		t.Run(operation, func(t *testing.T) {
			t.Parallel()
			h := hosttest.Start(t)
			s := shelltest.New(t, h)
			s.Pause()
			input, change := inputs(s, s.Submit("a", "true").EntryID, s.Submit("b", "true").EntryID)
			if input["sessionId"] == nil {
				input["sessionId"] = s.ID
			}
			input["originHostEpoch"] = h.Info.HostEpoch
			other := maps.Clone(input)
			maps.Copy(other, change)

			before := s.Snapshot()
			notRecorded(t, shelltest.Err(call(h.Wire(), operation, with(input, "originHostEpoch", "old"))))
			shelltest.Equal(t, "after an old epoch's new id", s.Snapshot(), before)
			shelltest.Equal(t, "the sessions", len(shelltest.Do(s, protocol.OpSessionList, protocol.SessionListInput{}).Sessions), 1)

			first := hosttest.Must(call(h.Wire(), operation, input))(t)
			switch operation {
			case "turn.start": // its retry shows the turn as it is now
				first = fmt.Sprintf(`{"kind":"started","turn":%s}`, hosttest.Must(json.Marshal(s.Wait("x")))(t))
			case "queue.resume":
				s.Drain()
			}
			before = s.Snapshot()
			for range 2 {
				w := h.Wire()
				for _, epoch := range []any{input["originHostEpoch"], h.Info.HostEpoch} {
					shelltest.Equal(t, "a retry", hosttest.Must(call(w, operation, with(input, "originHostEpoch", epoch)))(t), first)
					shelltest.Refused(t, shelltest.Err(call(w, operation, with(other, "originHostEpoch", epoch))), protocol.ErrOperationConflict)
				}
				h.Kill()
				h.Start()
				shelltest.Equal(t, "after the retries", s.Snapshot(), before)
			}
		})
	}
}

func TestAnOldEpochChangesNothingThroughAMutationWithoutAnID(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s, w := shelltest.New(t, h), h.Wire()
	turn, _ := s.Hold("")
	before, old := s.Snapshot(), fields{"originHostEpoch": "old"}
	session := with(old, "sessionId", s.ID)
	stop := with(with(session, "turnId", turn.TurnID), "runId", turn.RunID)
	for operation, input := range map[string]fields{"turn.stop": stop, "session.remove": session, "session.kill": session, "host.shutdown": old, "host.restart": old} {
		notRecorded(t, shelltest.Err(call(w, operation, input)))
		shelltest.Equal(t, "after "+operation, s.Snapshot(), before)
	}
	stopped := hosttest.Must(call(w, "turn.stop", with(stop, "originHostEpoch", nil)))(t)
	shelltest.Equal(t, "a stop that the ledger proves", hosttest.Must(call(w, "turn.stop", stop))(t), stopped)
}

func TestInputIsComparedByMeaning(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s, w := shelltest.New(t, h), h.Wire()
	s.Pause()
	first := s.Submit("m", "true")
	var again protocol.SubmitResult
	err := w.Await(w.Request("turn.message.submit", fmt.Sprintf(`{"placement":"next_turn","env":{"A":"b"},"expectedTurnId":null,"originHostEpoch":"old",
		"content":{"quotes":[],"attachments":[],"displayText":"true","text":"true"},"messageId":"m","sessionId":%q}`, strings.ToUpper(s.ID))), &again)
	shelltest.Equal(t, "the retry", hosttest.Must(again, err)(t), first)
}

func TestConcurrentRetriesOfAnInterruptGetOneAnswer(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s := shelltest.New(t, h, func(in *protocol.SessionCreateInput) { in.StopGraceMs = new(int64(3_600_000)) })
	ready, dying := hosttest.NewGate(t), hosttest.NewGate(t)
	turn := s.Start("trap '" + dying.Script() + "; exit 0' TERM; " + ready.Script())
	ready.AwaitReached()
	s.Submit("waiting", "true")

	wires := []*hosttest.Wire{h.Wire(), h.Wire(), h.Wire(), h.Wire()}
	input := protocol.TurnInterruptInput{Origin: wires[0].Origin(), SessionID: s.ID, InterruptID: "i", TurnID: turn.TurnID, RunID: turn.RunID}
	for _, w := range wires {
		w.Request("turn.interrupt", &input)
	}
	dying.AwaitReached()
	for _, w := range wires { // a second round, while the first is at work
		w.Request("turn.interrupt", &input)
		hosttest.Must(call(w, "host.status", nil))(t)
	}
	dying.Open()

	want := hosttest.Must(hosttest.Call(h.Wire(), protocol.OpTurnInterrupt, input))(t)
	for _, w := range wires {
		for _, id := range []int64{1, 2} {
			var got protocol.TurnInterruptResult
			err := w.Await(id, &got)
			shelltest.Equal(t, "an answer", hosttest.Must(got, err)(t), want)
		}
	}
	shelltest.Equal(t, "the retracted", shelltest.MessageIDs(want.Retracted), []string{"waiting"})
	shelltest.Equal(t, "the status, though the child exited 0", want.Turn.Status, protocol.StatusCancelled)
	events := s.Events()
	shelltest.Equal(t, "retracts and stops", len(shelltest.Bodies[*protocol.QueueRetracted](events))+len(shelltest.Bodies[*protocol.TurnStopping](events)), 2)
	input.InterruptID = "late"
	shelltest.Refused(t, shelltest.Err(hosttest.Call(wires[0], protocol.OpTurnInterrupt, input)), protocol.ErrOperationConflict)
}
