package runner

import (
	"encoding/hex"
	"slices"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// Half a character keeps its spool from being trimmed, so after longestWait bytes of the other stream the position carries it.
// That is more than a cap's tail, so the tail never goes back past a held half.
const longestWait = 1 << 20

// partials are the characters whose rest is yet to come: at most one for each stream.
type partials []partial

type partial struct {
	stream string
	data   []byte
	// waited counts what other streams have had since.
	waited int
}

// whole returns what a stream's next bytes add to it in whole characters, and keeps the rest.
func (p *partials) whole(stream string, next []byte) []byte {
	for i := range *p {
		(*p)[i].waited += len(next)
	}
	if i := slices.IndexFunc(*p, func(half partial) bool { return half.stream == stream }); i >= 0 {
		next = append((*p)[i].data, next...)
		*p = slices.Delete(*p, i, i+1)
	}
	whole := utf8cut.TrimPartialEnd(next)
	if len(whole) < len(next) {
		*p = append(*p, partial{stream: stream, data: slices.Clone(next[len(whole):])})
	}
	return whole
}

// heldAt returns those that a position carries.
func heldAt(at protocol.SpoolPosition) (held partials) {
	for _, half := range [][2]string{{protocol.StreamStdout, at.StdoutHeld}, {protocol.StreamStderr, at.StderrHeld}} {
		if data, _ := hex.DecodeString(half[1]); len(data) > 0 {
			held = append(held, partial{stream: half[0], data: data})
		}
	}
	return held
}
