//go:build realagents && linux

package agents

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/runtimehost/runtime-host/internal/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// realAgent is how to point an agent at the mock model. Its command is the built-in one of that name.
type realAgent struct {
	name      string
	shellTool string
	// configure adds to env, and to the directory that env has as HOME.
	configure func(t *testing.T, modelURL string, env protocol.Env)
	// otherMode and otherModel are on offer, and not the default.
	otherMode, otherModel string
}

var realAgents = []realAgent{
	{name: "opencode", shellTool: "bash", configure: configureOpencode, otherMode: "plan", otherModel: "mock/second"},
	{name: "qwen", shellTool: "run_shell_command", configure: configureQwen, otherMode: "plan", otherModel: "second(openai)"},
}

func configureOpencode(_ *testing.T, modelURL string, env protocol.Env) {
	env["OPENCODE_DISABLE_MODELS_FETCH"] = "1"
	env["OPENCODE_DISABLE_AUTOUPDATE"] = "1"
	env["OPENCODE_CONFIG_CONTENT"] = `{
		"model": "mock/first",
		"enabled_providers": ["mock"],
		"permission": {"bash": "ask", "edit": "ask"},
		"provider": {"mock": {
			"npm": "@ai-sdk/openai-compatible",
			"options": {"baseURL": "` + modelURL + `", "apiKey": "none"},
			"models": {"first": {}, "second": {}}
		}}
	}`
}

func configureQwen(t *testing.T, modelURL string, env protocol.Env) {
	env["OPENAI_API_KEY"], env["OPENAI_BASE_URL"], env["OPENAI_MODEL"] = "none", modelURL, "first"
	provider := func(id string) string {
		return `{"id": "` + id + `", "name": "` + id + `", "envKey": "OPENAI_API_KEY", "baseUrl": "` + modelURL + `"}`
	}
	writeFile(t, filepath.Join(env["HOME"], ".qwen", "settings.json"), `{
		"modelProviders": {"openai": [`+provider("first")+`, `+provider("second")+`]},
		"privacy": {"usageStatisticsEnabled": false},
		"memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
		"ui": {"enableFollowupSuggestions": false}
	}`)
}

// bareEnv has nothing of the caller's but its PATH, behind the pinned agents.
func bareEnv(t *testing.T) protocol.Env {
	installed := os.Getenv("REAL_AGENTS")
	if installed == "" {
		t.Fatal("REAL_AGENTS is not set; run `make test-agents`")
	}
	return protocol.Env{"HOME": hosttest.TempDir(t), "TMPDIR": hosttest.TempDir(t), "PATH": installed + ":" + os.Getenv("PATH")}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
