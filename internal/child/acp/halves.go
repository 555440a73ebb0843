package acp

import (
	"strconv"

	"github.com/runtimehost/runtime-host/internal/child/backend"
)

// firstHalf is the first half of an emoji that waits for the second, as the start of a JSON string.
type firstHalf struct {
	quoted []byte
	chunk  backend.Chunk
}

// joinHalves returns a chunk's JSON string with whole characters only. JavaScript
// cuts text between UTF-16 units, so the first half of an emoji waits for the second.
func (a *agent) joinHalves(chunk backend.Chunk, quoted []byte) []byte {
	if half, waits := a.halves[chunk.Stream]; waits {
		delete(a.halves, chunk.Stream)
		quoted = append(half.quoted, quoted[1:]...)
	}
	if cut := len(quoted) - len(`\ud83d"`); endsInFirstHalf(quoted) {
		if a.halves == nil {
			a.halves = map[string]firstHalf{}
		}
		a.halves[chunk.Stream] = firstHalf{append([]byte{'"'}, quoted[cut:len(quoted)-1]...), chunk}
		quoted = append(quoted[:cut:cut], '"')
	}
	return quoted
}

// dropHalves ends a turn's text with a mark for each half that got no second.
func (a *agent) dropHalves() {
	for _, half := range a.halves {
		a.turn.report.Say(half.chunk, "\ufffd")
	}
	a.halves = nil
}

func endsInFirstHalf(quoted []byte) bool {
	at := len(quoted) - len(`\ud83d"`)
	if at < 1 || quoted[at+1] != 'u' {
		return false
	}
	backslashes := 0
	for quoted[at-backslashes] == '\\' {
		backslashes++
	}
	unit, err := strconv.ParseUint(string(quoted[at+2:at+6]), 16, 16)
	return backslashes%2 == 1 && err == nil && 0xd800 <= unit && unit < 0xdc00
}
