package acptest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

func (s *script) beginTool(title string) object {
	s.tools++
	call := object{
		"sessionUpdate": "tool_call", "toolCallId": fmt.Sprintf("call-%d-%d", len(s.earlier)+1, s.tools),
		"title": title, "kind": "execute", "status": "pending", "rawInput": object{"command": title},
	}
	s.update(call)
	delete(call, "sessionUpdate")
	return call
}

func (s *script) endTool(call object, status, output string) {
	s.update(object{"sessionUpdate": "tool_call_update", "toolCallId": call["toolCallId"], "status": status, "rawOutput": output})
}

var usualOptions = []object{
	{"optionId": "always", "name": "Always allow", "kind": "allow_always"},
	{"optionId": "yes", "name": "Allow", "kind": "allow_once"},
	{"optionId": "no", "name": "Reject", "kind": "reject_once"},
}

const usualForm = `{"type":"object","required":["port"],"properties":{"port":{"type":"integer","title":"Port","minimum":1},` +
	`"level":{"type":"string","title":"Log level","oneOf":[{"const":"quiet","title":"Quiet"},{"const":"loud","title":"Loud"}]}}}`

// pending is a request that the client has yet to answer.
type pending struct {
	id    int
	reply chan json.RawMessage
	call  object
}

func parseObject(text string) (parsed object) {
	if err := json.Unmarshal([]byte(text), &parsed); err != nil {
		die(err.Error())
	}
	return parsed
}

func (s *script) request(method string, params object) pending {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := pending{id: s.requests, reply: make(chan json.RawMessage, 1)}
	s.requests++
	s.replies[strconv.Itoa(p.id)], params["sessionId"] = p.reply, s.conversation
	s.send(object{"id": p.id, "method": method, "params": params})
	return p
}

func (s *script) ask(call object, options []object) pending {
	p := s.request("session/request_permission", object{"toolCall": call, "options": options})
	p.call = call
	return p
}

func (s *script) hear(asked pending) {
	var reply struct{ Outcome struct{ OptionID string } }
	_ = json.Unmarshal(<-asked.reply, &reply)
	answer, status := cmp.Or(reply.Outcome.OptionID, "cancelled"), "completed"
	if answer == "no" || answer == "cancelled" {
		status = "failed"
	}
	s.endTool(asked.call, status, answer)
	s.say(answer)
}

func (s *script) edit(path string) {
	s.tools++
	id := fmt.Sprintf("call-%d-%d", len(s.earlier)+1, s.tools)
	s.update(object{
		"sessionUpdate": "tool_call", "toolCallId": id, "title": "Edit " + path, "kind": "edit", "status": "pending",
		"content": []object{{"type": "diff", "path": path, "oldText": "same\nold\n", "newText": "same\nnew\n"}},
	})
	s.hear(s.ask(object{"toolCallId": id}, usualOptions))
}

// GrownOutput is the output of the step "grow" after so many lines.
func GrownOutput(lines int) string {
	var output strings.Builder
	for n := range lines {
		fmt.Fprintf(&output, "line %074d\n", n)
	}
	return output.String()
}

// grow repeats the whole call, as opencode does.
func (s *script) grow(lines int) {
	call := s.beginTool("Build")
	call["sessionUpdate"], call["status"] = "tool_call_update", "in_progress"
	for n := 1; n <= lines; n++ {
		call["content"] = []object{{"type": "content", "content": object{"type": "text", "text": GrownOutput(n)}}}
		s.update(call)
	}
}
