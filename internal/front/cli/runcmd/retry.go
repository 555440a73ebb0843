package runcmd

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/compose"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// recentTurns is how far back a failure is likely to be.
const recentTurns = 50

func retryCommand(a *app.App) *cobra.Command {
	s := &submission{App: a}
	cmd := &cobra.Command{
		Use:   "retry [TURN]",
		Short: "Run an ended turn's message again, ahead of the queue",
		Long: `Submit an ended turn's message again, with your environment, ahead of the queue.
That ends a pause by failure. The default is the session's last turn that failed.
It prints the new message's id, which 'wait' and 'logs' take.`,
		Example: `  runtime-host retry
  runtime-host logs -f "$(runtime-host retry 3f9a)"`,
		Args:              app.Arguments("[TURN]"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			s.chosenEnv = cmd.Flags().Changed("session-env")
			return s.retry(cmd.Context(), args)
		},
	}
	target.Flag(a, cmd)
	a.JSONFlag(cmd)
	s.addCallerFlags(cmd)
	return cmd
}

// addCallerFlags is for a command that sends its caller's environment, and has none of submit's other flags.
func (s *submission) addCallerFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.sessionEnv, "session-env", false, "use the session's environment instead of yours")
	cmd.Flags().BoolVarP(&s.quiet, "quiet", "q", false, "leave out remarks that only inform")
}

func (s *submission) retry(ctx context.Context, args []string) error {
	src, err := source.OpenToChange(ctx, s.App)
	if err != nil {
		return err
	}
	defer src.Close()
	if len(args) == 1 {
		if err := target.ChooseByWork(ctx, s.App, src, args[0], target.Session); err != nil {
			return err
		}
	}
	session, err := target.Session(ctx, s.App, src)
	if err != nil {
		return err
	}
	// A host is asked for the turn, since the files don't show the failure that a crash is yet to cause.
	c, err := source.Client(ctx, s.App, src)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := connect.RequireFeature(ctx, s.App, c, protocol.FeatureScheduling, "retry"); err != nil {
		return err
	}
	host := source.Host{Client: c}
	now, err := c.QuerySession(ctx, session.SessionID)
	if err != nil {
		return err
	}
	turn, err := turnToRetry(ctx, s.App, host, now, args)
	if err != nil {
		return err
	}
	in := protocol.TurnRetryInput{SessionID: session.SessionID, RetryID: uuid.NewString(), TurnID: turn.TurnID, Env: s.environmentFor(now.Session)}
	compose.DropBinaryValues(s.App, in.Env)
	result, err := c.RetryTurn(ctx, in)
	if err != nil {
		return err
	}
	if full, err := source.WithMessage(ctx, host, turn); err == nil && !s.quiet {
		s.Notef("retrying turn %s: %s", turntext.ShortID(turn.TurnID), format.Content(full.Content))
	}
	if now.Queue.PausedBy == protocol.PausedByUser && result.Disposition != protocol.DispositionTurnStarted {
		s.Notef("%s", s.PauseNotice(now.Session, now.Queue))
	}
	return s.PrintResult(struct {
		submitted
		RetryOf string `json:"retryOf"`
	}{submitted{in.SessionID, in.RetryID, result}, turn.TurnID}, "%s", in.RetryID)
}

func turnToRetry(ctx context.Context, a *app.App, src source.Source, now protocol.Snapshot, args []string) (protocol.ListedTurn, error) {
	if len(args) == 0 {
		return lastFailure(ctx, a, src, now)
	}
	switch turn, _, err := lookup.Work(ctx, a, src, now, args[0]); {
	case err != nil:
		return protocol.ListedTurn{}, err
	case turn == nil:
		return protocol.ListedTurn{}, fmt.Errorf("the message %s is still queued, and has no turn to retry; '%s' moves it to the front",
			turntext.ShortID(args[0]), a.CommandLine("queue", "reorder", args[0], "-s", format.SessionLabel(now.Session)))
	default:
		return *turn, nil
	}
}

// lastFailure refuses a turn that has been retried, so that a command typed twice runs nothing twice.
func lastFailure(ctx context.Context, a *app.App, src source.Source, now protocol.Snapshot) (protocol.ListedTurn, error) {
	label := format.SessionLabel(now.Session)
	for _, depth := range []int{recentTurns, flagval.All} {
		turns, err := source.LastTurns(ctx, src, now.Session.SessionID, depth)
		if err != nil {
			return protocol.ListedTurn{}, err
		}
		at := slices.IndexFunc(turns, func(t protocol.ListedTurn) bool { return t.Status == protocol.StatusFailed })
		if at < 0 {
			continue
		}
		failed := turns[at]
		retried := slices.ContainsFunc(now.Queue.Followup, func(e protocol.Entry) bool { return e.RetryOf == failed.TurnID }) ||
			slices.ContainsFunc(turns[max(at-recentTurns, 0):at], func(t protocol.ListedTurn) bool {
				full, _ := source.WithMessage(ctx, src, t)
				return full.RetryOf == failed.TurnID
			})
		if id := turntext.ShortID(failed.TurnID); retried {
			return failed, fmt.Errorf("the last turn that failed in %s, %s, has been retried already; to run it once more: %s", label, id, a.CommandLine("retry", id, "-s", label))
		}
		return failed, nil
	}
	return protocol.ListedTurn{}, fmt.Errorf("no turn has failed in %s; to run another again, give its id, which '%s' shows", label, a.CommandLine("turns", "-s", label))
}
