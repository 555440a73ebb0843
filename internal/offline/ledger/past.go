package ledger

import (
	"bytes"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/internal/journal/index"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// Past finds a session's events by key, as a host does. It reads on from the checkpoint and
// the index where those can be trusted, and else from the first line.
type Past struct {
	// State is the session's as of the last CatchUp.
	State *session.State

	log   Log
	index *index.Index
	next  storage.Position
}

// Past is as of the checkpoint until [Past.CatchUp].
func (l Log) Past() *Past {
	p := &Past{log: l}
	p.State, p.next = l.restore()
	_, ids, next, err := journal.ReadIndex(l.dir())
	if p.index = ids; err != nil || next != p.next {
		p.rewind()
	}
	return p
}

func (p *Past) rewind() {
	p.State, p.index, p.next = new(session.State), index.Open(fsys.OS, "", index.Manifest{}), storage.Start()
}

// Close releases the index's descriptors.
func (p *Past) Close() { p.index.Close() }

// CatchUp reads to the ledger's end.
func (p *Past) CatchUp() error {
	_, err := p.log.ReadFrom(p.next, func(line Line) error {
		e, err := line.Outline()
		if err != nil {
			return err
		}
		p.State.Apply(e)
		for _, key := range session.Keys(e) {
			p.index.Add(key, line.Position)
		}
		p.next = line.Next
		return nil
	})
	return err
}

func (p *Past) positions(key string) ([]storage.Position, error) {
	found, err := p.index.Lookup(key)
	if !errors.Is(err, index.ErrCorrupt) { // or a live host has replaced its files
		return found, err
	}
	p.Close()
	p.rewind()
	if err := p.CatchUp(); err != nil {
		return nil, err
	}
	return p.index.Lookup(key)
}

// NewestFirst implements [session.Past].
func (p *Past) NewestFirst(key string) iter.Seq2[protocol.Event, error] {
	return func(yield func(protocol.Event, error) bool) {
		positions, err := p.positions(key)
		if err != nil {
			yield(protocol.Event{}, err)
		}
		for _, at := range slices.Backward(positions) {
			e, err := p.eventAt(at)
			if (err != nil || slices.Contains(session.Keys(e), key)) && !yield(e, err) {
				return
			}
		}
	}
}

func (p *Past) eventAt(at storage.Position) (protocol.Event, error) {
	reader := p.log.dir().NewReader(at)
	defer reader.Close()
	record, err := reader.Next()
	if err != nil {
		return protocol.Event{}, p.log.unlessGone(err)
	}
	return Line{record, &p.log}.Event()
}

// History lists the events that have a key.
func (p *Past) History(key string) (history session.History, _ error) {
	for e, err := range p.NewestFirst(key) {
		if err != nil {
			return nil, err
		}
		history = append(history, e)
	}
	slices.Reverse(history)
	return history, nil
}

// PastTurn implements [session.Past].
func (p *Past) PastTurn(turnID string) (session.PastTurn, error) {
	history, err := p.History(turnID)
	if err != nil {
		return session.PastTurn{}, err
	}
	return history.Turn(turnID, p.State)
}

// MayHaveID is false only if no turn or message has an id that is ref or,
// from [protocol.MinIDPrefix] characters on, starts so. It decodes no event.
func (l Log) MayHaveID(ref string) bool {
	// JSON may escape any other character.
	if end := strings.IndexFunc(ref, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) }); end >= 0 {
		ref = ref[:end]
	}
	typed, lower := []byte(`Id":"`+ref), []byte(`Id":"`+strings.ToLower(ref))
	mentions := func(text []byte) bool { return bytes.Contains(text, typed) || bytes.Contains(text, lower) }
	from := storage.Start()
	if state, ids, next, err := journal.ReadIndex(l.dir()); err == nil {
		defer ids.Close()
		whole, errWhole := ids.Lookup(ref)
		alike, errAlike := ids.Lookup(session.PrefixKey(ref))
		retracted, errRetracted := ids.Lookup(session.RetractionKey(ref))
		if len(whole)+len(alike)+len(retracted) > 0 || mentions(state) { // the state has the queue
			return true
		}
		if errWhole == nil && errAlike == nil && errRetracted == nil {
			from = next
		}
	}
	found := errors.New("found")
	_, err := l.ReadFrom(from, func(line Line) error {
		if !line.Is("output") && mentions(line.JSON) {
			return found
		}
		return nil
	})
	return errors.Is(err, found)
}
