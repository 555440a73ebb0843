package runcmd

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// poolLookMs is how long a pool is left alone between two looks, each of which reads all its tasks.
const poolLookMs = 1000

// forAll waits for one session after another, and then looks again, since any may have given work to the rest.
func (w *waiter) forAll(ctx context.Context) error {
	src, err := source.OpenToChange(ctx, w.App)
	if err != nil {
		return err
	}
	defer src.Close()
	old, err := w.oldBatches(ctx, src)
	if err != nil {
		return err
	}
	_, live := src.(source.Host)
	var c *client.Client
	for idle := false; ; {
		summaries, err := src.Summaries(ctx)
		if err != nil {
			return err
		}
		busy := slices.DeleteFunc(slices.Clone(summaries), func(s protocol.Summary) bool { return !w.awaits(ctx, src, s) })
		jobID, err := source.PoolAtWork(ctx, src, w.isFreeWorker(summaries))
		switch {
		case err != nil:
			return err
		case len(busy) > 0 || jobID != "":
			idle = false
		case idle || c == nil && !live:
			return errors.Join(w.allOver(ctx, src, summaries), w.checkBatches(ctx, src, old))
		default: // a pool may have ended between the two looks, and woken its coordinator
			idle = true
			continue
		}
		if c == nil { // work that is over needs no host
			if c, err = source.ClientToWait(ctx, w.App, src); err != nil {
				return err
			}
			defer c.Close()
			src = source.Host{Client: c}
		}
		slices.SortStableFunc(busy, func(a, b protocol.Summary) int { return cmp.Compare(waitOrder(a), waitOrder(b)) })
		for _, s := range busy {
			if err := w.forOne(ctx, c, s.Session.SessionID); err != nil {
				return err
			}
		}
		if jobID != "" {
			_, err := c.WaitJob(ctx, protocol.JobWaitInput{JobID: jobID, WaitMs: new(int64(poolLookMs))})
			if err != nil && !errors.Is(err, protocol.ErrNotFound) {
				return err
			}
		}
	}
}

// isFreeWorker tells the sessions that do a pool's tasks without a person's help.
func (w *waiter) isFreeWorker(summaries []protocol.Summary) func(sessionID string) bool {
	free := map[string]bool{}
	for _, s := range summaries {
		runs := s.Session.Backend.Kind != protocol.BackendExternal && s.Session.State != protocol.StateAborted && s.Session.State != protocol.StateDamaged
		free[s.Session.SessionID] = runs && s.PausedBy == "" && s.Session.SessionID != w.EnclosingSession()
	}
	return func(sessionID string) bool { return free[sessionID] }
}

// waitOrder puts first what a person must hear of, and last what may never end.
func waitOrder(s protocol.Summary) int {
	switch {
	case s.Asking != "":
		return 0
	case s.PausedBy == "":
		return 1
	}
	return 2
}

// awaits leaves out the session whose turn runs this command, which would wait for itself.
func (w *waiter) awaits(ctx context.Context, src source.Source, s protocol.Summary) bool {
	switch {
	case s.Session.SessionID == w.EnclosingSession() || s.Session.State == protocol.StateDamaged:
		return false
	case source.RunningTurn(s.Turn) != nil:
		return true
	case w.check && s.PausedBy == protocol.PausedByFailure:
		return false
	case s.Queued > s.NotDue:
		return true
	case s.NotDue == 0 || s.NextAt.After(time.Now()):
		return false
	}
	snapshot, err := src.Snapshot(ctx, protocol.SessionQueryInput{SessionID: s.Session.SessionID})
	return err == nil && source.HasDueWork(snapshot)
}

// forOne takes a session that is removed for one whose work is over.
func (w *waiter) forOne(ctx context.Context, c *client.Client, sessionID string) error {
	f, err := follow(ctx, w.App, c, sessionID)
	if err == nil {
		defer f.subscription.Close()
		f.oneOfMany, f.endsAtFailure = true, w.check
		err = c.Lend(ctx, sessionID, f.untilDone)
	}
	if errors.Is(err, protocol.ErrNotFound) {
		return nil
	}
	return err
}

func (w *waiter) allOver(ctx context.Context, src source.Source, summaries []protocol.Summary) error {
	later := 0
	for _, s := range summaries {
		if later += s.NotDue; w.JSON && s.Turn != nil {
			if err := w.PrintJSON(s.Turn); err != nil {
				return err
			}
		}
	}
	if later > 0 {
		w.Notef("did not wait for %s due later; '%s' shows where", termtext.Count(later, "message"), w.CommandLine("status"))
	}
	return w.checkTurns(ctx, src, summaries)
}
