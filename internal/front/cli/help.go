package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
)

const helpWidth = 80

func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]",
		Short:   "Explain a command",
		Example: "  runtime-host help queue retract",
		GroupID: hostHeading,
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err != nil || len(rest) > 0 {
				return app.Usagef("unknown command %q", strings.Join(args, " "))
			}
			return topic.Help()
		},
	}
}

// printUsage is the part of a command's help that follows its description.
func printUsage(cmd *cobra.Command) error {
	var text strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&text, "\n%s\n%s\n", title, strings.TrimRight(body, "\n"))
		}
	}
	fmt.Fprintf(&text, "Usage:\n  %s\n", cmd.UseLine())
	section("Examples:", cmd.Example)
	for _, group := range cmd.Groups() {
		section(group.Title, commandList(cmd, group.ID))
	}
	section("Commands:", commandList(cmd, ""))
	flags := cmd.Flags()
	flags.AddFlagSet(cmd.InheritedFlags())
	section("Flags:", flags.FlagUsagesWrapped(helpWidth))
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "\nSee '%s COMMAND --help' for more.\n", cmd.CommandPath())
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), text.String())
	return err
}

func commandList(parent *cobra.Command, groupID string) string {
	var list strings.Builder
	for _, cmd := range parent.Commands() {
		if cmd.GroupID == groupID && cmd.IsAvailableCommand() {
			fmt.Fprintf(&list, "  %-*s %s\n", cmd.NamePadding(), cmd.Name(), cmd.Short)
		}
	}
	return list.String()
}
