package cli

import "github.com/spf13/cobra"

func init() { register(taskHost, "completion", completionCommand) }

func completionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a shell's completion script",
		Long: `Print a shell's completion script. It completes commands, flags and the names
of sessions, and never starts a host. Bash needs the package bash-completion.`,
		Example: `  source <(runtime-host completion bash)
  runtime-host completion zsh > "${fpath[1]}/_runtime-host"
  runtime-host completion fish > ~/.config/fish/completions/runtime-host.fish`,
		Args:      arguments("SHELL"),
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(a.stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(a.stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(a.stdout, true)
			}
			return usagef("there is no completion for %q; choose bash, zsh or fish", args[0])
		},
	}
}
