package manual

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
)

// editor stands in for one that speaks the Agent Client Protocol.
type editor struct {
	Command string
	Args    []string
}

// readSettings takes the agent from settings in Zed's form.
func readSettings(t *testing.T, text string) (e editor) {
	var settings struct {
		Agents map[string]editor `json:"agent_servers"`
	}
	must(t, json.Unmarshal([]byte(text), &settings))
	for _, e = range settings.Agents {
		return e
	}
	t.Fatal("the settings name no agent")
	return e
}

// promptAndQuit opens a thread in the shell's directory, and leaves when the agent asks for permission.
func (e editor) promptAndQuit(t *testing.T, s *shell, prompt string) {
	type object = map[string]any
	cmd := exec.CommandContext(hosttest.Context(t), e.Command, e.Args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir(), s.env, t.Output()
	input := hosttest.Must(cmd.StdinPipe())(t)
	output := json.NewDecoder(hosttest.Must(cmd.StdoutPipe())(t))
	must(t, cmd.Start())
	defer func() {
		input.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("the editor's agent: %v", err)
		}
	}()
	// call reads up to the answer or a request for permission, and returns any session's id in the answer.
	call := func(method string, params object) (sessionID string, asked bool) {
		must(t, json.NewEncoder(input).Encode(object{"jsonrpc": "2.0", "id": method, "method": method, "params": params}))
		for {
			var m struct {
				Method string
				Result struct{ SessionID string }
				Error  json.RawMessage
			}
			if err := output.Decode(&m); err != nil || m.Error != nil {
				t.Fatalf("%s: %v %s", method, err, m.Error)
			}
			if m.Method == "" || m.Method == "session/request_permission" {
				return m.Result.SessionID, m.Method != ""
			}
		}
	}
	call("initialize", object{"protocolVersion": 1, "clientCapabilities": object{}})
	id, _ := call("session/new", object{"cwd": cmd.Dir, "mcpServers": []object{}})
	if _, asked := call("session/prompt", object{"sessionId": id, "prompt": []object{{"type": "text", "text": prompt}}}); !asked {
		t.Fatal("the turn ended with no request for permission")
	}
}
