package sim

import (
	"time"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/protocol"
)

// launcher plays one host's processes. They die with it.
type launcher struct {
	w      *world
	host   *host
	agents map[string]*agent
	// running counts all processes; working, those that end by themselves.
	running, working int
}

func (l *launcher) later(task func()) {
	if l.w.chance(0.6) {
		l.host.Go(task)
	} else {
		l.host.After(time.Duration(l.w.rand.IntN(60))*time.Millisecond, task)
	}
}

// give notes that a process was handed something whose event must be on disk.
func (l *launcher) give(sessionID, eventType, about string) {
	if l.w.alive(l.host) {
		l.w.sessions.given[sessionID] = append(l.w.sessions.given[sessionID], fact{eventType, about})
	}
}

func (*launcher) EndRun(string) {}

func (l *launcher) RunHook(job backend.HookJob, done func(backend.HookOutcome)) func() {
	if job.Phase == protocol.PhaseStart {
		l.give(job.Session.SessionID, "turn_started", job.RunID)
	} else {
		l.give(job.Session.SessionID, "turn_finalizing", job.RunID)
	}
	l.running, l.working = l.running+1, l.working+1
	l.later(func() {
		l.running, l.working = l.running-1, l.working-1
		done(backend.HookOutcome{Result: pick(l.w, protocol.HookOK, protocol.HookOK, protocol.HookFailed, protocol.HookTimedOut), Elapsed: pick(l.w, 0, 2*time.Second)})
	})
	return func() {}
}

func (l *launcher) Run(job backend.Job, report backend.TurnReporter) backend.Work {
	return l.begin(job, report, nil)
}

func (l *launcher) begin(job backend.Job, report backend.TurnReporter, a *agent) *work {
	if launched := l.w.sessions.launched; l.w.alive(l.host) {
		if launched[job.RunID]++; launched[job.RunID] > 1 {
			l.w.failf("the run %s was started twice", job.RunID)
		}
	}
	l.w.tracef("launch %s of %.8s", job.RunID, job.Session.SessionID)
	l.give(job.Session.SessionID, "turn_started", job.RunID)
	l.give(job.Session.SessionID, "turn_admitted", job.Content.Text)
	l.running, l.working = l.running+1, l.working+1
	k := &work{launcher: l, job: job, report: report, agent: a, stepsLeft: l.w.rand.IntN(12)}
	l.later(k.step)
	return k
}

// work is a command, or an agent's prompt.
type work struct {
	*launcher
	job       backend.Job
	report    backend.TurnReporter
	agent     *agent
	stepsLeft int
	asked     string // the latest question's id

	steerable, steering, stopped bool
}

func (k *work) Steer(content protocol.Content) {
	if k.steering || !k.steerable {
		k.w.failf("steering came out of turn")
	}
	if k.steering = true; k.agent == nil {
		k.give(k.job.Session.SessionID, "steering_message", content.Text)
	} else {
		k.give(k.job.Session.SessionID, "message_queued", content.Text[:36])
	}
}

func (k *work) Answer(interactionID, optionID string) {
	k.give(k.job.Session.SessionID, "interaction_closed", interactionID+optionID)
}

func (k *work) Stop() { k.stopped = true }

func (k *work) step() {
	w := k.w
	switch k.stepsLeft--; {
	case k.agent != nil && k.agent.gone:
		k.done(backend.Outcome{Failure: protocol.FailureAgent, Message: "died"})
		return
	case k.stepsLeft < 0 || k.stopped && w.chance(0.5):
		k.done(pick(w, backend.Outcome{}, backend.Outcome{}, backend.Outcome{}, backend.Outcome{Failure: protocol.FailureExitCode, ExitCode: new(1)}))
		return
	case !k.steerable && (k.agent != nil || k.job.Session.Backend.Steerable):
		k.steerable = true
		k.report.Steerable()
	case k.steering:
		k.steering = false
		k.report.Steered(w.chance(0.8))
	case k.agent != nil && w.chance(0.2):
		k.asked = w.newID()
		k.report.Ask(protocol.Interaction{InteractionID: k.asked, ToolCall: []byte("{}"), Options: []protocol.InteractionOption{
			{OptionID: "yes", Kind: protocol.OptionAllowOnce}, {OptionID: "no", Kind: protocol.OptionRejectOnce},
		}})
	case k.asked != "" && w.chance(0.2):
		k.report.Withdraw(k.asked)
	case k.agent != nil && w.chance(0.05):
		k.agent.leave()
	default:
		k.report.Output(pick(w, "stdout", "stderr"), []byte(pick(w, "line\n", "\xf0\x9f", "\x98\x80", "\xff")))
	}
	k.later(k.step)
}

func (k *work) done(outcome backend.Outcome) {
	k.running, k.working = k.running-1, k.working-1
	k.report.Done(outcome)
}

type agent struct {
	*launcher
	sessionID   string
	report      backend.AgentReporter
	ready, gone bool
}

func (l *launcher) StartAgent(spec backend.AgentSpec, report backend.AgentReporter) backend.Agent {
	w, id := l.w, spec.Session.SessionID
	if l.agents[id] != nil && w.alive(l.host) {
		w.failf("the session %s got a second child", id)
	}
	w.tracef("start the agent of %.8s", id)
	a := &agent{launcher: l, sessionID: id, report: report}
	l.agents[id], l.running = a, l.running+1
	l.later(func() {
		if a.gone || w.chance(0.15) {
			a.leave()
			return
		}
		info := protocol.AgentInfo{ConversationID: spec.Resume, CanResume: true, Steerable: true}
		if info.ConversationID == "" {
			info.ConversationID = w.newID()
		}
		a.ready = true
		report.Ready(info)
		if w.chance(0.1) {
			l.later(a.leave)
		}
	})
	return a
}

func (a *agent) Prompt(job backend.Job, report backend.TurnReporter) backend.Work {
	if !a.ready {
		a.w.failf("an agent was prompted before it was ready")
	}
	return a.begin(job, report, a)
}

func (a *agent) End() { a.later(a.leave) }

func (a *agent) leave() {
	if !a.gone {
		a.gone, a.running = true, a.running-1
		delete(a.agents, a.sessionID)
		a.report.Gone("it left")
	}
}
