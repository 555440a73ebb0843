package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Agent says how to launch an agent that speaks the Agent Client Protocol.
type Agent struct {
	Name    string
	Command []string
	// Env is added to the environment that the agent would get anyway.
	Env map[string]string
	// Install is a shell command that installs the tested version of a built-in agent.
	Install string
	// Node is the oldest major version of Node.js that it runs on, if that is later than 20.
	Node int
	// Tested says that `make test-agents` drives this agent with this command.
	Tested bool
}

func builtIn() []Agent {
	return []Agent{
		{Name: "claude", Command: []string{"claude-agent-acp"}, Install: "npm install -g @agentclientprotocol/claude-agent-acp@0.101.0", Node: 22, Tested: true},
		{Name: "codex", Command: []string{"codex-acp"}, Install: "npm install -g @agentclientprotocol/codex-acp@2.13.0", Tested: true},
		{Name: "gemini", Command: []string{"gemini", "--acp"}, Install: "npm install -g @google/gemini-cli@0.72.0", Tested: true},
		{Name: "opencode", Command: []string{"opencode", "acp"}, Install: "npm install -g opencode-ai@1.18.33", Tested: true},
		{Name: "qwen", Command: []string{"qwen", "--acp", "--approval-mode", "default"}, Install: "npm install -g @qwen-code/qwen-code@0.24.4", Node: 22, Tested: true},
	}
}

func builtInAgent(name string) (Agent, bool) {
	for _, agent := range builtIn() {
		if agent.Name == name {
			return agent, true
		}
	}
	return Agent{}, false
}

// Agent looks a name up, in any letter case: in the file, then among the built-in agents.
func (c *Config) Agent(name string) (Agent, error) {
	key := strings.ToLower(strings.TrimSpace(name))
	if agent, ok := c.Agents[key]; ok {
		return agent, nil
	}
	if agent, ok := builtInAgent(key); ok {
		return agent, nil
	}
	return Agent{}, fmt.Errorf("no agent is named %q; choose one of %s, or add an [agents.NAME] table with its command to %s",
		name, strings.Join(c.AgentNames(), ", "), cmp.Or(c.path, FileName))
}

// AgentNames lists the names that [Config.Agent] knows, sorted.
func (c *Config) AgentNames() []string {
	names := slices.Collect(maps.Keys(c.Agents))
	for _, agent := range builtIn() {
		names = append(names, agent.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
