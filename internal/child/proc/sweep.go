package proc

import (
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/proc/keeper"
	"github.com/runtimehost/runtime-host/internal/child/proc/ptree"
)

// ownKeepers has the unreaped keepers of all pools, which a sweep must spare.
// Its lock is held to fork, reap or list, so that no listing sees a pid change hands.
var ownKeepers struct {
	sync.RWMutex
	pids sync.Map
}

func newMark() string { return rand.Text() }

func forkKeeper(program string, attr *syscall.ProcAttr) (int, error) {
	if err := ptree.Adopt(); err != nil {
		return 0, os.NewSyscallError("prctl(PR_SET_CHILD_SUBREAPER)", err)
	}
	ownKeepers.RLock()
	defer ownKeepers.RUnlock()
	pid, err := syscall.ForkExec(program, []string{keeper.Name}, attr)
	if err != nil {
		return 0, &os.PathError{Op: "run", Path: program, Err: err}
	}
	ownKeepers.pids.Store(pid, nil)
	return pid, nil
}

func reapKeeper(pid int) (status syscall.WaitStatus) {
	awaitZombie(pid)
	ownKeepers.Lock()
	defer ownKeepers.Unlock()
	for {
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			ownKeepers.pids.Delete(pid)
			return status
		}
	}
}

// sweep kills what a dead keeper has left, and returns when that is gone.
func sweep(keeperPid int, family *ptree.Family) {
	awaitZombie(keeperPid) // by then its children have their new parent
	// A listing can miss a process that changes parents, so two in a row must be clean.
	for clean, pause := 0, time.Millisecond; clean < 2; pause = min(2*pause, 250*time.Millisecond) {
		if clean++; sweepOnce(family) {
			clean = 0
		}
		time.Sleep(pause)
	}
}

// sweepOnce reports whether it found anything to do.
func sweepOnce(family *ptree.Family) bool {
	ownKeepers.Lock()
	defer ownKeepers.Unlock()
	// Without a descriptor to spare, a listing would be empty and prove nothing.
	probe, err := os.Open(os.DevNull)
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return true
	}
	probe.Close()
	orphans := family.Orphans(func(pid int) bool {
		_, ok := ownKeepers.pids.Load(pid)
		return ok
	})
	found, _ := ptree.KillAll(orphans)
	for _, p := range orphans {
		if p.Zombie && p.Parent == os.Getpid() {
			_, _ = syscall.Wait4(p.Pid, nil, syscall.WNOHANG, nil)
			found++
		}
	}
	return found > 0
}
