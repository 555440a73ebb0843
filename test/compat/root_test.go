//go:build compat

package compat_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/buildinfo"
	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
)

const (
	shellID    = "00000001-0000-4000-8000-000000000000"
	agentID    = "00000002-0000-4000-8000-000000000000"
	personID   = "00000003-0000-4000-8000-000000000000"
	subagentID = "00000004-0000-4000-8000-000000000000"
)

type object = map[string]any

// exchange is a request and the release's answer. Both are plain JSON, so that today's types add and drop nothing.
type exchange struct {
	operation     string
	input, answer object
}

func call(t *testing.T, w *hosttest.Wire, operation string, input object) (object, error) {
	t.Helper()
	var answer json.RawMessage
	if err := w.Await(w.Request(operation, string(hosttest.Must(json.Marshal(input))(t))), &answer); err != nil {
		return nil, err
	}
	return parse(t, answer), nil
}

func parse(t *testing.T, text []byte) (parsed object) {
	t.Helper()
	if err := json.Unmarshal(text, &parsed); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return parsed
}

// history is what a release's host was asked.
type history struct {
	t         *testing.T
	wire      *hosttest.Wire
	schema    schema
	names     *strings.Replacer
	exchanges []exchange
}

func (h *history) do(operation, text string, args ...any) object {
	h.t.Helper()
	input := parse(h.t, []byte(h.names.Replace(fmt.Sprintf(text, args...))))
	if h.schema.Operations[operation].Mutates {
		input["originHostEpoch"] = h.wire.Accepted.HostEpoch
	}
	answer, err := call(h.t, h.wire, operation, input)
	if err != nil {
		h.t.Fatalf("the release refused %s: %v", operation, err)
	}
	if operation == "turn.start" {
		delete(answer["turn"].(object), "status") // a retry shows the turn as it is by then
	}
	h.exchanges = append(h.exchanges, exchange{operation, input, answer})
	return answer
}

// take returns the exchanges since the last take.
func (h *history) take() []exchange {
	taken := h.exchanges
	h.exchanges = nil
	return taken
}

// fill performs each mutation that has an id, with as many fields as go together, and leaves two turns running.
func (h *history) fill() {
	h.do("session.create", `{"sessionId":$SHELL,"name":"shell","cwd":$CWD,"backend":{"kind":"shell","steerable":true},"env":{"WHO":"session"},
		"onFailure":"pause","turnTimeoutMs":3600000,"stopGraceMs":0,"maxOutputBytes":1000000,
		"hooks":[{"name":"hook","command":["/bin/sh","-c",":"],"on":["stop"]}],"hookBudgetMs":60000}`)
	h.do("session.create", `{"sessionId":$PERSON,"name":"person","backend":{"kind":"external"},"access":{"outboundTo":["*"],"inboundFrom":["*"]}}`)
	h.do("session.create", `{"sessionId":$AGENT,"name":"agent","cwd":$CWD,"parentSessionId":$PERSON,"permissions":"ask","idleTtlMs":0,
		"mode":"code","model":"large","hubTools":true,"backend":{"kind":"acp","command":[$PROGRAM],"mcpServers":[
		{"name":"tools","command":"/bin/tools","args":["x"],"env":[{"name":"KEY","value":"secret"}],"_meta":{"b":1.5,"a":[1,null,12345678901234567890]}}]}}`)
	h.do("session.spawn", `{"sessionId":$SUBAGENT,"parent":"person","name":"helper","permissions":"deny","access":{"outboundTo":["person"]}}`)
	h.do("session.update", `{"sessionId":$AGENT,"updateId":"update","onFailure":"continue","permissions":"ask","idleTtlMs":3600000,"hooks":[],"hookBudgetMs":1000}`)

	h.do("turn.message.submit", `{"sessionId":$AGENT,"messageId":"first","placement":"next_turn","content":{"text":"say é 漢 🙂; tool Read","displayText":"shown",
		"quotes":[{"text":"quoted","label":"label","sourceTurnId":"earlier"}],
		"attachments":[{"kind":"file","name":"pids","mimeType":"text/plain","bytes":1,"ref":{"kind":"workspace_file","relativePath":"agent.pids"}}]}}`)
	h.do("turn.message.submit", `{"sessionId":$AGENT,"messageId":"asks","placement":"current_turn","content":{"text":"ask Push"}}`)

	turn := h.do("turn.start", `{"sessionId":$SHELL,"turnId":"interrupted","content":{"text":"read line"},"env":{"WHO":"turn"}}`)["turn"].(object)
	h.do("turn.interrupt", `{"sessionId":$SHELL,"interruptId":"interrupt","turnId":"interrupted","runId":%q}`, turn["runId"])
	h.do("turn.start", `{"sessionId":$SHELL,"turnId":"cut-short","content":{"text":"echo $WHO >>runs; read line"}}`)
	var entries []any
	for _, id := range []string{"a", "b", "c"} {
		entries = append(entries, h.do("turn.message.submit", `{"sessionId":$SHELL,"messageId":%q,"placement":"next_turn",
			"content":{"text":"echo $WHO >>runs"},"env":{"WHO":%[1]q}}`, id)["entryId"])
	}
	h.do("queue.pause", `{"sessionId":$SHELL,"pauseId":"pause"}`)
	h.do("queue.retract", `{"sessionId":$SHELL,"retractId":"retract","entryIds":[%q]}`, entries[2])
	h.do("queue.entries.reorder", `{"sessionId":$SHELL,"reorderId":"reorder","entryIds":[%q,%q]}`, entries[1], entries[0])
	h.do("queue.entry.edit", `{"sessionId":$SHELL,"editId":"edit","entryId":%q,"content":{"text":"echo edited-$WHO >>runs"}}`, entries[0])
	h.do("queue.resume", `{"sessionId":$SHELL,"resumeId":"resume"}`)

	h.do("mail.send", `{"mailId":"mail","from":"shell","to":"person","subject":"subject","body":"body"}`)
	h.do("channel.create", `{"channelId":"talk","creator":"person","kind":"conversation","participants":["shell"],"ttlMs":3600000}`)
	h.do("channel.post", `{"envelopeId":"post","channelId":"talk","from":"shell","text":"ready","audience":["person"]}`)
	h.do("job.create", `{"jobId":"job","coordinator":"person","objective":"ship"}`)
	h.do("task.create", `{"taskId":"test","jobId":"job","spec":"test it"}`)
	h.do("task.create", `{"taskId":"ship","jobId":"job","spec":"ship it","title":"Ship","dependsOn":["test"]}`)
	h.do("task.dispatch", `{"dispatchId":"dispatch","taskId":"test","worker":"helper"}`)
}

// lacks says where a released value differs from today's, which may have gained fields, and items at a list's end.
func lacks(path string, released, now any) (differences []string) {
	switch released := released.(type) {
	case object:
		now, _ := now.(object)
		for key, value := range released {
			differences = append(differences, lacks(path+"."+key, value, now[key])...)
		}
	case []any:
		now, _ := now.([]any)
		if len(now) < len(released) {
			return []string{fmt.Sprintf("%s has %d items, and had %d", path, len(now), len(released))}
		}
		for i, value := range released {
			differences = append(differences, lacks(fmt.Sprintf("%s[%d]", path, i), value, now[i])...)
		}
	default:
		if released != now {
			return []string{fmt.Sprintf("%s is %v, and was %v", path, now, released)}
		}
	}
	return differences
}

func wantSameAnswers(t *testing.T, w *hosttest.Wire, exchanges []exchange) {
	t.Helper()
	for _, e := range exchanges {
		if answer, err := call(t, w, e.operation, e.input); err != nil {
			t.Errorf("%s %v: %v", e.operation, e.input, err)
		} else if differences := lacks("answer", e.answer, answer); differences != nil {
			t.Errorf("%s %v:\n%s", e.operation, e.input, strings.Join(differences, "\n"))
		}
	}
}

func TestACrashedRootOpensWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, r *release) {
		h, cwd := r.start(t), hosttest.TempDir(t)
		shelltest.Equal(t, "the format", parse(t, hosttest.Must(os.ReadFile(filepath.Join(h.Root, "root.json")))(t))["format"], any(float64(r.format)))
		var names []string
		for name, value := range map[string]string{
			"$SHELL": shellID, "$AGENT": agentID, "$PERSON": personID, "$SUBAGENT": subagentID, "$CWD": cwd, "$PROGRAM": r.agent(),
		} {
			names = append(names, name, fmt.Sprintf("%q", value))
		}
		past := &history{t: t, wire: h.Wire(), schema: readSchema(t, r.dir), names: strings.NewReplacer(names...)}
		past.fill()
		mutations := past.take()
		for name, operation := range past.schema.Operations {
			if operation.IDField != "" && !slices.ContainsFunc(mutations, func(e exchange) bool { return e.operation == name }) {
				t.Errorf("fill has no %s, so nothing checks its fingerprint", name)
			}
		}

		shell := (&shelltest.Session{ID: shellID, Cwd: cwd}).In(t, h)
		agent := &agenttest.Session{T: t, Host: h, Client: h.Client(), ID: agentID, Cwd: cwd}
		hosttest.Eventually(t, "both turns to be under way", func() bool {
			return len(agent.Snapshot().Interactions) > 0 && len(shell.Words("runs")) > 0
		})
		asking := *agent.Snapshot().Turn
		for _, id := range []string{shellID, agentID, personID, subagentID} {
			past.do("session.events", `{"sessionId":%q}`, id)
		}
		past.do("mail.check", `{"agent":"person"}`)
		past.do("channel.read", `{"channelId":"talk"}`)
		past.do("job.query", `{"jobId":"job"}`)
		reads := past.take()
		h.Kill()

		h.Binary = hosttest.Binary(t)
		shelltest.Verify(t, h)
		h.Start()
		w := h.Wire()
		shell.Client, agent.Client = h.Client(), h.Client()
		wantSameAnswers(t, w, reads)
		wantSameAnswers(t, w, mutations)
		changed := maps.Clone(mutations[0].input)
		changed["name"] = "another"
		shelltest.Refused(t, shelltest.Err(call(t, w, mutations[0].operation, changed)), protocol.ErrOperationConflict)

		shelltest.Equal(t, "the shell's turn", shell.Wait("cut-short").FailureClass, protocol.FailureHostRestarted)
		shelltest.Equal(t, "the agent's turn", agent.Wait(asking).FailureClass, protocol.FailureHostRestarted)
		shell.Resume()
		shell.Drain()
		shelltest.Equal(t, "what ran, and in whose environment", shell.Words("runs"), []string{"session", "b", "edited-a"})
		agenttest.Contains(t, agent.Do("recall; settings"), "é 漢 🙂", "code/large")
		hosttest.Must(call(t, w, "task.report", object{"dispatchId": "dispatch", "outcome": "completed"}))(t)
		shelltest.Equal(t, "the next task", hosttest.Must(shell.Client.QueryTask(hosttest.Context(t), "ship"))(t).Task.Status, protocol.TaskReady)
		h.Stop()
		shelltest.Verify(t, h)
	})
}

func TestAReleasedHostHandsOver(t *testing.T) {
	eachRelease(t, func(t *testing.T, r *release) {
		h := r.start(t)
		s := shelltest.New(t, h)
		_, gate := s.Hold("echo running >>runs")
		s.Submit("before", "echo before >>runs")
		updater := h.Connect(client.Options{Root: h.Root, Binary: hosttest.Binary(t)})
		if !hosttest.Must(updater.Status(hosttest.Context(t)))(t).Restarting {
			t.Fatalf("%s does not hand over to %s", r.version, buildinfo.Version)
		}
		s.Submit("during", "echo during >>runs")
		gate.Open()
		s.Drain()
		shelltest.Equal(t, "the runs", s.Words("runs"), []string{"running", "before", "during"})
		status := shelltest.Do(s, protocol.OpHostStatus, protocol.Empty{})
		shelltest.Equal(t, "the version", status.Version, buildinfo.Version)
		shelltest.Equal(t, "the process", status.PID, h.Info.PID)
		h.Stop()
		shelltest.Verify(t, h)
	})
}
