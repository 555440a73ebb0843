package acp

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestResumeIsPreferredAndHistoryIsNotReported(t *testing.T) {
	for how, other := range map[string]string{"resume": "load", "load": "resume"} {
		r := newRig(t, "--resume="+how, "--banner").start()
		r.do("say one")
		r.park()
		r.start()
		r.equal(r.now().order, []string{"ready"})
		got := r.do("recall")
		r.equal(got.order, []string{"message", "done"})
		r.equal([]any{got.said(), got.info.CanResume, got.info.ConversationID}, []any{"say one", true, r.spec.Resume})
		r.equal([]int{len(r.sent("session/" + how)), len(r.sent("session/" + other))}, []int{1, 0})
	}
}

func TestHistoryThatFollowsTheLoadIsNotReported(t *testing.T) {
	r := newRig(t).shell(`hello; read -r _; cat replay; n=2; reply '"result":{"stopReason":"end_turn"}'; read -r _`)
	const old = `{"method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"old"}}}}`
	r.write("replay", `{"id":2,"result":null}`+strings.Repeat("\n"+old, 3000)+"\n")
	r.spec.Resume = "c"
	r.launch()
	for r.now().order == nil { // prompt at the first moment, as a runner does
		runtime.Gosched()
	}
	r.equal(r.do("go").order, []string{"done"})
}

func TestUpdatesFromBeforeReadyFollowIt(t *testing.T) {
	r := newRig(t).shell(`hello; update '{"sessionUpdate":"available_commands_update"}'; reply '"result":{"sessionId":"c"}'; read -r _`)
	r.equal(r.start().await("agent_update").order, []string{"ready", "agent_update"})
}

func TestFailedStartsSayWhy(t *testing.T) {
	lost := []string{"runtime-host ledger transcript", "fresh: true", "session revive --fresh"}

	r := newRig(t, "--resume=none").start()
	r.equal(r.now().info.CanResume, false)
	r.park()
	r.refused(append(lost, "can't resume")...)

	r = newRig(t)
	r.spec.Resume = "forgotten"
	r.refused(append(lost, "Resource not found")...)

	r = newRig(t, "--login")
	r.refused("needs a login", "Authentication required", "Run `scripted-agent login`")
	r.equal(r.alive(acptest.PIDFile), false)

	r = newRig(t)
	r.write("fail-start", "no API key")
	r.refused("exited", "no API key")

	r = newRig(t)
	r.spec.Session.Backend.Command = []string{"no-such-agent"}
	r.refused("no-such-agent", "PATH")

	newRig(t).shell(`echo "usage: tool FILE"; exit 2`).refused("usage: tool FILE")
	newRig(t).shell(`reply '"result":{"protocolVersion":2}'; read -r _`).refused("version 2")
	newRig(t).shell(`hello; reply '"result":{}'; read -r _`).refused("sessionId")
	newRig(t).shell(`reply '"error":{"code":1,"message":"no","data":{"quota":0}}'`).refused(`no: {"quota":0}`)

	r = newRig(t).shell(`sleep 1000`)
	r.limit = 50 * time.Millisecond
	r.refused("had not opened a conversation after 50ms")
}

func TestEndAtAnyPointOfTheStart(t *testing.T) {
	r := newRig(t)
	r.write("hold-start", "")
	r.launch()
	r.agent.End()
	r.equal(r.await("gone").order, []string{"gone"})

	os.Remove(r.path(acptest.PIDFile))
	r.launch()
	r.until("initialize", func() bool {
		_, err := os.Stat(r.path(acptest.PIDFile))
		return err == nil && r.sent("initialize") != nil
	})
	r.agent.End()
	r.agent.End()
	r.equal(r.await("gone").order, []string{"gone"})
}

func TestAnIdleAgentGetsEndOfFileFirstAndSIGKILLLast(t *testing.T) {
	r := newRig(t).shell(`open; read -r _; echo $$ > saved`).start()
	r.park()
	r.equal(r.alive("saved"), false)

	r = newRig(t)
	r.spec.Session.StopGraceMs = 30
	r.write("hold-exit", "")
	r.start().do("run sleep 1000 >/dev/null 2>&1 & echo $! >tool")
	r.equal(r.alive("tool"), true)
	r.park()
	r.equal([]bool{r.alive(acptest.PIDFile), r.alive("tool")}, []bool{false, false})
}

func TestMCPServersHaveTheirRequiredLists(t *testing.T) {
	r := newRig(t)
	r.start().park()
	r.spec.Resume, r.spec.MCPServers = "", []protocol.MCPServer{
		{Name: "a", Type: "stdio", Command: "/bin/a"},
		{Name: "b", Command: "/bin/b", Args: []string{"x"}, Env: []protocol.NamedSecret{{Name: "EMPTY"}}},
		{Name: "c", URL: "http://localhost/c"},
	}
	r.start().park()
	sent := r.sent("session/new")
	r.contains(sent[0], `"mcpServers":[]`)
	r.contains(sent[1], `"mcpServers":[{"args":[],"command":"/bin/a","env":[],"name":"a"},`+
		`{"args":["x"],"command":"/bin/b","env":[{"name":"EMPTY","value":""}],"name":"b"},`+
		`{"headers":[],"name":"c","type":"http","url":"http://localhost/c"}]`)

	r.spec.Resume, r.spec.MCPServers = "", []protocol.MCPServer{{Name: "d", Type: "sse", URL: "http://localhost/d"}}
	r.refused(`"sse"`, `"d"`)
}

func TestAnAgentThatQuotesItsRequestShowsNoSecret(t *testing.T) {
	r := newRig(t).shell(`hello; read -r request; printf '%s' "$request" >&2`)
	r.spec.MCPServers = []protocol.MCPServer{{Name: "a", Command: "/bin/a", Env: []protocol.NamedSecret{{Name: "KEY", Value: `open "sesame"`}}}}
	r.refused(`{"name":"KEY","value":"[secret]"}`)
}

func TestModesAndModels(t *testing.T) {
	for _, style := range []string{"config", "legacy"} {
		r := newRig(t, "--settings="+style)
		r.spec.Session.Model = "large"
		info := r.start().now().info
		r.equal(info, protocol.AgentInfo{
			Name: "scripted-agent", Version: "1.0", ConversationID: info.ConversationID, CanResume: true,
			Options: info.Options, AuthMethods: info.AuthMethods, Capabilities: info.Capabilities, Meta: info.Meta,
			Mode: "ask", Modes: []protocol.Choice{{ID: "ask", Name: "The ask"}, {ID: "code", Name: "The code"}},
			Model: "large", Models: []protocol.Choice{{ID: "small", Name: "The small"}, {ID: "large", Name: "The large"}},
		})
		r.equal(r.do("settings").order, []string{"message", "done"})

		r.spec.Session.Mode = "code"
		got := r.do("settings")
		order := []string{"changed", "message", "done"}
		if style == "legacy" { // this one remarks on the change, which is kept out of the answer
			order = append([]string{"agent_update"}, order...)
		}
		r.equal([]any{got.order, got.said(), got.info.Mode}, []any{order, "code/large", "code"})
		r.equal(r.do("switch ask").info.Mode, "ask")
		r.equal(r.do("settings").said(), "code/large")

		r.spec.Session.Model = "huge"
		r.park()
		r.contains(r.start().do("say no").outcome.Message, `no model "huge"`, "small, large")
		r.spec.Session.Model, r.spec.Session.Mode = "small", "fly"
		r.contains(r.do("say no").outcome.Message, `no mode "fly"`, "ask, code")
		r.equal(len(r.sent("session/prompt")), 4)
	}
}

func TestAChoiceThatTheAgentRefusesFailsTheTurn(t *testing.T) {
	r := newRig(t).shell(`hello; reply '"result":{"sessionId":"c","models":{"currentModelId":"a","availableModels":[{"modelId":"b"}]}}'
reply '"error":{"code":1,"message":"not on your plan"}'; read -r _`).start()
	r.spec.Session.Model = "b"
	got := r.do("go")
	r.contains(got.outcome.Message, `refused the model "b"`, "not on your plan")
	r.equal(got.info.Model, "a")
}
