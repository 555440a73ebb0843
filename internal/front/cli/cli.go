// Package cli is the runtime-host command line. Each command has a file, from
// which it calls [register]; version.go is the smallest example.
//
// A command returns its errors and [Main] prints them. Results go to stdout,
// as a table or, with --json, as JSON; remarks go to stderr.
package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// task is a heading in the help.
type task string

const (
	taskRun      task = "Run work"
	taskSessions task = "Sessions and queue"
	taskAgents   task = "Agents"
	taskTogether task = "Working together"
	taskLookBack task = "Looking back"
	taskHost     task = "The host"
)

// builder makes a command. It needs Use, Short, Example and RunE; without
// Args it takes no arguments.
type builder func(*app) *cobra.Command

type registration struct {
	task  task
	path  string
	build builder
}

var registrations []registration

// register adds a command at a path such as "status" or "queue list". It is
// built only when it is invoked, or for help: every start pays for what is built.
func register(t task, path string, build builder) {
	registrations = append(registrations, registration{t, path, build})
}

// registerGroup adds a command that only holds others, such as "queue".
func registerGroup(t task, name, short, example string) {
	register(t, name, func(*app) *cobra.Command {
		return asGroup(&cobra.Command{Use: name + " COMMAND", Short: short, Example: example})
	})
}

// asGroup makes a missing or unknown subcommand a usage error. Cobra would
// print the help and exit 0.
func asGroup(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.ArbitraryArgs
	cmd.SuggestionsMinimumDistance = 2
	cmd.FParseErrWhitelist.UnknownFlags = true // the command's name is the mistake to report
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			cmd.SetOut(cmd.ErrOrStderr())
			_ = cmd.Help()
			return exitStatus(exitUsage)
		}
		if near := suggestions(cmd, args[0]); len(near) > 0 {
			return usagef("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
		}
		return usagef("unknown command %q", args[0])
	}
	return cmd
}

// suggestions prefers a command of that very name in a group to one that is spelled alike.
func suggestions(parent *cobra.Command, typed string) (near []string) {
	for _, group := range parent.Commands() {
		for _, cmd := range group.Commands() {
			if cmd.Name() == typed || cmd.HasAlias(typed) {
				near = append(near, group.Name()+" "+cmd.Name())
			}
		}
	}
	if near == nil {
		return parent.SuggestionsFor(typed)
	}
	return near
}

// Main runs the command that args name, and returns the exit code.
func Main(args []string) int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	if len(args) > 0 && args[0] == "--version" {
		args = append([]string{"version"}, args[1:]...)
	}
	root := a.commandTree(args)
	if group, flag := strayFlag(root, args); flag != "" {
		return a.report(group, usagef("%s is not a flag of %s; write a command's flags after its name", flag, group.CommandPath()))
	}
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	cmd, err := root.ExecuteC()
	return a.report(cmd, err)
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
func (a *app) commandTree(args []string) *cobra.Command {
	root := a.rootCommand()
	for _, r := range reachable(args) {
		cmd := r.build(a)
		if cmd.Args == nil {
			cmd.Args = arguments()
		}
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				a.started = true
				return run(cmd, args)
			}
		}
		parent := root
		if words := strings.Fields(r.path); len(words) > 1 {
			parent, _, _ = root.Find(words[:len(words)-1])
		} else {
			cmd.GroupID = string(r.task)
		}
		parent.AddCommand(cmd)
	}
	return root
}

// reachable lists, parents first, the commands under the first argument, or
// all of them if that names none.
func reachable(args []string) []registration {
	var chosen []registration
	for _, r := range registrations {
		if top, _, _ := strings.Cut(r.path, " "); len(args) > 0 && top == args[0] {
			chosen = append(chosen, r)
		}
	}
	if chosen == nil {
		chosen = slices.Clone(registrations)
	}
	slices.SortFunc(chosen, func(x, y registration) int { return strings.Compare(x.path, y.path) })
	return chosen
}

func (a *app) rootCommand() *cobra.Command {
	root := asGroup(&cobra.Command{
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
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	for _, t := range []task{taskRun, taskSessions, taskAgents, taskTogether, taskLookBack, taskHost} {
		root.AddGroup(&cobra.Group{ID: string(t), Title: string(t) + ":"})
	}
	root.SetUsageFunc(printUsage)
	root.SetHelpCommand(helpCommand())
	root.CompletionOptions.DisableDefaultCmd = true
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.PersistentFlags().Var(filled(&a.rootFlag), "root", "the host's `DIR` (default: $RUNTIME_HOST_ROOT, else runtime-host in your state directory)")
	_ = root.MarkPersistentFlagDirname("root")
	return root
}

// arguments checks the number of a command's arguments against their names,
// such as "SESSION", "[TURN]", "ENTRY..." or "[ENTRY...]".
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch n := len(args); {
		case n < len(names) && !strings.HasPrefix(names[n], "["):
			return usagef("%s is missing", strings.TrimSuffix(names[n], "..."))
		case n <= len(names) || len(names) > 0 && strings.Contains(names[len(names)-1], "..."):
			return nil
		case len(names) == 0:
			return usagef("unexpected argument %q; this command takes none", args[0])
		}
		return usagef("unexpected argument %q after %s; put quotes around text that has spaces", args[len(names)], strings.Join(names, " "))
	}
}
