//go:build syscalls && linux

// Package syscalls_test shows that the real binary writes, then syncs, and only then acts.
// No other test can: a killed process loses nothing that it left unsynced.
package syscalls_test

import (
	"testing"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// ask performs an operation under a request id that finds its answer in the trace.
func ask[I, R any](t *testing.T, w *hosttest.Wire, op protocol.Op[I, R], input I) (result R, answer step) {
	t.Helper()
	id := uuid.NewString()
	w.Send(&protocol.Request{RequestID: id, Operation: op.Name, Input: &input})
	response, ok := w.Next().(*protocol.Response)
	if !ok || !response.OK {
		t.Fatalf("%s: %+v", op.Name, response)
	}
	if err := response.Result.(protocol.Raw).Decode(&result); err != nil {
		t.Fatal(err)
	}
	answer = send(id)
	answer.name = "answer " + op.Name
	return result, answer
}

// turnStarted is the event, as strace quotes it, and not the disposition of the same name.
const turnStarted = `\"type\":\"turn_started\"`

func show(words ...string) step { return send(append(words, "subscription.session_event")...) }

// handOver is the host's request to a keeper, which carries the child's descriptors.
func handOver(text string) step { return send("SCM_RIGHTS", text) }

func TestDiskFirst(t *testing.T) {
	h, finish := startTraced(t)
	w, id, gate := h.Wire(), uuid.NewString(), hosttest.NewGate(t)
	submit := func(messageID, text string, placement protocol.Placement, env protocol.Env, want protocol.Disposition) step {
		result, answer := ask(t, w, protocol.OpSubmit, protocol.SubmitInput{
			Origin: w.Origin(), SessionID: id, MessageID: messageID, Content: protocol.Content{Text: text}, Placement: placement, Env: env,
		})
		if result.Disposition != want {
			t.Fatalf("%q is %s, not %s", text, result.Disposition, want)
		}
		return answer
	}

	_, created := ask(t, w, protocol.OpSessionCreate, protocol.SessionCreateInput{
		SessionID: id, Name: "work", Cwd: hosttest.TempDir(t), Backend: &protocol.Backend{Kind: protocol.BackendShell, Steerable: true},
	})
	events := hosttest.Must(h.Client().Subscribe(hosttest.Context(t), id, nil))(t)
	first, second, steer := uuid.NewString(), uuid.NewString(), uuid.NewString()
	// The output's text is in no message.
	started := submit(first, ": first-text; "+gate.Script()+"; read line; printf %s-output some", protocol.NextTurn, nil, protocol.DispositionTurnStarted)
	gate.AwaitReached()
	queued := submit(second, ": second-text", protocol.NextTurn, protocol.Env{"KEY": "secret-value"}, protocol.DispositionFollowup)
	steered := submit(steer, "steering-text", protocol.CurrentTurn, nil, protocol.DispositionSteering)
	gate.Open()
	for ended := 0; ended < 2; {
		if _, ok := hosttest.Must(events.Next(hosttest.Context(t)))(t).Body.(*protocol.TurnEnded); ok {
			ended++
		}
	}
	_, mailed := ask(t, w, protocol.OpMailSend, protocol.MailSendInput{Origin: w.Origin(), MailID: "m", From: "work", To: "work", Body: "mail-text"})

	calls := finish()
	sessions, staged, hub := h.Root+"/sessions", h.Root+"/staging/"+id, h.Root+"/hub"
	dir := sessions + "/" + id
	recorded := func(words ...string) []step { return []step{write(dir+"/*.jsonl", words...), sync(dir + "/*.jsonl")} }

	t.Run("a session's creation", func(t *testing.T) {
		calls.before(t, rename(dir), write(staged+"/*.jsonl", "session_created"), sync(staged+"/*.jsonl"))
		calls.before(t, rename(dir), create(staged+"/*.jsonl"), sync(staged))
		calls.before(t, created, rename(dir), sync(sessions))
		calls.before(t, created, mkdir(sessions), sync(h.Root))
	})
	t.Run("a submit that starts a turn", func(t *testing.T) {
		calls.before(t, started, recorded("turn_admitted", first)...)
		calls.before(t, show("turn_admitted", first), recorded("turn_admitted", first)...)
		calls.before(t, handOver("first-text"), recorded(turnStarted, first)...)
		calls.before(t, execute("first-text"), recorded(turnStarted, first)...)
	})
	t.Run("a queued submit", func(t *testing.T) {
		calls.before(t, queued, recorded("message_queued", second)...)
		calls.before(t, show("message_queued", second), recorded("message_queued", second)...)
		calls.before(t, handOver("second-text"), recorded(turnStarted, second)...)
		calls.before(t, execute("second-text"), recorded(turnStarted, second)...)
	})
	t.Run("a message's secrets", func(t *testing.T) {
		named := write(dir+"/*.jsonl", "secretsRef")
		calls.before(t, named, write(dir+"/secrets/*", "secret-value"), sync(dir+"/secrets/*"))
		calls.before(t, named, create(dir+"/secrets/*"), sync(dir+"/secrets"))
		calls.before(t, named, mkdir(dir+"/secrets"), sync(dir))
	})
	t.Run("steering", func(t *testing.T) {
		calls.before(t, steered, recorded("message_queued", steer)...)
		calls.before(t, send(`"steering-text\n"`), recorded("steering_message", steer)...)
	})
	t.Run("output", func(t *testing.T) {
		calls.before(t, show("some-output"), recorded("some-output")...)
	})
	t.Run("a hub mutation", func(t *testing.T) {
		calls.before(t, mailed, write(hub+"/*.jsonl", "mail-text"), sync(hub+"/*.jsonl"))
		calls.before(t, rename(hub), create(hub+".new/*.jsonl"), sync(hub+".new"))
		calls.before(t, mailed, rename(hub), sync(h.Root))
	})
}
