package sessioncmd

import (
	"context"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/protocol"
)

func sessionUpdateCommand(a *app.App) *cobra.Command {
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
				return app.Usagef("there is nothing to change; give an option such as --on-failure")
			}
			a.WantsAgent = o.permissions != "" || o.idleTTLMs != nil || o.mode != "" || o.model != ""
			return target.ChangeSession(cmd.Context(), a, func(ctx context.Context, c *client.Client, session protocol.Session) error {
				session, err := c.UpdateSession(ctx, protocol.SessionUpdateInput{
					SessionID: session.SessionID, OnFailure: o.onFailure, Permissions: o.permissions, IdleTTLMs: o.idleTTLMs,
					Hooks: o.hookList(), HookBudgetMs: o.hookBudgetMs, Mode: o.mode, Model: o.model,
				})
				if err != nil {
					return err
				}
				return a.PrintResult(session, "updated %s", format.SessionLabel(session))
			})
		},
	}
	target.Argument(a, cmd)
	a.JSONFlag(cmd)
	o.addFlags(cmd)
	return cmd
}
