package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// State is the fold of a ledger: what clients see, and what the rules need besides.
type State struct {
	protocol.Snapshot
	SecretsRef string `json:"secretsRef,omitzero"`
	// Waiting holds, by message id, what a queue's Entry doesn't show.
	Waiting map[string]Waiting `json:"waiting,omitzero"`
	// Load is what counts toward the queue's limits.
	Load      Load       `json:"load,omitzero"`
	Delays    Delays     `json:"delays,omitzero"`
	Schedules []Schedule `json:"schedules,omitzero"`
	// Run is set while a turn is on.
	Run          *Run  `json:"run,omitzero"`
	Turns        int64 `json:"turns,omitzero"`
	FirstTurnSeq int64 `json:"firstTurnSeq,omitzero"`
	// Conversation is the agent's.
	Conversation Conversation        `json:"conversation,omitzero"`
	Children     Children            `json:"children,omitzero"`
	Inherited    *protocol.Inherited `json:"inherited,omitzero"`
	Undos        Undos               `json:"undos,omitzero"`
	// These are set by the first event of a step that takes two, until Advance adds the second.
	OwesPause  bool `json:"owesPause,omitzero"`
	OwesStop   bool `json:"owesStop,omitzero"`
	OwesResume bool `json:"owesResume,omitzero"`
	// OwesFirst is the entry that is to go to the front.
	OwesFirst string `json:"owesFirst,omitzero"`
}

// Waiting is the private part of a queue's entry.
type Waiting struct {
	Disposition    protocol.Disposition `json:"disposition"`
	ExpectedTurnID string               `json:"expectedTurnId,omitzero"`
	SecretsRef     string               `json:"secretsRef,omitzero"`
	Load           Load                 `json:"load,omitzero"`
	Options        protocol.RunOptions  `json:"options,omitzero"`
	Setup          bool                 `json:"setup,omitzero"`
}

// Load is an amount of queue.
type Load struct {
	Entries int `json:"entries"`
	Bytes   int `json:"bytes"`
}

// loadOf charges for each attachment and quote beyond its strings, so that a
// full queue still fits a frame. A card, which announces mail, counts for nothing, so that mail can't fill a person's queue.
func loadOf(content protocol.Content, from *protocol.Sender) Load {
	if from != nil {
		return Load{}
	}
	return Load{1, content.Size() + 96*(len(content.Attachments)+len(content.Quotes))}
}

func (l Load) plus(m Load) Load  { return Load{l.Entries + m.Entries, l.Bytes + m.Bytes} }
func (l Load) minus(m Load) Load { return Load{l.Entries - m.Entries, l.Bytes - m.Bytes} }

func (l Load) fits() bool {
	return l.Entries <= protocol.MaxQueueEntries && l.Bytes <= protocol.MaxQueueBytes
}

// Run is the private part of the turn that is on.
type Run struct {
	Source     protocol.SourceMessage `json:"source"`
	SecretsRef string                 `json:"secretsRef,omitzero"`
	// Held keeps a turn that has not started from starting, until the queue is resumed.
	Held bool `json:"held,omitzero"`
	// The hooks that have no hook_finished yet, out of those that the turn started with.
	StartHooks   []protocol.Hook `json:"startHooks,omitzero"`
	StopHooks    []protocol.Hook `json:"stopHooks,omitzero"`
	HookBudgetMs int64           `json:"hookBudgetMs,omitzero"`
	// WaitingHooks run anew for each question.
	WaitingHooks []protocol.Hook `json:"waitingHooks,omitzero"`
	// Settings are the session's when the turn started.
	Settings       Settings `json:"settings,omitzero"`
	PreviousTurnID string   `json:"previousTurnId,omitzero"`
	// MaySwitchMode is true from a person's allowing a switch of mode until the agent makes it.
	MaySwitchMode bool `json:"maySwitchMode,omitzero"`
	// StartedBy and AdoptedBy are epochs. WorkingSince is when the time limit began.
	StartedBy    string    `json:"startedBy,omitzero"`
	AdoptedBy    string    `json:"adoptedBy,omitzero"`
	WorkingSince time.Time `json:"workingSince,omitzero"`
	// Steering is the last message for a command's pipe. The next is recorded once it has been handed over.
	Steering *protocol.SteeringMessage `json:"steering,omitzero"`
	// Tracked is true if it started with trackChanges. Files is then its first record, once that is made.
	Tracked bool                    `json:"tracked,omitzero"`
	Files   *protocol.FilesRecorded `json:"files,omitzero"`
	// Awaited lists its messages for which entries wait.
	Awaited []string `json:"awaited,omitzero"`
	// Capped is true once the output has reached maxOutputBytes.
	Capped bool `json:"capped,omitzero"`
	// These are fixed by turn_finalizing.
	Outcome  protocol.TurnStatus `json:"outcome,omitzero"`
	Duration time.Duration       `json:"duration,omitzero"`
}

func (r *Run) hooks(phase protocol.HookPhase) *[]protocol.Hook {
	switch phase {
	case protocol.PhaseStart:
		return &r.StartHooks
	case protocol.PhaseWaiting:
		return &r.WaitingHooks
	}
	return &r.StopHooks
}

// Clone returns a state that shares nothing that Apply changes.
func (s *State) Clone() *State {
	c := *s
	c.Snapshot, c.Waiting, c.Children.Asked = s.Snapshot.Clone(), maps.Clone(s.Waiting), slices.Clone(s.Children.Asked)
	c.Delays, c.Schedules = s.Delays.clone(), slices.Clone(s.Schedules)
	if s.Run != nil {
		c.Run = new(*s.Run)
	}
	return &c
}

func (s *State) entry(entryID string) (protocol.Entry, bool) {
	for _, list := range [][]protocol.Entry{s.Queue.Steering, s.Queue.Followup} {
		if at := slices.IndexFunc(list, func(e protocol.Entry) bool { return e.EntryID == entryID }); at >= 0 {
			return list[at], true
		}
	}
	return protocol.Entry{}, false
}

// RunID is that of the turn that is on, or empty.
func (s *State) RunID() string {
	if s.Run == nil {
		return ""
	}
	return s.Turn.RunID
}

// Summary returns what a list of sessions shows of this one.
func (s *State) Summary() protocol.Summary {
	shown := s.Snapshot
	plain := s.Delays.Deferred == 0 || len(s.Delays.Awaited) == 0
	if plain { // the counts then need no look at each entry
		shown.Queue.Followup = nil
	}
	summary := shown.Summary()
	if plain {
		summary.Queued, summary.NotDue = s.Queue.Len(), s.Delays.Deferred
	}
	summary.Schedules, summary.NextAt = len(s.Schedules), s.WakeAt()
	if s.Run != nil {
		content := s.Run.Source.Content
		summary.Running = strings.Clone(utf8cut.Clip(cmp.Or(content.DisplayText, content.Text), protocol.SummaryTextBytes))
	}
	return summary
}

// AwaitsSlot reports whether a turn is admitted and could start.
func (s *State) AwaitsSlot() bool {
	return s.Run != nil && !s.started() && !s.stopping() && !s.Run.Held
}

// TurnIsHeld reports whether a pause keeps an admitted turn from starting.
func (s *State) TurnIsHeld() bool { return s.stoppable() && s.Run.Held }

// HasWork reports whether a new host would have something to do for this session before [State.WakeAt].
func (s *State) HasWork() bool {
	switch {
	case s.Run != nil || s.Session.Resident || len(s.LateInteractions) > 0 || len(s.Delays.Unmet) > 0 || s.OwesFirst != "" || s.OwesResume || s.Undos.Current != nil:
		return true
	case s.aborted() && s.Queue.Len()+len(s.Schedules) > 0:
		return true
	case s.Queue.PausedBy == protocol.PausedByFailure:
		return !s.hasDueEntry()
	}
	return s.Queue.PausedBy == "" && s.hasDueEntry()
}

// SecretsRefs lists the secrets that are still needed.
func (s *State) SecretsRefs() map[string]bool {
	refs := map[string]bool{s.SecretsRef: true}
	if s.Run != nil {
		refs[s.Run.SecretsRef], refs[s.Run.Settings.SecretsRef] = true, true
	}
	for _, w := range s.Waiting {
		refs[w.SecretsRef] = true
	}
	for _, schedule := range s.Schedules {
		refs[schedule.SecretsRef] = true
	}
	return refs
}

func (s *State) aborted() bool    { return s.Session.State == protocol.StateAborted }
func (s *State) isAgent() bool    { return s.Session.Backend.Kind == protocol.BackendACP }
func (s *State) started() bool    { return s.Run != nil && s.Turn.Status != protocol.StatusAdmitted }
func (s *State) stopping() bool   { return s.Run != nil && s.Turn.AbortSource != "" }
func (s *State) finalizing() bool { return s.Run != nil && s.Turn.Finalizing }

// stoppable reports whether a stop would still change the turn's outcome.
func (s *State) stoppable() bool { return s.Run != nil && !s.stopping() && !s.finalizing() }

// working reports whether the turn is between its start hooks and its outcome, and not stopped.
func (s *State) working() bool { return s.started() && s.stoppable() && !s.Run.preparing() }

func (r *Run) preparing() bool { return r.owesRecordBefore() || len(r.StartHooks) > 0 }

func (s *State) inSetup() bool { return s.Run != nil && s.Run.Source.Setup }

// runsAgent is isAgent but for a setup, which is a command. No agent lives beside it.
func (s *State) runsAgent() bool { return s.isAgent() && !s.inSetup() }
