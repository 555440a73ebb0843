package runner

import (
	"cmp"
	"slices"

	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
	"github.com/runtimehost/runtime-host/storage"
)

// Bounds on a page of a conversation. An agent's JSON can take up to 2.5 times its size as msgpack, and must still fit a frame.
const (
	conversationItemBytes = 1 << 20
	conversationTurnBytes = 4 << 20
	conversationPageBytes = 4 << 20
	// conversationReadBytes ends a page early once so much of the ledger has been read for it.
	conversationReadBytes    = 64 << 20
	defaultConversationTurns = 20
)

// Conversation is conversation.read. It folds one turn after another, backwards along the admission chain.
func (r *Runner) Conversation(in *protocol.ConversationReadInput) (protocol.ConversationReadResult, error) {
	reader := conversationReader{r: r, sessionID: in.SessionID}
	var next string
	if in.BeforeTurnID != "" {
		before, err := r.PastTurn(in.BeforeTurnID)
		if err != nil {
			return protocol.ConversationReadResult{}, err
		}
		next = before.Previous
	}
	r.View(func(s *session.State, _ storage.Position) {
		if reader.seq = s.Seq; in.BeforeTurnID == "" && s.Turn != nil {
			next = s.Turn.TurnID
		}
	})
	page := protocol.ConversationReadResult{Seq: reader.seq}
	limit := min(cmp.Or(in.Limit, defaultConversationTurns), pageTurns)
	for size := 0; next != "" && len(page.Turns) < limit && reader.bytes < conversationReadBytes; {
		past, err := r.PastTurn(next)
		if err != nil {
			return page, err
		}
		turn, turnBytes, err := reader.fold(past)
		if err != nil {
			return page, err
		}
		if size += turnBytes; size > conversationPageBytes && len(page.Turns) > 0 {
			break
		}
		page.Turns, next = append(page.Turns, turn), past.Previous
	}
	slices.Reverse(page.Turns)
	page.More = next != ""
	return page, nil
}

// conversationReader folds turns as of one seq.
type conversationReader struct {
	r         *Runner
	sessionID string
	seq       int64
	bytes     int // read so far
}

// fold reads from a turn's admission until nothing more can belong to it, which is a little way into the next.
func (c *conversationReader) fold(past session.PastTurn) (turn protocol.ConversationTurn, bytes int, err error) {
	from, err := c.r.Locate(past.FirstSeq)
	if err != nil {
		return turn, 0, err
	}
	fold := conversation.New(c.sessionID, conversation.Limits{ItemBytes: conversationItemBytes, TurnBytes: conversationTurnBytes})
	var damage error
	_, err = c.r.Read(from, func(record storage.Record) bool {
		var e protocol.Event
		if damage = e.UnmarshalJSON(record.JSON); damage != nil {
			damage = protocol.Errorf(protocol.ErrSessionDamaged, "event %d can't be read: %v; see `runtime-host ledger verify`", record.Seq, damage)
			return false
		}
		fold.Apply(e)
		c.bytes += len(record.JSON)
		return record.Seq < c.seq && !fold.Settled(past.TurnID)
	})
	if err = cmp.Or(err, damage); err == nil {
		err = c.closeLateQuestions(fold, past.TurnID)
	}
	turn, _ = fold.Turn(past.TurnID)
	return turn, fold.Bytes(past.TurnID), err
}

// closeLateQuestions looks up the ends of questions that outlasted the part of the ledger that was read.
func (c *conversationReader) closeLateQuestions(fold *conversation.Fold, turnID string) error {
	if fold.Seq() == c.seq {
		return nil
	}
	var ends []protocol.Event
	for _, id := range fold.OpenInteractions(turnID) {
		found, err := read(c.r, func() ([]protocol.Event, error) { return c.r.journal.FindDurable(session.InteractionKey(id)) })
		if err != nil {
			return err
		}
		ends = append(ends, found...)
	}
	slices.SortFunc(ends, func(a, b protocol.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, e := range ends {
		if e.Seq <= c.seq {
			fold.Apply(e)
		}
	}
	return nil
}
