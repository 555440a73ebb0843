package session

import (
	"encoding/base64"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// Report is news from a process. Unlike a command it can't be refused: if its
// events fail to be stored, it is decided again later.
type Report interface {
	// Decide adds the report's events, if it still matters.
	Decide(*Step)
	// Settle updates Live, once those events are durable.
	Settle(*Live)
}

// current reports whether a run is the one that is on, with its outcome still open.
func (s *Step) current(runID string) bool { return s.State.RunID() == runID && !s.State.finalizing() }

// OutputEventBytes bounds one output event, and so what a stalled subscriber holds.
const OutputEventBytes = 32 << 10

// Output is what a turn said. It starts and ends between characters.
type Output struct{ RunID, Stream, Data string }

// Decide implements [Report].
func (r *Output) Decide(s *Step) {
	for data := r.Data; data != "" && s.current(r.RunID); {
		piece := utf8cut.Head(data, OutputEventBytes)
		data = data[len(piece):]
		out := &protocol.Output{TurnID: s.State.Turn.TurnID, Stream: r.Stream, Text: piece}
		if !utf8.ValidString(piece) {
			out.Text, out.Base64 = "", base64.StdEncoding.EncodeToString([]byte(piece))
		}
		s.emit(out)
	}
}

// Settle implements [Report].
func (*Output) Settle(*Live) {}

// Record is an event of a turn that the rules don't look into, or a question.
type Record struct {
	RunID string // empty for an agent's update outside any turn
	Body  protocol.EventBody
}

// Decide implements [Report].
func (r Record) Decide(s *Step) {
	if r.RunID == "" || s.current(r.RunID) {
		s.emit(r.Body)
	}
}

// Settle implements [Report].
func (Record) Settle(*Live) {}

// Withdrawn says that an agent has taken a question back. An answer that came first stands.
type Withdrawn struct{ InteractionID string }

// Decide implements [Report].
func (r Withdrawn) Decide(s *Step) {
	if _, open := s.State.interaction(r.InteractionID); open {
		s.cancelInteraction(r.InteractionID)
	}
}

// Settle implements [Report].
func (Withdrawn) Settle(*Live) {}

// Steerable says that a turn's work takes steering.
type Steerable struct{ RunID string }

// Decide implements [Report].
func (Steerable) Decide(*Step) {}

// Settle implements [Report].
func (r Steerable) Settle(l *Live) { l.runRecord(r.RunID).Steerable = true }

// Steered answers a [Steer] action.
type Steered struct {
	RunID string
	Taken bool
}

// Decide implements [Report].
func (r Steered) Decide(s *Step) {
	if entry, waits := s.State.entry(s.liveRun().Offered); waits && r.Taken && s.current(r.RunID) {
		s.steer(entry)
	}
}

// Settle implements [Report].
func (r Steered) Settle(l *Live) {
	run := l.runRecord(r.RunID)
	if !r.Taken && run.Offered != "" {
		if run.Declined == nil {
			run.Declined = map[string]bool{}
		}
		run.Declined[run.Offered] = true
	}
	run.Steering, run.Offered = false, ""
}

// Done says that a turn's work has ended.
type Done struct {
	RunID string
	Outcome
}

// Decide implements [Report].
func (r Done) Decide(s *Step) {
	if s.current(r.RunID) {
		s.conclude(r.Outcome)
	}
}

// Settle implements [Report].
func (r Done) Settle(l *Live) { l.runRecord(r.RunID).Done = true }

// HookDone answers a [RunHook] action.
type HookDone struct {
	RunID   string
	Event   protocol.HookFinished
	Elapsed time.Duration
}

// Decide implements [Report].
func (r HookDone) Decide(s *Step) {
	s.emit(&r.Event)
	run := s.liveRun()
	if r.Event.Result == protocol.HookTimedOut || *run.spent(r.Event.Phase)+r.Elapsed >= protocol.Millis(s.State.Run.HookBudgetMs) {
		s.skipHooks(r.Event.Phase, "the hooks before it used up hookBudgetMs")
	}
}

// Settle implements [Report].
func (r HookDone) Settle(l *Live) {
	run := l.runRecord(r.RunID)
	run.InHook = false
	*run.spent(r.Event.Phase) += r.Elapsed
}

// AgentReady says that a started agent has its conversation open.
type AgentReady struct {
	Info    protocol.AgentInfo
	Resumed bool
}

// Decide implements [Report]. An agent that comes too late is never shown as idle.
func (r AgentReady) Decide(s *Step) {
	if s.State.aborted() || s.Live.Closing != "" || s.Live.Child == ChildLeaving {
		return
	}
	r.Info.Prompted = r.Resumed
	s.describeAgent(r.Info)
	s.emit(&protocol.SessionStateChanged{State: protocol.StateIdle})
}

// Settle implements [Report].
func (AgentReady) Settle(l *Live) {
	if l.Child == ChildStarting {
		l.Child = ChildReady
	}
}

// AgentChanged says that an agent's modes or models are now different.
type AgentChanged struct{ Info protocol.AgentInfo }

// Decide implements [Report].
func (r AgentChanged) Decide(s *Step) {
	if s.State.Session.Resident {
		r.Info.Prompted = s.State.Session.Agent.Prompted
		s.describeAgent(r.Info)
	}
}

// Settle implements [Report].
func (AgentChanged) Settle(*Live) {}

func (s *Step) describeAgent(info protocol.AgentInfo) {
	if !reflect.DeepEqual(s.State.Session.Agent, &info) {
		s.emit(&protocol.AgentChanged{Agent: info})
	}
}

// AgentGone says that all of an agent's processes have ended.
type AgentGone struct {
	WasReady bool
	Reason   string
}

// Decide implements [Report]. A turn that has not yet prompted the agent gets one start, and no second.
func (r AgentGone) Decide(s *Step) {
	if s.State.Session.Resident {
		s.recordParked()
	}
	run := s.liveRun()
	if s.State.working() && !run.Launched && s.Live.Child != ChildLeaving && (!r.WasReady || run.StartedAgent) {
		s.conclude(Outcome{Failure: protocol.FailureAgent, Message: r.Reason})
	}
}

// Settle implements [Report].
func (r AgentGone) Settle(l *Live) {
	if l.Reviving && l.Child != ChildLeaving && (!r.WasReady || l.StartedForRevive) {
		l.ReviveFailure = protocol.Errorf(protocol.ErrAgentUnavailable, "%s", r.Reason)
	}
	l.Child = ChildAbsent
}
