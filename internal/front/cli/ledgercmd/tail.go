package ledgercmd

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
)

func ledgerTailCommand(a *app.App) *cobra.Command {
	var choice logChoice
	count := 10
	var follow bool
	cmd := &cobra.Command{
		Use:   "tail [SESSION]",
		Short: "Print a session's last events, and follow new ones",
		Long: `Print a session's last events. The default is this directory's session.

With -f it follows the files, so it carries on from one host to the next.`,
		Example: `  runtime-host ledger tail -f build
  runtime-host ledger tail --hub -n 50`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return readLog(a, choice, func(r *rootReader, log ledger.Log) (ledger.End, error) {
				r.root.OnRead = nil // it doesn't read the whole
				from, err := log.Last(int64(count))
				if err != nil {
					return ledger.End{}, err
				}
				printEvent := r.eventPrinter(log)
				if !follow {
					return log.ReadFrom(from, printEvent)
				}
				err = log.Follow(cmd.Context(), from, func(line ledger.Line) error { return cmp.Or(printEvent(line), r.flush()) })
				if errors.Is(err, ledger.ErrRemoved) {
					r.Notef("%v", err)
					err = nil
				}
				return ledger.End{}, err
			})
		},
	}
	choice.argument(a, cmd)
	choice.hubFlag(cmd)
	a.JSONFlag(cmd)
	flagval.Last(cmd, &count, "start with the last `N` events")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "wait for more")
	return cmd
}
