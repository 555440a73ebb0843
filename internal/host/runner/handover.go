package runner

import (
	"github.com/runtimehost/runtime-host/internal/child/backend"
)

// CanRecord calls done once all that was decided before is durable or has failed, with whether the ledger is up to date.
// It is not while the session is being removed, for which a handover would wait with no client served.
func (r *Runner) CanRecord(done func(bool)) {
	r.journal.Lock()
	defer r.journal.Unlock()
	r.journal.After(func(err error) {
		ok := r.closing.done || err == nil && r.retry.delay == 0 && r.closing.refusal == nil
		r.journal.Later(func() { done(ok) })
	})
}

// HandOver records all that the session's children have reported, and calls done once they wait for the next host.
// It goes on trying for as long as the disk fails.
func (r *Runner) HandOver(done func()) {
	r.journal.Lock()
	defer r.journal.Unlock()
	if !r.beginClosing(done, ErrDraining()) {
		return
	}
	r.live.HandingOver, r.live.Parking = true, false
	r.host.Launcher.Freeze(r.durable.Session.SessionID, func() {
		r.locked(func() {
			r.closing.frozen = true
			r.sealIfQuiet()
		})
	})
}

// sealIfQuiet takes no more reports once the children are frozen. An agent that has gone still owes its turn's end.
func (r *Runner) sealIfQuiet() {
	p := &r.processes
	if owed := p.report != nil && !p.report.done && p.agentReport != nil && p.agentReport.gone; r.closing.frozen && !owed && !r.closing.sealed {
		r.closing.sealed = true
		r.wakeForReports()
	}
}

func (r *Runner) finishHandover() {
	if !r.closing.sealed || !r.inbox.empty() || len(r.inbox.taken) > 0 || !r.journal.Quiet() || r.retry.cancel != nil {
		return
	}
	s, launcher := r.durable, r.host.Launcher
	if s.Run == nil {
		r.journal.Checkpoint()
	}
	r.observer.Rested(s, r.journal.End())
	// Whatever has been started for the turn is recorded as over by now, or is about to be spooled.
	mayLaunch := s.Run != nil && s.Run.StartedBy != "" && r.live.InheritedRun != s.RunID()
	if r.slot != nil {
		r.slot.proof = false
	}
	waiters := r.finish()
	launcher.HandOver(s.Session.SessionID, r.processes.report.carried(), func(all bool) {
		if mayLaunch && all {
			launcher.SetUnlaunched(s.RunID(), s.Run.StartedBy)
		}
		for _, done := range waiters {
			done()
		}
	})
}

// carried returns what a turn has read and not reported. An agent's lines are not read again, so its tail is only counted.
func (t *turnReporter) carried() (c backend.Carried) {
	if t == nil || t.done || t.cursor != nil {
		return c
	}
	c.RunID, c.Kept, c.Dropped = t.runID, t.r.durable.Settings().MaxOutputBytes-t.cap.left, t.cap.dropped
	if t.r.processes.agentReport != nil {
		c.Dropped += int64(t.cap.tailBytes)
		return c
	}
	for _, kept := range t.cap.tail {
		c.Unread = append(c.Unread, backend.Piece{Stream: kept.chunk.Stream, Data: kept.data})
	}
	for _, half := range t.partial {
		c.Unread = append(c.Unread, backend.Piece{Stream: half.stream, Data: half.data})
	}
	return c
}
