package acp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

func do[I, R any](s *agenttest.Session, op protocol.Op[I, R], input I) (R, error) {
	return client.Do(hosttest.Context(s.T), s.Client, op, input)
}

func page(s *agenttest.Session, input protocol.ConversationReadInput) protocol.ConversationReadResult {
	s.T.Helper()
	input.SessionID = s.ID
	return hosttest.Must(do(s, protocol.OpConversationRead, input))(s.T)
}

// itemsOf returns the conversation's items of one kind.
func itemsOf[B protocol.ItemBody](s *agenttest.Session) (bodies []B) {
	s.T.Helper()
	for _, turn := range page(s, protocol.ConversationReadInput{}).Turns {
		for _, item := range turn.Items {
			if body, ok := item.Body.(B); ok {
				bodies = append(bodies, body)
			}
		}
	}
	return bodies
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func ledgerText(s *agenttest.Session) (all string) {
	names, _ := filepath.Glob(filepath.Join(s.Host.Root, "sessions", s.ID, "*.jsonl"))
	for _, name := range names {
		all += string(hosttest.Must(os.ReadFile(name))(s.T))
	}
	return all
}

func TestAllThatAnAgentSendsIsKept(t *testing.T) {
	s := start(t, options{})
	turn := s.Wait(s.Begin(`message m1 One.; message m2 Two; message m2  more.` +
		`; update {"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"hm"},"_meta":{"phase":1}}` +
		`; update {"sessionUpdate":"tool_call","toolCallId":"c","name":"exec","_meta":{"n":12345678901234567890}}` +
		`; update {"sessionUpdate":"tool_call_update","toolCallId":"c","_meta":{"terminal_output_delta":{"data":"a\n"}}}` +
		`; update {"sessionUpdate":"tool_call_update","toolCallId":"c","status":"failed","_meta":{"terminal_output_delta":{"data":"a\n"},"terminal_exit":{"exit_code":3}}}` +
		`; raw {"jsonrpc":"2.0","method":"_vendor/note","params":{"x":1}}` +
		`; update {"sessionUpdate":"session_info_update","title":"Fix it"}` +
		`; update {"sessionUpdate":"usage_update","used":5,"size":100,"cost":{"amount":0.25,"currency":"USD"}}; update {"sessionUpdate":"usage_update","used":7,"size":100}` +
		`; update {"sessionUpdate":"available_commands_update","availableCommands":[{"name":"init","description":"Set up"}]}` +
		`; end {"usage":{"totalTokens":3,"inputTokens":2,"outputTokens":1,"cachedReadTokens":0},"_meta":{"quota":9}}`))
	agenttest.Equal(t, "the turn", asJSON([]any{turn.Usage, turn.CostSoFar, turn.Meta}),
		`[{"totalTokens":3,"inputTokens":2,"outputTokens":1,"cachedReadTokens":0},{"amount":0.25,"currency":"USD"},{"quota":9}]`)
	agenttest.Equal(t, "the messages", asJSON(itemsOf[*protocol.MessageItem](s)), `[{"text":"One.","agentMessageId":"m1"},{"text":"Two more.","agentMessageId":"m2"}]`)
	call := itemsOf[*protocol.ToolItem](s)[0]
	agenttest.Equal(t, "the call", asJSON([]any{call.Name, call.Output, call.ExitCode, call.Meta}), `["exec","a\na\n",3,{"n":12345678901234567890,"terminal_exit":{"exit_code":3}}]`)
	agenttest.Contains(t, ledgerText(s), `"meta":{"phase":1},"text":"hm"`, `"method":"_vendor/note","params":{"x":1}`)

	const status = `["Fix it",{"used":7,"size":100,"cost":{"amount":0.25,"currency":"USD"}},[{"name":"init","description":"Set up"}]]`
	for _, when := range []func(){func() { s.Host.Kill(); s.Host.Start() }, func() { s.Do("say again") }} {
		when()
		agent := s.Snapshot().Session.Agent
		agenttest.Equal(t, "the status", asJSON([]any{agent.Title, agent.Usage, agent.Commands}), status)
	}
	if n := strings.Count(ledgerText(s), `"type":"agent_changed"`); n > 3 {
		t.Errorf("the agent's lists were recorded %d times", n)
	}
}

func TestProgressCostsWhatIsNewAndEndsWhole(t *testing.T) {
	s := start(t, options{})
	s.Do("grow 300")
	want := acptest.GrownOutput(300)
	if size := len(ledgerText(s)); size > 8*len(want) {
		t.Errorf("%d bytes of output took %d of ledger", len(want), size)
	}
	// A reader that knows only tool_call has the whole value once the turn has ended.
	calls := agenttest.Events[*protocol.ToolCall](s)
	agenttest.Equal(t, "the last whole value", conversation.ToolOutput(&protocol.ToolItem{Content: calls[len(calls)-1].Content}), want)

	// Until then, the edits alone give it.
	s.Begin("grow 200; hang")
	hosttest.Eventually(t, "the output so far", func() bool {
		items := itemsOf[*protocol.ToolItem](s)
		return len(items) == 2 && conversation.ToolOutput(items[1]) == acptest.GrownOutput(200)
	})
	s.Host.Kill()
	s.Host.Start()
	cut := itemsOf[*protocol.ToolItem](s)[1]
	agenttest.Equal(t, "the call that the crash cut off", cut.Status+conversation.ToolOutput(cut), protocol.ToolCancelled+acptest.GrownOutput(200))
}

func TestPastTheOutputLimitOnlyProgressIsDropped(t *testing.T) {
	s := start(t, options{MaxOutputBytes: new(int64(2000))})
	agenttest.Equal(t, "the answer", s.Do("grow 300; say done"), "done")
	if n := len(agenttest.Events[*protocol.ToolProgress](s)); n == 0 || n > 2000/80 {
		t.Errorf("%d events of progress were kept", n)
	}
	agenttest.Equal(t, "the output", conversation.ToolOutput(itemsOf[*protocol.ToolItem](s)[0]), acptest.GrownOutput(300))
}

func TestAPageFitsAFrameAndMarksWhatIsCut(t *testing.T) {
	s := start(t, options{})
	s.Do("say first")
	s.Do("big 3000000" + strings.Repeat("; bigtool 3000000", 7) + "; say last")
	latest := page(s, protocol.ConversationReadInput{})
	turn := latest.Turns[len(latest.Turns)-1]
	call, last := turn.Items[len(turn.Items)-2], turn.Items[len(turn.Items)-1]
	agenttest.Equal(t, "what is left", asJSON([]any{turn.OmittedItems + len(turn.Items), turn.OmittedItems > 0, turn.Items[0].Body.ItemKind(), call.Cut, last.Cut}), `[10,true,"user",true,false]`)
	agenttest.Equal(t, "the end of the call's output", call.Body.(*protocol.ToolItem).Output, strings.Repeat("x", 1<<20))

	whole := conversation.New(s.ID, conversation.Limits{})
	for more := true; more; {
		events := hosttest.Must(do(s, protocol.OpSessionEvents, protocol.SessionEventsInput{SessionID: s.ID, AfterSeq: max(whole.Seq(), turn.FirstSeq-1)}))(t)
		for _, e := range events.Events {
			whole.Apply(e)
		}
		more = events.More
	}
	agenttest.Equal(t, "the message, from the events", len(whole.Turns()[0].Items[1].Body.(*protocol.MessageItem).Text), 3000000)
	_, err := do(s, protocol.OpConversationRead, protocol.ConversationReadInput{SessionID: s.ID, BeforeTurnID: "none"})
	wantRefusal(t, err, protocol.ErrNotFound, "none")
}

func TestAnAgentsLogIsRecordedWithoutItsKeys(t *testing.T) {
	s := start(t, options{Env: protocol.Env{"PATH": os.Getenv("PATH"), "VENDOR_API_KEY": "sk-0123456789"}}, "--banner")
	turn := s.Begin("log quota used up for sk-0123456789; hang")
	hosttest.Eventually(t, "the log of a stalled turn", func() bool {
		return strings.Contains(asJSON(agenttest.Events[*protocol.AgentLog](s)), "quota used up for [secret]")
	})
	logs := agenttest.Events[*protocol.AgentLog](s)
	agenttest.Equal(t, "its turn", logs[len(logs)-1].TurnID, turn.TurnID)
	agenttest.Contains(t, asJSON(logs), "Scripted agent")
	s.Host.Kill()
}

func TestAStopReasonOfErrorFailsTheTurn(t *testing.T) {
	s := start(t, options{})
	turn := s.Wait(s.Begin("stop error"))
	agenttest.Equal(t, "the turn", asJSON([]any{turn.Status, turn.FailureClass, turn.StopReason}), `["failed","agent_error","error"]`)
}

// growth is steps that send the output of the call "g" again and again, as show puts it.
func growth(lines int, show func(n int) string) (script string) {
	for n := 1; n <= lines; n++ {
		script += `; update {"sessionUpdate":"tool_call_update","toolCallId":"g","rawOutput":` + asJSON(show(n)) + `,"_meta":{"z":{"b":1,"a":2},"a":1}}`
	}
	return script[len("; "):]
}

func TestProgressOfAnyShapeIsBounded(t *testing.T) {
	s := start(t, options{MaxOutputBytes: new(int64(20_000))})
	for name, show := range map[string]func(int) string{
		"with a header": func(n int) string { return fmt.Sprintf("%d lines\n%s", n, acptest.GrownOutput(n)) },
		"redrawn":       func(n int) string { return strings.Repeat(fmt.Sprint(n%10), 4000) },
	} {
		before := len(agenttest.Events[*protocol.ToolCall](s))
		s.Do(growth(100, show))
		calls := itemsOf[*protocol.ToolItem](s)
		if n := len(agenttest.Events[*protocol.ToolCall](s)) - before; n > 20 || conversation.ToolOutput(calls[len(calls)-1]) != show(100) {
			t.Errorf("%s: %d updates were recorded whole, and the call ends as %.100s", name, n, calls[len(calls)-1].RawOutput)
		}
	}
}

func TestACallThatReusesAnIDIsAnItemOfItsOwn(t *testing.T) {
	s := start(t, options{Permissions: protocol.PermissionsDeny})
	call := func(title, status string) string {
		return `; update {"sessionUpdate":"tool_call","toolCallId":"c","title":"` + title + `","status":"` + status + `"}`
	}
	const ask = `; request session/request_permission {"toolCall":{"toolCallId":"c"},"options":[{"optionId":"no","kind":"reject_once"}]}`
	s.Do("say x" + call("rm", "pending") + ask + call("ls", "completed") + call("cat", "completed") + "; end" + call("late", "completed"))
	var got string
	hosttest.Eventually(t, "the late call", func() bool {
		got = ""
		for _, item := range itemsOf[*protocol.ToolItem](s) {
			got += item.Title + ":" + string(item.Approval) + " "
		}
		return strings.Contains(got, "late")
	})
	agenttest.Equal(t, "the calls", got, "rm:denied ls: cat: late: ")
}

func TestNoKeyReachesTheLedgerBesideTheConversation(t *testing.T) {
	const key = "sk-0123456789"
	s := start(t, options{Env: protocol.Env{"PATH": os.Getenv("PATH"), "A_TOKEN": key, "MAX_TOKENS": "128000"}})
	turn := s.Begin(`raw {"jsonrpc":"2.0","method":"_note","params":{"max":128000,"key":"` + key + `"}}; raw {"jsonrpc" ` + key)
	s.Wait(turn)
	agenttest.Equal(t, "the notification", string(agenttest.Events[*protocol.AgentNotification](s)[0].Params), `{"key":"[secret]","max":128000}`)
	agenttest.Equal(t, "the malformed message", s.Output(turn, protocol.StreamUpdate), "{\"jsonrpc\" [secret]\n")
}
