package ledgercmd

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/turntext"
)

func ledgerShowCommand(a *app.App) *cobra.Command {
	var choice logChoice
	cmd := &cobra.Command{
		Use:   "show [SESSION]",
		Short: "Print a session's events, one a line",
		Long: `Print a session's events, one a line, in local time. Long text is cut; --json
has all of it. The default is this directory's session.`,
		Example: `  runtime-host ledger show build
  runtime-host ledger show build --json | jq 'select(.type == "turn_ended")'
  runtime-host ledger show --hub`,
		RunE: func(*cobra.Command, []string) error {
			return readLog(a, choice, func(r *rootReader, log ledger.Log) (ledger.End, error) {
				return log.Read(r.eventPrinter(log))
			})
		},
	}
	choice.argument(a, cmd)
	choice.hubFlag(cmd)
	a.JSONFlag(cmd)
	return cmd
}

// eventPrinter prints lines of a log, and marks where another host took over.
func (r *rootReader) eventPrinter(log ledger.Log) func(ledger.Line) error {
	epoch := ""
	return func(line ledger.Line) error {
		if r.JSON {
			return r.jsonLine(line.JSON)
		}
		if line.Is("spool_read") { // the hosts' own bookkeeping
			return nil
		}
		head, kind, detail, err := describeLine(log, line)
		if err != nil {
			return err
		}
		if epoch != "" && head.HostEpoch != epoch {
			_ = r.line("       -- a new host, epoch %s --", turntext.ShortID(head.HostEpoch))
		}
		epoch = head.HostEpoch
		text := fmt.Sprintf("%5d  %s  %-18s  %s", line.Seq, head.At.Local().Format(time.DateTime+".000"), kind, detail)
		return r.line("%s", strings.TrimRight(text, " "))
	}
}
