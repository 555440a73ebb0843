package session

import (
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// Keys lists the keys under which an event must be found again: the ids of
// mutations, messages and turns, which share one namespace, and the other keys below.
func Keys(e protocol.Event) []string {
	var keys []string
	switch b := e.Body.(type) {
	case *protocol.TurnAdmitted:
		keys = slices.Compact([]string{PrefixKey(b.TurnID), PrefixKey(b.UserMessageID), b.TurnID, b.UserMessageID})
	case *protocol.TurnEnded:
		keys = []string{b.TurnID}
	case *protocol.MessageQueued: // a schedule's has no mutation
		keys = []string{b.MessageID}
	case *protocol.UndoFinished:
		keys = []string{UndosKey, b.UndoID}
	case *protocol.SteeringMessage:
		keys = []string{b.MessageID}
	case *protocol.InteractionClosed:
		keys = []string{InteractionKey(b.InteractionID)}
	case *protocol.LateInteractionClosed:
		keys = []string{InteractionKey(b.InteractionID)}
	case *protocol.QueueRetracted:
		for _, entry := range b.Retracted {
			keys = append(keys, RetractionKey(entry.MessageID))
		}
		slices.Sort(keys)
		keys = slices.Compact(keys)
		for _, entry := range b.Retracted {
			keys = append(keys, entry.MessageID)
		}
	}
	if e.Mutation != nil && (len(keys) == 0 || keys[len(keys)-1] != e.Mutation.ID) {
		keys = append(keys, e.Mutation.ID)
	}
	return keys
}

// InteractionKey starts with a character that no id has.
func InteractionKey(interactionID string) string { return "?" + interactionID }

// PrefixKey is that of the admissions whose turn's or message's id starts as this one does.
func PrefixKey(id string) string {
	return "^" + strings.ToLower(id[:min(len(id), protocol.MinIDPrefix)])
}

// RetractionKey is that of the retractions of messages whose id starts as this one does.
func RetractionKey(id string) string { return "!" + PrefixKey(id) }

// UndosKey is that of every finished undo and redo.
const UndosKey = "!undos"

// History is the events that have one key, oldest first.
type History []protocol.Event

func last[B protocol.EventBody](h History) (e protocol.Event, body B) {
	for _, event := range h {
		if b, ok := event.Body.(B); ok {
			e, body = event, b
		}
	}
	return e, body
}

// Closed returns how an interaction ended, or nil if it has not.
func (h History) Closed() *protocol.InteractionClosed {
	if _, late := last[*protocol.LateInteractionClosed](h); late != nil {
		return &late.InteractionClosed
	}
	_, closed := last[*protocol.InteractionClosed](h)
	return closed
}

// Recorded returns what holds an id, or nil if it is new. The id's first event is h[0].
func (h History) Recorded(id string) *protocol.Mutation {
	switch {
	case len(h) == 0:
		return nil
	case h[0].Mutation != nil && h[0].Mutation.ID == id:
		return h[0].Mutation
	}
	return &protocol.Mutation{ID: id, Operation: "a turn that the host named"}
}

// Message says where a message is.
func (h History) Message(id string) protocol.MessageQueryResult {
	where := protocol.MessageQueryResult{State: protocol.MessageStateAbsent}
	for _, e := range h {
		switch b := e.Body.(type) {
		case *protocol.MessageQueued:
			where.State = protocol.MessageStateQueued
		case *protocol.SteeringMessage:
			where = protocol.MessageQueryResult{State: protocol.MessageStateSteered, TurnID: b.TurnID}
		case *protocol.TurnAdmitted:
			if b.UserMessageID == id {
				where = protocol.MessageQueryResult{State: protocol.MessageStateAdmitted, TurnID: b.TurnID}
			}
		case *protocol.QueueRetracted:
			if where.State == protocol.MessageStateQueued {
				where.State = protocol.MessageStateRetracted
			}
		}
	}
	return where
}

// PastTurn is a turn with its place in the ledger and the chain.
type PastTurn struct {
	protocol.ListedTurn
	// LastSeq is that of turn_ended, or zero.
	LastSeq   int64
	Previous  string
	MessageID string
}

// Turn returns a turn as of a state, given the history of its id in that state.
func (h History) Turn(id string, s *State) (PastTurn, error) {
	admitted, link := last[*protocol.TurnAdmitted](h)
	if link == nil || link.TurnID != id {
		return PastTurn{}, protocol.Errorf(protocol.ErrNotFound, "the session has no turn %s; turn.list shows those that it has", id)
	}
	turn := PastTurn{ListedTurn: protocol.ListedTurn{Turn: *s.Turn, FirstSeq: admitted.Seq}, Previous: link.PreviousRootTurnID, MessageID: link.UserMessageID}
	if e, ended := last[*protocol.TurnEnded](h); ended != nil {
		turn.Turn, turn.LastSeq = ended.Turn, e.Seq
	}
	return turn, nil
}

// SubmitResult rebuilds a submit's answer from the event that recorded it.
func SubmitResult(e protocol.Event) protocol.SubmitResult {
	if queued, ok := e.Body.(*protocol.MessageQueued); ok {
		return protocol.SubmitResult{Disposition: queued.Disposition, EntryID: queued.EntryID, QueueRevision: e.QueueRevision}
	}
	return protocol.SubmitResult{Disposition: protocol.DispositionTurnStarted, TurnID: e.Body.(*protocol.TurnAdmitted).TurnID}
}
