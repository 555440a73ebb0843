//go:build realagents && linux

package agents

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// realAgent is how to point an agent at the mock model. Its command is the built-in one of that name.
type realAgent struct {
	name  string
	shell shellTool
	// configure adds to env, and to the directory that env has as HOME.
	configure func(t *testing.T, modelURL string, env protocol.Env)
	// askMode makes an agent ask a person, where its default mode would judge for itself.
	askMode string
	// otherMode and otherModel are on offer, and not the default. The mock hears of that model as otherModelName.
	otherMode, otherModel, otherModelName string
	steerable                             bool
	// quitsOnRefusal cancels its prompt when permission is refused.
	quitsOnRefusal bool
	// login is what the agent says without a key, or nil if it needs none.
	login []string
}

var realAgents = []realAgent{{
	name: "claude", shell: shellTool{"Bash", described}, configure: configureClaude, askMode: "default", steerable: true,
	otherMode: "plan", otherModel: "second", otherModelName: "second", login: []string{"Authentication required"},
}, {
	name: "codex", shell: shellTool{"exec_command", escalated}, configure: configureCodex, askMode: "workspace-write", steerable: true, quitsOnRefusal: true,
	otherMode: "read-only", otherModel: "gpt-5.5", otherModelName: "gpt-5.5", login: []string{"Authentication required", "ChatGPT"},
}, {
	name: "gemini", shell: shellTool{"run_shell_command", described}, configure: configureGemini,
	otherMode: "plan", otherModel: "gemini-2.5-pro", otherModelName: "gemini-2.5-pro", login: []string{"API key is missing", "Log in with Google"},
}, {
	name: "opencode", shell: shellTool{"bash", described}, configure: configureOpencode,
	otherMode: "plan", otherModel: "mock/second", otherModelName: "second",
}, {
	name: "qwen", shell: shellTool{"run_shell_command", described}, configure: configureQwen,
	otherMode: "plan", otherModel: "second(openai)", otherModelName: "second", login: []string{"Use Qwen Code CLI to authenticate", "OPENAI_API_KEY"},
}}

func described(command string) object {
	return object{"command": command, "description": "Run a command"}
}

// escalated asks to leave Codex's sandbox, which is what Codex asks permission for.
func escalated(command string) object {
	return object{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "Run a command", "login": false, "yield_time_ms": 30_000}
}

func configureClaude(_ *testing.T, modelURL string, env protocol.Env) {
	env["ANTHROPIC_API_KEY"], env["ANTHROPIC_BASE_URL"] = "none", modelURL
	env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	env["ENABLE_TOOL_SEARCH"] = "false"
	env["ANTHROPIC_CUSTOM_MODEL_OPTION"] = "second"
}

func configureCodex(t *testing.T, modelURL string, env protocol.Env) {
	writeFile(t, filepath.Join(env["HOME"], ".codex", "config.toml"), `
		model = "first"
		model_provider = "mock"
		check_for_update_on_startup = false
		analytics.enabled = false
		model_providers.mock = {name = "mock", base_url = "`+modelURL+`/v1", wire_api = "responses"}
	`)
}

func configureGemini(t *testing.T, modelURL string, env protocol.Env) {
	env["GEMINI_API_KEY"], env["GOOGLE_GEMINI_BASE_URL"], env["GEMINI_MODEL"] = "none", modelURL, "first"
	writeFile(t, filepath.Join(env["HOME"], ".gemini", "settings.json"), `{
		"privacy": {"usageStatisticsEnabled": false},
		"security": {"folderTrust": {"enabled": false}},
		"general": {"enableAutoUpdate": false}
	}`)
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
			"options": {"baseURL": "` + modelURL + `/v1", "apiKey": "none"},
			"models": {"first": {}, "second": {}}
		}}
	}`
}

func configureQwen(t *testing.T, modelURL string, env protocol.Env) {
	modelURL += "/v1"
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
