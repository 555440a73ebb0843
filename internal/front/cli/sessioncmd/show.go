package sessioncmd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/shellwords"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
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
			schedules, err := source.SchedulesOf(cmd.Context(), src, snapshot.Session.SessionID)
			if err != nil {
				return err
			}
			if a.JSON {
				return a.PrintJSON(struct {
					protocol.Snapshot
					Schedules []protocol.Schedule `json:"schedules,omitzero"`
				}{snapshot, schedules})
			}
			var facts factTable
			facts.addState(snapshot, source.SurvivalOf(src, snapshot.Session.SessionID), forkOrigin(cmd.Context(), src, snapshot.Session))
			facts.addSchedules(schedules)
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

func (t *factTable) addState(snapshot protocol.Snapshot, survival ledger.Survival, origin string) {
	s := snapshot.Session
	t.add("id", s.SessionID)
	t.add("name", s.Name)
	t.add("title", s.Title)
	t.add("backend", format.Backend(s.Backend))
	t.add("directory", s.Cwd)
	if w := s.Worktree; w != nil {
		t.add("worktree", fmt.Sprintf("branch %s of %s, from %.12s", w.Branch, w.Repository, w.Base))
	}
	t.add("forked from", origin)
	t.add("created", format.Ago(s.CreatedAt))
	t.add("state", turntext.SessionState(s))
	if s.Archived {
		t.add("archived", "yes")
	}
	summary := snapshot.Summary()
	summary.NextAt = source.FirstDue(snapshot.Queue)
	t.add("queue", format.QueueState(summary))
	if turn := snapshot.Turn; turn != nil {
		t.add("last turn", turntext.ShortID(turn.TurnID)+" "+format.TurnState(*turn), turn.Message, turntext.Changed(turn.Changes))
	}
	t.add("survivor", format.Survival(survival))
	for _, request := range snapshot.OpenInteractions() {
		title, details := format.Request(request)
		label, options := "asks to", format.Options(request)
		if request.Kind == protocol.InteractionQuestion {
			label, options = "asks", ""
		}
		t.add(label, turntext.ShortID(request.InteractionID)+" "+title)
		for _, line := range details {
			t.Row("", "| "+line)
		}
		t.add("", options)
	}
	t.add("metadata", pairLabels(s.Metadata, func(key string) string { return s.Metadata[key] })...)
}

func (t *factTable) addSchedules(schedules []protocol.Schedule) {
	for _, s := range schedules {
		t.add("schedule", turntext.Schedule(s)+": "+format.Content(s.Content))
	}
}

func pairLabels[V any](pairs map[string]V, valueOf func(string) string) (labels []string) {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		labels = append(labels, key+"="+valueOf(key))
	}
	return labels
}

func (t *factTable) addOptions(s protocol.Session) {
	t.add("on failure", string(s.OnFailure))
	t.add("turn timeout", format.Limit(s.TurnTimeoutMs))
	t.add("stop grace", protocol.Millis(s.StopGraceMs).String())
	if s.SurviveMs > 0 {
		t.add("survive", format.Limit(s.SurviveMs)+" with no host")
	}
	if s.TrackChanges {
		t.add("track changes", "yes")
	}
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
	t.add("config", pairLabels(s.Config, s.Config.Get)...)
	t.add("auth method", s.AuthMethod)
	if s.Questions {
		t.add("questions", "yes")
	}
	if s.Agent == nil {
		t.add("agent", "not started yet; 'session revive' starts it, to list its modes, models and options")
		return
	}
	t.add("agent", strings.TrimSpace(s.Agent.Name+" "+s.Agent.Version))
	t.add("agent's title", s.Agent.Title)
	if usage := s.Agent.Usage; usage != nil {
		t.add("context", fmt.Sprintf("%d of %d tokens", usage.Used, usage.Size))
		t.add("cost so far", format.Cost(usage.Cost))
	}
	t.addOffers(s.Agent)
}

func (t *factTable) addOffers(agent *protocol.AgentInfo) {
	t.add("modes", choiceLabels(agent.Modes, agent.Mode)...)
	t.add("models", choiceLabels(agent.Models, agent.Model)...)
	var options, commands, logins []string
	for _, option := range agent.Options {
		// The modes and the models are options too, and may be many.
		if option.Category == "mode" && len(agent.Modes) > 0 || option.Category == "model" && len(agent.Models) > 0 {
			continue
		}
		options = append(options, fmt.Sprintf("%s=%s (%s: %s)", option.ID, option.Current(), option.Name, strings.Join(option.Offered(), ", ")))
	}
	for _, command := range agent.Commands {
		commands = append(commands, strings.TrimSpace("/"+command.Name+"  "+termtext.Excerpt(command.Description, format.ExcerptWidth)))
	}
	for _, method := range agent.AuthMethods {
		logins = append(logins, method.ID+"  "+format.AuthMethod(method))
	}
	t.add("options", options...)
	t.add("commands", commands...)
	t.add("ways to log in", logins...)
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
