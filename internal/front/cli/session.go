package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() {
	registerGroup(taskSessions, "session", "Create, list, change and remove sessions", `  runtime-host session create build --on-failure continue
  runtime-host session list`)
	register(taskSessions, "session remove", sessionRemoveCommand)
	register(taskSessions, "session kill", sessionKillCommand)
	register(taskSessions, "session park", sessionParkCommand)
	register(taskSessions, "session revive", sessionReviveCommand)
}

func sessionRemoveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove SESSION",
		Aliases: []string{"rm"},
		Short:   "Stop a session's turn and delete its queue and ledger",
		Example: "  runtime-host session remove build",
		PreRunE: a.requireNamedSession,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.changeSession(cmd.Context(), func(ctx context.Context, c *client.Client, session protocol.Session) error {
				if err := c.RemoveSession(ctx, session.SessionID); err != nil {
					return err
				}
				return a.printResult(session, "removed %s", sessionLabel(session))
			})
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	cmd.Flag("session").Usage = "another way to name the `SESSION`"
	return cmd
}

func sessionKillCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kill SESSION",
		Short: "End a session for good, and keep its ledger",
		Long: `End a session for good: retract its queue, cancel its turn and end its agent.
Its ledger stays readable, and its name stays taken until it is removed.`,
		Example: "  runtime-host session kill reviewer",
		PreRunE: a.requireNamedSession,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.changeState(cmd.Context(), (*client.Client).KillSession)
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	cmd.Flag("session").Usage = "another way to name the `SESSION`"
	return cmd
}

func sessionParkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "park [SESSION]",
		Short: "End an idle agent's process, and keep its conversation",
		Long: `End an idle agent's process to free its memory. The next message revives it,
and it resumes its conversation.`,
		Example: "  runtime-host session park reviewer",
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.wantsAgent = true
			return a.changeState(cmd.Context(), (*client.Client).ParkSession)
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func sessionReviveCommand(a *app) *cobra.Command {
	var fresh bool
	cmd := &cobra.Command{
		Use:   "revive [SESSION]",
		Short: "Start a parked agent, and wait until it is ready",
		Example: `  runtime-host session revive reviewer
  runtime-host session revive reviewer --fresh`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.wantsAgent = true
			return a.changeState(cmd.Context(), func(c *client.Client, ctx context.Context, id string) (protocol.Session, error) {
				return c.ReviveSession(ctx, protocol.SessionReviveInput{SessionID: id, Fresh: fresh})
			})
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	cmd.Flags().BoolVar(&fresh, "fresh", false, "start a new conversation instead of resuming")
	return cmd
}

// requireNamedSession keeps what can't be undone away from a default.
func (a *app) requireNamedSession(*cobra.Command, []string) error {
	if a.session == "" {
		return usagef("SESSION is missing; '%s' lists them", a.commandLine("session", "list"))
	}
	return nil
}

func (a *app) changeState(ctx context.Context, change func(*client.Client, context.Context, string) (protocol.Session, error)) error {
	return a.changeSession(ctx, func(ctx context.Context, c *client.Client, session protocol.Session) error {
		session, err := change(c, ctx, session.SessionID)
		if err != nil {
			return err
		}
		if session.Backend.Kind != protocol.BackendACP && session.State != protocol.StateAborted {
			a.notef("only an agent is parked or revived, and this session's backend is %s", session.Backend.Kind)
		}
		if session.State == protocol.StateAborted {
			return a.printResult(session, "killed %s; its state is %s", sessionLabel(session), session.State)
		}
		return a.printResult(session, "%s is %s", sessionLabel(session), session.State)
	})
}

// backendLabel is a backend's kind and program.
func backendLabel(b protocol.Backend) string {
	return strings.TrimSpace(string(b.Kind) + " " + shellJoin(b.Command))
}
