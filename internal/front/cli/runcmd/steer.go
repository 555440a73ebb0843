package runcmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/compose"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func steerCommand(a *app.App) *cobra.Command {
	var orQueue bool
	cmd := &cobra.Command{
		Use:   "steer TEXT",
		Short: "Hand a message to the running turn",
		Long: `Hand a message to the running turn: to an agent that offers steering, or to the
stdin of a command in a session created with --steerable. The message is for
that turn or for none, unless --or-queue is given. A TEXT of - is read from stdin.`,
		Example: "  runtime-host steer -s reviewer --or-queue 'leave the tests alone'",
		Args:    app.Arguments("TEXT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			text, err := a.ReadText(args[0])
			if err == nil {
				err = app.RequireUTF8(text)
			}
			if err != nil {
				return err
			}
			a.WantsAgent = true // a directory's shell is never steerable, and would run prose
			if orQueue {
				return target.ChangeSession(ctx, a, func(ctx context.Context, c *client.Client, session protocol.Session) error {
					c.Release()
					whole, err := source.Host{Client: c}.Snapshot(ctx, lookup.ExactQuery(session.SessionID)) // a list leaves out the metadata
					if err != nil {
						return err
					}
					s := &submission{App: a, text: text, dir: session.Cwd}
					message, err := s.message(whole.Session)
					if err == nil {
						err = s.asCaller(c, whole.Session, &message)
					}
					if err != nil {
						return err
					}
					compose.WarnOfCallersPaths(a, whole.Session.Backend, text, message.Env, false)
					return steer(ctx, a, c, message)
				})
			}
			err = target.ChangeTurn(ctx, a, func(c *client.Client, snapshot protocol.Snapshot) error {
				return steer(ctx, a, c, protocol.SubmitInput{SessionID: snapshot.Session.SessionID, MessageID: uuid.NewString(),
					Content: protocol.Content{Text: text}, ExpectedTurnID: snapshot.Turn.TurnID})
			})
			if errors.Is(err, protocol.ErrOperationConflict) {
				err = errors.New("the running turn can't be steered, or has just ended")
			} else if !errors.Is(err, target.ErrNoTurn) {
				return err
			}
			return fmt.Errorf("%w, so nothing was sent; with --or-queue the message gets the next turn", err)
		},
	}
	target.Flag(a, cmd)
	a.JSONFlag(cmd)
	cmd.Flags().BoolVar(&orQueue, "or-queue", false, "if no turn takes it, let it start the next one")
	return cmd
}

func steer(ctx context.Context, a *app.App, c *client.Client, message protocol.SubmitInput) error {
	message.Placement = protocol.CurrentTurn
	result, err := c.Submit(ctx, message)
	if err != nil {
		return err
	}
	what := "steers the running turn"
	switch result.Disposition {
	case protocol.DispositionTurnStarted:
		what = "started a turn"
	case protocol.DispositionFollowup:
		what = "waits at the front of the queue"
	}
	return a.PrintResult(submitted{message.SessionID, message.MessageID, result}, "message %s %s", turntext.ShortID(message.MessageID), what)
}
