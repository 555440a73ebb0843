// Package spool is a child's output on disk, from when its keeper has read it until a ledger has it.
//
//	segment: record record …      named "<stdout>-<stderr>", the offsets at which it begins
//	record:  stream (1 byte: 1 or 2) | length (3 bytes, little-endian) | data
//
// Both streams share the files, which keeps their order. It is a released format (docs/reference/keeper.md).
// Like the keeper, it imports nothing that needs package os.
package spool

import (
	"strconv"

	"github.com/runtimehost/runtime-host/internal/child/proc/wire"
)

const (
	// MaxBytes is how much may wait before the child does. It has room for an agent's longest line.
	MaxBytes = 96 << 20
	// SegmentBytes is the size from which a segment takes no more.
	SegmentBytes = 1 << 20
	// HeaderBytes precede a record's data.
	HeaderBytes = 4
	// MaxRecord bounds that data.
	MaxRecord = 64 << 10
)

// Stream is 0 for stdout or a terminal, and 1 for stderr.
type Stream int

// Offsets count the bytes of each stream.
type Offsets [2]int64

// Covers reports whether o is at least other in both streams.
func (o Offsets) Covers(other Offsets) bool { return o[0] >= other[0] && o[1] >= other[1] }

// Name is that of the segment which begins at o.
func (o Offsets) Name() string {
	return strconv.FormatInt(o[0], 10) + "-" + strconv.FormatInt(o[1], 10)
}

// AppendHeader appends what precedes so many bytes of a stream.
func AppendHeader(dst []byte, stream Stream, size int) []byte {
	return wire.AppendUint(append(dst, byte(stream+1)), uint64(size), HeaderBytes-1)
}

// Append appends output as records.
func Append(dst []byte, stream Stream, data []byte) []byte {
	for len(data) > 0 {
		n := min(len(data), MaxRecord)
		dst, data = append(AppendHeader(dst, stream, n), data[:n]...), data[n:]
	}
	return dst
}

// Next returns the record at the start of buf, or no data if there is no whole one.
func Next(buf []byte) (stream Stream, data []byte) {
	if len(buf) < HeaderBytes || buf[0] != 1 && buf[0] != 2 {
		return 0, nil
	}
	if end := HeaderBytes + int(wire.Uint(buf[1:HeaderBytes])); end <= len(buf) {
		data = buf[HeaderBytes:end]
	}
	return Stream(buf[0] - 1), data
}
