package conversation_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

func (f feeder) call() *protocol.ToolItem { return f.Turns()[0].Items[1].Body.(*protocol.ToolItem) }

func textContent(text string) json.RawMessage {
	return fmt.Appendf(nil, `[{"type":"content","content":{"type":"text","text":%q}}]`, text)
}

func TestOutputAndExitCodeWhereverAnAgentPutsThem(t *testing.T) {
	for _, c := range []struct{ name, text, rawOutput, output, exitCode string }{
		{"Claude", "```console\nok\n```", `"ok\n"`, "ok\n", "null"},
		{"a fence around other text", "```go\nx := 1\n```", `"done"`, "```go\nx := 1\n```", "null"},
		{"opencode", "ok", `{"output":"ok","metadata":{"exit":3}}`, "ok", "3"},
		{"Qwen", "Output: ok", `{"output":"ok","exitCode":0}`, "Output: ok", "0"},
		{"no number", "ok", `{"exitCode":"3","metadata":{"exit":null}}`, "ok", "null"},
	} {
		f := begin(conversation.Limits{})
		f.feed(&protocol.ToolCall{ToolCallID: "c", Content: textContent(c.text), RawOutput: json.RawMessage(c.rawOutput)})
		exitCode, _ := json.Marshal(f.call().ExitCode)
		if output := conversation.ToolOutput(f.call()); output != c.output || string(exitCode) != c.exitCode {
			t.Errorf("%s: got %q and the code %s", c.name, output, exitCode)
		}
	}
}

func TestAnAllowedDiffOutlastsAResultWithoutOne(t *testing.T) {
	for _, c := range []struct {
		status  string
		content json.RawMessage
		want    string
	}{
		{protocol.ToolCompleted, textContent("Wrote file"), "Wrote file [{/a <nil> asked}]"},
		{protocol.ToolCompleted, nil, " [{/a <nil> asked}]"},
		{protocol.ToolCompleted, json.RawMessage(`[{"type":"diff","path":"/a","newText":"done"}]`), " [{/a <nil> done}]"},
		{protocol.ToolFailed, textContent("No space"), "No space []"},
	} {
		f := begin(conversation.Limits{})
		f.feed(&protocol.InteractionOpened{Interaction: protocol.Interaction{
			InteractionID: "i", Options: []protocol.InteractionOption{{OptionID: "yes", Kind: protocol.OptionAllowOnce}},
			ToolCall: json.RawMessage(`{"toolCallId":"c","content":[{"type":"diff","path":"/a","newText":"asked"}]}`),
		}})
		f.feed(&protocol.InteractionClosed{InteractionID: "i", Outcome: protocol.InteractionAnswered, OptionID: "yes"})
		f.feed(&protocol.ToolCall{ToolCallID: "c", Status: c.status, Content: c.content})
		if got := fmt.Sprint(conversation.ToolOutput(f.call()), " ", conversation.Diffs(f.call())); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
