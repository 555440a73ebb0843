package sessioncmd

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// staleSession is a session that prune removes.
type staleSession struct {
	Session      protocol.Session `json:"session"`
	LastActiveAt time.Time        `json:"lastActiveAt"`
}

func sessionPruneCommand(a *app.App) *cobra.Command {
	var ageMs *int64
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "prune --older-than TIME",
		Short: "Remove sessions that have long been unused",
		Long: `Remove the sessions whose last event is older than TIME, with their ledgers.
It keeps those with a turn on, a message queued, a schedule or uncommitted work
in their worktree, damaged ones, and external ones, whose ledgers don't show
their use.`,
		Example: `  runtime-host session prune --older-than 30d --dry-run
  runtime-host session prune --older-than 30d`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if ageMs == nil {
				return app.Usagef("--older-than is missing; give a time such as 30d")
			}
			return prune(cmd.Context(), a, time.Now().Add(-protocol.Millis(*ageMs)), dryRun)
		},
	}
	a.SSHFlag(cmd)
	a.JSONFlag(cmd)
	flagval.Millis(cmd, &ageMs, "older-than", "the `TIME` since a session's last event, such as 30d or 12h")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list what would be removed")
	return cmd
}

func prune(ctx context.Context, a *app.App, before time.Time, dryRun bool) error {
	src, err := source.OpenToChange(ctx, a)
	if err != nil {
		return err
	}
	defer func() { src.Close() }()
	summaries, err := src.Summaries(ctx)
	if err != nil {
		return err
	}
	verb, count := "removed", 0
	if dryRun {
		verb = "would remove"
	}
	for _, summary := range summaries {
		// Each is judged just before its removal, since a long list takes a while.
		stale, err := staleSince(ctx, src, summary, before)
		if stale != nil && !dryRun {
			var c *client.Client
			if c, err = source.Client(ctx, a, src); err == nil {
				src = source.Host{Client: c}
				err = c.RemoveSession(ctx, stale.Session.SessionID)
			}
			if refusal, ok := errors.AsType[*protocol.Error](err); ok && stale.Session.Worktree != nil && errors.Is(err, protocol.ErrOperationConflict) {
				a.Notef("kept %s: %s", format.SessionLabel(stale.Session), refusal.Message)
				continue
			}
		}
		if stale != nil && err == nil {
			count++
			proviso := ""
			if dryRun && stale.Session.Worktree != nil {
				proviso = ", unless its worktree holds uncommitted work"
			}
			err = a.PrintResult(stale, "%s %s, last active %s%s", verb, format.SessionLabel(stale.Session), format.Ago(stale.LastActiveAt), proviso)
		}
		if err != nil {
			return err
		}
	}
	a.Notef("%s %d of %s", verb, count, termtext.Count(len(summaries), "session"))
	return nil
}

// staleSince returns the session if it has no work, and no event since a time.
func staleSince(ctx context.Context, src source.Source, summary protocol.Summary, before time.Time) (*staleSession, error) {
	session := summary.Session
	if session.Backend.Kind == protocol.BackendExternal || session.CreatedAt.After(before) || source.HasWork(summary) || source.HasLaterWork(summary) {
		return nil, nil
	}
	snapshot, err := src.Snapshot(ctx, protocol.SessionQueryInput{SessionID: session.SessionID})
	var last protocol.Event
	if err == nil {
		last, err = source.EventAt(ctx, src, session.SessionID, snapshot.Seq)
	}
	switch {
	case errors.Is(err, protocol.ErrNotFound), errors.Is(err, protocol.ErrSessionDamaged):
		return nil, nil
	case err != nil || last.At.IsZero() || last.At.After(before) || source.HasWork(snapshot.Summary()):
		return nil, err
	}
	return &staleSession{snapshot.Session, last.At}, nil
}
