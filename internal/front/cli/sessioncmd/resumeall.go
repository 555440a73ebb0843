package sessioncmd

import (
	"context"
	"errors"
	"slices"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// resumedQueues is what queue resume --all prints with --json.
type resumedQueues struct {
	Resumed []string `json:"resumed"` // the sessions' ids
}

func resumeAll(ctx context.Context, a *app.App) error {
	if a.Session != "" {
		return app.Usagef("give either a session or --all")
	}
	// A host is asked, since the files don't show the pauses that a crash is yet to cause.
	c, err := connect.OrStart(ctx, a)
	if err != nil {
		return err
	}
	defer c.Close()
	summaries, err := source.Host{Client: c}.Summaries(ctx)
	if err != nil {
		return err
	}
	paused := slices.DeleteFunc(summaries, func(s protocol.Summary) bool { return s.PausedBy == "" || s.Session.State == protocol.StateAborted })
	resumed, err := target.ChangeEach(paused, func(id string) error {
		_, err := c.ResumeQueue(ctx, protocol.QueueResumeInput{SessionID: id})
		return err
	})
	result, waiting := resumedQueues{[]string{}}, 0
	for _, s := range resumed {
		result.Resumed, waiting = append(result.Resumed, s.Session.SessionID), waiting+s.Queued
	}
	return errors.Join(err, a.PrintResult(result, "resumed %s, with %s", termtext.Count(len(resumed), "queue"), termtext.Count(waiting, "queued message")))
}
