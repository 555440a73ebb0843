//go:build realagents && linux

package agents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/jsontree"
	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

// tap is a file with a copy of an agent's stdout.
type tap string

func (file tap) wrapper() []string { return []string{"sh", "-c", `"$@" | tee -a "$0"`, string(file)} }

// read returns whole lines.
func (file tap) read(t *testing.T) []byte {
	data := hosttest.Must(os.ReadFile(string(file)))(t)
	return data[:bytes.LastIndexByte(data, '\n')+1]
}

// ledger returns the lines of a session's files.
func ledger(s *agenttest.Session) (data []byte) {
	segments, _ := filepath.Glob(filepath.Join(s.Host.Root, "sessions", s.ID, "*.jsonl"))
	for _, segment := range segments {
		data = append(data, hosttest.Must(os.ReadFile(segment))(s.T)...)
	}
	return data[:bytes.LastIndexByte(data, '\n')+1]
}

// fact is one value, with what it is about and its place there. A path has no indexes.
type fact struct{ subject, path, value string }

func (f fact) String() string { return f.subject + " " + f.path + "=" + f.value }

// factsOf leaves out null and the empty string, which say no more than an absent field.
func factsOf(subject, path string, tree any) (facts []fact) {
	switch node := tree.(type) {
	case object:
		for key, value := range node {
			facts = append(facts, factsOf(subject, path+"/"+key, value)...)
		}
	case []any:
		for _, value := range node {
			facts = append(facts, factsOf(subject, path, value)...)
		}
	default:
		if node != nil && node != "" {
			facts = []fact{{subject, path, jsonText(node)}}
		}
	}
	return facts
}

// field returns nil where the path leads nowhere.
func field(tree any, path ...string) any {
	for _, key := range path {
		node, _ := tree.(object)
		tree = node[key]
	}
	return tree
}

func treeOf(value any) any { return jsontree.Parse(json.RawMessage(jsonText(value))) }

func updateFacts(update any) []fact {
	kind, _ := field(update, "sessionUpdate").(string)
	switch kind {
	case "tool_call", "tool_call_update":
		return callFacts(update)
	case "agent_message_chunk", "agent_thought_chunk":
		return factsOf(fmt.Sprint(kind, ":", field(update, "messageId")), "", update)
	}
	return factsOf(kind, "", update)
}

func callFacts(call any) []fact {
	return factsOf(fmt.Sprint("call:", field(call, "toolCallId")), "", call)
}

// sentFacts reads an agent's side of the wire. Of JSON-RPC's own fields it takes only the method, as a subject.
func sentFacts(t *testing.T, wire []byte) (facts []fact, turns int) {
	for line := range bytes.Lines(wire) {
		message := jsontree.Parse(line)
		params, result := field(message, "params"), field(message, "result")
		switch method, _ := field(message, "method").(string); {
		case method == "session/update":
			facts = append(facts, updateFacts(field(params, "update"))...)
			delete(params.(object), "update")
			facts = append(facts, factsOf("agent", "", params)...)
		case method == "session/request_permission":
			facts = append(facts, factsOf(fmt.Sprint("request:", field(params, "toolCall", "toolCallId")), "", params)...)
		case method == "elicitation/create":
			facts = append(facts, factsOf(fmt.Sprint("request:", field(params, "toolCallId")), "", params)...)
		case method != "":
			facts = append(facts, factsOf(method, "", object{"method": method, "params": params})...)
		case field(result, "stopReason") != nil:
			turns++
			facts = append(facts, factsOf(fmt.Sprint("turn:", turns), "", result)...)
		case field(result, "sessionId") != nil:
			facts = append(facts, factsOf("agent:new", "", result)...)
		case result != nil:
			facts = append(facts, factsOf("agent", "", result)...)
		default:
			t.Fatalf("the agent sent %.500s", line)
		}
	}
	return facts, turns
}

// recorded is all that a ledger holds of an agent's words.
type recorded struct {
	facts map[fact]bool
	// speech has each message whole, by its subject, since chunks are joined.
	speech map[string]string
}

func readRecorded(s *agenttest.Session) recorded {
	r, turns := recorded{map[fact]bool{}, map[string]string{}}, 0
	fold := conversation.New(s.ID, conversation.Limits{})
	for line := range bytes.Lines(ledger(s)) {
		var event protocol.Event
		agenttest.Equal(s.T, "reading an event", json.Unmarshal(line, &event), nil)
		changes, tree := fold.Apply(event), jsontree.Parse(line)
		switch body := event.Body.(type) {
		case *protocol.Output:
			subject := fmt.Sprint("agent_", body.Stream, "_chunk:", field(tree, "agentMessageId"))
			r.speech[subject] += body.Text
			r.add(factsOf(subject, "", tree))
		case *protocol.ToolCall:
			r.add(callFacts(tree))
		case *protocol.ToolProgress: // each value that the call had on its way
			r.add(callFacts(treeOf(changes[0].Item().Body)))
		case *protocol.Plan:
			r.add(factsOf("plan", "", tree))
		case *protocol.AgentUpdate:
			r.add(updateFacts(field(tree, "update")))
		case *protocol.AgentNotification:
			r.add(factsOf(body.Method, "", tree))
		case *protocol.InteractionOpened, *protocol.LateInteractionOpened:
			request := field(tree, "interaction")
			r.add(factsOf(fmt.Sprint("request:", field(request, "toolCall", "toolCallId")), "", request))
		case *protocol.AgentChanged:
			r.add(factsOf("agent", "", field(tree, "agent")))
			r.add(factsOf("agent:new", "", field(tree, "agent")))
		case *protocol.TurnEnded:
			turns++
			r.add(factsOf(fmt.Sprint("turn:", turns), "", treeOf(body.Turn)))
		}
	}
	return r
}

func (r recorded) add(facts []fact) {
	for _, f := range facts {
		r.facts[f] = true
	}
}

// renamed has the starts of paths that the host spells its own way.
var renamed = [][2]string{
	{"/_meta", "/meta"}, {"/messageId", "/agentMessageId"}, {"/options/_meta", "/options/meta"},
	{"/requestedSchema", "/schema"}, {"/toolCallId", "/toolCall/toolCallId"},
	{"/sessionId", "/conversationId"}, {"/agentInfo/title", "/displayName"}, {"/agentInfo", ""}, {"/agentCapabilities", "/capabilities"}, {"/configOptions", "/options"},
	{"/modes/currentModeId", "/mode"}, {"/modes/availableModes", "/modes"}, {"/models/currentModelId", "/model"},
	{"/models/availableModels/modelId", "/models/id"}, {"/models/availableModels", "/models"},
}

func (r recorded) has(f fact) bool {
	var text string
	if f.path == "/content/text" && json.Unmarshal([]byte(f.value), &text) == nil && strings.Contains(r.speech[f.subject], text) {
		return true
	}
	return r.facts[f] || slices.ContainsFunc(renamed, func(names [2]string) bool {
		rest, ok := strings.CutPrefix(f.path, names[0])
		return ok && r.facts[fact{f.subject, names[1] + rest, f.value}]
	})
}

// unrecorded is what a ledger may lack, by a pattern for the fact and the agents that it holds for.
var unrecorded = []struct{ pattern, only string }{
	// The event's type, or its fields, say as much.
	{pattern: `^(call:|agent_\w+_chunk:|plan )\S* ?/sessionUpdate=`},
	{pattern: `^agent_\w+_chunk:\S+ /content/type="text"`},
	{pattern: `^request:\S+ /mode="form"`},
	// It is the same in every message, and is session.agent.conversationId.
	{pattern: `^request:\S+ /sessionId=`},
	// The host goes on with no other.
	{pattern: `^agent /protocolVersion=1$`},
	// The host sets the session's own mode before it records anything.
	{pattern: `^agent:new /(modes/currentModeId|configOptions/currentValue)="(auto|agent)"`, only: "claude codex"},
	// This is the older form of the config options for the model and the effort. Qwen's limit comes again with its usage.
	{pattern: `^agent:new /models/`, only: "codex"},
	{pattern: `^agent:new /models/availableModels/_meta/contextLimit=`, only: "qwen"},
	// The request has become a question, whose options are accept and decline.
	{pattern: `^request:ask_user_question\S+ /options/`, only: "qwen"},
}

// wire holds the ledger against all that the agent has sent.
func (r *rig) wire(t *testing.T, s *agenttest.Session) {
	var sent []fact
	turns := len(agenttest.Events[*protocol.TurnEnded](s))
	hosttest.Eventually(t, "the tap to have every turn", func() bool {
		var answered int
		sent, answered = sentFacts(t, r.tap.read(t))
		return answered == turns
	})
	all := len(sent)
	for _, exception := range unrecorded {
		if pattern := regexp.MustCompile(exception.pattern); exception.only == "" || strings.Contains(exception.only, r.name) {
			sent = slices.DeleteFunc(sent, func(f fact) bool { return pattern.MatchString(f.String()) })
		}
	}
	t.Logf("looking for %d of the %d values that the agent sent", len(sent), all)
	defer func() {
		for _, f := range sent[:min(len(sent), 20)] {
			t.Errorf("not recorded: %.200s", f)
		}
	}()
	// What came after the last turn may still be on its way.
	hosttest.Eventually(t, "the ledger to have every value", func() bool {
		sent = slices.DeleteFunc(sent, readRecorded(s).has)
		return len(sent) == 0
	})
}
