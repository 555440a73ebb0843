package acptest

import (
	"bufio"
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
	cancelled chan struct{}
	steering  chan string
	id        json.RawMessage // of the prompt, until that is answered

	earlier  []string
	preface  string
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

func (s *script) run(preface, text string) {
	s.earlier, s.preface = s.history(s.conversation), preface
	remember(s.fileOf(s.conversation), preface+text)
	if steps, err := os.ReadFile(s.play); err == nil && os.Remove(s.play) == nil {
		text = string(steps)
	}
	for _, step := range strings.Split(text, "; ") {
		verb, rest, _ := strings.Cut(step, " ")
		if !s.step(verb, rest) {
			s.say("heard: " + preface + text)
			break
		}
		if s.isCancelled() {
			s.step("stop", "cancelled")
			break
		}
	}
	s.respond()
}

// respond answers the prompt, once.
func (s *script) respond() {
	if s.id == nil {
		return
	}
	if s.response == nil {
		s.step("stop", "end_turn")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.response["id"], s.id = nil, s.id, nil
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
	case "preface":
		s.say(s.preface)
	case "tool":
		s.endTool(s.beginTool(rest), "completed", "done")
	case "bigtool":
		s.endTool(s.beginTool("Read a lot"), "completed", strings.Repeat("x", count))
	case "plan":
		s.update(object{"sessionUpdate": "plan", "entries": []object{{"content": rest, "priority": "high", "status": "pending"}}})
	case "ask":
		s.hear(s.ask(s.beginTool(cmp.Or(rest, "Delete the cache")), usualOptions))
	case "edit":
		s.edit(rest)
	case "choose":
		s.hear(s.ask(s.beginTool("Deploy"), []object{
			{"optionId": "production", "name": "To production", "kind": "allow_once"}, {"optionId": "staging", "name": "To staging", "kind": "allow_once"}, usualOptions[2],
		}))
	case "withdraw":
		asked := s.ask(s.beginTool("Never mind"), usualOptions)
		s.send(object{"method": "$/cancel_request", "params": object{"requestId": asked.id}})
		s.hear(asked)
	case "form":
		s.say(string(<-s.request("elicitation/create", object{"mode": "form", "message": "Which port?", "requestedSchema": json.RawMessage(cmp.Or(rest, usualForm))}).reply))
	case "request":
		method, params, _ := strings.Cut(rest, " ")
		s.say(string(<-s.request(method, parseObject(params)).reply))
	case "message":
		id, text, _ := strings.Cut(rest, " ")
		s.message(id, text)
	case "grow":
		s.grow(count)
	case "log":
		fmt.Fprintln(os.Stderr, rest)
	case "end":
		result := parseObject(cmp.Or(rest, "{}"))
		result["stopReason"] = "end_turn"
		s.response = object{"result": result}
		s.respond()
	case "config":
		s.say(s.choices("effort", "fast"))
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
	case "relay":
		s.relay(rest)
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
		s.say(s.choices("mode", "model"))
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

func (s *script) relay(path string) {
	file, err := os.Open(path)
	if err != nil {
		die(err.Error())
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		s.say(lines.Text())
	}
}

func (s *script) notice(text string) {
	if s.takesNotices {
		s.update(object{"sessionUpdate": "notice", "severity": "warning", "title": "Mind", "description": text})
	} else {
		s.say("Mind: " + text)
	}
}

// choices may be changed during a turn.
func (s *script) choices(first, second string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.chosen[first] + "/" + s.chosen[second]
}
