// Package ancestry keeps and reads the turns that a session has from before a fork or an import.
//
//	sessions/<id>/inherited/<n>/   the nth log, oldest first, in the format of any ledger
//
// A fork's logs are its source's, and the start of the source's own ledger. Large files are shared
// by hard links, so that a fork takes no longer for a long conversation; a log ends at its
// LastSeq, whatever follows in the file. They are never written again, and have no index.
package ancestry

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
	"github.com/runtimehost/runtime-host/storage"
)

// A search for earlier turns reads so many lines at a time.
const firstStep, longestStep = 256, 16 << 10

// Ancestry is the inherited logs of one session. It needs no host.
type Ancestry struct {
	// FS defaults to the real file system.
	FS fsys.FS
	// Dir is the session's directory.
	Dir  string
	Logs []protocol.InheritedLog
}

// Of returns the ancestry that a session's first event lists, which may be nil.
func Of(files fsys.FS, sessionDir string, inherited *protocol.Inherited) Ancestry {
	return Ancestry{files, sessionDir, cmp.Or(inherited, &protocol.Inherited{}).Logs}
}

// Log names the nth log's files.
func (a Ancestry) Log(n int) storage.Dir {
	return storage.Dir{Path: filepath.Join(a.Dir, "inherited", strconv.Itoa(n)), FS: a.FS}
}

// Place is where an inherited turn is: in the log of that number, from its admission up to the next.
type Place struct {
	TurnID            string
	Log               int
	FirstSeq, LastSeq int64
}

// Before yields the turns before one, or with nil all of them, newest first.
func (a Ancestry) Before(later *Place) iter.Seq2[Place, error] {
	return func(yield func(Place, error) bool) {
		for n := len(a.Logs) - 1; n >= 0; n-- {
			last := a.Logs[n].LastSeq
			if later != nil && n > later.Log {
				continue
			} else if later != nil && n == later.Log {
				last = later.FirstSeq - 1
			}
			for to, step := last, int64(firstStep); to > 0; to, step = to-step, min(2*step, longestStep) {
				found, err := a.admissions(n, max(to-step+1, 1), to)
				if err != nil {
					yield(Place{}, err)
					return
				}
				for _, place := range slices.Backward(found) {
					if place.LastSeq, last = last, place.FirstSeq-1; !yield(place, nil) {
						return
					}
				}
			}
		}
	}
}

func (a Ancestry) admissions(n int, from, to int64) (found []Place, err error) {
	err = a.Lines(n, from, func(line storage.Record) bool {
		// Every line starts with its seq and type, and an id needs no escapes.
		if _, rest, _ := bytes.Cut(line.JSON, []byte(",")); bytes.HasPrefix(rest, []byte(`"type":"turn_admitted"`)) {
			_, rest, _ = bytes.Cut(rest, []byte(`"turnId":"`))
			id, _, _ := bytes.Cut(rest, []byte(`"`))
			found = append(found, Place{TurnID: string(id), Log: n, FirstSeq: line.Seq})
		}
		return line.Seq < to
	})
	return found, err
}

// Find returns the latest turn that has an id, or with none the latest of all. It reads back as far as that.
func (a Ancestry) Find(turnID string) (_ Place, found bool, _ error) {
	for place, err := range a.Before(nil) {
		if err != nil || place.TurnID == cmp.Or(turnID, place.TurnID) {
			return place, err == nil, err
		}
	}
	return Place{}, false, nil
}

// Lines passes those of the nth log, from a seq on, to visit until that returns false. A log that ends early is damaged.
func (a Ancestry) Lines(n int, from int64, visit func(storage.Record) bool) error {
	last, log := a.Logs[n].LastSeq, a.Log(n)
	if from > last {
		return nil
	}
	at, err := log.Locate(from)
	if errors.Is(err, fs.ErrNotExist) {
		return &storage.Damage{Position: storage.Start(), Path: log.Path, Reason: "the inherited turns are missing"}
	} else if err != nil {
		return err
	}
	reader := log.NewReader(at)
	defer reader.Close()
	for {
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			at = reader.Position()
			return &storage.Damage{Position: at, Path: filepath.Join(log.Path, at.File()), Reason: "the inherited turns are cut short"}
		}
		if err != nil || !visit(line) || line.Seq >= last {
			return err
		}
	}
}

// Read folds a turn, and also returns its size as the limits count it.
func (a Ancestry) Read(place Place, limits conversation.Limits) (turn protocol.ConversationTurn, size int, err error) {
	fold := conversation.New(a.Logs[place.Log].SessionID, limits)
	var damage error
	err = a.Lines(place.Log, place.FirstSeq, func(line storage.Record) bool {
		var e protocol.Event
		if err := e.UnmarshalJSON(line.JSON); err != nil {
			damage = &storage.Damage{Position: line.Position, Path: filepath.Join(a.Log(place.Log).Path, line.File()), Reason: err.Error()}
			return false
		}
		fold.Apply(e)
		return !fold.Settled(place.TurnID) || len(fold.OpenInteractionIDs(place.TurnID)) > 0
	})
	for _, id := range fold.OpenInteractionIDs(place.TurnID) { // nobody can answer them here
		closed := protocol.InteractionClosed{InteractionID: id, Outcome: protocol.InteractionCancelled}
		fold.Apply(protocol.Event{EventHeader: protocol.EventHeader{Seq: fold.Seq() + 1}, Body: &protocol.LateInteractionClosed{InteractionClosed: closed}})
	}
	turn, _ = fold.Turn(place.TurnID)
	shift := int64(1)
	for _, log := range a.Logs[place.Log:] {
		shift += log.LastSeq
	}
	turn.Inherited, turn.FirstSeq = true, turn.FirstSeq-shift
	for i := range turn.Items {
		turn.Items[i].Seq -= shift
	}
	return turn, fold.Bytes(place.TurnID), cmp.Or(err, damage)
}
