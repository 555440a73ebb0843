//go:build realagents && linux

package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
)

// model is a mock that speaks each agent's API. It obeys the last order in the user's messages:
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
	url   string
	shell shellTool
	calls atomic.Int64

	mu   sync.Mutex
	last map[string]request // by order
}

// request is all that an agent sent to the model.
type request struct {
	question
	header http.Header
	body   []byte
}

// Each answer claims to have taken these.
const inputTokens, outputTokens = 1200, 34

type object = map[string]any

// shellTool is an agent's tool for commands, and how it takes one.
type shellTool struct {
	name      string
	arguments func(command string) object
}

// question is a request to the model, in whichever API it came.
type question struct {
	model string
	said  []remark
	tools []string
}

// remark is a user's text, or with a callID a tool's result.
type remark struct{ text, callID string }

// answer is a text, or with a callID a call of a tool.
type answer struct {
	text                    string
	callID, tool, arguments string
	stalls                  bool
}

// api reads one API's requests and streams its answers. It leaves one that stalls unfinished.
type api interface {
	question(*http.Request) question
	stream(send func(event string, data any), a answer)
}

func startModel(t *testing.T, shell shellTool) *model {
	m, mux := &model{shell: shell, last: map[string]request{}}, http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", m.serve(func() api { return new(chatAPI) }))
	mux.Handle("POST /v1/responses", m.serve(func() api { return new(responsesAPI) }))
	mux.Handle("POST /v1/messages", m.serve(func() api { return new(messagesAPI) }))
	mux.Handle("POST /v1beta/models/{call}", m.serve(func() api { return new(geminiAPI) }))
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.url = server.URL
	return m
}

// heard returns the latest request in which an order, without its brackets, was the last.
func (m *model) heard(t *testing.T, order string) request {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	found, ok := m.last[order]
	if !ok {
		t.Fatalf("the model never got the order %q", order)
	}
	return found
}

func (m *model) keep(r request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if orders, _ := r.orders(); len(orders) > 0 && len(r.tools) > 0 {
		m.last[orders[len(orders)-1]] = r
	}
}

func (m *model) serve(newRequest func() api) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		parsed := newRequest()
		body, err := io.ReadAll(r.Body)
		if err := errors.Join(err, json.Unmarshal(body, parsed)); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		q := parsed.question(r)
		m.keep(request{q, r.Header, body})
		a := m.answer(q)
		parsed.stream(func(event string, data any) {
			if event != "" {
				fmt.Fprintf(w, "event: %s\n", event)
			}
			if _, verbatim := data.(string); !verbatim {
				data = jsonText(data)
			}
			fmt.Fprintf(w, "data: %s\n\n", data)
			w.(http.Flusher).Flush()
		}, a)
		if a.stalls {
			<-r.Context().Done()
		}
	}
}

func jsonText(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

var orderPattern = regexp.MustCompile(`\[\[((?:say|recall|model|stall|run|call)\b.*?)\]\]`)

// orders also returns what a tool has said since the last of them.
func (q question) orders() (orders []string, toolSaid *string) {
	for _, said := range q.said {
		if strings.HasPrefix(said.callID, searchTool) {
			continue
		}
		if said.callID != "" {
			toolSaid = &said.text
		}
		// Some agents hand steering over inside a tool's result.
		text := strings.ReplaceAll(said.text, protocol.CardText, "[[call mail_check {}]]")
		for _, match := range orderPattern.FindAllStringSubmatch(text, -1) {
			orders, toolSaid = append(orders, match[1]), nil
		}
	}
	return orders, toolSaid
}

func (m *model) answer(q question) answer {
	orders, toolSaid := q.orders()
	switch {
	case len(q.tools) == 0 || len(orders) == 0: // such as a request for a title
		return answer{text: "A title"}
	case toolSaid != nil:
		return answer{text: "the tool said: " + *toolSaid}
	}
	switch verb, rest, _ := strings.Cut(orders[len(orders)-1], " "); verb {
	case "recall":
		return answer{text: strings.Join(orders[:len(orders)-1], "|")}
	case "model":
		return answer{text: q.model}
	case "stall":
		return answer{text: "thinking", stalls: true}
	case "run":
		return m.call(q, m.shell.name, jsonText(m.shell.arguments(rest)))
	case "call":
		tool, arguments, _ := strings.Cut(rest, " ")
		return m.call(q, tool, arguments)
	default:
		return answer{text: rest}
	}
}

// Qwen Code offers an MCP server's tools only through these two.
const searchTool, bridgeTool = "tool_search", "tool_call"

func (m *model) call(q question, suffix, arguments string) answer {
	if slices.Contains(q.tools, suffix) {
		return m.toolCall(suffix, arguments)
	}
	if i := slices.IndexFunc(q.tools, func(name string) bool { return strings.HasSuffix(name, suffix) }); i >= 0 {
		return m.toolCall(q.tools[i], arguments)
	}
	last := q.said[len(q.said)-1]
	if !strings.HasPrefix(last.callID, searchTool) && slices.Contains(q.tools, searchTool) {
		return m.toolCall(searchTool, jsonText(object{"query": suffix}))
	}
	if found := regexp.MustCompile(`mcp__[\w-]+` + regexp.QuoteMeta(suffix)).FindString(last.text); found != "" {
		return m.toolCall(bridgeTool, jsonText(object{"name": found, "arguments": json.RawMessage(arguments)}))
	}
	return answer{text: fmt.Sprintf("no tool %s among %v, nor in %.500q", suffix, q.tools, last.text)}
}

func (m *model) toolCall(name, arguments string) answer {
	return answer{callID: fmt.Sprint(name, "_", m.calls.Add(1)), tool: name, arguments: arguments}
}
