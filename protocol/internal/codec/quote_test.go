package codec

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAQuotedStringReadsBackTheSame(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 1)), []string{"a", "plain text ", "\"", "\\", "\n", "\x00", "\x1f", " ", "!", "#", "]", "\x7f", "é", "😀"}
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		quoted := appendQuoted(nil, text.String())
		var byLibrary, byWire string
		packed, err := FromJSON(nil, quoted)
		if err != nil || json.Unmarshal(quoted, &byLibrary) != nil || new(Codec).Decode(packed, &byWire) != nil || byLibrary != text.String() || byWire != text.String() {
			t.Fatalf("%q is quoted as %s, and reads back as %q and %q (%v)", text.String(), quoted, byLibrary, byWire, err)
		}
	}
}

func BenchmarkQuote(b *testing.B) {
	text := strings.Repeat("2030-01-01T00:00:00.000000Z INFO server: handled request method=GET path=\"/items/123\" status=200 took=5ms\n", 300)
	b.SetBytes(int64(len(text)))
	var dst []byte
	for b.Loop() {
		dst = appendQuoted(dst[:0], text)
	}
}
