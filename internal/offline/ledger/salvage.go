package ledger

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// skimmers are shared, since a listing may skim thousands of ledgers.
var skimmers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 256<<10) }}

// salvage passes on the wanted events from a position on, on either side of any damage.
// Wanted sees only a line's start, unchecked. Visit gets none whose checksum is wrong.
func (l Log) salvage(from storage.Position, wanted func(Line) bool, visit func(protocol.Event)) {
	for _, name := range l.segmentsFrom(from.Segment) {
		var at storage.Position
		if at.Segment, _ = storage.SegmentOf(name); at.Segment == from.Segment {
			at.Offset = from.Offset
		}
		l.skim(at, func(at storage.Position, start []byte) {
			if !wanted(Line{Record: storage.Record{JSON: start}}) {
				return
			}
			_, _ = fmt.Sscanf(string(start[:min(len(start), 32)]), `{"seq":%d`, &at.Seq) // without one, the line is refused next
			if e, ok := l.eventAt(at); ok {
				visit(e)
			}
		})
	}
}

// skim passes on the start of each line of a segment, as far as the file can be read.
func (l Log) skim(at storage.Position, visit func(storage.Position, []byte)) {
	file, err := os.Open(filepath.Join(l.dir().Path, at.File()))
	if err != nil {
		return
	}
	defer file.Close()
	reader := skimmers.Get().(*bufio.Reader)
	defer skimmers.Put(reader)
	reader.Reset(io.NewSectionReader(file, at.Offset, math.MaxInt64-at.Offset))
	for midLine := false; err == nil || midLine; midLine = errors.Is(err, bufio.ErrBufferFull) {
		var data []byte
		if data, err = reader.ReadSlice('\n'); !midLine {
			visit(at, data)
		}
		at.Offset += int64(len(data))
	}
}

func (l Log) eventAt(at storage.Position) (e protocol.Event, ok bool) {
	reader := l.dir().NewReader(at)
	defer reader.Close()
	record, err := reader.Next()
	ok = err == nil && e.UnmarshalJSON(record.JSON) == nil
	return e, ok
}
