// Package cli is the runtime-host command line. It assembles the commands of
// its subpackages, one for each heading of the help, and runs the one invoked.
// Those share the packages in internal, and never import each other.
//
// A command returns its errors and [Main] prints them. Results go to stdout,
// as a table or, with --json, as JSON; remarks go to stderr.
package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
)

// Main runs the command that args name, and returns the exit code.
func Main(args []string) int {
	a := &app.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if len(args) > 0 && args[0] == "--version" {
		args = append([]string{"version"}, args[1:]...)
	}
	root := commandTree(a, args)
	if group, flag := strayFlag(root, args); flag != "" {
		return a.Report(group, app.Usagef("%s is not a flag of %s; write a command's flags after its name", flag, group.CommandPath()))
	}
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	cmd, err := root.ExecuteC()
	return a.Report(cmd, err)
}

// strayFlag finds a flag in the place of a command's name. Cobra takes the next
// word for its value, so "--json status" would name no command.
func strayFlag(root *cobra.Command, args []string) (group *cobra.Command, flag string) {
	group, rest, err := root.Find(args)
	if err != nil || !group.HasSubCommands() {
		return nil, ""
	}
	for i := 0; i < len(rest); i++ {
		switch name, _, hasValue := strings.Cut(rest[i], "="); {
		case name == "--root" && !hasValue:
			i++
		case name == "--root":
		case name == "-h", name == "--help", name == "--", name == "-", !strings.HasPrefix(name, "-"):
			return nil, ""
		default:
			return group, name
		}
	}
	return nil, ""
}

// commandTree builds the commands that args can reach.
func commandTree(a *app.App, args []string) *cobra.Command {
	root := rootCommand(a)
	for _, r := range reachable(args) {
		cmd := r.Build(a)
		if cmd.Args == nil {
			cmd.Args = app.Arguments()
		}
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				a.Started = true
				return run(cmd, args)
			}
		}
		parent := root
		if words := strings.Fields(r.Path); len(words) > 1 {
			parent, _, _ = root.Find(words[:len(words)-1])
		} else {
			cmd.GroupID = r.heading
		}
		parent.AddCommand(cmd)
	}
	return root
}

func rootCommand(a *app.App) *cobra.Command {
	root := app.Parent(&cobra.Command{
		Use:   "runtime-host COMMAND",
		Short: "Run commands and coding agents in queues that survive a crash",
		Long: `Run commands and coding agents in queues that survive a crash.

Work runs in sessions, one turn at a time, and is recorded in each session's
ledger. A host starts in the background when one is needed.

Exit codes: 0 done, 1 failed, 2 usage, 3 another host owns the root.`,
		Example: `  runtime-host run 'make test'
  runtime-host run --agent opencode 'fix the failing test'
  runtime-host status`,
		SilenceErrors: true,
		SilenceUsage:  true,
	})
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	for _, g := range groups {
		root.AddGroup(&cobra.Group{ID: g.heading, Title: g.heading + ":"})
	}
	root.SetUsageFunc(printUsage)
	root.SetHelpCommand(helpCommand())
	root.CompletionOptions.DisableDefaultCmd = true
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.PersistentFlags().Var(flagval.NonEmpty(&a.RootFlag), "root", "the host's `DIR` (default: $RUNTIME_HOST_ROOT, else runtime-host in your state directory)")
	_ = root.MarkPersistentFlagDirname("root")
	return root
}
