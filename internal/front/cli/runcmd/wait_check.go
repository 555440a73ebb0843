package runcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// namedFailures is how many failed turns --check names.
const namedFailures = 10

// checkTurns is --check. It goes by the ledgers, not by what this command saw, since a turn may fail before the wait begins.
func (w *waiter) checkTurns(ctx context.Context, src source.Source, summaries []protocol.Summary) error {
	if !w.check {
		return nil
	}
	failed, unread := source.FindTurns(ctx, src, summaries, source.TurnFilter{Failed: true, Since: w.since, Last: flagval.All})
	failed, err := withoutRetried(ctx, src, failed)
	if unread = errors.Join(unread, err); len(failed) == 0 {
		return unread
	}
	for _, turn := range slices.Backward(failed[:min(len(failed), namedFailures)]) {
		at := slices.IndexFunc(summaries, func(s protocol.Summary) bool { return s.Session.SessionID == turn.SessionID })
		full, _ := source.WithMessage(ctx, src, turn) // the message only adds to the remark
		w.Notef("turn %s in %s %s, %s: %s", turntext.ShortID(turn.TurnID), format.SessionLabel(summaries[at].Session),
			format.TurnState(turn.Turn), format.Ago(turn.EndedAt), format.Content(full.Content))
	}
	for _, s := range summaries {
		if s.PausedBy == protocol.PausedByFailure && s.Queued > 0 {
			w.Notef("%s", w.PauseNotice(s.Session, protocol.Queue{PausedBy: s.PausedBy, PausedUntil: s.PausedUntil}))
		}
	}
	advice := "'logs ID' shows why, and 'retry ID' runs one again"
	if w.since.IsZero() {
		advice += "; --since leaves out old ones"
	}
	return errors.Join(fmt.Errorf("%s failed; %s", termtext.Count(len(failed), "turn"), advice), unread)
}

// oldBatches names the failed jobs of 'job run' that --since leaves out. A job tells only when
// it began, so this is asked before the wait: one that fails during it counts, however old.
func (w *waiter) oldBatches(ctx context.Context, src source.Source) (map[string]bool, error) {
	if w.since.IsZero() {
		return nil, nil
	}
	jobs, err := source.FailedBatches(ctx, src)
	old := map[string]bool{}
	for _, job := range jobs {
		old[job.JobID] = job.CreatedAt.Before(w.since)
	}
	return old, err
}

// checkBatches is --check for the lines of 'job run'.
func (w *waiter) checkBatches(ctx context.Context, src source.Source, old map[string]bool) error {
	if !w.check {
		return nil
	}
	jobs, err := source.FailedBatches(ctx, src)
	jobs = slices.DeleteFunc(jobs, func(job protocol.Job) bool { return old[job.JobID] })
	for _, job := range jobs[max(len(jobs)-namedFailures, 0):] {
		id, n := turntext.ShortID(job.JobID), job.Counts
		err = errors.Join(err, fmt.Errorf("%d of %s failed in job %s; '%s' shows why", n.Failed, termtext.Count(n.Completed+n.Failed, "line"), id, w.CommandLine("job", "output", id)))
	}
	return err
}

// withoutRetried leaves out the turns that were run again: the later turn stands for them, unless it was cancelled.
func withoutRetried(ctx context.Context, src source.Source, failed []protocol.ListedTurn) (_ []protocol.ListedTurn, unread error) {
	oldest := map[string]int64{}
	for _, turn := range failed {
		oldest[turn.SessionID] = turn.FirstSeq
	}
	retried := map[[2]string]bool{}
	for sessionID, firstSeq := range oldest {
		for turn, err := range source.Turns(ctx, src, sessionID) {
			var event protocol.Event
			if err == nil && turn.FirstSeq > firstSeq {
				event, err = source.EventAt(ctx, src, sessionID, turn.FirstSeq)
			}
			admitted, ok := event.Body.(*protocol.TurnAdmitted)
			if unread = errors.Join(unread, err); !ok {
				break
			}
			// A cancelled retry that was itself retried passes that on.
			if len(admitted.SourceMessages) > 0 && (turn.Status != protocol.StatusCancelled || retried[[2]string{sessionID, turn.TurnID}]) {
				retried[[2]string{sessionID, admitted.SourceMessages[0].RetryOf}] = true
			}
		}
	}
	return slices.DeleteFunc(failed, func(turn protocol.ListedTurn) bool { return retried[[2]string{turn.SessionID, turn.TurnID}] }), unread
}
