package ledgercmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/storage"
)

func ledgerVerifyCommand(a *app.App) *cobra.Command {
	var choice logChoice
	cmd := &cobra.Command{
		Use:   "verify [SESSION]",
		Short: "Check every line, sequence and chain",
		Long: `Check every line, sequence and chain, of one session or of all and the hub.

A torn last line, which a crash can leave, is reported with exit 0.
Damage is reported with its file and line, and exit 1.`,
		Example: "  runtime-host ledger verify",
		RunE: func(*cobra.Command, []string) error {
			return readRoot(a, func(r *rootReader) error { return r.verify(choice) })
		},
	}
	choice.argument(a, cmd)
	choice.hubFlag(cmd)
	a.JSONFlag(cmd)
	return cmd
}

// logFault is something wrong with a log's files. File is relative to the root.
type logFault struct {
	Kind   string `json:"kind"` // damage, stray, unreadable or inherited
	File   string `json:"file"`
	Line   int64  `json:"line,omitzero"`
	Reason string `json:"reason"`
}

// faultsOf also reads the logs that the session has inherited.
func faultsOf(s *ledger.Survey) []logFault {
	faults := []logFault{}
	if damage := s.Damage(); damage != nil {
		faults = append(faults, logFault{"damage", s.File(damage.Position), damage.Line(), damage.Reason})
	} else if s.Err != nil {
		faults = append(faults, logFault{"unreadable", s.Folder, 0, s.Err.Error()})
	}
	for _, file := range s.Strays {
		faults = append(faults, logFault{"stray", file, 0, "it ends in .jsonl and is no part of the ledger"})
	}
	for _, fault := range s.CheckInherited() {
		if damage, ok := errors.AsType[*storage.Damage](fault.Err); ok {
			faults = append(faults, logFault{"inherited", fault.Log.File(damage.Position), damage.Line(), damage.Reason})
		} else {
			faults = append(faults, logFault{"unreadable", fault.Log.Folder, 0, fault.Err.Error()})
		}
	}
	return faults
}

func (f logFault) repairable() bool { return f.Kind == "damage" || f.Kind == "stray" }

const inheritedAdvice = "a repair can't mend inherited turns; put a backup of the file back, or go on without them"

func (f logFault) describe(s *ledger.Survey) string {
	if f.Kind == "inherited" {
		return fmt.Sprintf("%s:%d: the inherited turns of %s are damaged: %s", f.File, f.Line, s.Label(), f.Reason)
	}
	if f.Line > 0 {
		return fmt.Sprintf("%s:%d: %s is damaged: %s", f.File, f.Line, s.Label(), f.Reason)
	}
	return f.File + ": " + f.Reason
}

// surveys reads each log whole, and passes over a session that is removed meanwhile.
func (r *rootReader) surveys(choice logChoice, visit func(*ledger.Survey)) error {
	logs, err := r.logs(choice)
	for _, log := range logs {
		s := log.Survey(nil)
		if errors.Is(s.Err, ledger.ErrPruned) {
			if hub, ok := r.root.Hub(); ok {
				s = hub.Survey(nil)
			}
		}
		if !errors.Is(s.Err, ledger.ErrRemoved) {
			visit(s)
		}
	}
	return err
}

func (r *rootReader) verify(choice logChoice) error {
	var logs, unsound, events int
	advice := inheritedAdvice
	err := r.surveys(choice, func(s *ledger.Survey) {
		logs, events = logs+1, events+int(s.Events)
		faults := faultsOf(s)
		if len(faults) > 0 {
			unsound++
		}
		if !s.Sound() {
			advice = fmt.Sprintf("'%s' shows what a repair would lose", r.CommandLine("ledger", "repair"))
		}
		if r.JSON {
			_ = r.jsonLine(compactJSON(struct {
				SessionID string     `json:"sessionId,omitzero"`
				Name      string     `json:"name,omitzero"`
				Hub       bool       `json:"hub,omitzero"`
				OK        bool       `json:"ok"`
				Events    int64      `json:"events"`
				TornBytes int        `json:"tornBytes,omitzero"`
				Faults    []logFault `json:"faults"`
			}{s.Session.SessionID, s.Session.Name, s.IsHub(), len(faults) == 0, s.Events, s.End.Torn, faults}))
			return
		}
		for _, fault := range faults {
			_ = r.line("%s", fault.describe(s))
		}
		if s.End.Torn > 0 {
			_ = r.line("%s", tornRemark(s.Log, s.End))
		}
		_ = r.out.Flush()
	})
	switch {
	case err != nil:
		return err
	case unsound > 0 && r.JSON:
		return app.ExitStatus(app.ExitFailed)
	case unsound > 0:
		_ = r.line("%d of %s failed; %s", unsound, termtext.Count(logs, "ledger"), advice)
		return app.ExitStatus(app.ExitFailed)
	case r.JSON:
		return nil
	}
	return r.line("ok: %s in %s", termtext.Count(events, "event"), termtext.Count(logs, "ledger"))
}
