package hook

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/internal/child/proc"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newJob(t *testing.T, script string) backend.HookJob {
	return backend.HookJob{
		Job:  backend.Job{Session: protocol.Session{SessionID: "S", Cwd: t.TempDir(), StopGraceMs: 3_600_000}, TurnID: "T", RunID: "R"},
		Hook: protocol.Hook{Name: "h", Command: []string{"sh", "-c", script}}, Phase: protocol.PhaseStart, Budget: time.Hour,
	}
}

func runHook(ctx context.Context, t *testing.T, job backend.HookJob) (outcome backend.HookOutcome, log string) {
	pool := proc.NewPool(t.TempDir(), nil)
	defer pool.Close()
	var lines strings.Builder
	prepare := func(context.Context) ([]string, error) { return os.Environ(), nil }
	outcome = Run(ctx, pool, slog.New(slog.NewTextHandler(&lines, nil)), prepare, job)
	return outcome, lines.String()
}

func TestInput(t *testing.T) {
	job := newJob(t, "cat >> calls")
	runHook(t.Context(), t, job)
	job.Phase, job.Outcome, job.Session.Name, job.Session.ParentSessionID = protocol.PhaseStop, "aborted", `a "b"`, "P"
	runHook(t.Context(), t, job)
	const want = `{"phase":"start","sessionId":"S","turnId":"T","runId":"R","kind":"lead"}
{"phase":"stop","sessionId":"S","sessionName":"a \"b\"","turnId":"T","runId":"R","kind":"subagent","outcome":"aborted","durationMs":0}
`
	if got, _ := os.ReadFile(job.Session.Cwd + "/calls"); string(got) != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestResults(t *testing.T) {
	for _, c := range []struct {
		script  string
		result  protocol.HookResult
		code    int
		message string
	}{
		{"head -c 1000000 /dev/zero; echo chatter >&2", protocol.HookOK, 0, ""},
		{"echo out; echo private >&2; exit 124", protocol.HookFailed, 124, "exited with code 124: private"},
		{"kill $$", protocol.HookFailed, -1, "was killed by SIGTERM"},
		{"head -c 1000000 /dev/zero | tr '\\0' x >&2; exit 1", protocol.HookFailed, 1, "exited with code 1: …" + strings.Repeat("x", stderrKept)},
	} {
		got, log := runHook(t.Context(), t, newJob(t, c.script))
		code := -1
		if got.ExitCode != nil {
			code = *got.ExitCode
		}
		if got.Result != c.result || code != c.code || got.Message != c.message || got.Elapsed <= 0 {
			t.Errorf("%s: %s, code %d, %.60q, after %v", c.script, got.Result, code, got.Message, got.Elapsed)
		}
		if strings.Contains(log, "level=ERROR") != (c.result == protocol.HookFailed) || strings.Contains(log, "private") {
			t.Errorf("%s logged %q", c.script, log)
		}
	}
}

func TestAMissingProgramFails(t *testing.T) {
	job := newJob(t, "")
	job.Hook.Command = []string{"no-such-program"}
	got, log := runHook(t.Context(), t, job)
	if got.Result != protocol.HookFailed || got.ExitCode != nil || !strings.Contains(got.Message, "no-such-program: not found") || !strings.Contains(log, "level=ERROR") {
		t.Errorf("%+v, logged %q", got, log)
	}
}

func TestTheBudgetKillsWithoutAGrace(t *testing.T) {
	job := newJob(t, "trap '' TERM; sleep 300")
	job.Budget = 100 * time.Millisecond
	got, log := runHook(t.Context(), t, job)
	if got.Result != protocol.HookTimedOut || got.ExitCode != nil || got.Elapsed < job.Budget || !strings.Contains(log, "level=WARN") {
		t.Errorf("%+v, logged %q", got, log)
	}
}

func TestWhatAHookLeavesEndsWithIt(t *testing.T) {
	job := newJob(t, proctest.Family())
	if got, _ := runHook(t.Context(), t, job); got.Result != protocol.HookOK {
		t.Errorf("%+v", got)
	}
	proctest.AreGone(t, proctest.Pids(t, job.Session.Cwd, proctest.FamilySize)...)
}

func TestCancelKills(t *testing.T) {
	job := newJob(t, proctest.Family()+"wait")
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan backend.HookOutcome)
	go func() {
		got, _ := runHook(ctx, t, job)
		done <- got
	}()
	pids := proctest.Pids(t, job.Session.Cwd, proctest.FamilySize)
	cancel()
	if got := proctest.Receive(t, "the hook's end", done); got.Result != protocol.HookFailed || got.Message != cancelled {
		t.Errorf("%+v", got)
	}
	proctest.AreGone(t, pids...)
}
