package launch

import (
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// BenchmarkTurn alternates batches of turns with batches of bare spawns, so that both meet the same load.
func BenchmarkTurn(b *testing.B) {
	const batch = 20
	l := newLauncher(b, b.TempDir())
	report := newReporter()
	var turns, spawns time.Duration
	run := 0
	for b.Loop() {
		began := time.Now()
		for range batch {
			run++
			job := shellJob("/", strconv.Itoa(run), "true")
			l.Run(job, report)
			if outcome := <-report.done; outcome.Failure != "" {
				b.Fatal(outcome)
			}
			l.EndRun(job.RunID)
		}
		turns += time.Since(began)
		began = time.Now()
		for range batch {
			if err := exec.Command("/bin/sh", "-c", "true").Run(); err != nil {
				b.Fatal(err)
			}
		}
		spawns += time.Since(began)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(turns.Microseconds())/float64(run), "µs/turn")
	b.ReportMetric(float64(spawns.Microseconds())/float64(run), "µs/spawn")
}

func BenchmarkFlood(b *testing.B) {
	const size = 200_000_000
	l := newLauncher(b, b.TempDir())
	b.SetBytes(size)
	for b.Loop() {
		report := newReporter()
		l.Run(shellJob("/", "r", "head -c "+strconv.Itoa(size)+" /dev/zero"), report)
		if <-report.done; report.bytes != size {
			b.Fatalf("read %d bytes", report.bytes)
		}
	}
}
