package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/host/config"
	"github.com/runtimehost/runtime-host/internal/termtext"
)

func init() { register(taskAgents, "agents", agentsCommand) }

// knownAgent is an agent that --agent can name.
type knownAgent struct {
	Name      string   `json:"name"`
	Command   []string `json:"command"`
	Installed bool     `json:"installed"`
	Tested    bool     `json:"tested"`
	Install   string   `json:"install,omitzero"`
	// Variables names what the config file adds to its environment.
	Variables []string `json:"variables,omitzero"`

	env map[string]string
}

func agentsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agents",
		Short: "List the coding agents that --agent can name",
		Long: `List the coding agents that --agent can name: the built-in ones, and those of
config.toml in the root. TESTED marks those that this project's tests drive.`,
		Example: "  runtime-host agents",
		RunE: func(cmd *cobra.Command, _ []string) error {
			agents, err := a.knownAgents(cmd.Context())
			if err != nil {
				return err
			}
			if a.json {
				return printJSONLines(a, agents)
			}
			table := termtext.NewTable("NAME", "INSTALLED", "TESTED", "COMMAND")
			yesNo := map[bool]string{true: "yes", false: "no"}
			for _, agent := range agents {
				table.Row(agent.Name, yesNo[agent.Installed], yesNo[agent.Tested], shellJoin(agent.Command))
			}
			table.KeepWhole(0)
			return a.printTable(table)
		},
	}
	a.sshFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) agentFlag(cmd *cobra.Command, name *string, usage string) {
	cmd.Flags().Var(filled(name), "agent", usage)
	_ = cmd.RegisterFlagCompletionFunc("agent", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		agents, _ := a.localAgents()
		return agentNames(agents), cobra.ShellCompDirectiveNoFileComp
	})
}

// knownAgents lists the agents of the machine that the host is on.
func (a *app) knownAgents(ctx context.Context) ([]knownAgent, error) {
	if a.ssh == "" {
		return a.localAgents()
	}
	command, err := a.remoteCommand("agents", "--json")
	if err != nil {
		return nil, err
	}
	var stderr strings.Builder
	ssh := exec.CommandContext(ctx, command[0], command[1:]...)
	ssh.Stderr = &stderr
	out, err := ssh.Output()
	var agents []knownAgent
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		agents = append(agents, knownAgent{})
		err = decoder.Decode(&agents[len(agents)-1])
	}
	if err != nil {
		return nil, fmt.Errorf("listing the agents on %s: %w: %s", a.ssh, err, strings.TrimSpace(stderr.String()))
	}
	return agents, nil
}

func (a *app) localAgents() ([]knownAgent, error) {
	root, err := a.rootDir()
	if err != nil {
		return nil, err
	}
	settings, err := config.Load(root)
	if err != nil {
		return nil, err
	}
	var agents []knownAgent
	for _, name := range settings.AgentNames() {
		agent, err := settings.Agent(name)
		if err != nil {
			return nil, err
		}
		agents = append(agents, knownAgent{name, agent.Command, isInstalled(agent), agent.Tested, agent.Install, slices.Sorted(maps.Keys(agent.Env)), agent.Env})
	}
	return agents, nil
}

// isInstalled looks for the program on the PATH that the agent would get.
func isInstalled(agent config.Agent) bool {
	program := agent.Command[0]
	path, own := agent.Env["PATH"]
	if !own {
		path = os.Getenv("PATH")
	}
	candidates := []string{program}
	if !strings.Contains(program, "/") {
		candidates = nil
		for _, dir := range filepath.SplitList(path) {
			candidates = append(candidates, filepath.Join(dir, program))
		}
	}
	return slices.ContainsFunc(candidates, func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
	})
}

func (a *app) findAgent(ctx context.Context, name string) (knownAgent, error) {
	agents, err := a.knownAgents(ctx)
	if err != nil {
		return knownAgent{}, err
	}
	for _, agent := range agents {
		if !strings.EqualFold(agent.Name, strings.TrimSpace(name)) {
			continue
		}
		if a.ssh != "" && len(agent.Variables) > 0 {
			a.notef("with --ssh, %s does not get the variables of its config.toml (%s); create its session on %s",
				agent.Name, strings.Join(agent.Variables, ", "), a.ssh)
		}
		return agent, nil
	}
	return knownAgent{}, usagef("no agent is named %q; choose one of %s, or add [agents.NAME] to %s in the root",
		name, strings.Join(agentNames(agents), ", "), config.FileName)
}

func (k knownAgent) requireInstalled() error {
	if k.Installed {
		return nil
	}
	wayOut := "correct its command in the root's " + config.FileName
	if k.Install != "" {
		wayOut = "install it with: " + k.Install
	}
	return fmt.Errorf("the agent %s needs the program %s, which was not found; %s", k.Name, k.Command[0], wayOut)
}

func agentNames(agents []knownAgent) (names []string) {
	for _, agent := range agents {
		names = append(names, agent.Name)
	}
	return names
}
