package utf8cut_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
)

func TestEveryCutKeepsAsManyWholeCharactersAsFit(t *testing.T) {
	const text = "aé漢🙂b🙂漢é"
	for n := -1; n <= len(text)+1; n++ {
		var wantHead, wantTail string
		for at := range text + "." {
			if at <= n {
				wantHead = text[:at]
			}
			if wantTail == "" && len(text)-at <= n {
				wantTail = text[at:]
			}
		}
		if got := utf8cut.Head(text, n); got != wantHead {
			t.Errorf("Head(%d) = %q, want %q", n, got, wantHead)
		}
		if got := utf8cut.Tail([]byte(text), n); string(got) != wantTail {
			t.Errorf("Tail(%d) = %q, want %q", n, got, wantTail)
		}
		if got := utf8cut.Clip(text, n); !utf8.ValidString(got) || strings.HasSuffix(got, "…") != (n < len(text)) {
			t.Errorf("Clip(%d) = %q", n, got)
		}
	}
}

func TestBinaryDataLosesAtMostThreeBytes(t *testing.T) {
	data := strings.Repeat("\x80", 20)
	if head, tail := utf8cut.Head(data, 10), utf8cut.Tail(data, 10); len(head) != 10 || len(tail) != 7 {
		t.Errorf("kept %d and %d bytes of 10", len(head), len(tail))
	}
}
