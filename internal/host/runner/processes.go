package runner

import (
	"cmp"
	"fmt"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
)

// processes holds the handles of what the actions have started.
type processes struct {
	work              backend.Work
	report            *turnReporter
	terminal          backend.Terminal
	agent             backend.Agent
	agentReport       *agentReporter
	cancelHook        func()
	cancelWaitingHook func()
	cancelFileTask    func()
	waitingHookDir    string // if that has its own
	timeout           func() // cancels the turn's timer
}

func (r *Runner) perform(actions []session.Action) {
	p := &r.processes
	for _, action := range actions {
		switch a := action.(type) {
		case session.StartClock:
			r.startClock(protocol.Millis(r.durable.Settings().TurnTimeoutMs))
		case session.ResumeClock:
			r.startClock(max(a.Until.Sub(r.host.Now()), timeToCatchUp))
		case session.Launch:
			r.launch()
		case session.StopWork:
			if p.work != nil {
				p.work.Stop()
			}
		case session.Steer:
			p.work.Steer(a.ID, a.Content)
		case session.Answer:
			if p.agent != nil {
				p.agent.Answer(a.InteractionClosed)
			}
		case session.RunWaitingHook:
			purpose := r.waitingHookPurpose(a)
			r.runWaitingHook(a, purpose.OwnDir, r.newChild(purpose))
		case session.CancelWaitingHook:
			p.cancelWaitingHook()
		case session.RunHook:
			r.runHook(a, r.newChild(r.hookPurpose(a)))
		case session.CancelHook:
			p.cancelHook()
		case session.RecordBefore:
			r.recordBefore()
		case session.RecordAfter:
			r.recordAfter(a.Before)
		case session.Restore:
			r.restore(a.UndoStarted)
		case session.CancelFileTask:
			p.cancelFileTask()
		case session.EndRun:
			if p.timeout != nil {
				p.timeout()
			}
			p.work, p.report, p.terminal, p.cancelHook, p.timeout = nil, nil, nil, nil, nil
			r.host.Launcher.EndRun(a.RunID)
		case session.StartAgent:
			r.startAgent(a)
		case session.EndAgent:
			if p.agent != nil {
				p.agent.End()
			}
		case session.Parked:
			r.waiters.parks = r.answerAll(r.waiters.parks, a.Err)
		case session.Revived:
			r.waiters.revives = r.answerAll(r.waiters.revives, a.Err)
		}
	}
}

// env is the turn's environment, else the session's.
func (r *Runner) env() (protocol.Env, error) {
	ref := r.durable.Settings().SecretsRef
	if run := r.durable.Run; run != nil {
		ref = cmp.Or(run.SecretsRef, ref)
	}
	kept, err := r.secrets.load(ref)
	return kept.Env, err
}

func unreadable(err error) string {
	return fmt.Sprintf("the stored environment can't be read: %v", err)
}

func (r *Runner) job() (backend.Job, error) {
	env, err := r.env()
	return r.jobWith(env), err
}

func (r *Runner) jobWith(env protocol.Env) backend.Job {
	turn := r.durable.Turn
	content := r.durable.Run.Source.Content
	content.DisplayText = ""
	shown := r.durable.SessionInEffect()
	if turn.Setup {
		shown.Backend = protocol.Backend{Kind: protocol.BackendShell}
	}
	return backend.Job{
		Session: shown, TurnID: turn.TurnID, RunID: turn.RunID, Content: content, Env: env,
		BlobDir: r.blobs.dir, ReadBlob: r.blobs.get, MayRestart: r.durable.MayRestartAgent() && !r.live.Run.StartedAgent,
		Options: r.durable.Run.Source.RunOptions, Delayed: r.delayReporter(), Preface: r.preface(),
	}
}

// delayReporter stops the turn's time limit while the host keeps it waiting, and begins it anew afterwards.
func (r *Runner) delayReporter() func(protocol.WaitReason) {
	runID := r.durable.RunID()
	return func(reason protocol.WaitReason) {
		r.locked(func() {
			if runID == "" || r.live.Run.ID != runID {
				return
			}
			if cancel := r.processes.timeout; cancel != nil {
				if cancel(); reason == "" {
					r.startClock(protocol.Millis(r.durable.Settings().TurnTimeoutMs))
				}
			}
			r.post(session.Delayed{RunID: runID, Reason: reason}, 0)
		})
	}
}

func (r *Runner) launch() {
	job, err := r.job()
	if err != nil {
		r.post(session.Done{RunID: job.RunID, Outcome: session.Outcome{Failure: protocol.FailureSpawn, Message: unreadable(err)}}, 0)
		return
	}
	var from protocol.SpoolPosition
	if job.Session.Backend.Kind != protocol.BackendACP {
		job.Child = r.newChild(session.Purpose{RunID: job.RunID})
		from.Child = job.Child.Name
	} else if r.processes.agentReport.cursor == nil {
		r.dropProof()
	}
	r.beginWork(job, from)
}

// beginWork starts the turn's work, or takes it up from a position.
func (r *Runner) beginWork(job backend.Job, from protocol.SpoolPosition) {
	p := &r.processes
	p.report = &turnReporter{r: r, runID: job.RunID, turnID: job.TurnID, cap: outputCap{dropped: from.Dropped}}
	if !r.durable.Run.Capped {
		p.report.cap.left = max(job.Session.MaxOutputBytes-from.Kept, 0)
	}
	if job.Session.Backend.Kind == protocol.BackendACP {
		p.report.cursor = p.agentReport.cursor
		p.work = p.agent.Prompt(job, p.report)
	} else {
		p.report.cursor, p.agent, p.agentReport = newCursor(from, false), nil, nil
		p.report.partial, job.Child.From = heldAt(from), pastHeld(from)
		p.work = r.host.Launcher.Run(job, p.report)
	}
}

func (r *Runner) startClock(limit time.Duration) {
	runID := r.durable.RunID()
	r.processes.timeout = r.host.After(limit, func() {
		r.locked(func() {
			if report := r.processes.report; r.live.Run.ID == runID && (report == nil || !report.done) && !r.closing.abandoned {
				r.live.Run.TimedOut = true
				r.perform(r.live.Next(r.durable, r.decided)) // needs no event, so a full disk can't delay it
				r.wakeForReports()
			}
		})
	})
}

func (r *Runner) startAgent(a session.StartAgent) {
	env, err := r.env()
	kept, keptErr := r.secrets.load(r.durable.Settings().SecretsRef)
	if err = cmp.Or(err, keptErr); err != nil {
		r.processes.agent = nil
		r.post(session.AgentGone{Reason: unreadable(err)}, 0)
		return
	}
	var umask *int
	if run := r.durable.Run; run != nil {
		umask = run.Source.Umask
	}
	child := r.newChild(session.Purpose{Agent: new(r.durable.Settings()), Seq: r.durable.Seq})
	r.processes.agentReport = &agentReporter{r: r, resume: a.Resume, cursor: newCursor(protocol.SpoolPosition{Child: child.Name}, true)}
	r.processes.agent = r.host.Launcher.StartAgent(backend.AgentSpec{
		Child: child, Umask: umask, Delayed: r.delayReporter(),
		Session: r.durable.SessionInEffect(), Env: env, MCPServers: kept.MCPServers, Login: a.Login,
		Resume: a.Resume, MayStartAnew: !r.durable.Conversation.Answered, BegunIn: r.durable.Conversation.BegunIn,
	}, r.processes.agentReport)
}
