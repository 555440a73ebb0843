package runner

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestTheCapKeepsTheStartAndTheEndInWholeCharacters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		limit := random.IntN(3000)
		c := outputCap{left: int64(limit)}
		var all, head, tail []byte
		for range random.IntN(40) {
			chunk := []byte(strings.Repeat([]string{"a", "é", "😀"}[random.IntN(3)], random.IntN(4000)))
			all = append(all, chunk...)
			head = append(head, c.admit(session.Chunk{Stream: []string{"stdout", "stderr"}[random.IntN(2)]}, chunk)...)
		}
		for _, piece := range c.tail {
			tail = append(tail, piece.data...)
		}
		switch {
		case len(head) > limit || len(head) < min(limit, len(all))-3 || !bytes.HasPrefix(all, head):
			t.Fatalf("kept %d bytes of the start, under a cap of %d", len(head), limit)
		case len(tail) > protocol.OutputTailBytes || c.dropped > 0 && len(tail) < protocol.OutputTailBytes-3 || !bytes.HasSuffix(all, tail):
			t.Fatalf("kept %d bytes of the end", len(tail))
		case len(head)+int(c.dropped)+len(tail) != len(all):
			t.Fatalf("%d + %d + %d bytes are not %d", len(head), c.dropped, len(tail), len(all))
		case !utf8.Valid(head) || !utf8.Valid(tail):
			t.Fatal("a character was cut")
		}
	}
}
