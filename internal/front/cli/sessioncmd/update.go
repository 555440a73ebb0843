package sessioncmd

import (
	"context"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/agentlist"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// sessionUpdate collects the flags of session update.
type sessionUpdate struct {
	changeableOptions
	name, cwd                      string
	archive, unarchive, refreshEnv bool
	pinEnv, applyNow, noMCPServers bool
	mcpServers                     []protocol.MCPServer
}

func sessionUpdateCommand(a *app.App) *cobra.Command {
	var u sessionUpdate
	cmd := &cobra.Command{
		Use:   "update [SESSION]",
		Short: "Rename, move or archive a session, or change its options",
		Long: `Change the options that are given, and keep the others. Any hook flag replaces
all of the session's hooks; a running turn keeps those that it started with.

--env, --clean-env and --refresh-env replace the whole environment, as
'session create' makes it: yours, with --env on top. From then on 'run' and
'submit' leave theirs behind, so that an old key in some shell can't come back.

A new directory, environment or list of MCP servers holds from the next turn,
which restarts a live agent and resumes its conversation.`,
		Example: `  runtime-host session update reviewer --mode plan --config effort=high
  runtime-host session update reviewer --env API_KEY="$NEW_KEY"
  runtime-host session update build --name old-build --archive`,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			switch {
			case reflect.ValueOf(u).IsZero() && !cmd.Flag("pin-env").Changed:
				return app.Usagef("there is nothing to change; give an option such as --on-failure")
			case u.archive && u.unarchive:
				return app.Usagef("--archive and --unarchive undo each other; give one")
			case u.noMCPServers && u.mcpServers != nil:
				return app.Usagef("--mcp-server already replaces all the agent's servers; leave out --no-mcp-servers")
			case u.refreshEnv && (a.SSH != "" || u.env.clean):
				return app.Usagef("--refresh-env takes your environment, which --ssh and --clean-env leave behind; give --clean-env with --env")
			case u.cwd != "":
				if u.cwd, err = a.Directory(u.cwd); err != nil {
					return err
				}
			}
			if err := app.RequireUTF8(u.name, u.cwd); err != nil {
				return err
			}
			a.WantsAgent = u.permissions != "" || u.idleTTLMs != nil || u.settings.ForAgent() || cmd.Flag("questions").Changed || u.replacesEnv() ||
				u.applyNow || u.noMCPServers || u.mcpServers != nil
			return target.ChangeSession(cmd.Context(), a, func(ctx context.Context, c *client.Client, session protocol.Session) error {
				if err := u.settings.CheckHost(ctx, a, c); err != nil {
					return err
				}
				in, err := u.request(a, session)
				if cmd.Flag("pin-env").Changed {
					in.PinEnv = &u.pinEnv
				}
				if err == nil {
					session, err = c.UpdateSession(ctx, in)
				}
				if err != nil {
					return err
				}
				if in.Env != nil && session.PinEnv {
					noteNewEnv(ctx, a, c, session)
				}
				return a.PrintResult(session, "updated %s", format.SessionLabel(session))
			})
		},
	}
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
	u.addFlags(cmd)
	flags := cmd.Flags()
	flags.Var(flagval.NonEmpty(&u.name), "name", "its new `NAME`")
	flagval.Directory(cmd, &u.cwd, "the `DIR` in which its turns run")
	flags.BoolVar(&u.archive, "archive", false, "park its agent and hide it from lists, until its next message")
	flags.BoolVar(&u.unarchive, "unarchive", false, "show it in lists again")
	flags.BoolVar(&u.refreshEnv, "refresh-env", false, "replace its environment with yours")
	flags.BoolVar(&u.pinEnv, "pin-env", false, "have 'run' and 'submit' use its environment, not theirs, as after a new one; =false undoes it")
	flags.BoolVar(&u.applyNow, "apply-now", false, "tell a live agent its mode, model and options at once, not before its next prompt")
	flags.Var(mcpServerFlag(&u.mcpServers), "mcp-server", "replace all the agent's MCP servers with this `SERVER`, as in 'session create'; may be repeated")
	flags.BoolVar(&u.noMCPServers, "no-mcp-servers", false, "remove the agent's MCP servers")
	return cmd
}

func (u *sessionUpdate) replacesEnv() bool {
	return u.refreshEnv || u.env.clean || u.env.variables != nil
}

func (u *sessionUpdate) request(a *app.App, session protocol.Session) (in protocol.SessionUpdateInput, err error) {
	in, _ = u.settings.Update(session)
	in.Name, in.Cwd, in.OnFailure, in.Permissions, in.IdleTTLMs = u.name, u.cwd, u.onFailure, u.permissions, u.idleTTLMs
	in.Hooks, in.HookBudgetMs, in.TurnTimeoutMs, in.MaxOutputBytes = u.hookList(), u.hookBudgetMs, u.turnTimeoutMs, u.maxOutputBytes
	if in.ApplyNow, in.MCPServers = u.applyNow, u.mcpServers; u.noMCPServers {
		in.MCPServers = []protocol.MCPServer{}
	}
	if u.archive || u.unarchive {
		in.Archived = &u.archive
	}
	if u.replacesEnv() {
		in.Env, err = u.env.environment(a, agentlist.OfSession(a, session))
	}
	return in, err
}

func noteNewEnv(ctx context.Context, a *app.App, c *client.Client, session protocol.Session) {
	a.Notef("the whole environment is replaced, and from now on 'run' and 'submit' use it instead of theirs")
	if now, _ := c.QuerySession(ctx, session.SessionID); now.Queue.Len() > 0 { // the update stands either way
		a.Notef("the queue holds %s, and one that brought an environment keeps it, as does an agent that it starts; '%s' lists them",
			termtext.Count(now.Queue.Len(), "message"), a.CommandLine("queue", "list", format.SessionLabel(session)))
	}
}
