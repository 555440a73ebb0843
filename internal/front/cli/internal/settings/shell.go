package settings

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/host/config"
	"github.com/runtimehost/runtime-host/protocol"
)

func (s *Settings) addShellFlag(cmd *cobra.Command) {
	cmd.Flags().Var(text(&s.shell), "shell", "the `PROGRAM` that runs the session's commands from now on, such as bash; '' is "+protocol.DefaultShell)
	_ = cmd.RegisterFlagCompletionFunc("shell", cobra.FixedCompletions([]string{"bash", "dash", "ksh", "zsh"}, cobra.ShellCompDirectiveNoFileComp))
}

// checkShell refuses a --shell that can't work. On another machine only a turn can find it missing.
func (s *Settings) checkShell(ctx context.Context, a *app.App, c *client.Client) (err error) {
	switch {
	case s.shell == nil:
		return nil
	case *s.shell != "" && a.SSH == "":
		if *s.shell, err = findShell(*s.shell); err != nil {
			return app.WithExit(app.ExitCannotStart, fmt.Errorf("--shell: %w", err))
		}
	}
	return connect.RequireFeature(ctx, a, c, protocol.FeatureRunOptions, "--shell")
}

// findShell makes a path absolute. A bare name stays, for each turn's PATH.
func findShell(shell string) (string, error) {
	_, err := exec.LookPath(shell)
	switch isPath := strings.Contains(shell, "/"); {
	case err == nil && isPath:
		return filepath.Abs(shell)
	case err == nil || errors.Is(err, exec.ErrDot):
		return shell, nil
	case strings.Contains(shell, " -"):
		return "", fmt.Errorf("there is no program %q; name the shell alone, and begin a command with 'set' for its options", shell)
	case strings.HasPrefix(shell, "$"):
		return "", fmt.Errorf("%q is not expanded here; write the shell's name or path, such as bash", shell)
	case isPath:
		return "", fmt.Errorf("the shell %q can't be run: %w; install it, or choose another", shell, errors.Unwrap(err))
	}
	return "", fmt.Errorf("the shell %q is not on the PATH; install it, give its full path, or choose another", shell)
}

// DefaultShell is the config file's shell for a session that a command creates. Like [DefaultSurviveMs], it is empty with --ssh.
func DefaultShell(a *app.App) (string, error) {
	shell := defaults(a).Shell
	if shell == "" {
		return "", nil
	}
	shell, err := findShell(shell)
	if err != nil {
		root, _ := a.RootDir()
		return "", app.WithExit(app.ExitCannotStart, fmt.Errorf("%s: session.shell: %w", filepath.Join(root, config.FileName), err))
	}
	return shell, nil
}

func (s *Settings) createShell(a *app.App, c *client.Client, in *protocol.SessionCreateInput) (err error) {
	shell := valueOr(s.shell, "")
	switch isShell := in.Backend == nil || in.Backend.Kind == protocol.BackendShell; {
	case !isShell && shell != "":
		return app.Usagef("--shell is for a session of shell commands, and this one's backend is %s; leave it out", in.Backend.Kind)
	case isShell && s.shell == nil && slices.Contains(c.Host().Features, protocol.FeatureRunOptions):
		shell, err = DefaultShell(a)
	}
	if shell != "" {
		backend := valueOr(in.Backend, protocol.Backend{Kind: protocol.BackendShell})
		backend.Shell, in.Backend = shell, &backend
	}
	return err
}
