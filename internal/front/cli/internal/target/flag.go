package target

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/termtext"
)

// Flag gives a command -s, along with --ssh.
func Flag(a *app.App, cmd *cobra.Command) {
	cmd.Flags().VarP(flagval.NonEmpty(&a.Session), "session", "s", "the `SESSION`'s name or id (default: this directory's)")
	_ = cmd.RegisterFlagCompletionFunc("session", CompleteSessions(a))
	if cmd.Flags().Lookup("ssh") == nil {
		a.SSHFlag(cmd)
	}
}

// Argument lets a command whose subject is a session take it as its argument, too.
func Argument(a *app.App, cmd *cobra.Command) {
	Flag(a, cmd)
	cmd.ValidArgsFunction = CompleteSessions(a)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) != 1:
			return app.Arguments("[SESSION]")(cmd, args)
		case a.Session != "":
			return app.Usagef("the session is named twice, by -s and as %q; keep one", args[0])
		case args[0] == "":
			return app.Usagef("SESSION is empty; give a name or an id")
		}
		a.Session = args[0]
		return nil
	}
}

// CompleteSessions completes the names of sessions. It reads the files, so that a key press never starts a host.
func CompleteSessions(a *app.App) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		var names []string
		if src, err := source.OpenFiles(a); err == nil && a.SSH == "" {
			sessions, _ := src.Sessions(cmd.Context())
			for _, session := range sessions {
				if name := format.SessionLabel(session); strings.HasPrefix(name, typed) {
					names = append(names, name+"\t"+termtext.Line(session.Cwd))
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
