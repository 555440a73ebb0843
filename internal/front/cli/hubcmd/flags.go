package hubcmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
)

// hubFlags are those of every command for mail, channels, jobs and tasks.
func hubFlags(a *app.App, cmd *cobra.Command) {
	a.SSHFlag(cmd)
	a.JSONFlag(cmd)
}

// asFlag gives a command --as, which names the agent that acts.
func asFlag(a *app.App, cmd *cobra.Command, usage string) {
	cmd.Flags().Var(flagval.Func(func(s string) error {
		if a.Session = s; s == "" {
			return errors.New("it is empty; give a name or an id, or leave the flag out")
		}
		return nil
	}), "as", usage)
	_ = cmd.RegisterFlagCompletionFunc("as", target.CompleteSessions(a))
}

func idFlag(cmd *cobra.Command, id *string) {
	cmd.Flags().StringVar(id, "id", "", "choose its `ID`, which also makes the command safe to repeat")
}

// hubText reads a TEXT argument, and checks it along with the other texts of the request.
func hubText(a *app.App, arg string, others ...string) (string, error) {
	if arg == "" {
		return "", app.Usagef("the text is empty; write it, or give - to read it from stdin")
	}
	text, err := a.ReadText(arg)
	if err != nil {
		return "", err
	}
	return text, app.RequireUTF8(append(others, text)...)
}
