package proc

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
)

func startFamily(t *testing.T, pool *Pool, then string, grace time.Duration) (child *Process, dir string, pids []int) {
	t.Helper()
	dir = t.TempDir()
	spec := shell(dir, proctest.Family()+then)
	spec.Grace = grace
	child = start(t, pool, spec)
	return child, dir, proctest.Pids(t, dir, proctest.FamilySize)
}

func TestEveryEndTakesAllDescendantsAndNoNeighbour(t *testing.T) {
	pool := newPool(t)
	_, _, neighbours := startFamily(t, pool, proctest.Hold, 0)
	ordinary := exec.Command("sleep", "300")
	if err := ordinary.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = ordinary.Process.Kill(); _ = ordinary.Wait() }()
	neighbours = append(neighbours, ordinary.Process.Pid)

	for _, c := range []struct {
		name, then string
		end        func(*Process)
		want       Exit
	}{
		{"exit", "exit 3", func(*Process) {}, Exit{Code: 3}},
		{"terminate", "wait", func(p *Process) { p.Terminate(time.Second / 2) }, Exit{Code: -1, Signal: "SIGTERM"}},
		{"kill", "wait", (*Process).Kill, Exit{Code: -1, Signal: "SIGKILL"}},
		{"keeper killed", "kill -9 $PPID; wait", func(*Process) {}, Exit{Code: -1, Err: ErrKeeperLost}},
	} {
		t.Run(c.name, func(t *testing.T) {
			child, _, pids := startFamily(t, pool, c.then, 20*time.Millisecond)
			c.end(child)
			if got := wait(t, child); got.Code != c.want.Code || got.Signal != c.want.Signal || !errors.Is(got.Err, c.want.Err) {
				t.Errorf("%v, want: %v", got, c.want)
			}
			proctest.AreGone(t, pids...)
			if living := proctest.Living(neighbours...); !slices.Equal(living, neighbours) {
				t.Errorf("of the neighbours %v, only %v live", neighbours, living)
			}
		})
	}
}

func TestGraceSparesOnlyThoseThatIgnoreSIGTERM(t *testing.T) {
	child, _, pids := startFamily(t, newPool(t), "exit 0", forever)
	proctest.Receive(t, "the child's exit", child.Exited())
	proctest.AwaitGone(t, pids[:3]...)
	select {
	case <-child.Gone():
		t.Fatal("gone before the grace was over")
	default:
	}
	if living := proctest.Living(pids...); len(living) != 2 {
		t.Fatalf("%v of %v live during the grace", living, pids)
	}
	child.Kill()
	if exit := wait(t, child); exit != (Exit{}) {
		t.Error(exit)
	}
	proctest.AreGone(t, pids...)
}

func TestAHandlerGetsOneSIGTERMAndMayCleanUp(t *testing.T) {
	dir := t.TempDir()
	child := start(t, newPool(t), shell(dir, `trap 'sleep 0.1 && echo cleaned; exit 5' TERM; echo $$ > pids; `+proctest.Hold))
	proctest.Pids(t, dir, 1)
	child.Terminate(forever)
	child.Terminate(forever / 2)
	if exit, out := wait(t, child), child.Stdout.Tail(100); out != "cleaned" || exit.Code != 5 {
		t.Errorf("%v, with %q", exit, out)
	}
}

func TestAnOrphanMadeDuringTheGraceGetsSIGTERM(t *testing.T) {
	dir := t.TempDir()
	proctest.WriteFile(t, dir+"/late", "echo $$ >> pids; exec sleep 300", 0o600)
	child := start(t, newPool(t), shell(dir,
		`trap 'sh late & until [ $(wc -l < pids) = 2 ]; do sleep 0.01; done; exit' TERM; echo $$ > pids; `+proctest.Hold))
	proctest.Pids(t, dir, 1)
	child.Terminate(forever)
	wait(t, child)
	proctest.AreGone(t, proctest.Pids(t, dir, 2)...)
}

func TestAProcessThatKeepsForkingAwayIsCaught(t *testing.T) {
	proctest.NeedsLinux(t)
	dir := t.TempDir()
	proctest.WriteFile(t, dir+"/hop", "trap '' TERM; echo $$ >> pids; [ -e hop ] && setsid sh hop &", 0o600)
	child := start(t, newPool(t), shell(dir, "sh hop; "+proctest.Hold))
	proctest.Pids(t, dir, 10)
	child.Terminate(10 * time.Millisecond)
	wait(t, child)
	proctest.AreGone(t, proctest.Pids(t, dir, 10)...)
}

func TestAnOrderReachesOnlyItsOwnRun(t *testing.T) {
	pool := newPool(t)
	for range 20 {
		// The order races with the request, and then with the child's own exit.
		for _, script := range []string{"sleep 300", "true"} {
			child, err := pool.Launch(t.Context(), shell("/", script))
			if err != nil {
				t.Fatal(err)
			}
			child.Kill()
			wait(t, child)
			child.discard()
		}
		output(t, pool, shell("/", "true"))
	}
}

func TestAStoppedKeeperStillEndsItsChild(t *testing.T) {
	dir := t.TempDir()
	child := start(t, newPool(t), shell(dir, proctest.Hold+"kill -STOP $PPID; echo $$ > pids; sleep 300"))
	proctest.Release(t, dir)
	proctest.Pids(t, dir, 1)
	child.Kill()
	if exit := wait(t, child); exit.Signal != "SIGKILL" {
		t.Error(exit)
	}
}

func TestAKeepersDeathDuringTheGraceKeepsTheChildsExit(t *testing.T) {
	child, dir, pids := startFamily(t, newPool(t), "echo $PPID >> pids; exit 4", forever)
	proctest.Receive(t, "the child's exit", child.Exited())
	_ = syscall.Kill(proctest.Pids(t, dir, proctest.FamilySize+1)[proctest.FamilySize], syscall.SIGKILL)
	if exit := wait(t, child); exit != (Exit{Code: 4}) {
		t.Error(exit)
	}
	proctest.AreGone(t, pids...)
}

func TestAnIdleKeepersDeathFailsNoChild(t *testing.T) {
	proctest.NeedsLinux(t)
	pool := newPool(t)
	keeper := nextKeeper(t, pool)
	for range 10 {
		_ = syscall.Kill(keeper, syscall.SIGKILL)
		keeper = nextKeeper(t, pool)
	}
}

func TestAStoppedIdleKeeperStillRunsTheNextChild(t *testing.T) {
	pool := newPool(t)
	keeper := nextKeeper(t, pool)
	_ = syscall.Kill(keeper, syscall.SIGSTOP)
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(keeper, &status, syscall.WUNTRACED, nil); err != nil || !status.Stopped() {
		t.Fatal(err, status)
	}
	if next := nextKeeper(t, pool); next != keeper {
		t.Errorf("keepers %d and %d", keeper, next)
	}
}

func TestKeepersAreReusedAndThenRetired(t *testing.T) {
	openPoller(t)
	pool, before := newPool(t), proctest.Descriptors()
	keeper := nextKeeper(t, pool)
	if next := nextKeeper(t, pool); next != keeper || keeper == os.Getpid() {
		t.Errorf("keepers %d and %d", keeper, next)
	}
	proctest.Until(t, "the keeper to be reaped", func() bool { return syscall.Kill(keeper, 0) != nil })
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if pool.retire != nil || len(pool.all) > 0 || proctest.Descriptors() > before {
		t.Errorf("at rest: timer %v, %d keepers, %d descriptors from %d", pool.retire, len(pool.all), proctest.Descriptors(), before)
	}
}

func TestAWornKeeperIsReplaced(t *testing.T) {
	pool := newPool(t)
	keeper, spec := nextKeeper(t, pool), shell("/", "true "+strings.Repeat("x", maxGarbage/8))
	for range 8 {
		output(t, pool, spec)
	}
	if nextKeeper(t, pool) == keeper {
		t.Error("the keeper is still in use")
	}
	proctest.AwaitGone(t, keeper)
}

func TestCloseKillsAllAndRefusesMore(t *testing.T) {
	pool := newPool(t)
	child, _, pids := startFamily(t, pool, "wait", forever)
	pool.Close()
	wait(t, child)
	proctest.AreGone(t, pids...)
	if _, err := pool.Start(t.Context(), shell("/", "true")); !errors.Is(err, ErrClosed) {
		t.Error(err)
	}
}
