package sessioncmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/shellwords"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
)

func sessionShowCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [SESSION]",
		Short: "Show a session's state and options, and its agent's choices",
		Example: `  runtime-host session show
  runtime-host session show reviewer --json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			src, snapshot, err := target.Open(cmd.Context(), a)
			if err != nil {
				return err
			}
			defer src.Close()
			if a.JSON {
				return a.PrintJSON(snapshot)
			}
			var facts factTable
			facts.addState(snapshot)
			facts.addOptions(snapshot.Session)
			facts.addAgent(snapshot.Session)
			return facts.Print(a.Stdout)
		},
	}
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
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
	t.add("backend", format.Backend(s.Backend))
	t.add("directory", s.Cwd)
	t.add("created", format.Ago(s.CreatedAt))
	t.add("state", string(s.State))
	t.add("queue", format.QueueState(snapshot.Queue.Len(), snapshot.Queue.PausedBy))
	if turn := snapshot.Turn; turn != nil {
		t.add("last turn", format.ShortID(turn.TurnID)+" "+format.TurnState(*turn), turn.Message)
	}
	for _, question := range snapshot.Interactions {
		call := toolcall.Of(question)
		title, detail := call.Title, call.Input()
		t.add("asks to", format.ShortID(question.InteractionID)+" "+title, detail, format.Options(question))
	}
}

func (t *factTable) addOptions(s protocol.Session) {
	t.add("on failure", string(s.OnFailure))
	t.add("turn timeout", format.Limit(s.TurnTimeoutMs))
	t.add("stop grace", protocol.Millis(s.StopGraceMs).String())
	t.add("max output", sizeLabel(s.MaxOutputBytes))
	t.add("parent", s.ParentSessionID)
	if s.Backend.Steerable {
		t.add("steerable", "yes")
	}
	for _, hook := range s.Hooks {
		phases := slices.DeleteFunc(protocol.PhaseStart.Values(), func(p protocol.HookPhase) bool { return !hook.RunsAt(p) })
		t.add("hook", fmt.Sprintf("%s %v %s", hook.Name, phases, shellwords.Join(hook.Command)))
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
	t.add("idle ttl", format.Limit(s.IdleTTLMs))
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
