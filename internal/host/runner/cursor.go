package runner

import (
	"encoding/hex"

	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
)

// spoolReadBytes is how much of a spool may be read, and recorded by no event, before a spool_read lets it be trimmed.
const spoolReadBytes = 8 << 20

// cursor says how much of a child's spool the reports so far hold. It is nil for a child that is not spooled.
//
// A command's position is an offset in each stream. An agent's is the start of a line and a count of the
// reports that have come of it, so a host that reads that line again drops what is recorded already.
type cursor struct {
	at      protocol.SpoolPosition
	ofAgent bool
	inLine  bool
	// reports counts those of the line under this host.
	reports int
	// recorded is the size of the last position that was put on an event.
	recorded int64
	// held is the latest half of a character that each stream's position has carried, or else where this host began.
	// A cap's tail may go back to it.
	held [2]heldBytes
}

type heldBytes struct {
	offset int64
	hex    string
}

func newCursor(from protocol.SpoolPosition, ofAgent bool) *cursor {
	if from.Child == "" {
		return nil
	}
	return &cursor{
		at: from, ofAgent: ofAgent, recorded: from.Stdout + from.Stderr,
		held: [2]heldBytes{{from.Stdout, from.StdoutHeld}, {from.Stderr, from.StderrHeld}},
	}
}

// pastHeld is the position from which a spool is still needed.
func pastHeld(at protocol.SpoolPosition) protocol.SpoolPosition {
	at.Stdout, at.StdoutHeld = at.Stdout+int64(hex.DecodedLen(len(at.StdoutHeld))), ""
	at.Stderr, at.StderrHeld = at.Stderr+int64(hex.DecodedLen(len(at.StderrHeld))), ""
	return at
}

// hold has a command's position carry half a character that has waited long, perhaps under earlier hosts.
// Either way nothing before it in its stream is in a cap's tail.
func (c *cursor) hold(half partial) {
	held, offset := &c.held[0], c.at.Stdout
	if half.stream == protocol.StreamStderr {
		held, offset = &c.held[1], c.at.Stderr
	}
	if half.waited > longestWait || offset == held.offset {
		*held = heldBytes{offset, hex.EncodeToString(half.data)}
		c.advance(half.stream, 0)
	}
}

func (h heldBytes) at(offset int64) string {
	if offset != h.offset {
		return ""
	}
	return h.hex
}

func (c *cursor) unrecorded() int64 { return c.at.Stdout + c.at.Stderr - c.recorded }

// position is for an event that is sure to follow.
func (c *cursor) position() *protocol.SpoolPosition {
	if c == nil {
		return nil
	}
	c.recorded = c.at.Stdout + c.at.Stderr
	return new(c.at)
}

// positioned is for a report that does no harm if it is made again.
func (c *cursor) positioned(report session.Report) session.Report {
	if c == nil {
		return report
	}
	return session.Spooled{Report: report, At: c.at}
}

// once is for a report that must not be made again. It returns nil if an earlier host has recorded it.
func (c *cursor) once(report session.Report) session.Report {
	if c == nil {
		return report
	}
	if c.nextReport(1) > 0 {
		return nil
	}
	if c.inLine {
		c.at.Reports, c.at.Bytes = c.reports, 0
	}
	return session.Spooled{Report: report, At: *c.position()}
}

// nextReport counts one of a size, and returns how much of it an earlier host has recorded.
func (c *cursor) nextReport(size int) (recorded int) {
	if c == nil || !c.inLine {
		return 0
	}
	c.reports++
	switch earlier := c.reports - 1; {
	case earlier < c.at.Reports:
		return size
	case earlier > c.at.Reports:
		c.at.Reports, c.at.Bytes = earlier, 0
	}
	return min(c.at.Bytes, size)
}

// advance passes so many bytes of the output that is being reported.
func (c *cursor) advance(stream string, n int) {
	switch {
	case c.inLine:
		c.at.Bytes += n
	case c.ofAgent:
	case stream == protocol.StreamStderr:
		c.at.Stderr += int64(n)
		c.at.StderrHeld = c.held[1].at(c.at.Stderr)
	default:
		c.at.Stdout += int64(n)
		c.at.StdoutHeld = c.held[0].at(c.at.Stdout)
	}
}

func (c *cursor) moveTo(offset int64) {
	if offset != c.at.Stdout {
		c.at.Stdout, c.at.Reports, c.at.Bytes = offset, 0, 0
	}
}

func spoolRead(at protocol.SpoolPosition) session.Report {
	return session.Spooled{Report: session.Record{Body: &protocol.SpoolRead{}}, At: at}
}
