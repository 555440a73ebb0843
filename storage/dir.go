package storage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/runtimehost/runtime-host/internal/fsys"
)

const (
	segmentSuffix       = ".jsonl"
	newestSuffix        = ".newest"
	defaultSegmentBytes = 16 << 20
)

// Dir names a log. Only Path is needed.
type Dir struct {
	Path string
	// SegmentBytes is the size past which the next batch starts a new segment.
	SegmentBytes int64
	// FS replaces the real file system, in simulations.
	FS fsys.FS
}

func (d Dir) fs() fsys.FS {
	if d.FS == nil {
		return fsys.OS
	}
	return d.FS
}

func stem(first int64) string        { return fmt.Sprintf("%016d", first) }
func segmentName(first int64) string { return stem(first) + segmentSuffix }

func (d Dir) segmentPath(first int64) string { return filepath.Join(d.Path, segmentName(first)) }
func (d Dir) markerPath(first int64) string  { return filepath.Join(d.Path, stem(first)+newestSuffix) }

func (d Dir) damage(at Position, reason string) *Damage {
	return &Damage{Position: at, Path: d.segmentPath(at.Segment), Reason: reason}
}

// listing holds the first seqs that a log's file names give, in order.
type listing struct{ segments, markers []int64 }

func (d Dir) list() (listing, error) {
	names, err := d.fs().List(d.Path)
	var l listing
	for _, name := range names {
		digits, _, _ := strings.Cut(name, ".")
		first, parseErr := strconv.ParseInt(digits, 10, 64)
		switch {
		case parseErr != nil || first < 1:
		case name == segmentName(first):
			l.segments = append(l.segments, first)
		case name == stem(first)+newestSuffix:
			l.markers = append(l.markers, first)
		}
	}
	return l, err
}

// newest is the last segment that is known to have existed.
func (l listing) newest() int64 {
	newest := int64(0)
	for _, firsts := range [][]int64{l.segments, l.markers} {
		if len(firsts) > 0 {
			newest = max(newest, firsts[len(firsts)-1])
		}
	}
	return newest
}

// EndsAt reports, without reading the log, whether nothing was added after a
// position that once was its end.
func (d Dir) EndsAt(end Position) bool {
	size, err := d.fs().Size(d.segmentPath(end.Segment))
	if err != nil || size != end.Offset {
		return false
	}
	if size < d.segmentBytes() {
		return true
	}
	more, err := fsys.Exists(d.fs(), d.segmentPath(end.Seq))
	return !more && err == nil
}

func (d Dir) segmentBytes() int64 {
	if d.SegmentBytes == 0 {
		return defaultSegmentBytes
	}
	return d.SegmentBytes
}

// Locate finds line seq in logarithmic time. If the log is shorter, it returns the log's end.
func (d Dir) Locate(seq int64) (Position, error) {
	l, err := d.list()
	if err != nil {
		return Position{}, err
	}
	at := Start()
	for _, first := range l.segments {
		if first <= seq {
			at = Position{Seq: first, Segment: first}
		}
	}
	reader := d.NewReader(d.bisect(at, seq))
	defer reader.Close()
	for reader.Position().Seq < seq {
		if _, err := reader.Next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Position{}, err
		}
	}
	return reader.Position(), nil
}

// bisect returns a line of at's segment shortly before seq. It trusts what it
// reads, since a Reader verifies the line there; on any trouble it stops early.
func (d Dir) bisect(at Position, seq int64) Position {
	file, err := d.fs().Open(d.segmentPath(at.Segment), os.O_RDONLY)
	if err != nil {
		return at
	}
	defer file.Close()
	high, _ := file.Size()
	buf := make([]byte, 8<<10)
	for at.Seq < seq && high-at.Offset > int64(len(buf)) {
		middle := at.Offset + (high-at.Offset)/2
		if found, offset, ok := lineAfter(file, middle, high, buf); ok && at.Seq < found && found <= seq {
			at.Seq, at.Offset = found, offset
		} else {
			high = middle
		}
	}
	return at
}

// lineAfter finds the first line that starts between two offsets.
func lineAfter(file fsys.File, from, to int64, buf []byte) (seq, offset int64, ok bool) {
	for from < to {
		n, _ := file.ReadAt(buf, from)
		if n == 0 {
			break
		}
		if i := bytes.IndexByte(buf[:n], '\n'); i >= 0 {
			offset = from + int64(i) + 1
			n, _ = file.ReadAt(buf[:32], offset)
			seq, ok = seqOf(buf[:n])
			return seq, offset, ok
		}
		from += int64(n)
	}
	return 0, 0, false
}
