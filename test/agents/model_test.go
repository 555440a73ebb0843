//go:build realagents && linux

package agents

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
)

// model is a mock of the chat completions API. It obeys the last order in the user's messages:
//
//	[[say TEXT]]        answers TEXT
//	[[recall]]          answers with all the orders before it
//	[[model]]           answers with the name under which it was asked
//	[[stall]]           answers "thinking", and never finishes
//	[[run COMMAND]]     calls the agent's shell tool, then answers "the tool said: " and its result
//	[[call TOOL JSON]]  does the same with any tool whose name ends in TOOL
//
// A card counts as an order to call the tool that it names.
type model struct {
	url       string
	shellTool string

	mu    sync.Mutex
	calls int
}

type object = map[string]any

type chat struct {
	Model    string
	Messages []struct {
		Role    string
		Content json.RawMessage
		CallID  string `json:"tool_call_id"`
	}
	Tools []struct{ Function struct{ Name string } }
}

func startModel(t *testing.T, shellTool string) *model {
	m := &model{shellTool: shellTool}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", m.complete)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.url = server.URL + "/v1"
	return m
}

// textOf reads a message's content, which is a string or a list of parts.
func textOf(content json.RawMessage) (text string) {
	var parts []struct{ Text string }
	_ = json.Unmarshal(content, &text)
	_ = json.Unmarshal(content, &parts)
	for _, part := range parts {
		text += part.Text
	}
	return text
}

var orderPattern = regexp.MustCompile(`\[\[((?:say|recall|model|stall|run|call)\b.*?)\]\]`)

// orders also returns what a tool has said since the last of them.
func (c *chat) orders() (orders []string, toolSaid *string) {
	for _, message := range c.Messages {
		switch text := textOf(message.Content); message.Role {
		case "tool":
			if !strings.HasPrefix(message.CallID, searchTool) {
				toolSaid = &text
			}
		case "user":
			text = strings.ReplaceAll(text, protocol.CardText, "[[call mail_check {}]]")
			for _, match := range orderPattern.FindAllStringSubmatch(text, -1) {
				orders, toolSaid = append(orders, match[1]), nil
			}
		}
	}
	return orders, toolSaid
}

func (m *model) complete(w http.ResponseWriter, r *http.Request) {
	var c chat
	if err := json.NewDecoder(r.Body).Decode(&c); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(delta object, finish any) {
		chunk, _ := json.Marshal(object{
			"id": "mock", "object": "chat.completion.chunk", "created": 1, "model": c.Model,
			"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
		})
		fmt.Fprintf(w, "data: %s\n\n", chunk)
		w.(http.Flusher).Flush()
	}
	delta, finish := m.answer(&c)
	delta["role"] = "assistant"
	if send(delta, nil); finish == "" {
		<-r.Context().Done()
		return
	}
	send(object{}, finish)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// answer returns no reason to finish if it is to stall.
func (m *model) answer(c *chat) (delta object, finish string) {
	say := func(text string) (object, string) { return object{"content": text}, "stop" }
	orders, toolSaid := c.orders()
	switch {
	case len(c.Tools) == 0 || len(orders) == 0: // such as a request for a title
		return say("A title")
	case toolSaid != nil:
		return say("the tool said: " + *toolSaid)
	}
	switch verb, rest, _ := strings.Cut(orders[len(orders)-1], " "); verb {
	case "recall":
		return say(strings.Join(orders[:len(orders)-1], "|"))
	case "model":
		return say(c.Model)
	case "stall":
		return object{"content": "thinking"}, ""
	case "run":
		arguments, _ := json.Marshal(object{"command": rest, "description": "Run a command"})
		return m.call(c, m.shellTool, string(arguments))
	case "call":
		tool, arguments, _ := strings.Cut(rest, " ")
		return m.call(c, tool, arguments)
	default:
		return say(rest)
	}
}

// Qwen Code offers an MCP server's tools only through these two.
const searchTool, bridgeTool = "tool_search", "tool_call"

func (m *model) call(c *chat, suffix, arguments string) (delta object, finish string) {
	var offered []string
	for _, tool := range c.Tools {
		name := tool.Function.Name
		if offered = append(offered, name); strings.HasSuffix(name, suffix) {
			return m.toolCall(name, arguments)
		}
	}
	last := c.Messages[len(c.Messages)-1]
	if !strings.HasPrefix(last.CallID, searchTool) && slices.Contains(offered, searchTool) {
		return m.toolCall(searchTool, fmt.Sprintf(`{"query":%q}`, suffix))
	}
	if found := regexp.MustCompile(`mcp__[\w-]+` + regexp.QuoteMeta(suffix)).FindString(textOf(last.Content)); found != "" {
		return m.toolCall(bridgeTool, fmt.Sprintf(`{"name":%q,"arguments":%s}`, found, arguments))
	}
	return object{"content": fmt.Sprintf("no tool %s among %v, nor in %.500q", suffix, offered, textOf(last.Content))}, "stop"
}

func (m *model) toolCall(name, arguments string) (delta object, finish string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls++
	call := object{"index": 0, "id": fmt.Sprint(name, "_", m.calls), "type": "function", "function": object{"name": name, "arguments": arguments}}
	return object{"tool_calls": []object{call}}, "tool_calls"
}
