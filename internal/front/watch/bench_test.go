package watch_test

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// measure reports the time to a first screen that fits pattern, the time from
// a key to its echo, and the memory in use after that.
func measure(b *testing.B, r *rig, pattern string) {
	began := time.Now()
	term := r.watch()
	term.see(pattern)
	first := time.Since(began)
	term.press(enter)
	for i := 0; b.Loop(); i++ {
		term.press(ctrl('u'), strconv.Itoa(i))
		term.see(fmt.Sprintf(`^message › %d *$`, i))
	}
	rss := hosttest.Must(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(term.cmd.Process.Pid)).Output())(b)
	b.ReportMetric(float64(first.Milliseconds()), "ms-to-screen")
	b.ReportMetric(hosttest.Must(strconv.ParseFloat(strings.TrimSpace(string(rss)), 64))(b)/1024, "MiB")
}

func BenchmarkThousandSessions(b *testing.B) {
	r := newRig(b)
	r.createThousand()
	measure(b, r, `Nothing has run`)
}

func BenchmarkAfterHugeTurn(b *testing.B) {
	r := newRig(b)
	id := r.shell("huge")
	r.submit(id, "yes 'a line of output, as a build might print it' | head -c 200000000")
	r.awaitEnd(id)
	measure(b, r, `✓ completed`)
}

func BenchmarkDuringFlood(b *testing.B) {
	r := newRig(b)
	in := protocol.SessionCreateInput{Name: "flood", MaxOutputBytes: new(int64(2 << 30))}
	r.submit(hosttest.Must(r.c.CreateSession(b.Context(), in))(b).SessionID, "seq 1000000000000")
	measure(b, r, `^\d+ *$`)
}
