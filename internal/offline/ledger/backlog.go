package ledger

import (
	"slices"

	"github.com/runtimehost/runtime-host/protocol/conversation"
)

// backlogBytes is how much of a ledger is read before a passage that waits is let go.
const backlogBytes = 16 << 20

// backlog keeps a transcript in order. A call, a question or a plan may change until its
// turn is settled, and a turn may gain late items, so what follows them waits.
type backlog struct {
	fold  *conversation.Fold
	visit func(Passage) error
	err   error
	read  int64 // bytes of the ledger

	turns []*heldTurn
	items map[int64]*heldPassage // those that may change, by the item's seq
}

type heldTurn struct {
	id       string
	passages []*heldPassage
	begun    int64
}

type heldPassage struct {
	Passage
	// change leads to the item as it is now. It is nil for a passage that is final.
	change *conversation.Change
	// These are counts of bytes read.
	since, changed int64
}

func (b *backlog) pass(p Passage) {
	if b.err == nil {
		b.err = b.visit(p)
	}
}

func (b *backlog) add(p Passage) *heldPassage {
	at := len(b.turns) - 1
	for at >= 0 && b.turns[at].id != p.TurnID {
		at--
	}
	if at < 0 {
		at, b.turns = len(b.turns), append(b.turns, &heldTurn{id: p.TurnID, begun: b.read})
	}
	held := &heldPassage{Passage: p, since: b.read}
	b.turns[at].passages = append(b.turns[at].passages, held)
	return held
}

// hold adds an item that may change, unless it waits already.
func (b *backlog) hold(p Passage, change conversation.Change) {
	held := b.items[p.Item.Seq]
	if held == nil {
		held = b.add(Passage{Kind: Whole, Seq: p.Item.Seq, At: p.At, TurnID: p.TurnID})
		b.items[p.Item.Seq] = held
	}
	held.change, held.changed = &change, b.read
}

// release passes on what is final or has waited too long, or else all.
func (b *backlog) release(all bool) error {
	for len(b.turns) > 0 {
		t := b.turns[0]
		forgotten := b.fold.Bytes(t.id) == 0
		final := all || forgotten || b.fold.Settled(t.id) && len(b.fold.OpenInteractionIDs(t.id)) == 0
		holdsUpNext := len(b.turns) > 1 && b.overdue(b.turns[1].begun)
		if b.releaseTurn(t, final || holdsUpNext); !final && !holdsUpNext {
			break
		}
		b.turns = slices.Delete(b.turns, 0, 1)
	}
	return b.err
}

func (b *backlog) releaseTurn(t *heldTurn, all bool) {
	for len(t.passages) > 0 {
		p := t.passages[0]
		if p.change != nil && !all && !b.overdue(p.since) {
			return
		}
		t.passages[0], t.passages = nil, t.passages[1:]
		if p.change != nil {
			if !all && !b.overdue(p.changed) { // it is still at work, so the others go first
				p.since, t.passages = b.read, append(t.passages, p)
				continue
			}
			p.Item, p.Early = p.change.Item(), !all
			delete(b.items, p.Item.Seq)
		}
		b.pass(p.Passage)
	}
}

func (b *backlog) overdue(since int64) bool { return b.read-since > backlogBytes }
