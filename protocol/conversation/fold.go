// Package conversation turns a session's events into turns and items that are
// ready to draw. It is the one reading of a conversation: conversation.read and
// every command use it, and the TypeScript client's fold is held to the same cases.
//
// To draw a live chat, [Fold.Load] a page of conversation.read, subscribe after
// the page's seq, and pass each event to [Fold.Apply].
//
// What an agent does between turns belongs to the last turn whose work is over, and is marked late. So does the notice of an undo.
package conversation

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/runtimehost/runtime-host/protocol"
)

// Limits bound what a [Fold] keeps. Zero is no limit.
type Limits struct {
	// ItemBytes is how much of its text, and as much again of its other fields, an item keeps before it is cut.
	ItemBytes int
	// TurnBytes is how much a turn keeps. Past it, the oldest items after the first are omitted.
	TurnBytes int
	// Turns is how many of the latest turns are kept. With fewer than 2, late items are lost while a turn is on.
	Turns int
}

// Fold is a conversation as of one event. It is not safe for concurrent use.
type Fold struct {
	sessionID string
	limits    Limits
	seq       int64
	turns     []*turn

	// Of the event that is being applied.
	event   protocol.EventHeader
	changes []Change
}

// ChangeKind says what an event did.
type ChangeKind int

// The kinds of change.
const (
	TurnChanged ChangeKind = iota // a turn was admitted, or its status changed
	ItemAdded
	ItemGrew    // only its text, its open line or a call's output has changed
	ItemChanged // a call was updated, a question was closed, or the plan was replaced
)

// Change is one effect of an event.
type Change struct {
	Kind ChangeKind
	// Turn is as it was after the change.
	Turn protocol.Turn
	// Text is what the item's text or output gained, whatever the limits. A command's need not be UTF-8.
	Text  string
	entry *entry
}

// Item returns the item as it is now. It has no Body for [TurnChanged].
// For a call that grows, this takes time in proportion to its output.
func (c Change) Item() protocol.Item {
	if c.entry == nil {
		return protocol.Item{}
	}
	return c.entry.current()
}

// ItemSeq is the item's Seq, at no cost. It is zero for [TurnChanged].
func (c Change) ItemSeq() int64 {
	if c.entry == nil {
		return 0
	}
	return c.entry.item.Seq
}

// New returns the fold of no events. It ignores all before the first turn_admitted that it gets.
func New(sessionID string, limits Limits) *Fold { return &Fold{sessionID: sessionID, limits: limits} }

// Load adds a page of conversation.read: first the latest, then any earlier ones.
func (f *Fold) Load(page protocol.ConversationReadResult) {
	if f.seq == 0 {
		f.seq = page.Seq
	}
	var earlier []*turn
	for _, loaded := range page.Turns {
		if !slices.ContainsFunc(f.turns, func(t *turn) bool { return t.turn.TurnID == loaded.Turn.TurnID && t.inherited == loaded.Inherited }) {
			t := loadTurn(loaded, f.limits)
			t.loadedAt, earlier = page.Seq, append(earlier, t)
		}
	}
	f.turns = append(earlier, f.turns...)
}

// Seq is that of the last event that the fold has.
func (f *Fold) Seq() int64 { return f.seq }

// Turns returns the conversation, oldest first. Later events leave the result alone.
func (f *Fold) Turns() []protocol.ConversationTurn {
	turns := make([]protocol.ConversationTurn, len(f.turns))
	for i, t := range f.turns {
		turns[i] = t.current()
	}
	return turns
}

// Turn returns one turn, as [Fold.Turns] does.
func (f *Fold) Turn(turnID string) (protocol.ConversationTurn, bool) {
	if t := f.find(turnID); t != nil {
		return t.current(), true
	}
	return protocol.ConversationTurn{}, false
}

// Bytes is about what a turn takes on the wire, as [Limits] counts it.
func (f *Fold) Bytes(turnID string) int {
	if t := f.find(turnID); t != nil {
		return t.bytes + len(t.turn.Message) + len(*cmp.Or(t.turn.Meta, new(json.RawMessage)))
	}
	return 0
}

// OpenInteractionIDs lists a turn's questions and requests that have no outcome yet.
func (f *Fold) OpenInteractionIDs(turnID string) []string {
	if t := f.find(turnID); t != nil {
		return slices.Sorted(maps.Keys(t.open))
	}
	return nil
}

// Apply folds in the next event, and returns what it changed. It ignores events at or before Seq.
func (f *Fold) Apply(e protocol.Event) []Change {
	if e.Seq <= f.seq {
		return nil
	}
	f.seq, f.event, f.changes = e.Seq, e.EventHeader, nil
	switch b := e.Body.(type) {
	case *protocol.TurnAdmitted:
		f.admit(b)
	case *protocol.AgentUpdate:
		f.update(b)
	case *protocol.ToolProgress:
		if t := f.findOrLastOver(b.TurnID); f.isNewTo(t) {
			f.progress(t, b)
		}
	case *protocol.LateInteractionOpened:
		if t := f.find(b.Interaction.TurnID); f.isNewTo(t) {
			answered := t.answered // an agent that asks as it starts has not yet been prompted
			f.ask(t, b.Interaction)
			t.answered = answered
		}
	case *protocol.LateInteractionClosed:
		f.close(&b.InteractionClosed)
	case *protocol.UndoFinished:
		if t := f.findOrLastOver(""); f.isNewTo(t) {
			f.noticeUndo(t, b)
		}
	case *protocol.SessionStateChanged:
		if t := f.findOrLastOver(""); f.isNewTo(t) && b.State != protocol.StateIdle && !f.nextIsAnswered(t) {
			f.cancelCalls(t, func(*entry) bool { return true })
		}
	default:
		if t := f.latest(); t != nil && !t.ended() {
			f.applyToTurn(t, e.Body)
		}
	}
	return f.changes
}

// applyToTurn takes the events that can only be those of the turn that is on.
func (f *Fold) applyToTurn(t *turn, body protocol.EventBody) {
	switch body.(type) {
	case *protocol.SteeringMessage, *protocol.OutputDropped, *protocol.TurnFinalizing, *protocol.TurnEnded:
		f.closeLine(t)
	}
	switch b := body.(type) {
	case *protocol.SteeringMessage:
		f.add(t, &protocol.UserItem{MessageID: b.MessageID, Content: b.Content, Steering: true}, "")
	case *protocol.Output:
		f.output(t, b)
	case *protocol.OutputDropped:
		f.add(t, droppedNotice(b.Bytes), "")
	case *protocol.ToolCall:
		f.call(t, b)
	case *protocol.Plan:
		f.plan(t, b.Entries)
	case *protocol.InteractionOpened:
		f.ask(t, b.Interaction)
		t.waitsFor[b.Interaction.InteractionID] = true
		f.setStatus(t, protocol.StatusWaitingForUser)
	case *protocol.InteractionClosed:
		f.close(b)
		if delete(t.waitsFor, b.InteractionID); len(t.waitsFor) == 0 {
			f.setStatus(t, protocol.StatusRunning)
		}
	case *protocol.TurnStarted:
		t.turn.StartedAt = f.event.At
		f.setStatus(t, protocol.StatusRunning)
	case *protocol.FilesRecorded:
		f.noticeUntracked(t, b.Untracked)
	case *protocol.TurnStopping:
		t.turn.AbortSource = b.AbortSource
		f.note(TurnChanged, t, nil, "")
	case *protocol.TurnFinalizing:
		t.turn = b.Turn
		t.turn.Status, t.turn.Finalizing = protocol.StatusRunning, true
		f.note(TurnChanged, t, nil, "")
	case *protocol.TurnEnded:
		if b.Status != protocol.StatusCompleted {
			f.cancelCalls(t, func(e *entry) bool { return !e.item.Late })
		}
		if b.Changes != nil {
			f.noticeUntracked(t, b.Changes.Untracked)
		}
		t.turn = b.Turn
		f.note(TurnChanged, t, nil, "")
	}
}

func (f *Fold) admit(b *protocol.TurnAdmitted) {
	t := newTurn(protocol.Turn{SessionID: f.sessionID, TurnID: b.TurnID, RunID: b.RunID, Status: protocol.StatusAdmitted, AdmittedAt: f.event.At}, f.event.Seq, f.limits)
	if len(b.SourceMessages) > 0 {
		t.turn.Terminal, t.turn.Setup = b.SourceMessages[0].Terminal, b.SourceMessages[0].Setup
	}
	if f.turns = append(f.turns, t); f.limits.Turns > 0 && len(f.turns) > f.limits.Turns {
		f.turns = slices.Delete(f.turns, 0, len(f.turns)-f.limits.Turns)
	}
	f.note(TurnChanged, t, nil, "")
	for _, source := range b.SourceMessages {
		f.add(t, &protocol.UserItem{MessageID: source.MessageID, Content: source.Content, From: source.From}, "")
	}
}

func (f *Fold) setStatus(t *turn, status protocol.TurnStatus) {
	if t.turn.Status != status {
		t.turn.Status = status
		f.note(TurnChanged, t, nil, "")
	}
}

func (f *Fold) add(t *turn, body protocol.ItemBody, text string) *entry {
	e := t.add(protocol.Item{ItemHeader: protocol.ItemHeader{Seq: f.event.Seq, At: f.event.At, Late: t.over()}, Body: body})
	e.appendText(text)
	f.note(ItemAdded, t, e, text)
	return e
}

// note follows every change, so it is also where the limits are kept.
func (f *Fold) note(kind ChangeKind, t *turn, e *entry, text string) {
	if e != nil {
		t.keepWithinLimits(e)
	}
	f.changes = append(f.changes, Change{Kind: kind, Turn: t.turn, Text: text, entry: e})
}

func (f *Fold) latest() *turn {
	if len(f.turns) == 0 {
		return nil
	}
	return f.turns[len(f.turns)-1]
}

func (f *Fold) find(turnID string) *turn {
	for _, t := range slices.Backward(f.turns) {
		if t.turn.TurnID == turnID {
			return t
		}
	}
	return nil
}

// findOrLastOver gives an event that names no turn to the last whose work is
// over. The next may have been admitted by then, but its agent was not yet prompted.
func (f *Fold) findOrLastOver(turnID string) *turn {
	if turnID != "" {
		return f.find(turnID)
	}
	for _, t := range slices.Backward(f.turns) {
		if t.over() {
			return t
		}
	}
	return nil
}

// isNewTo reports whether there is a turn of this ledger, and it lacks the event that is being applied.
func (f *Fold) isNewTo(t *turn) bool { return t != nil && !t.inherited && t.loadedAt < f.seq }

// nextIsAnswered reports whether the agent has begun on the turn after t, after which nothing late can come for t.
func (f *Fold) nextIsAnswered(t *turn) bool {
	next := f.latest()
	return next != t && next.answered
}

// Settled reports whether no later event can change a turn, except by closing a late question.
// No undo can follow the next turn's start until that turn is over too.
func (f *Fold) Settled(turnID string) bool {
	t := f.find(turnID)
	return t != nil && t.ended() && (t.inherited || f.findOrLastOver("") != t || f.nextIsAnswered(t))
}
