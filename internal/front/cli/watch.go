package cli

import (
	"context"
	"fmt"
	"maps"
	"os"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/watch"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() { register(taskRun, "watch", watchCommand) }

func watchCommand(a *app) *cobra.Command {
	opts := watch.Options{Input: a.stdin, Output: a.stdout, StartHost: a.startWatchedHost, Templates: a.sessionTemplates}
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "See every session live, and answer, steer or stop it",
		Long: `See every session on one screen, those that wait for an approval first, with the
chosen one's output and queue. The last line names the keys, and ? lists them all.

It starts a host if none is running. If that host ends, it waits for the next.`,
		Example: `  runtime-host watch
  runtime-host watch -s reviewer --ssh devbox`,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !isTerminal(a.stdin) || !isTerminal(a.stdout) || os.Getenv("TERM") == "dumb" {
				return usagef("watch needs a terminal; without one, '%s' shows the sessions and '%s' follows one",
					a.commandLine("session", "list"), a.commandLine("logs", "--follow"))
			}
			opts.Machine = a.ssh
			if opts.Client, err = a.clientOptions(false); err != nil {
				return err
			}
			if a.session != "" {
				src, snapshot, err := a.lookAtSession(cmd.Context())
				if err != nil {
					return err
				}
				src.Close()
				opts.SessionID = snapshot.Session.SessionID
			}
			return watch.Run(cmd.Context(), opts)
		},
	}
	a.sessionFlag(cmd)
	cmd.Flags().Lookup("session").Usage = "show this `SESSION` first"
	cmd.Flags().BoolVar(&opts.NoStart, "no-start", false, "wait for a host instead of starting one")
	return cmd
}

func (a *app) startWatchedHost(ctx context.Context) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	return c.Close()
}

// sessionTemplates offers a shell and each installed agent, as 'session create' would make them.
func (a *app) sessionTemplates(ctx context.Context) ([]watch.Template, error) {
	dir, err := a.directory("")
	if err == nil {
		err = requireUTF8(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("no session can be created here: %w", err)
	}
	shell := protocol.SessionCreateInput{Cwd: dir, Env: a.callerEnv()}
	for _, name := range binaryValues(shell.Env) {
		delete(shell.Env, name)
	}
	templates := []watch.Template{{Label: "shell", Input: shell}}
	agents, err := a.knownAgents(ctx)
	for _, agent := range agents {
		if agent.Installed {
			in := shell
			in.Backend, in.Env = &protocol.Backend{Kind: protocol.BackendACP, Command: agent.Command}, withVariables(maps.Clone(shell.Env), agent)
			templates = append(templates, watch.Template{Label: agent.Name, Input: in})
		}
	}
	return templates, err
}
