package ledgercmd

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func ledgerChainCommand(a *app.App) *cobra.Command {
	var choice logChoice
	cmd := &cobra.Command{
		Use:   "chain [SESSION]",
		Short: "Print a session's turns, each with the one before it",
		Long: `Print a session's turns, each with the one before it. --json gives the
turn_admitted events. The default is this directory's session.`,
		Example: "  runtime-host ledger chain build",
		RunE:    func(*cobra.Command, []string) error { return readLog(a, choice, printChain) },
	}
	choice.argument(a, cmd)
	a.JSONFlag(cmd)
	return cmd
}

func printChain(r *rootReader, log ledger.Log) (ledger.End, error) {
	const row = "%-8s  %-8s  %-19s  %-26s  %s"
	if !r.JSON {
		_ = r.line(row, "TURN", "AFTER", "ADMITTED", "OUTCOME", "MESSAGE")
	}
	// A link waits here for its outcome.
	var link *protocol.TurnAdmitted
	var admittedAt time.Time
	printLink := func(outcome string) (err error) {
		if link != nil {
			err = r.line(row, turntext.ShortID(link.TurnID), cmp.Or(turntext.ShortID(link.PreviousRootTurnID), "-"),
				admittedAt.Local().Format(time.DateTime), outcome, admittedExcerpt(link))
		}
		link = nil
		return err
	}
	end, err := log.Read(func(line ledger.Line) error {
		switch admits := line.Is("turn_admitted"); {
		case r.JSON && admits:
			return r.jsonLine(line.JSON)
		case r.JSON || !admits && !line.Is("turn_ended"):
			return nil
		}
		e, err := line.Event()
		switch b := e.Body.(type) {
		case *protocol.TurnAdmitted:
			err = cmp.Or(err, printLink("no end"))
			link, admittedAt = b, e.At
		case *protocol.TurnEnded:
			err = cmp.Or(err, printLink(format.TurnState(b.Turn)))
		}
		return err
	})
	return end, cmp.Or(err, printLink("no end yet"))
}
