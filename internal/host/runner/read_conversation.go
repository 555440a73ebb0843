package runner

import (
	"cmp"
	"errors"
	"slices"

	"github.com/runtimehost/runtime-host/internal/ancestry"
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
var conversationLimits = conversation.Limits{ItemBytes: conversationItemBytes, TurnBytes: conversationTurnBytes}

// conversationPage is filled newest first.
type conversationPage struct {
	protocol.ConversationReadResult
	limit, size int
}

func (p *conversationPage) full() bool { return len(p.Turns) >= p.limit }

// add reports whether the turn had room.
func (p *conversationPage) add(turn protocol.ConversationTurn, size int) bool {
	if p.size += size; p.size > conversationPageBytes && len(p.Turns) > 0 {
		return false
	}
	p.Turns = append(p.Turns, turn)
	return true
}

// Conversation is conversation.read. It folds one turn after another, backwards along the admission chain and on into the inherited ones.
func (r *Runner) Conversation(in *protocol.ConversationReadInput) (protocol.ConversationReadResult, error) {
	page := &conversationPage{limit: min(cmp.Or(in.Limit, defaultConversationTurns), pageTurns)}
	var (
		next      string
		inherited ancestry.Ancestry
		later     *ancestry.Place
		err       error
	)
	r.View(func(s *session.State, _ storage.Position) {
		page.Seq, inherited, next = s.Seq, r.ancestry(s), cmp.Or(s.Turn, &protocol.Turn{}).TurnID
	})
	if in.BeforeTurnID != "" {
		var before session.PastTurn
		before, err = r.PastTurn(in.BeforeTurnID)
		if next = before.Previous; errors.Is(err, protocol.ErrNotFound) && inherited.Logs != nil {
			later = new(ancestry.Place)
			_, *later, err = r.findInherited(in.BeforeTurnID)
		}
	}
	if err == nil {
		err = r.addOwnTurns(page, in.SessionID, next)
	}
	if err == nil && !page.More {
		err = r.addInherited(page, inherited, later)
	}
	slices.Reverse(page.Turns)
	return page.ConversationReadResult, err
}

func (r *Runner) addOwnTurns(page *conversationPage, sessionID, next string) error {
	reader := conversationReader{r: r, sessionID: sessionID, seq: page.Seq}
	for next != "" && !page.full() && reader.bytes < conversationReadBytes {
		past, err := r.PastTurn(next)
		if err != nil {
			return err
		}
		turn, size, err := reader.fold(past)
		if err != nil {
			return err
		}
		if !page.add(turn, size) {
			break
		}
		next = past.Previous
	}
	page.More = next != ""
	return nil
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
	fold := conversation.New(c.sessionID, conversationLimits)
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
	for _, id := range fold.OpenInteractionIDs(turnID) {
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
