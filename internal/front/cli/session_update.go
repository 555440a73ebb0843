package cli

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() { register(taskSessions, "session update", sessionUpdateCommand) }

func sessionUpdateCommand(a *app) *cobra.Command {
	var o changeableOptions
	cmd := &cobra.Command{
		Use:   "update [SESSION]",
		Short: "Change a session's options",
		Long: `Change the options that are given, and keep the others. Any hook flag replaces
all of the session's hooks; a running turn keeps those that it started with.`,
		Example: `  runtime-host session update reviewer --mode plan --permissions deny
  runtime-host session update build --no-hooks`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if reflect.ValueOf(o).IsZero() {
				return usagef("there is nothing to change; give an option such as --on-failure")
			}
			a.wantsAgent = o.permissions != "" || o.idleTTLMs != nil || o.mode != "" || o.model != ""
			return a.changeSession(cmd.Context(), func(ctx context.Context, c *client.Client, session protocol.Session) error {
				session, err := c.UpdateSession(ctx, protocol.SessionUpdateInput{
					SessionID: session.SessionID, OnFailure: o.onFailure, Permissions: o.permissions, IdleTTLMs: o.idleTTLMs,
					Hooks: o.hookList(), HookBudgetMs: o.hookBudgetMs, Mode: o.mode, Model: o.model,
				})
				if err != nil {
					return err
				}
				return a.printResult(session, "updated %s", sessionLabel(session))
			})
		},
	}
	a.sessionArgument(cmd)
	a.jsonFlag(cmd)
	o.addFlags(cmd)
	return cmd
}

// changeableOptions are the flags that session create and session update share.
type changeableOptions struct {
	onFailure    protocol.OnFailure
	permissions  protocol.Permissions
	idleTTLMs    *int64
	mode, model  string
	hooks        []protocol.Hook
	noHooks      bool
	hookBudgetMs *int64
}

func (o *changeableOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	choiceFlag(cmd, &o.onFailure, "on-failure", "the queue's `REACTION` to a failed turn: pause, the default of 'session create', or continue")
	choiceFlag(cmd, &o.permissions, "permissions", "the `ANSWER` to the agent's requests: ask, as for a new session, allow or deny")
	millisFlag(cmd, &o.idleTTLMs, "idle-ttl", "park the agent after this idle `TIME`; 0 is never")
	flags.StringVar(&o.mode, "mode", "", "the agent's `MODE` (see 'session show')")
	flags.StringVar(&o.model, "model", "", "the agent's `MODEL` (see 'session show')")
	flags.Var(o.hookFlag(), "hook", "run `NAME=COMMAND` at each turn's start and stop; may be repeated")
	flags.Var(o.hookFlag(protocol.PhaseStart), "start-hook", "run `NAME=COMMAND` at each turn's start only")
	flags.Var(o.hookFlag(protocol.PhaseStop), "stop-hook", "run `NAME=COMMAND` at each turn's stop only")
	flags.BoolVar(&o.noHooks, "no-hooks", false, "have no hooks, not even the config file's")
	millisFlag(cmd, &o.hookBudgetMs, "hook-budget", "the `TIME` that a phase's hooks share (3s for a new session)")
}

func (o *changeableOptions) hookFlag(on ...protocol.HookPhase) parsedFlag {
	return func(s string) error {
		name, command, err := namedCommand(s)
		if _, line, _ := strings.Cut(s, "="); err == nil && (strings.ContainsAny(line, "|&;<>()$`*?[~\n") || strings.Contains(command[0], "=")) {
			command = []string{"/bin/sh", "-c", line} // as the one who typed it expects
		}
		o.hooks = append(o.hooks, protocol.Hook{Name: name, Command: command, On: on})
		return err
	}
}

// hookList is nil if no flag speaks of hooks.
func (o *changeableOptions) hookList() []protocol.Hook {
	if o.noHooks && o.hooks == nil {
		return []protocol.Hook{}
	}
	return o.hooks
}

// namedCommand reads NAME=COMMAND.
func namedCommand(s string) (name string, command []string, err error) {
	name, line, _ := strings.Cut(s, "=")
	if err := requireUTF8(s); err != nil {
		return "", nil, err
	}
	if command, err = shellSplit(line); err == nil && (name == "" || len(command) == 0) {
		err = errors.New("write NAME=COMMAND, such as notify='./notify.sh --loud'")
	}
	return name, command, err
}
