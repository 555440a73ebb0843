// Package ledgercmd has the commands that show what ledgers record, and check and repair them.
package ledgercmd

import (
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
)

// Commands lists the commands of this group.
var Commands = []app.Command{
	{Path: "doctor", Build: doctorCommand},
	{Path: "ledger", Build: ledgerCommand},
	{Path: "ledger chain", Build: ledgerChainCommand},
	{Path: "ledger grep", Build: ledgerGrepCommand},
	{Path: "ledger list", Build: ledgerListCommand},
	{Path: "ledger repair", Build: ledgerRepairCommand},
	{Path: "ledger report", Build: ledgerReportCommand},
	{Path: "ledger show", Build: ledgerShowCommand},
	{Path: "ledger tail", Build: ledgerTailCommand},
	{Path: "ledger transcript", Build: ledgerTranscriptCommand},
	{Path: "ledger verify", Build: ledgerVerifyCommand},
	{Path: "logs", Build: logsCommand},
	{Path: "turns", Build: turnsCommand},
}

func ledgerCommand(*app.App) *cobra.Command {
	return app.Parent(&cobra.Command{
		Use:   "ledger COMMAND",
		Short: "Read, check and repair the files, with or without a host",
		Example: `  runtime-host ledger list
  runtime-host ledger transcript build
  runtime-host ledger report -o report.html`,
	})
}
