package sessioncmd

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func sessionListCommand(a *app.App) *cobra.Command {
	var archived bool
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the sessions, oldest first",
		Example: `  runtime-host session list
  runtime-host session list --json | jq -r .session.name`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			src, err := source.Open(cmd.Context(), a)
			if err != nil {
				return err
			}
			defer src.Close()
			summaries, err := src.Summaries(cmd.Context())
			if err != nil {
				return err
			}
			var hidden int
			if !archived {
				summaries, hidden = lookup.WithoutArchived(summaries)
			}
			source.NoteStalled(a, src, summaries...)
			switch {
			case a.JSON:
				return app.PrintJSONLines(a, summaries)
			case len(summaries) == 0 && hidden > 0:
				a.Notef("every session is archived; --archived lists them")
				return nil
			case len(summaries) == 0:
				a.Notef("there are no sessions; 'run' and 'session create' make them")
				return nil
			}
			heads := []string{"ID", "NAME", "BACKEND", "STATE", "QUEUE", "LAST TURN", "SURVIVE", "FORK OF", "BRANCH", "DIRECTORY"}
			columns, labels := usedColumns(heads, summaries), map[string]string{}
			for _, s := range summaries {
				labels[s.Session.SessionID] = format.SessionLabel(s.Session)
			}
			table := termtext.NewTable(columns(heads...)...)
			for _, s := range summaries {
				last := ""
				if s.Turn != nil {
					last, _ = source.TurnProgress(src, *s.Turn)
				}
				state := turntext.SessionState(s.Session)
				if s.Session.Archived {
					state += ", archived"
				} else if s.Asking != "" && s.Session.State != protocol.StateRunning {
					state += ", asking"
				}
				var origin, branch string
				if from := s.Session.ForkedFrom; from != nil {
					origin = cmp.Or(labels[from.SessionID], turntext.ShortID(from.SessionID))
				}
				if w := s.Session.Worktree; w != nil {
					branch = w.Branch
				}
				table.Row(columns(turntext.ShortID(s.Session.SessionID), s.Session.Name, string(s.Session.Backend.Kind),
					state, format.QueueState(s), last, format.Limit(s.Session.SurviveMs), origin, branch, s.Session.Cwd)...)
			}
			table.KeepWhole(1)
			return a.PrintTable(table)
		},
	}
	a.SSHFlag(cmd)
	a.JSONFlag(cmd)
	cmd.Flags().BoolVar(&archived, "archived", false, "list archived sessions too")
	return cmd
}

// optionalColumns are left out unless some session has a use for them.
var optionalColumns = map[string]func(protocol.Summary) bool{
	"SURVIVE": func(s protocol.Summary) bool { return s.Session.SurviveMs > 0 },
	"FORK OF": func(s protocol.Summary) bool { return s.Session.ForkedFrom != nil },
	"BRANCH":  func(s protocol.Summary) bool { return s.Session.Worktree != nil },
}

// usedColumns returns a function that drops a row's cells in the unused ones.
func usedColumns(heads []string, summaries []protocol.Summary) func(cells ...string) []string {
	var used []int
	for i, head := range heads {
		if uses, optional := optionalColumns[head]; !optional || slices.ContainsFunc(summaries, uses) {
			used = append(used, i)
		}
	}
	return func(cells ...string) (kept []string) {
		for _, i := range used {
			kept = append(kept, cells[i])
		}
		return kept
	}
}
