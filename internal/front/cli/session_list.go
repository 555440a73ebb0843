package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() {
	register(taskSessions, "session list", sessionListCommand)
	register(taskSessions, "session show", sessionShowCommand)
}

func sessionListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the sessions, oldest first",
		Example: `  runtime-host session list
  runtime-host session list --json | jq -r .session.name`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			src, err := a.look(cmd.Context())
			if err != nil {
				return err
			}
			defer src.Close()
			summaries, err := src.summaries(cmd.Context())
			if err != nil {
				return err
			}
			a.noteUnattended(src, summaries...)
			switch {
			case a.json:
				return printJSONLines(a, summaries)
			case len(summaries) == 0:
				a.notef("there are no sessions; 'run' and 'session create' make them")
				return nil
			}
			table := termtext.NewTable("ID", "NAME", "BACKEND", "STATE", "QUEUE", "LAST TURN", "DIRECTORY")
			for _, s := range summaries {
				last := ""
				if s.Turn != nil {
					last, _ = turnProgress(src, *s.Turn)
				}
				table.Row(shortID(s.Session.SessionID), s.Session.Name, string(s.Session.Backend.Kind),
					string(s.Session.State), queueState(s.Queued, s.PausedBy), last, s.Session.Cwd)
			}
			table.KeepWhole(1)
			return a.printTable(table)
		},
	}
	a.sshFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func sessionShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [SESSION]",
		Short: "Show a session's state and options, and its agent's choices",
		Example: `  runtime-host session show
  runtime-host session show reviewer --json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			src, snapshot, err := a.lookAtSession(cmd.Context())
			if err != nil {
				return err
			}
			defer src.Close()
			if a.json {
				return a.printJSON(snapshot)
			}
			var facts factTable
			facts.addState(snapshot)
			facts.addOptions(snapshot.Session)
			facts.addAgent(snapshot.Session)
			return facts.Print(a.stdout)
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	return cmd
}

// factTable has a label and a value in each row.
type factTable struct{ termtext.Table }

// add leaves out what is empty, and names a list only once.
func (t *factTable) add(label string, values ...string) {
	for _, value := range values {
		if value != "" {
			t.Row(label, value)
			label = ""
		}
	}
}

func (t *factTable) addState(snapshot protocol.Snapshot) {
	s := snapshot.Session
	t.add("id", s.SessionID)
	t.add("name", s.Name)
	t.add("backend", backendLabel(s.Backend))
	t.add("directory", s.Cwd)
	t.add("created", ago(s.CreatedAt))
	t.add("state", string(s.State))
	t.add("queue", queueState(snapshot.Queue.Len(), snapshot.Queue.PausedBy))
	if turn := snapshot.Turn; turn != nil {
		t.add("last turn", shortID(turn.TurnID)+" "+turnState(*turn), turn.Message)
	}
	for _, question := range snapshot.Interactions {
		call := toolcall.Of(question)
		title, detail := call.Title, call.Input()
		t.add("asks to", shortID(question.InteractionID)+" "+title, detail, optionList(question))
	}
}

func (t *factTable) addOptions(s protocol.Session) {
	t.add("on failure", string(s.OnFailure))
	t.add("turn timeout", limitLabel(s.TurnTimeoutMs))
	t.add("stop grace", protocol.Millis(s.StopGraceMs).String())
	t.add("max output", sizeLabel(s.MaxOutputBytes))
	t.add("parent", s.ParentSessionID)
	if s.Backend.Steerable {
		t.add("steerable", "yes")
	}
	for _, hook := range s.Hooks {
		phases := slices.DeleteFunc(protocol.PhaseStart.Values(), func(p protocol.HookPhase) bool { return !hook.RunsAt(p) })
		t.add("hook", fmt.Sprintf("%s %v %s", hook.Name, phases, shellJoin(hook.Command)))
	}
	if len(s.Hooks) > 0 {
		t.add("hook budget", protocol.Millis(s.HookBudgetMs).String())
	}
	if s.Access != nil {
		t.add("outbound to", globsLabel(s.Access.OutboundTo))
		t.add("inbound from", globsLabel(s.Access.InboundFrom))
	}
}

func (t *factTable) addAgent(s protocol.Session) {
	if s.Backend.Kind != protocol.BackendACP {
		return
	}
	t.add("permissions", string(s.Permissions))
	t.add("idle ttl", limitLabel(s.IdleTTLMs))
	if s.HubTools {
		t.add("hub tools", "yes")
	}
	for _, server := range s.Backend.MCPServers {
		t.add("mcp server", server.Name)
	}
	t.add("mode", s.Mode)
	t.add("model", s.Model)
	if s.Agent == nil {
		t.add("agent", "not started yet; 'session revive' starts it, to list its modes and models")
		return
	}
	t.add("agent", strings.TrimSpace(s.Agent.Name+" "+s.Agent.Version))
	t.add("modes", choiceLabels(s.Agent.Modes, s.Agent.Mode)...)
	t.add("models", choiceLabels(s.Agent.Models, s.Agent.Model)...)
}

// choiceLabels marks the choice in effect with a star.
func choiceLabels(choices []protocol.Choice, current string) []string {
	labels := make([]string, len(choices))
	for i, choice := range choices {
		if labels[i] = "  " + choice.ID; choice.ID == current {
			labels[i] = "* " + choice.ID
		}
		if !strings.EqualFold(choice.Name, choice.ID) && choice.Name != "" {
			labels[i] += " (" + choice.Name + ")"
		}
	}
	return labels
}

func limitLabel(ms int64) string {
	if ms == 0 {
		return "none"
	}
	return protocol.Millis(ms).String()
}

func sizeLabel(n int64) string {
	if n > 0 && n%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}

func globsLabel(globs []string) string {
	switch {
	case globs == nil:
		return "anyone"
	case len(globs) == 0:
		return "nobody"
	}
	return strings.Join(globs, ", ")
}
