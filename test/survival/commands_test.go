package survival_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/child/proc/spool"
	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestOutputWithNoHostKeepsItsOrderAndItsCharacters(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		turn := r.Begin(`printf 'caf\303'; ` + until("a") + `printf '\251\n'; touch b; ` + until("c") + `echo warning >&2; touch d; ` + until("e") + `echo last; exit 3`)
		r.awaitOutput(turn, "stdout", "caf")
		spooled := func(text string) func() bool {
			return func() bool {
				data, _ := os.ReadFile(r.childDir() + "/0-0")
				return strings.Contains(string(data), text)
			}
		}
		r.withNoHost(func() {
			r.touch("a")
			hosttest.Eventually(t, "the rest of the character", spooled("\251\n"))
			r.touch("c")
			hosttest.Eventually(t, "the warning", spooled("warning"))
			r.touch("e")
			r.awaitChildrenGone()
		})
		shelltest.Equal(t, "the exit code", *r.ends(turn, protocol.StatusFailed, protocol.FailureExitCode).ExitCode, 3)
		var texts []string
		for _, output := range agenttest.Events[*protocol.Output](r.Session) {
			texts = append(texts, output.Text)
		}
		shelltest.Equal(t, "the output", texts, []string{"caf", "é\n", "warning\n", "last\n"})
	})
}

// awaitTrim waits until the spool's first segment has gone.
func (r *rig) awaitTrim() {
	r.T.Helper()
	hosttest.Eventually(r.T, "the spool to be trimmed", func() bool { return shelltest.Err(os.Stat(r.childDir()+"/0-0")) != nil })
}

// floodBetweenTwoHosts lets a child flood under a second host, at "a", and go on with none, at "b".
func (r *rig) floodBetweenTwoHosts() {
	r.T.Helper()
	r.nextHost()
	r.touch("a")
	r.await("flooded")
	r.awaitTrim()
	r.withNoHost(func() { r.touch("b") })
}

func TestHalfACharacterWaitsOutAFloodOfTheOtherStream(t *testing.T) {
	for name, limit := range map[string]int64{"kept": 64 << 20, "capped": 10} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, r *rig) {
				turn := r.Begin(`printf 'caf\303'; ` + until("a") + `seq 3000000 >&2; touch flooded; ` + until("b") + `printf '\251\n'`)
				r.awaitOutput(turn, "stdout", "caf")
				r.floodBetweenTwoHosts()
				r.completes(turn)
				var texts []string
				for _, output := range agenttest.Events[*protocol.Output](r.Session) {
					if output.Stream == protocol.StreamStdout {
						texts = append(texts, output.Text)
					}
				}
				shelltest.Equal(t, "the output", texts, []string{"caf", "é\n"})
			}, func(in *protocol.SessionCreateInput) { in.MaxOutputBytes = &limit })
		})
	}
}

func TestHalfACharacterLetsItsSpoolBeTrimmedByHostsThatEachReadLittle(t *testing.T) {
	t.Parallel()
	const part = spool.SegmentBytes * 3 / 4
	r := newRig(t)
	flood := fmt.Sprintf("yes | head -c %d >&2; ", part)
	turn := r.Begin(`printf 'caf\303'; ` + flood + until("a") + flood + until("b") + `printf '\251'`)
	hosttest.Eventually(t, "the first part", func() bool { return len(r.Output(turn, "stderr")) == part })
	r.withNoHost(func() { r.touch("a") })
	r.awaitTrim()
	r.withNoHost(func() { r.touch("b") })
	r.completes(turn)
	shelltest.Equal(t, "the output", r.Output(turn, "stdout"), "café")
}

func TestTheCapAndTheTailHoldAcrossHosts(t *testing.T) {
	const limit, lines = 1000, 3_000_000
	bothWays(t, func(t *testing.T, r *rig) {
		turn := r.Begin(fmt.Sprintf("seq 100; %s seq 101 %d; touch flooded; %s echo end", until("a"), lines, until("b")))
		r.awaitOutput(turn, "stdout", "100\n")
		r.floodBetweenTwoHosts()
		r.completes(turn)
		var all []byte
		for n := 1; n <= lines; n++ {
			all = append(strconv.AppendInt(all, int64(n), 10), '\n')
		}
		all = append(all, "end\n"...)
		if r.Output(turn, "stdout") != string(all[:limit])+string(all[len(all)-protocol.OutputTailBytes:]) {
			t.Error("the output is not the start and the tail")
		}
		shelltest.Equal(t, "the bytes dropped", r.dropped(), int64(len(all)-limit-protocol.OutputTailBytes))
		shelltest.Equal(t, "the notices of the cap", len(agenttest.Events[*protocol.OutputCapped](r.Session)), 1)
	}, func(in *protocol.SessionCreateInput) { in.MaxOutputBytes = new(int64(limit)) })
}

func TestAnUpdatePassesOnATailThatIsOnlyInMemory(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(in *protocol.SessionCreateInput) { in.SurviveMs, in.MaxOutputBytes = 0, new(int64(4)) })
	r.updates = true
	turn := r.Begin("echo one two three; " + until("a") + "echo four")
	hosttest.Eventually(t, "the cap", func() bool { return len(agenttest.Events[*protocol.OutputCapped](r.Session)) > 0 })
	r.withNoHost(func() { r.touch("a") })
	r.completes(turn)
	shelltest.Equal(t, "the output", r.Output(turn, "stdout"), "one two three\nfour\n")
}

func TestAChildWaitsAtTheSpoolsBound(t *testing.T) {
	t.Parallel()
	const written = spool.MaxBytes + 8<<20
	r := newRig(t, func(in *protocol.SessionCreateInput) { in.MaxOutputBytes = new(int64(0)) })
	turn := r.Begin(fmt.Sprintf("touch up; %s head -c %d /dev/zero; touch all", until("a"), written))
	r.await("up")
	r.withNoHost(func() {
		r.touch("a")
		size := func() (bytes int64) {
			for _, entry := range hosttest.Must(os.ReadDir(r.childDir()))(t) {
				bytes += hosttest.Must(entry.Info())(t).Size()
			}
			return bytes
		}
		hosttest.Eventually(t, "the spool to fill", func() bool { return size() >= spool.MaxBytes })
		if r.Has("all") || size() > spool.MaxBytes+1<<20 {
			t.Errorf("the child went on, to %d bytes", size())
		}
	})
	r.completes(turn)
	shelltest.Equal(t, "the bytes accounted for", r.dropped()+int64(len(r.Output(turn, "stdout"))), written)
}

func TestAMessageThatIsHalfWrittenArrivesOnce(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		turn := r.Begin(strings.Repeat("x", 500_000))
		r.await("up")
		r.nextHost()
		r.steer("one")
		r.nextHost()
		r.steer("two")
		r.touch("a")
		r.completes(turn)
		if got := r.read("got"); got != strings.Repeat("x", 500_000)+"\none\ntwo\n" {
			t.Errorf("the child read %d bytes, ending %q", len(got), got[max(0, len(got)-20):])
		}
	}, func(in *protocol.SessionCreateInput) {
		in.Backend = &protocol.Backend{Kind: protocol.BackendExec, Steerable: true, Command: []string{"sh", "-c", "touch up; " + until("a") + "head -n 3 >got"}}
	})
}

func TestAStopsGraceRunsOnWithNoHost(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		turn := r.Begin("trap 'echo term >>signals' TERM; touch up; while :; do sleep 0.02; done")
		r.await("up")
		wire := r.Host.Wire()
		wire.Request(protocol.OpTurnStop.Name, protocol.TurnStopInput{Origin: wire.Origin(), SessionID: r.ID, TurnID: turn.TurnID})
		r.await("signals")
		r.withNoHost(r.awaitChildrenGone)
		shelltest.Equal(t, "the signal", r.ends(turn, protocol.StatusCancelled, "").Signal, "SIGKILL")
		shelltest.Equal(t, "the warnings", r.read("signals"), "term\n")
	}, func(in *protocol.SessionCreateInput) { in.StopGraceMs = new(int64(1500)) })
}

func TestTheTimeLimitCountsFromTheStart(t *testing.T) {
	bothWays(t, func(_ *testing.T, r *rig) {
		turn := r.Begin("touch up; exec sleep 600")
		r.await("up")
		r.nextHost()
		r.ends(turn, protocol.StatusFailed, protocol.FailureTimeout)
	}, func(in *protocol.SessionCreateInput) { in.TurnTimeoutMs = 2000 })
}

func TestHooksGoOnAndRunOnce(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		turn := r.Begin("echo work >>log")
		r.await("starting")
		r.withNoHost(func() {
			r.touch("a")
			r.awaitChildrenGone()
		})
		r.await("stopping")
		r.nextHost()
		r.touch("b")
		r.completes(turn)
		shelltest.Equal(t, "what ran", r.read("log"), "first\nsecond\nwork\nstop\n")
		var results []string
		for _, hook := range agenttest.Events[*protocol.HookFinished](r.Session) {
			results = append(results, fmt.Sprint(hook.Result, " ", hook.Message))
		}
		shelltest.Equal(t, "the hooks", results, []string{"ok ", "ok ", "failed exited with code 1: early words"})
	}, hook(protocol.PhaseStart, "grep -q start && echo first >>log; touch starting; "+until("a")), hook(protocol.PhaseStart, "echo second >>log"),
		hook(protocol.PhaseStop, "echo stop >>log; echo early words >&2; touch stopping; "+until("b")+"exit 1"))
}

func TestAHooksBudgetRunsOnWithNoHost(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		turn := r.Begin("true")
		r.await("up")
		r.withNoHost(r.awaitChildrenGone)
		r.completes(turn)
		shelltest.Equal(t, "the hook", agenttest.Events[*protocol.HookFinished](r.Session)[0].Result, protocol.HookTimedOut)
	}, hook(protocol.PhaseStart, "touch up; exec sleep 600"), func(in *protocol.SessionCreateInput) { in.HookBudgetMs = new(int64(2000)) })
}

func TestAnAdoptedTurnKeepsItsSlot(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	turn := r.Begin("touch up; " + until("a"))
	r.await("up")
	r.Host.Args = []string{"--max-running", "1"}
	r.nextHost()
	shelltest.Equal(t, "the adoptions", len(agenttest.Events[*protocol.TurnAdopted](r.Session)), 1)
	other := shelltest.New(t, r.Host)
	next := other.Start("true")
	hosttest.Eventually(t, "the other turn to wait", func() bool { return other.Snapshot().Turn.WaitingFor == protocol.WaitSlot })
	r.touch("a")
	r.completes(turn)
	shelltest.Equal(t, "the other turn", other.Wait(next.TurnID).Status, protocol.StatusCompleted)
}
