package runner

import (
	"cmp"
	"iter"
	"slices"

	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// Reads show durable state only, and return their results directly.

// Bounds on one page.
const (
	pageEvents = 10_000
	pageBytes  = 1 << 20
	pageTurns  = 1000
)

// Sync calls then once all that was decided before is durable or has failed.
func (r *Runner) Sync(then func()) {
	r.journal.Lock()
	defer r.journal.Unlock()
	r.journal.After(func(error) { r.journal.Later(then) })
}

// View passes the durable state to look, under the lock.
func (r *Runner) View(look func(durable *session.State, end storage.Position)) {
	r.journal.Lock()
	defer r.journal.Unlock()
	look(r.durable, r.journal.End())
}

// Snapshot is session.query.
func (r *Runner) Snapshot(in *protocol.SessionQueryInput) (snapshot protocol.Snapshot) {
	r.View(func(s *session.State, _ storage.Position) {
		if snapshot = s.Snapshot; in.OmitQueue {
			snapshot.Queue.Steering, snapshot.Queue.Followup = nil, nil
		}
		snapshot = snapshot.Clone()
	})
	return snapshot
}

// read runs a lookup under the lock, and turns its failure into a refusal.
func read[R any](r *Runner, lookup func() (R, error)) (R, error) {
	r.journal.Lock()
	defer r.journal.Unlock()
	result, err := lookup()
	if r.closing.done {
		r.journal.Close() // the lookup may have opened the index again
	} else {
		r.spareDescriptors()
	}
	return result, r.readError(err)
}

// readError doesn't call it damage if the files went with the session.
func (r *Runner) readError(err error) error {
	if err != nil && r.closing.done {
		return r.closing.refusal
	}
	return journal.Refusal(err)
}

// Message is message.query.
func (r *Runner) Message(messageID string) (protocol.MessageQueryResult, error) {
	return read(r, func() (protocol.MessageQueryResult, error) { return r.message(messageID) })
}

func (r *Runner) message(messageID string) (protocol.MessageQueryResult, error) {
	history, err := r.journal.FindDurable(messageID)
	return session.History(history).Message(messageID), err
}

// Turn is turn.query.
func (r *Runner) Turn(turnID string) (protocol.Turn, error) {
	return read(r, func() (protocol.Turn, error) { return r.durableTurn(turnID) })
}

// PastTurn returns a turn with its place in the ledger.
func (r *Runner) PastTurn(turnID string) (session.PastTurn, error) {
	return read(r, func() (session.PastTurn, error) {
		history, err := r.journal.FindDurable(turnID)
		if err != nil {
			return session.PastTurn{}, err
		}
		return session.History(history).Turn(turnID, r.durable)
	})
}

// NewestFirst implements [session.Past]. It reads outside the lock, since a key may have any number of events.
func (r *Runner) NewestFirst(key string) iter.Seq2[protocol.Event, error] {
	return func(yield func(protocol.Event, error) bool) {
		positions, err := read(r, func() ([]storage.Position, error) { return r.journal.Positions(key) })
		if err != nil {
			yield(protocol.Event{}, err)
		}
		for _, at := range slices.Backward(positions) {
			e, err := r.journal.ReadEvent(at)
			if (err != nil || slices.Contains(session.Keys(e), key)) && !yield(e, r.readErrorUnlocked(err)) {
				return
			}
		}
	}
}

// Turns is turn.list.
func (r *Runner) Turns(in *protocol.TurnListInput) (protocol.TurnListResult, error) {
	var latest string
	r.View(func(s *session.State, _ storage.Position) { latest = cmp.Or(s.Turn, &protocol.Turn{}).TurnID })
	return session.ListTurns(r, in, latest)
}

// Events is session.events. Its events are the ledger's lines, undecoded.
func (r *Runner) Events(in *protocol.SessionEventsInput) (protocol.SessionEventsResult, error) {
	if in.InheritedTurnID != "" {
		return r.inheritedEvents(in)
	}
	page := newEventPage(in)
	from, err := r.Locate(in.AfterSeq + 1)
	if err != nil {
		return page.SessionEventsResult, err
	}
	next, err := r.Read(from, page.add)
	r.View(func(s *session.State, _ storage.Position) { page.More = next.Seq <= s.Seq })
	return page.SessionEventsResult, err
}

type eventPage struct {
	protocol.SessionEventsResult
	limit, size int
}

func newEventPage(in *protocol.SessionEventsInput) *eventPage {
	return &eventPage{limit: min(cmp.Or(in.Limit, pageEvents), pageEvents)}
}

// add reports whether there is room for more.
func (p *eventPage) add(record storage.Record) bool {
	p.Events = append(p.Events, protocol.Event{
		EventHeader: protocol.EventHeader{Seq: record.Seq},
		Body:        &protocol.RawEvent{JSON: slices.Clone(record.JSON)},
	})
	p.size += len(record.JSON)
	return len(p.Events) < p.limit && p.size < pageBytes
}

// Locate returns the position of an event, or the ledger's end if there is none yet.
func (r *Runner) Locate(seq int64) (storage.Position, error) {
	at, err := r.journal.Locate(seq)
	return at, r.readErrorUnlocked(err)
}

// Read is [journal.Journal.Read] on the session's ledger.
func (r *Runner) Read(from storage.Position, visit func(storage.Record) bool) (storage.Position, error) {
	next, err := r.journal.Read(from, visit)
	return next, r.readErrorUnlocked(err)
}

func (r *Runner) readErrorUnlocked(err error) error {
	if err == nil {
		return nil
	}
	r.journal.Lock()
	defer r.journal.Unlock()
	return r.readError(err)
}

// Cursor returns a snapshot, and the position at which a subscription with that transcript starts.
func (r *Runner) Cursor(transcript *protocol.Transcript) (protocol.Snapshot, storage.Position, error) {
	var (
		snapshot        protocol.Snapshot
		at              storage.Position
		turns, firstSeq int64
		err             error
	)
	r.View(func(s *session.State, end storage.Position) {
		snapshot, at, turns, firstSeq = s.Snapshot.Clone(), end, s.Turns, s.FirstTurnSeq
	})
	seq := at.Seq
	switch t := transcript; {
	case t == nil:
	case t.Kind == protocol.TranscriptAfter && *t.Seq > snapshot.Seq:
		err = protocol.Errorf(protocol.ErrInvalidRequest, "transcript.seq is %d, but the ledger ends at %d; subscribe again without a cursor", *t.Seq, snapshot.Seq)
	case t.Kind == protocol.TranscriptAfter:
		seq = *t.Seq + 1
	case t.Kind != protocol.TranscriptTail || turns == 0:
	case int64(*t.Turns) >= turns:
		seq = firstSeq
	default:
		turn := session.PastTurn{Previous: snapshot.Turn.TurnID}
		for n := 0; n < *t.Turns && err == nil; n++ {
			turn, err = r.PastTurn(turn.Previous)
			seq = turn.FirstSeq
		}
	}
	if err == nil && seq != at.Seq {
		at, err = r.Locate(seq)
	}
	return snapshot, at, err
}
