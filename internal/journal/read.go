package journal

import (
	"errors"
	"io"
	"slices"

	"github.com/runtimehost/runtime-host/internal/journal/index"
	"github.com/runtimehost/runtime-host/storage"
)

// Positions returns the synced lines that may have a key, oldest first.
func (j *Journal[E]) Positions(key string) ([]storage.Position, error) {
	if j.closed { // an answer that was owed may still read, and nobody would close the index after it
		defer func() { j.index.Close() }()
	}
	positions, err := j.index.Lookup(key)
	if errors.Is(err, index.ErrCorrupt) {
		if err = j.rebuildIndex(err); err == nil {
			positions, err = j.index.Lookup(key)
		}
	}
	return positions, err
}

// FindDurable returns the synced events that have a key, oldest first.
func (j *Journal[E]) FindDurable(key string) ([]E, error) {
	positions, err := j.Positions(key)
	if err != nil {
		return nil, err
	}
	var found []E
	for _, at := range positions {
		event, err := j.eventAt(at)
		if err != nil {
			return nil, err
		}
		if slices.Contains(j.codec.Keys(event), key) {
			found = append(found, event)
		}
	}
	return found, nil
}

// Find is FindDurable, followed by the events that are not yet synced.
func (j *Journal[E]) Find(key string) ([]E, error) {
	found, err := j.FindDurable(key)
	for _, b := range []*batch[E]{j.inFlight, &j.open} {
		if b != nil {
			for _, i := range b.byKey[key] {
				found = append(found, b.events[i])
			}
		}
	}
	return found, err
}

func (j *Journal[E]) eventAt(at storage.Position) (event E, err error) {
	if known, found := j.latest.find(at.Seq); found && known.at == at {
		return known.event, nil
	}
	return j.readEvent(at, j.end)
}

// ReadEvent returns the synced event at a position. The lock must NOT be held.
func (j *Journal[E]) ReadEvent(at storage.Position) (E, error) {
	j.Lock()
	end := j.end
	j.Unlock()
	return j.readEvent(at, end)
}

func (j *Journal[E]) readEvent(at, end storage.Position) (event E, err error) {
	reader := j.dir.NewReader(at)
	defer reader.Close()
	reader.Limit(end)
	record, err := reader.Next()
	if err != nil {
		return event, err
	}
	return j.decode(record)
}

// Locate returns the position of an event, or End if there is none yet.
// The lock must NOT be held.
func (j *Journal[E]) Locate(seq int64) (storage.Position, error) {
	j.Lock()
	end, recent := j.end, j.window.from(seq)
	known, found := j.latest.find(seq)
	j.Unlock()
	switch {
	case seq >= end.Seq:
		return end, nil
	case found:
		return known.at, nil
	case len(recent) > 0:
		return recent[0].Position, nil
	}
	return j.dir.Locate(seq)
}

// Read passes durable lines from a position on to visit, until that returns
// false or there are no more, and returns the position after the last one
// passed. Their JSON is valid only during the call. The lock must NOT be held.
func (j *Journal[E]) Read(from storage.Position, visit func(storage.Record) bool) (storage.Position, error) {
	j.Lock()
	end, recent := j.end, j.window.from(from.Seq)
	j.Unlock()
	if len(recent) == 0 {
		return j.readFiles(from, end, visit)
	}
	for _, record := range recent {
		if from = record.Next; !visit(record) {
			break
		}
	}
	return from, nil
}

func (j *Journal[E]) readFiles(from, end storage.Position, visit func(storage.Record) bool) (storage.Position, error) {
	reader := j.dir.NewReader(from)
	defer reader.Close()
	reader.Limit(end)
	for {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return reader.Position(), nil
		}
		if err != nil || !visit(record) {
			return reader.Position(), err
		}
	}
}

// SetWatched says whether readers follow the log's end. While they do, its last
// lines stay in memory.
func (j *Journal[E]) SetWatched(watched bool) { j.window.watched = watched }

const windowBytes = 64 << 10

// window holds the log's last lines, with no gap. Readers keep slices of it
// outside the lock, so its elements are never overwritten.
type window struct {
	watched bool
	records []storage.Record
	bytes   int
}

func (w *window) add(records []storage.Record, size int) {
	switch {
	case records[0].JSON == nil:
		w.records, w.bytes = nil, 0
	case w.bytes+size > windowBytes:
		w.records, w.bytes = records, size
	default:
		w.records, w.bytes = append(w.records, records...), w.bytes+size
	}
}

func (w *window) from(seq int64) []storage.Record {
	if len(w.records) == 0 || seq < w.records[0].Seq {
		return nil
	}
	return w.records[min(seq-w.records[0].Seq, int64(len(w.records))):]
}
