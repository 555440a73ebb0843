package session

import (
	"cmp"
	"encoding/json"
	"iter"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// Bounds on the answers of turn.list and turn.find.
const (
	listedTurns = 1000
	foundTurns  = 50
	turnsBytes  = 1 << 20
)

// Past is a ledger with its index: a host's, or one that is read from the files.
type Past interface {
	// NewestFirst yields the events that have a key.
	NewestFirst(key string) iter.Seq2[protocol.Event, error]
	PastTurn(turnID string) (PastTurn, error)
}

// ListTurns is turn.list. It walks the admission chain backwards, unless in says otherwise from the latest turn.
func ListTurns(past Past, in *protocol.TurnListInput, latest string) (page protocol.TurnListResult, _ error) {
	next := latest
	if in.BeforeTurnID != "" {
		before, err := past.PastTurn(in.BeforeTurnID)
		if err != nil {
			return page, err
		}
		next = before.Previous
	}
	for size := 0; next != "" && len(page.Turns) < min(cmp.Or(in.Limit, 100), listedTurns) && size < turnsBytes; {
		turn, err := past.PastTurn(next)
		if err != nil {
			return page, err
		}
		page.Turns, next, size = append(page.Turns, turn.ListedTurn), turn.Previous, size+turn.size()
	}
	page.More = next != ""
	return page, nil
}

// FindTurns is turn.find.
func FindTurns(past Past, prefix string) (result protocol.TurnFindResult, _ error) {
	size := 0
	for turnID, err := range turnsNamed(past, prefix) {
		if result.More = len(result.Turns) == foundTurns || size > turnsBytes; err != nil || result.More {
			return result, err
		}
		turn, err := past.PastTurn(turnID)
		if err != nil {
			return result, err
		}
		result.Turns = append(result.Turns, protocol.FoundTurn{ListedTurn: turn.ListedTurn, MessageID: turn.MessageID, LastSeq: turn.LastSeq})
		size += turn.size()
	}
	return result, nil
}

// size is that of the parts of a turn that may be long.
func (t PastTurn) size() int { return len(t.Message) + len(*cmp.Or(t.Meta, new(json.RawMessage))) }

func turnsNamed(past Past, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for e, err := range past.NewestFirst(prefix) {
			if turnID := turnWithID(e, prefix); turnID != "" || err != nil {
				yield(turnID, err)
				return
			}
		}
		if len(prefix) < protocol.MinIDPrefix {
			return
		}
		for e, err := range past.NewestFirst(PrefixKey(prefix)) {
			if err != nil {
				yield("", err)
				return
			}
			b := e.Body.(*protocol.TurnAdmitted) // nothing else has such a key
			if (HasIDPrefix(b.TurnID, prefix) || HasIDPrefix(b.UserMessageID, prefix)) && !yield(b.TurnID, nil) {
				return
			}
		}
	}
}

// turnWithID returns the turn that, by an event, has a whole id or took a message with it.
func turnWithID(e protocol.Event, id string) (turnID string) {
	switch b := e.Body.(type) {
	case *protocol.TurnAdmitted:
		if b.TurnID == id || b.UserMessageID == id {
			return b.TurnID
		}
	case *protocol.SteeringMessage:
		if b.MessageID == id {
			return b.TurnID
		}
	}
	return ""
}

// HasIDPrefix reports whether an id starts so, in either letter case.
func HasIDPrefix(id, prefix string) bool {
	return len(id) >= len(prefix) && strings.EqualFold(id[:len(prefix)], prefix)
}
