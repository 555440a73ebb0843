package runner

import (
	"encoding/json"
	"time"

	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/internal/shortage"
	"github.com/runtimehost/runtime-host/protocol"
)

// owner is the runner as its journal sees it.
type owner Runner

func (o *owner) Restore(checkpoint []byte) error {
	if o.durable = new(session.State); checkpoint == nil {
		return nil
	}
	return json.Unmarshal(checkpoint, o.durable)
}

func (o *owner) Checkpoint() ([]byte, error) {
	if o.loaded {
		o.secrets.sweep(o.durable, o.decided)
	}
	return json.Marshal(o.durable)
}

func (o *owner) Weight() int { return o.durable.Queue.Len() }

func (o *owner) Apply(e protocol.Event) {
	o.durable.Apply(e)
	if !o.loaded {
		return
	}
	o.live.Observe(e)
	o.grew = true
	switch e.Body.(type) {
	case *protocol.AgentLog, *protocol.AgentNotification, *protocol.SpoolRead:
		return // an idle agent may go on sending these, and is still parked
	}
	o.active = true
	switch b := e.Body.(type) {
	case *protocol.Output, *protocol.ToolCall, *protocol.ToolProgress, *protocol.AgentUpdate:
		return
	case *protocol.HookFinished:
		if b.Result == protocol.HookSkipped {
			o.host.Log.Warn("a hook was skipped", "session", o.durable.Session.SessionID, "hook", b.Name, "phase", b.Phase, "reason", b.Message)
		}
	}
	if o.changed = true; len(o.waiters.byKey) > 0 {
		o.touched = append(o.touched, session.Keys(e)...)
	}
}

func (o *owner) Prepare() {
	(*Runner)(o).decideReports()
	o.retry.alone = false
}

func (o *owner) Settled(err error) {
	r := (*Runner)(o)
	if err != nil {
		r.failed(err)
	} else {
		r.committed()
	}
	r.noteBusy()
	r.answerTerminalWaiters()
	r.spareDescriptors()
	r.finishClosing()
	if r.idle() {
		r.observer.Idle()
	}
}

func (r *Runner) decideReports() {
	r.catchUp()
	if r.retry.alone && !r.closing.abandoned { // or nothing would wake the journal for them
		return
	}
	reports := r.inbox.take()
	// While storage fails, taken reports are put back, so taking them makes no room for more.
	if r.retry.delay == 0 || r.closing.abandoned {
		r.room.Broadcast()
	}
	if r.closing.abandoned {
		return
	}
	for _, report := range reports {
		step := r.step()
		report.Decide(step)
		r.record(step)
		if _, isOutput := report.(*session.Output); !isOutput {
			step = r.step()
			step.Advance(session.ReportsWaiting)
			r.record(step)
		}
	}
	r.advance()
}

// catchUp decides again the events that were lost with a failed batch. It comes
// before any command, which must not be judged by a state that still owes events.
func (r *Runner) catchUp() {
	if r.retry.cancel != nil {
		r.retry.cancel()
		r.retry.cancel = nil
		r.advance()
		r.journal.Wake()
	}
}

func (r *Runner) committed() {
	for _, report := range r.inbox.settle() {
		report.Settle(r.live)
	}
	if r.closing.abandoned {
		return
	}
	if r.perform(r.live.Next(r.durable, r.decided)); !r.inbox.empty() {
		r.journal.Wake()
	}
	if r.retry.delay > 0 && r.journal.Quiet() || r.grew {
		r.retry.delay = 0
		r.room.Broadcast()
	}
	if at := r.durable.Children.Spool; r.grew && at.Child != "" {
		r.host.Launcher.Recorded(pastHeld(at))
	}
	if r.grew {
		r.wakeWatchers()
	}
	if r.active || r.parkTimer == nil {
		r.armParkTimer()
	}
	if r.changed {
		r.observer.Changed(r.durable, r.journal.End())
	}
	r.waiters.recheck(r.touched)
	r.grew, r.active, r.changed, r.touched = false, false, false, r.touched[:0]
	r.advance()
}

// failed voids what was decided. Commands get storage_failed; reports are kept,
// and their children wait, until a later attempt succeeds.
func (r *Runner) failed(err error) {
	if r.retry.delay == 0 {
		r.host.Log.Error("writing a ledger failed; nothing in that batch is acknowledged", "session", r.durable.Session.SessionID, "error", err)
	}
	r.decided = r.durable.Clone()
	r.inbox.putBack()
	r.inherited.stopWaiting(r)
	if r.live.Closing != "" {
		r.abandon()
		return
	}
	if shortage.Of(err) == protocol.WaitDisk {
		r.dropStoppedOutput()
	}
	r.live.Parking = false
	r.waiters.parks = r.answerAll(r.waiters.parks, journal.Refusal(err))
	if r.live.Child != session.ChildStarting {
		r.live.Reviving, r.live.Fresh, r.live.Login = false, false, false
	}
	r.waiters.revives = r.answerAll(r.waiters.revives, journal.Refusal(err))
	r.retry.delay = min(max(2*r.retry.delay, 20*time.Millisecond), time.Second)
	r.retry.cancel = r.host.After(r.retry.delay, func() { r.locked(r.catchUp) })
}
