package acptest

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

type object = map[string]any

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		SessionID, ModeID, ModelID, ConfigID, MethodID string
		Value                                          any
		Cwd, Cursor                                    string
		Prompt                                         []block
		Meta                                           struct {
			JetBrains struct {
				Air struct{ Fork struct{ MessageID string } }
			}
		} `json:"_meta"`
		ClientCapabilities struct{ Session struct{ Notices *struct{} } }
	}
	Result, Error json.RawMessage
}

type block struct {
	Text        string
	Annotations struct{ Audience []string }
}

// parts tells what the host says to the agent alone from the user's text.
func (m *message) parts() (preface, text string) {
	for _, block := range m.Params.Prompt {
		if slices.Equal(block.Annotations.Audience, []string{"assistant"}) {
			preface += block.Text
		} else {
			text += block.Text
		}
	}
	return preface, text
}

func (m *message) text() string {
	_, text := m.parts()
	return text
}

type agent struct {
	resume, settings              string
	steerable, login, attachments bool
	promptNeedsLogin              bool
	fork, store, askMode, play    string
	list                          bool

	writing sync.Mutex

	mu           sync.Mutex
	conversation string
	chosen       map[string]string // the config options
	script       *script           // nil between prompts
	requests     int
	replies      map[string]chan json.RawMessage // by request id
	takesNotices bool
}

// Run is the agent's main function. It does not return.
func Run(args []string) {
	a := &agent{chosen: map[string]string{"model": "small", "effort": "low", "fast": "true"}, replies: map[string]chan json.RawMessage{}}
	flags := flag.NewFlagSet(marker, flag.ExitOnError)
	flags.StringVar(&a.resume, "resume", "resume", "resume, load or none")
	flags.StringVar(&a.settings, "settings", "config", "config, legacy or none")
	flags.StringVar(&a.fork, "fork", "end", "end, point or none")
	flags.BoolVar(&a.list, "list", true, "offer a list of conversations")
	flags.StringVar(&a.store, "store", ".", "the directory of the conversations")
	flags.BoolVar(&a.steerable, "steerable", false, "offer steering")
	flags.BoolVar(&a.login, "login", false, "need a login")
	banner := flags.Bool("banner", false, "print a banner")
	flags.BoolVar(&a.attachments, "attachments", false, "take images and resources")
	flags.StringVar(&a.askMode, "ask-mode", "ask", "the id of the first mode")
	flags.StringVar(&a.play, "play", "", "a file with the script for the next prompt")
	_ = flags.Parse(args)
	a.chosen["mode"] = a.askMode
	if flags.Arg(0) == "login" {
		_ = os.Remove("needs-login")
		fmt.Println("logged in")
		leave()
	}
	a.promptNeedsLogin = exists("needs-login")

	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	go func() { <-terminated; leave() }()
	appendLine(PIDFile, fmt.Sprint(os.Getpid()))
	if words, err := os.ReadFile("fail-start"); err == nil {
		die(string(words))
	}
	if *banner {
		fmt.Print("Scripted agent {1.0}\n\n[1, 2]\n{\"level\":\"info\"}\nLoading {plugins}... ")
	}
	for input := bufio.NewReader(os.Stdin); ; {
		line, err := input.ReadString('\n')
		if err != nil {
			leave()
		}
		appendLine(InputFile, strings.TrimSpace(line))
		var m message
		if err := json.Unmarshal([]byte(line), &m); err != nil {
			die(err.Error())
		}
		a.handle(&m)
		if m.text() == "deaf" {
			hang()
		}
	}
}

// leave skips the second that a binary built with -race sleeps in os.Exit.
func leave() {
	holdWhile("hold-exit")
	syscall.Exit(0)
}

func die(words string) {
	fmt.Fprintln(os.Stderr, words)
	syscall.Exit(1)
}

func hang() { time.Sleep(time.Hour) }

const pollInterval = 5 * time.Millisecond

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func holdWhile(name string) {
	for exists(name) {
		time.Sleep(pollInterval)
	}
}

func appendLine(name, line string) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		die(err.Error())
	}
	defer file.Close()
	fmt.Fprintln(file, line)
}

func (a *agent) write(line string) {
	a.writing.Lock()
	defer a.writing.Unlock()
	fmt.Println(line)
}

func (a *agent) send(fields object) {
	line, err := json.Marshal(fields)
	if err != nil {
		die(err.Error())
	}
	a.write(`{"jsonrpc":"2.0",` + string(line[1:]))
}

func (a *agent) update(update any) {
	a.send(object{"method": "session/update", "params": object{"sessionId": a.conversation, "update": update}})
}

func (a *agent) chunk(kind, text string) {
	a.update(object{"sessionUpdate": kind, "content": object{"type": "text", "text": text}})
}

func (a *agent) say(text string) { a.chunk("agent_message_chunk", text) }

func (a *agent) message(id, text string) {
	a.update(object{"sessionUpdate": "agent_message_chunk", "messageId": id, "content": object{"type": "text", "text": text}})
}

func refusal(code int, text string) object {
	return object{"error": object{"code": code, "message": text}}
}

func loginNeeded() object { return refusal(-32000, "Authentication required") }

func (a *agent) handle(m *message) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if response := a.serve(m); response != nil && m.ID != nil {
		response["id"] = m.ID
		if strings.HasPrefix(m.Method, "session/set_") && exists("hold-choice") {
			go func() { holdWhile("hold-choice"); a.send(response) }()
			return
		}
		a.send(response)
	}
}

// serve returns the response, if it is to be sent now.
func (a *agent) serve(m *message) object {
	switch m.Method {
	case "initialize":
		holdWhile("hold-start")
		a.takesNotices = m.Params.ClientCapabilities.Session.Notices != nil
		return object{"result": a.offers()}
	case "session/new", "session/resume", "session/load":
		return a.open(m)
	case "session/fork":
		return a.copyConversation(m)
	case "session/list":
		return a.listConversations(m)
	case "session/set_mode":
		return a.set("mode", m.Params.ModeID, "legacy")
	case "session/set_model":
		return a.set("model", m.Params.ModelID, "legacy")
	case "session/set_config_option":
		return a.set(strings.TrimPrefix(m.Params.ConfigID, "the-"), fmt.Sprint(m.Params.Value), "config")
	case "authenticate":
		holdWhile("hold-login")
		if m.Params.MethodID != "saved" {
			return refusal(-32602, "no such method")
		}
		a.login, a.promptNeedsLogin = false, false
		return object{"result": object{}}
	case "session/prompt":
		if a.script != nil {
			die("a second prompt came during the first")
		}
		if a.promptNeedsLogin {
			return loginNeeded()
		}
		a.script = &script{agent: a, id: m.ID, cancelled: make(chan struct{}), steering: make(chan string, 100)}
		go a.script.run(m.parts())
	case "_session/steering":
		if a.script == nil || m.text() == "decline" {
			return object{"result": object{"outcome": "promptRequired"}}
		}
		a.send(object{"id": m.ID, "result": object{"outcome": "injected"}})
		a.script.steering <- m.text()
	case "session/cancel":
		if a.script != nil && !a.script.isCancelled() {
			close(a.script.cancelled)
		}
	case "":
		if reply := a.replies[string(m.ID)]; reply != nil {
			reply <- append(m.Result, m.Error...)
		}
	default:
		return refusal(-32601, "Method not found")
	}
	return nil
}

func (a *agent) offers() object {
	capabilities := object{"loadSession": a.resume != "none", "mcpCapabilities": object{"http": true}}
	if a.attachments {
		capabilities["promptCapabilities"] = object{"image": true, "embeddedContext": true}
	}
	session := object{}
	for name, offered := range map[string]bool{"resume": a.resume == "resume", "fork": a.fork != "none", "list": a.list} {
		if offered {
			session[name] = object{}
		}
	}
	capabilities["sessionCapabilities"] = session
	info := object{"name": marker, "version": "1.0"}
	if a.fork == "point" { // a host trusts only agents that it knows with that
		info = object{"name": "@agentclientprotocol/claude-agent-acp", "version": "1.0.0"}
	}
	return object{
		"protocolVersion":   1,
		"agentInfo":         info,
		"agentCapabilities": capabilities,
		"authMethods": []object{
			{"id": "terminal", "name": "Log in", "description": "Run `scripted-agent login`", "type": "terminal", "args": []string{"login"}},
			{"id": "saved", "name": "Saved key"},
		},
		"_meta": object{"steering": object{"supported": a.steerable}},
	}
}

func (a *agent) open(m *message) object {
	result := a.describeSettings()
	switch a.conversation = m.Params.SessionID; {
	case a.login:
		return loginNeeded()
	case m.Method == "session/new":
		a.conversation = newConversationID()
		result["sessionId"] = a.conversation
	case !exists(a.fileOf(a.conversation)):
		return refusal(-32002, "Resource not found")
	case m.Method == "session/load":
		for _, prompt := range a.history(a.conversation) {
			a.replay(prompt)
		}
	}
	return object{"result": result}
}

func (a *agent) describeSettings() object {
	list := func(key, first, second string) []object {
		return []object{{key: first, "name": "The " + first}, {key: second, "name": "The " + second}}
	}
	switch a.settings {
	case "legacy":
		return object{
			"modes":  object{"currentModeId": a.chosen["mode"], "availableModes": list("id", a.askMode, "code")},
			"models": object{"currentModelId": a.chosen["model"], "availableModels": list("modelId", "small", "large")},
		}
	case "config":
		models := []object{{"group": "all", "name": "All", "options": list("value", "small", "large")}}
		return object{"configOptions": []object{
			{"id": "fast", "name": "Fast", "type": "boolean", "currentValue": a.chosen["fast"] == "true"},
			{"id": "the-mode", "name": "Mode", "category": "mode", "type": "select", "currentValue": a.chosen["mode"], "options": list("value", a.askMode, "code")},
			{"id": "the-model", "name": "Model", "category": "model", "type": "select", "currentValue": a.chosen["model"], "options": models},
			{"id": "effort", "name": "Effort", "category": "thought_level", "type": "select", "currentValue": a.chosen["effort"], "options": list("value", "low", "high")},
		}}
	}
	return object{}
}

func (a *agent) set(kind, value, style string) object {
	if style != a.settings {
		return refusal(-32601, "Method not found")
	}
	switch kind + " " + value {
	case "mode " + a.askMode, "mode code", "model small", "model large", "effort low", "effort high", "fast true", "fast false":
		if a.chosen[kind] = value; style == "legacy" {
			a.say("[changed]") // as Gemini CLI does
			return object{"result": object{}}
		}
		return object{"result": a.describeSettings()}
	}
	return refusal(-32602, "no such "+kind)
}
