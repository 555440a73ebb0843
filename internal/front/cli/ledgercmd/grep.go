package ledgercmd

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
)

// matchContext is how many bytes of a long line show on each side of a match.
const matchContext = 200

func ledgerGrepCommand(a *app.App) *cobra.Command {
	var choice logChoice
	var options ledger.PatternOptions
	cmd := &cobra.Command{
		Use:   "grep TEXT [SESSION]",
		Short: "Find text in the transcripts",
		Long: `Find text in the messages, output, tool calls and questions of every session, or of one.

Each line that has it is printed after its session, its turn and its source.
The exit code is 1 if there is none, or if a ledger is damaged.`,
		Example: `  runtime-host ledger grep -i 'connection refused'
  runtime-host ledger grep -E '^(FAIL|panic)' build`,
		RunE: func(_ *cobra.Command, args []string) error {
			pattern, err := ledger.Pattern(args[0], options)
			if err != nil {
				return app.Usagef("TEXT can't be searched for: %v", err)
			}
			return readRoot(a, func(r *rootReader) error { return r.grep(choice, pattern) })
		},
	}
	choice.argument(a, cmd, "TEXT")
	a.JSONFlag(cmd)
	cmd.Flags().BoolVarP(&options.Regexp, "regexp", "E", false, "take TEXT as a regular expression (RE2)")
	cmd.Flags().BoolVarP(&options.IgnoreCase, "ignore-case", "i", false, "match either letter case")
	return cmd
}

func (r *rootReader) grep(choice logChoice, pattern *regexp.Regexp) error {
	logs, err := r.logs(choice)
	if err != nil {
		return err
	}
	found, whole := false, true
	for _, log := range logs {
		if log.IsHub() {
			continue
		}
		_, err := log.Search(pattern, func(m ledger.Match) error {
			found = true
			if err := r.printMatch(log, m); err != nil || !r.onScreen {
				return err
			}
			return r.flush() // the next match may be a gigabyte away
		})
		if err := r.out.Flush(); err != nil {
			return err
		}
		if err != nil && !errors.Is(err, ledger.ErrRemoved) {
			whole = false
			r.progress.erase()
			r.Notef("%s was searched only up to %v", log.Label(), err)
		}
	}
	if !found || !whole {
		return app.ExitStatus(app.ExitFailed)
	}
	return nil
}

func (r *rootReader) printMatch(log ledger.Log, m ledger.Match) error {
	role, source := "user", "message"
	switch m.Kind {
	case ledger.Steered:
		source = "steering"
	case ledger.Said:
		role, source = "assistant", strings.Replace(m.Stream, "message", "answer", 1)
	case ledger.Whole, ledger.Streamed:
		role, source = "assistant", m.Part
	}
	if r.JSON {
		return r.jsonLine(compactJSON(struct {
			SessionID string `json:"sessionId"`
			Name      string `json:"name,omitzero"`
			TurnID    string `json:"turnId"`
			Inherited bool   `json:"inherited,omitzero"`
			Role      string `json:"role"`
			Stream    string `json:"stream,omitzero"`
			Kind      string `json:"kind,omitzero"`
			Seq       int64  `json:"seq"`
			Text      string `json:"text"`
		}{log.Session.SessionID, log.Session.Name, m.TurnID, m.Inherited, role, m.Stream, m.Part, m.Seq, m.Line}))
	}
	from, to := max(0, m.Start-matchContext), min(len(m.Line), m.End+matchContext)
	text := utf8cut.TrimPartialStart(utf8cut.TrimPartialEnd(m.Line[from:to]))
	if from > 0 {
		text = "…" + text
	}
	if to < len(m.Line) {
		text += "…"
	}
	_, err := fmt.Fprintf(r.out, "%s  %sturn %s  %s: %s\n", termtext.Line(log.Label()), ifInherited(m.Passage, "inherited "), termtext.Line(turntext.ShortID(m.TurnID)), source, text)
	return err
}
