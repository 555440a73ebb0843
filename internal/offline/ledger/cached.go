package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/registry/catalogfile"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// A cache stands in only for segments that are all there, and were not touched since it
// was written. Its position alone would miss an edit, or a backup that was put back.

// smallLedgerBytes is the size up to which a ledger is read whole, checkpoint or not.
const smallLedgerBytes = 32 << 10

// catalog is the host's cache of every session's summary.
type catalog struct {
	records map[string]*catalogfile.Record
	written time.Time
}

func (r *Root) readCatalog() catalog {
	file := catalogfile.In(fsys.OS, r.Path)
	info, err := os.Stat(file.Path())
	if err != nil {
		return catalog{}
	}
	var texts [][]byte
	file.Read(func(text []byte) { texts = append(texts, bytes.Clone(text)) })
	records := inParallel(texts, func(text []byte) (record *catalogfile.Record) {
		if json.Unmarshal(text, &record) != nil {
			return nil
		}
		return record
	})
	c := catalog{make(map[string]*catalogfile.Record, len(records)), info.ModTime()}
	for _, record := range records {
		if record != nil {
			c.records[record.Session.SessionID] = record
		}
	}
	return c
}

// summaryOf is nil unless the session's record is current.
func (c catalog) summaryOf(l Log) *protocol.Summary {
	record := c.records[l.Session.SessionID]
	if record == nil || record.Session.State == protocol.StateDamaged {
		return nil
	}
	segments := l.segments()
	if len(segments) == 0 || slices.ContainsFunc(segments, touchedSince(c.written)) || !l.joinUp(segments) {
		return nil
	}
	if last := segments[len(segments)-1]; last.first != record.End.Segment || last.size != record.End.Offset {
		return nil
	}
	return &record.Summary
}

// restore returns the checkpoint's state and the position after it, or else those of
// the ledger's start. It checks the lines of the segments that were touched since.
func (l Log) restore() (*session.State, storage.Position) {
	state, segments := new(session.State), l.segments()
	if len(segments) == 0 || len(segments) == 1 && segments[0].size <= smallLedgerBytes {
		return state, storage.Start()
	}
	info, statErr := os.Stat(journal.CheckpointPath(l.dir()))
	saved, next, err := journal.ReadCheckpoint(l.dir())
	if statErr != nil || err != nil || json.Unmarshal(saved, state) != nil || !l.joinUp(segments) {
		return new(session.State), storage.Start()
	}
	touched := touchedSince(info.ModTime())
	for _, s := range segments {
		if s.first <= next.Segment && touched(s) && !l.isSound(s, next) {
			return new(session.State), storage.Start()
		}
	}
	return state, next
}

// segment is one of a ledger's files.
type segment struct {
	first, size int64
	modified    time.Time
}

func (s segment) start() storage.Position { return storage.Position{Seq: s.first, Segment: s.first} }

func touchedSince(t time.Time) func(segment) bool {
	return func(s segment) bool { return !s.modified.Before(t) }
}

// segments returns none if one can't be looked at.
func (l Log) segments() (segments []segment) {
	dir := l.dir().Path
	names, _ := fsys.OS.List(dir)
	for _, name := range names {
		if first, ok := storage.SegmentOf(name); ok {
			info, err := os.Stat(filepath.Join(dir, name))
			if err != nil {
				return nil
			}
			segments = append(segments, segment{first, info.Size(), info.ModTime()})
		}
	}
	return segments
}

// isSound checks a segment's lines that lie before a position.
func (l Log) isSound(s segment, before storage.Position) bool {
	enough := errors.New("enough")
	_, err := l.ReadFrom(s.start(), func(line Line) error {
		if line.Next.Offset >= s.size || line.Next == before {
			return enough
		}
		return nil
	})
	return errors.Is(err, enough)
}

// joinUp reports whether no segment is missing or cut short before the last one.
func (l Log) joinUp(segments []segment) bool {
	var buf []byte
	for i, next := range segments[1:] {
		if buf == nil {
			buf = make([]byte, 16<<10)
		}
		if l.lastSeq(segments[i], buf) != next.first-1 {
			return false
		}
	}
	return segments[0].first == 1
}

// lastSeq is that of a segment's last line, or -1 if that is not whole.
func (l Log) lastSeq(s segment, buf []byte) int64 {
	file, err := fsys.OS.Open(filepath.Join(l.dir().Path, s.start().File()), os.O_RDONLY)
	if err != nil {
		return -1
	}
	defer file.Close()
	start := s.size - 1
	if n, _ := file.ReadAt(buf[:1], start); n == 0 || buf[0] != '\n' {
		return -1
	}
	for found := -1; found < 0 && start > 0; start += int64(found + 1) {
		part := buf[:min(start, int64(len(buf)))]
		start -= int64(len(part))
		if _, err := file.ReadAt(part, start); err != nil {
			return -1
		}
		found = bytes.LastIndexByte(part, '\n')
	}
	n, _ := file.ReadAt(buf[:32], start)
	digits, _, _ := bytes.Cut(bytes.TrimPrefix(buf[:n], []byte(`{"seq":`)), []byte(","))
	seq, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil {
		return -1
	}
	return seq
}
