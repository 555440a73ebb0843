package hostcmd

import (
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
)

func completionCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a shell's completion script",
		Long: `Print a shell's completion script. It completes commands, flags and the names
of sessions, and never starts a host. Bash needs the package bash-completion.`,
		Example: `  source <(runtime-host completion bash)
  runtime-host completion zsh > "${fpath[1]}/_runtime-host"
  runtime-host completion fish > ~/.config/fish/completions/runtime-host.fish`,
		Args:      app.Arguments("SHELL"),
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(a.Stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(a.Stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(a.Stdout, true)
			}
			return app.Usagef("there is no completion for %q; choose bash, zsh or fish", args[0])
		},
	}
}
