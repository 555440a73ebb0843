package app

import (
	"strings"

	"github.com/spf13/cobra"
)

// Command is a line in a group's table of commands.
type Command struct {
	// Path is the words that invoke it, such as "status" or "queue list".
	Path string
	// Build is called only if the command is invoked, or for help, since every start pays for what is built.
	// Its result needs Use, Short, Example and RunE; without Args it takes no arguments.
	Build func(*App) *cobra.Command
}

// Parent completes a command that only holds others, such as "queue". A missing
// or unknown subcommand is a usage error, where cobra would print the help and exit 0.
func Parent(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.ArbitraryArgs
	cmd.SuggestionsMinimumDistance = 2
	cmd.FParseErrWhitelist.UnknownFlags = true // the command's name is the mistake to report
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			cmd.SetOut(cmd.ErrOrStderr())
			_ = cmd.Help()
			return ExitStatus(ExitUsage)
		}
		if near := suggestions(cmd, args[0]); len(near) > 0 {
			return Usagef("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
		}
		return Usagef("unknown command %q", args[0])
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

// Arguments checks the number of a command's arguments against their names,
// such as "SESSION", "[TURN]", "ENTRY..." or "[ENTRY...]".
func Arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch n := len(args); {
		case n < len(names) && !strings.HasPrefix(names[n], "["):
			return Usagef("%s is missing", strings.TrimSuffix(names[n], "..."))
		case n <= len(names) || len(names) > 0 && strings.Contains(names[len(names)-1], "..."):
			return nil
		case len(names) == 0:
			return Usagef("unexpected argument %q; this command takes none", args[0])
		}
		return Usagef("unexpected argument %q after %s; put quotes around text that has spaces", args[len(names)], strings.Join(names, " "))
	}
}
