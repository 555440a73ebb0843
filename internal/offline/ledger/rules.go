package ledger

import (
	"fmt"
	"hash/maphash"

	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
)

// referee folds a session's events, and objects to one that no host would
// have written next. Checksums can't show that: each covers only its own line.
type referee struct {
	sessionID string
	state     session.State
	// Ids are remembered by their hashes, at eight bytes each.
	seed            maphash.Seed
	messages, turns map[uint64]struct{}
}

func newReferee(sessionID string) *referee {
	return &referee{sessionID: sessionID, seed: maphash.MakeSeed(), messages: map[uint64]struct{}{}, turns: map[uint64]struct{}{}}
}

// admit applies an event, unless it has an objection to return.
func (r *referee) admit(e protocol.Event) error {
	if err := r.check(e); err != nil {
		return err
	}
	r.state.Apply(e)
	return nil
}

func (r *referee) check(e protocol.Event) error {
	created, creates := e.Body.(*protocol.SessionCreated)
	switch revision := r.state.Queue.QueueRevision; {
	case e.Type() == "" || e.At.IsZero() || e.HostEpoch == "":
		return fmt.Errorf("the event lacks its type, its time or its epoch")
	case creates != (e.Seq == 1):
		return fmt.Errorf("session_created must be the first event, and only that")
	case creates && created.Session.SessionID != r.sessionID:
		return fmt.Errorf("the ledger is that of session %s, in the folder of another", created.Session.SessionID)
	case e.QueueRevision != 0 && e.QueueRevision < revision:
		return fmt.Errorf("the queue's revision falls from %d to %d", revision, e.QueueRevision)
	}
	if err := r.checkTurn(e); err != nil {
		return err
	}
	return r.checkMessages(e)
}

func (r *referee) checkTurn(e protocol.Event) error {
	var last protocol.Turn
	if r.state.Turn != nil {
		last = *r.state.Turn
	}
	if id := TurnOf(e); id != "" && e.Type() != "turn_admitted" && (r.state.Run == nil || id != last.TurnID) {
		return fmt.Errorf("%s names the turn %s, which is not on", e.Type(), id)
	}
	switch b := e.Body.(type) {
	case *protocol.TurnAdmitted:
		switch {
		case r.state.Run != nil:
			return fmt.Errorf("the turn %s is admitted before %s has ended", b.TurnID, last.TurnID)
		case b.PreviousRootTurnID != last.TurnID:
			return fmt.Errorf("the chain is broken: the turn %s names %q as the one before it, and that was %q", b.TurnID, b.PreviousRootTurnID, last.TurnID)
		case !r.isNew(r.turns, b.TurnID):
			return fmt.Errorf("the turn %s is admitted a second time", b.TurnID)
		}
	case *protocol.TurnStarted:
		if last.Status != protocol.StatusAdmitted {
			return fmt.Errorf("the turn %s is started a second time", b.TurnID)
		}
	case *protocol.TurnEnded:
		if !b.Status.Ended() {
			return fmt.Errorf("the turn %s ends as %q, which is no outcome", b.TurnID, b.Status)
		}
	}
	return nil
}

// checkMessages holds each message to one way in and at most one way out.
func (r *referee) checkMessages(e protocol.Event) error {
	switch b := e.Body.(type) {
	case *protocol.MessageQueued:
		return r.arrives(b.MessageID)
	case *protocol.TurnAdmitted:
		if e.QueueRevision == 0 {
			return r.arrives(b.UserMessageID)
		}
		return r.leaves(b.UserMessageID, "admitted")
	case *protocol.SteeringMessage:
		return r.leaves(b.MessageID, "steered")
	case *protocol.QueueRetracted:
		for _, entry := range b.Retracted {
			if err := r.leaves(entry.MessageID, "retracted"); err != nil {
				return err
			}
		}
	case *protocol.QueueReordered:
		listed := make(map[string]bool, len(b.EntryIDs))
		for _, id := range b.EntryIDs {
			listed[id] = true
		}
		for _, entry := range r.state.Queue.Followup {
			if !listed[entry.EntryID] {
				return fmt.Errorf("the message %s drops out of the queue, unaccounted for", entry.MessageID)
			}
		}
	}
	return nil
}

func (r *referee) arrives(messageID string) error {
	if !r.isNew(r.messages, messageID) {
		return fmt.Errorf("the message %s is recorded a second time", messageID)
	}
	return nil
}

func (r *referee) leaves(messageID, how string) error {
	if _, waits := r.state.Waiting[messageID]; !waits {
		return fmt.Errorf("the message %s is %s, but was not in the queue", messageID, how)
	}
	return nil
}

func (r *referee) isNew(seen map[uint64]struct{}, id string) bool {
	before := len(seen)
	seen[maphash.String(r.seed, id)] = struct{}{}
	return len(seen) > before
}

func (r *referee) knows(messageID string) bool {
	_, known := r.messages[maphash.String(r.seed, messageID)]
	return known
}

// TurnOf is the id of the turn in whose course an event must fall, or empty.
func TurnOf(e protocol.Event) string {
	switch b := e.Body.(type) {
	case *protocol.TurnAdmitted:
		return b.TurnID
	case *protocol.TurnStarted:
		return b.TurnID
	case *protocol.SteeringMessage:
		return b.TurnID
	case *protocol.Output:
		return b.TurnID
	case *protocol.OutputDropped:
		return b.TurnID
	case *protocol.ToolCall:
		return b.TurnID
	case *protocol.Plan:
		return b.TurnID
	case *protocol.InteractionOpened:
		return b.Interaction.TurnID
	case *protocol.HookFinished:
		return b.TurnID
	case *protocol.TurnStopping:
		return b.TurnID
	case *protocol.TurnFinalizing:
		return b.TurnID
	case *protocol.TurnEnded:
		return b.TurnID
	}
	return ""
}
