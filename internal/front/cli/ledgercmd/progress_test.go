package ledgercmd

import (
	"strings"
	"testing"
	"time"
)

func TestProgressNeverSharesALineWithResults(t *testing.T) {
	var screen strings.Builder
	p := &readProgress{screen: &screen, results: &screen, shared: true, total: 4 << 20, next: time.Now().Add(time.Hour)}
	readWhenDue := func() {
		p.next = time.Time{}
		p.advance(1 << 20)
	}
	p.advance(1 << 20) // too early
	readWhenDue()
	_, _ = p.Write([]byte("half a"))
	readWhenDue()
	_, _ = p.Write([]byte(" line\n"))
	readWhenDue()
	p.erase()
	const erase = "\r\x1b[K"
	want := "\rreading: 50% of 4.0 MiB\x1b[K" + erase + "half a line\n" + "\rreading: 100% of 4.0 MiB\x1b[K" + erase
	if got := screen.String(); got != want {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
}
