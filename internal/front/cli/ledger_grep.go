package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
)

func init() { register(taskLookBack, "ledger grep", ledgerGrepCommand) }

// matchContext is how many bytes of a long line show on each side of a match.
const matchContext = 200

func ledgerGrepCommand(a *app) *cobra.Command {
	var choice logChoice
	var isRegexp, anyCase bool
	cmd := &cobra.Command{
		Use:   "grep TEXT [SESSION]",
		Short: "Find text in the transcripts",
		Long: `Find text in the messages and output of every session, or of one.

Each line that has it is printed after its session, its turn and its source.
The exit code is 1 if there is none, or if a ledger is damaged.`,
		Example: `  runtime-host ledger grep -i 'connection refused'
  runtime-host ledger grep -E '^(FAIL|panic)' build`,
		RunE: func(_ *cobra.Command, args []string) error {
			pattern, err := ledger.Pattern(args[0], isRegexp, anyCase)
			if err != nil {
				return usagef("TEXT can't be searched for: %v", err)
			}
			return a.read(func(r *reading) error { return r.grep(choice, pattern) })
		},
	}
	choice.argument(a, cmd, "TEXT")
	a.jsonFlag(cmd)
	cmd.Flags().BoolVarP(&isRegexp, "regexp", "E", false, "take TEXT as a regular expression (RE2)")
	cmd.Flags().BoolVarP(&anyCase, "ignore-case", "i", false, "match either letter case")
	return cmd
}

func (r *reading) grep(choice logChoice, pattern *regexp.Regexp) error {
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
			r.notef("%s was searched only up to %v", log.Label(), err)
		}
	}
	if !found || !whole {
		return exitStatus(exitFailed)
	}
	return nil
}

func (r *reading) printMatch(log ledger.Log, m ledger.Match) error {
	role, source := "user", "message"
	switch m.Kind {
	case ledger.Steered:
		source = "steering"
	case ledger.Said:
		role, source = "assistant", strings.Replace(m.Stream, "message", "answer", 1)
	}
	if r.json {
		return r.jsonLine(compactJSON(struct {
			SessionID string `json:"sessionId"`
			Name      string `json:"name,omitzero"`
			TurnID    string `json:"turnId"`
			Role      string `json:"role"`
			Stream    string `json:"stream,omitzero"`
			Seq       int64  `json:"seq"`
			Text      string `json:"text"`
		}{log.Session.SessionID, log.Session.Name, m.TurnID, role, m.Stream, m.Seq, m.Line}))
	}
	from, to := max(0, m.Start-matchContext), min(len(m.Line), m.End+matchContext)
	text := utf8cut.TrimPartialStart(utf8cut.TrimPartialEnd(m.Line[from:to]))
	if from > 0 {
		text = "…" + text
	}
	if to < len(m.Line) {
		text += "…"
	}
	_, err := fmt.Fprintf(r.out, "%s  turn %s  %s: %s\n", termtext.Line(log.Label()), termtext.Line(shortID(m.TurnID)), source, text)
	return err
}
