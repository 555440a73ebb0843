// Package app is what every command is built on: its place in a table of
// commands, the standard streams, the common flags, printing and exit codes.
package app

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/rootauth"
)

// App is what all commands share: the standard streams and the common flags.
type App struct {
	Stdin, Stdout, Stderr *os.File

	RootFlag string // --root; see RootDir
	JSON     bool   // --json; see JSONFlag
	SSH      string // --ssh; see SSHFlag
	Session  string // -s, a SESSION argument or --as
	// WantsAgent makes a directory's agent its default session, ahead of its shell.
	WantsAgent bool
	Started    bool // the command line was accepted
}

// RootDir is the absolute path of the root on this machine. It touches nothing.
func (a *App) RootDir() (string, error) { return rootauth.Resolve(a.RootFlag) }

// JSONFlag gives a command --json.
func (a *App) JSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.JSON, "json", false, "print JSON, for scripts")
}

// SSHFlag gives a command --ssh. Every command that talks to a host has it.
func (a *App) SSHFlag(cmd *cobra.Command) {
	cmd.Flags().Var(flagval.NonEmpty(&a.SSH), "ssh", "use the host on the machine `HOST`, through ssh")
}
