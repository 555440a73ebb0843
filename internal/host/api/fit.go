package api

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"

	"github.com/runtimehost/runtime-host/protocol"
)

const (
	// pageBytes is about the size of a page of sessions or of a queue.
	pageBytes = 4 << 20
	// frameBytes leaves room in a frame for the longest request id, and the keys around a result.
	frameBytes = protocol.MaxFrameBytes - 2<<10
)

// room counts down the bytes that are left in an answer.
type room struct{ left int }

// scratches hold a value while it is measured. A crowd of long answers would otherwise leave as much garbage as it is sent.
var scratches = sync.Pool{New: func() any { return new([]byte) }}

// wrapping is what take encodes beside its value.
var wrapping = sync.OnceValue(func() int {
	frame, _ := protocol.AppendFrame(nil, &protocol.Response{Result: 0})
	return len(frame) - 1
})

// take counts a value's size on the wire, and reports whether there was room for it.
func (r *room) take(value any) bool {
	scratch := scratches.Get().(*[]byte)
	defer scratches.Put(scratch)
	var err error
	if *scratch, err = protocol.AppendFrame((*scratch)[:0], &protocol.Response{Result: value}); err != nil {
		r.left = -1
	} else {
		r.left -= len(*scratch) - wrapping()
	}
	return r.left >= 0
}

// fitRetracted returns the entries that fit a frame beside the rest of it, and whether any
// are missing. Those are cards, since the limits on a queue leave room for all else.
func fitRetracted(entries []protocol.Entry, rest any, sentAs func(*protocol.Entry) any) (kept []protocol.Entry, truncated bool) {
	space := room{left: frameBytes}
	space.take(rest)
	fits := make([]bool, len(entries))
	for _, cards := range []bool{false, true} {
		for i := range entries {
			if (entries[i].From != nil) == cards && space.left >= 0 {
				fits[i] = space.take(sentAs(&entries[i]))
			}
		}
	}
	if !slices.Contains(fits, false) {
		return entries, false
	}
	for i, entry := range entries {
		if fits[i] {
			kept = append(kept, entry)
		}
	}
	return kept, true
}

func inAnswer(entry *protocol.Entry) any { return entry }

// inEvent is a little longer, since JSON goes to the wire with the widest headers for its maps and lists.
func inEvent(entry *protocol.Entry) any {
	text, _ := json.Marshal(entry) // it came from JSON
	return json.RawMessage(text)
}

// fitLine returns a ledger's line, or a shorter form of a queue_retracted that
// no frame could hold. Every other event is bounded when it is recorded.
func fitLine(line []byte) []byte {
	// That event is about as long on the wire as in JSON, which starts with its seq and type.
	if len(line) <= frameBytes/2 || !bytes.Contains(line[:64], []byte(`"queue_retracted"`)) {
		return line
	}
	var e protocol.Event
	if e.UnmarshalJSON(line) != nil {
		return line
	}
	body := e.Body.(*protocol.QueueRetracted)
	entries := body.Retracted
	body.Retracted = nil
	if body.Retracted, body.Truncated = fitRetracted(entries, &e, inEvent); !body.Truncated {
		return line
	}
	shorter, err := e.AppendJSON(nil)
	if err != nil {
		return line
	}
	return shorter
}

// fitEvents gives a page's last event, the only one that can be large, a page of its own.
func fitEvents(page protocol.SessionEventsResult) protocol.SessionEventsResult {
	if last := len(page.Events) - 1; last >= 0 {
		switch line := page.Events[last].Body.(*protocol.RawEvent); {
		case last == 0:
			line.JSON = fitLine(line.JSON)
		case len(line.JSON) > pageBytes:
			page.Events, page.More = page.Events[:last], true
		}
	}
	return page
}
