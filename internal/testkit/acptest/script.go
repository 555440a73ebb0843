package acptest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// script is a prompt at work.
type script struct {
	*agent
	cancelled         chan struct{}
	steering, answers chan string

	earlier  []string
	tools    int
	response object
	exit     bool
}

func (s *script) isCancelled() bool {
	select {
	case <-s.cancelled:
		return true
	default:
		return false
	}
}

func (s *script) run(id json.RawMessage, text string) {
	s.earlier = s.history()
	line, _ := json.Marshal(text)
	appendLine(s.conversation, string(line))
	for _, step := range strings.Split(text, "; ") {
		verb, rest, _ := strings.Cut(step, " ")
		if !s.step(verb, rest) {
			s.say("heard: " + text)
			break
		}
		if s.isCancelled() {
			s.step("stop", "cancelled")
			break
		}
	}
	if s.response == nil {
		s.step("stop", "end_turn")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.response["id"] = nil, id
	if s.send(s.response); s.exit {
		leave()
	}
}

// step reports whether it knows the verb.
func (s *script) step(verb, rest string) bool {
	count, _ := strconv.Atoi(rest)
	switch verb {
	case "say":
		s.say(rest)
	case "think":
		s.chunk("agent_thought_chunk", rest)
	case "recall":
		s.say(strings.Join(s.earlier, "|"))
	case "tool":
		s.endTool(s.beginTool(rest), "completed", "done")
	case "bigtool":
		s.endTool(s.beginTool("Read a lot"), "completed", strings.Repeat("x", count))
	case "plan":
		s.update(object{"sessionUpdate": "plan", "entries": []object{{"content": rest, "priority": "high", "status": "pending"}}})
	case "ask":
		s.hear(s.ask(cmp.Or(rest, "Delete the cache")))
	case "withdraw":
		call := s.ask("Never mind")
		s.send(object{"method": "$/cancel_request", "params": object{"requestId": s.questions - 1}})
		s.hear(call)
	case "notice":
		s.notice(rest)
	case "wait":
		select {
		case text := <-s.steering:
			s.say(text)
		case <-s.cancelled:
		}
	case "await":
		for !exists(rest) && !s.isCancelled() {
			time.Sleep(pollInterval)
		}
	case "run":
		output, _ := exec.Command("/bin/sh", "-c", rest).CombinedOutput()
		s.say(string(output))
	case "burst":
		for i := 0; i < count && !s.isCancelled(); i++ {
			s.say(strconv.Itoa(i) + " ")
		}
	case "big":
		s.say(strings.Repeat("x", count))
	case "update":
		s.update(json.RawMessage(rest))
	case "raw":
		s.write(rest)
	case "switch":
		s.mu.Lock()
		s.chosen["mode"] = rest
		s.mu.Unlock()
		s.update(object{"sessionUpdate": "current_mode_update", "currentModeId": rest})
	case "settings":
		s.say(s.chosen["mode"] + "/" + s.chosen["model"])
	case "fail":
		s.response = object{"error": object{"code": -32603, "message": "Internal error", "data": object{"details": rest}}}
	case "login":
		s.response = loginNeeded()
	case "stop":
		s.response = object{"result": object{"stopReason": rest}}
	case "die":
		die(cmp.Or(rest, "out of tokens"))
	case "exit":
		s.exit = true
	case "mute":
		os.Stdout.Close()
		hang()
	case "hang", "deaf":
		hang()
	default:
		return false
	}
	return true
}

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

func (s *script) notice(text string) {
	if s.takesNotices {
		s.update(object{"sessionUpdate": "notice", "severity": "warning", "title": "Mind", "description": text})
	} else {
		s.say("Mind: " + text)
	}
}

func (s *script) ask(title string) object {
	call := s.beginTool(title)
	s.send(object{"id": s.questions, "method": "session/request_permission", "params": object{
		"sessionId": s.conversation, "toolCall": call,
		"options": []object{
			{"optionId": "always", "name": "Always allow", "kind": "allow_always"},
			{"optionId": "yes", "name": "Allow", "kind": "allow_once"},
			{"optionId": "no", "name": "Reject", "kind": "reject_once"},
		},
	}})
	s.questions++
	return call
}

func (s *script) hear(call object) {
	answer, status := cmp.Or(<-s.answers, "cancelled"), "failed"
	if answer == "yes" || answer == "always" {
		status = "completed"
	}
	s.endTool(call, status, answer)
	s.say(answer)
}
