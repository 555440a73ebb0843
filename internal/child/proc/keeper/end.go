package keeper

import (
	"syscall"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/proc/ptree"
)

// While a run is being ended its processes are listed again and again, since
// any may have forked meanwhile. The pause doubles from the first to the last.
const (
	firstPause = 2 * time.Millisecond
	lastPause  = 250 * time.Millisecond
)

// end begins to end the current run, or brings its SIGKILL forward. The caller holds mu.
func (k *keeper) end(grace time.Duration) {
	r, killAt := k.current, time.Now().Add(grace)
	switch {
	case r.wake == nil:
		r.killAt, r.wake = killAt, make(chan struct{}, 1)
		go k.pursue(r)
	case killAt.Before(r.killAt):
		r.killAt = killAt
		r.nudge()
	}
}

func (r *run) nudge() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// pursue signals a run's processes until none is left.
func (k *keeper) pursue(r *run) {
	var warned map[ptree.ID]bool
	killing, hopeless := false, 0
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		k.mu.Lock()
		if k.current != r {
			k.mu.Unlock()
			return
		}
		if left := time.Until(r.killAt); left > 0 {
			warned = k.warn(r, warned)
			pause = min(pause, left)
		} else {
			if !killing {
				killing, pause = true, firstPause
			}
			if k.kill(r) {
				hopeless = 0
			} else if hopeless++; hopeless == 3 { // one listing can miss a process
				k.abandon(r)
				k.mu.Unlock()
				return
			}
		}
		k.mu.Unlock()
		select {
		case <-r.wake:
		case <-time.After(pause):
		}
	}
}

// warn sends SIGTERM, once to a process. The first pass takes them all. Later
// ones take only new orphans, so that a handler's clean-up commands may run.
func (k *keeper) warn(r *run, warned map[ptree.ID]bool) map[ptree.ID]bool {
	first, self := warned == nil, syscall.Getpid()
	members := k.family.Members()
	if first {
		warned = make(map[ptree.ID]bool)
		r.signalGroup(syscall.SIGTERM)
		r.signalGroup(syscall.SIGCONT)
	}
	for _, p := range members {
		if orphan := p.Parent == self || p.Parent == 1; warned[p.ID] || !first && !orphan {
			continue
		}
		warned[p.ID] = true
		if !first || p.Group != r.child {
			_ = p.Signal(syscall.SIGTERM)
			_ = p.Signal(syscall.SIGCONT) // a stopped process can't handle a signal
		}
	}
	if r.terminal {
		r.hangUpOnIdleShells(members)
	}
	return warned
}

// hangUpOnIdleShells ends each interactive shell that has no job left, which would sit out the grace at its prompt.
// No other process gets SIGHUP, since that would cut its handling of SIGTERM short, and a shell passes it on to its jobs.
func (r *run) hangUpOnIdleShells(members []ptree.Process) {
	if r.hungUp == nil {
		r.hungUp = make(map[ptree.ID]bool)
	}
	busy := make(map[int]bool)
	for _, p := range members {
		busy[p.Parent] = busy[p.Parent] || !p.Zombie
	}
	for _, p := range members {
		if p.Interactive && !busy[p.Pid] && !r.hungUp[p.ID] {
			r.hungUp[p.ID] = true
			_ = p.Signal(syscall.SIGHUP)
		}
	}
}

// kill sends SIGKILL to all, and is false if only another user's processes remain.
func (k *keeper) kill(r *run) bool {
	if !ptree.Adopts {
		k.family.Members() // learn who belongs while the parents live
	}
	r.signalGroup(syscall.SIGKILL)
	dying, immune := ptree.KillAll(k.family.Members())
	return dying > 0 || immune == 0
}

// signalGroup reaches the child's process group in one step, which no fork can
// outrun. The group's id is certain only until the child is reaped.
func (r *run) signalGroup(sig syscall.Signal) {
	if r.child != 0 {
		_ = syscall.Kill(-r.child, sig)
	}
}

// abandon gives up on processes that can't be signalled, as after sudo.
// To wait for them would hold up the session, and the next host, for good.
func (k *keeper) abandon(r *run) {
	if k.tell(r, Abandoned); k.spooler == nil {
		syscall.Exit(0)
	}
}
