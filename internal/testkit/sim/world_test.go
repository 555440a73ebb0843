package sim

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/registry"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/internal/testkit/simdisk"
)

const root = "/root"

// workload is a part of the host that clients exercise, with its own checks.
type workload interface {
	// start follows the wiring of each new host, before its recovery.
	start(*host)
	// act sends one request, by world.send.
	act()
	// check compares the files with what was answered.
	check(at checkTime)
	// close follows the sessions' end in a clean shutdown.
	close(done func())
}

// checkTime is when a check is made.
type checkTime int

const (
	afterRecovery checkTime = iota // work may be left
	afterAllWork
)

// drainer is a workload with a step that precedes the sessions' end in a clean shutdown.
type drainer interface{ drain(done func()) }

// finisher is a workload whose work would go on for ever, or lies far ahead, when the last host has answered all requests.
type finisher interface{ finish() }

// workloads are those besides sessions. A file adds its own in init.
var workloads []func(*world) workload

// world is one seed's run: a disk, and one host after another.
type world struct {
	t       *testing.T
	seed    uint64
	tracing bool
	rand    *rand.Rand
	disk    *simdisk.Disk
	seen    map[string]int
	clock

	machine   machine
	epochs    []*host
	host      *host
	sessions  *sessions
	branches  *branches
	files     files
	workloads []workload
	requests  []*request
	calm      bool // no more faults, and processes end by themselves
	depth     int  // of steps taken while a batch is in flight

	// restless is a world of sessions alone, whose hosts are mostly outlived by their children.
	restless bool
	// timed is a world with work for later, and a clock that jumps.
	timed            bool
	segmentBytes     int64
	checkpointEvents int
	maxRunning       int
}

// host is one epoch. Once it is dead, nothing that it says or does counts.
type host struct {
	*runner.Host
	registry  *registry.Registry
	launcher  *launcher
	tasks     []func()
	timers    []*timer
	accepting bool
	busy      int
	// withdrawing is true while the hub keeps the slots shut, at the start.
	withdrawing bool
	// removals has the sessions that it was asked to remove.
	removals []string
	// wasFull is true once its disk has been full.
	wasFull bool
	// frailty is its chance of dying before each effect on a child.
	frailty float64
	// release is set while it is held.
	release   func()
	heldUntil time.Time
	// closed is true once it has shut down or handed over.
	closed, handedOver bool
}

type timer struct {
	at   time.Duration // of uptime
	task func()
}

func newWorld(t *testing.T, seed uint64) *world {
	random := rand.New(rand.NewPCG(seed, 0))
	w := &world{
		t: t, seed: seed, rand: random, disk: simdisk.New(random),
		clock: clock{now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}, seen: map[string]int{},
		machine: machine{
			proofs: map[string]string{}, givenUp: map[string]bool{}, works: map[string]*work{}, refused: map[string]bool{}, mishaps: map[string][]int{},
		},
		files:        files{editedAt: map[string]int{}, records: map[string]*record{}, worktrees: map[string]*worktree{}, plannedFrom: map[string]string{}},
		segmentBytes: int64(500 + random.IntN(20_000)), checkpointEvents: 8 + random.IntN(100), maxRunning: random.IntN(4),
		restless: seed%2 == 0, timed: seed%3 == 0,
	}
	if err := fsys.EnsureDurableDir(w.disk.Inspect(), root); err != nil {
		t.Fatal(err)
	}
	w.sessions = newSessions(w)
	w.workloads = []workload{w.sessions}
	if w.timed {
		w.workloads = append(w.workloads, newScheduling(w))
	}
	if w.branches = newBranches(w); seed%5 < 2 {
		w.workloads = append(w.workloads, w.branches)
	}
	for _, create := range workloads {
		if !w.restless {
			w.workloads = append(w.workloads, create(w))
		}
	}
	return w
}

func (w *world) failf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("%s\nreplay it: go test ./internal/testkit/sim -run Promises -seed %d -v", fmt.Sprintf(format, args...), w.seed)
}

func (w *world) tracef(format string, args ...any) {
	if w.tracing {
		w.t.Logf("%5d %s", w.disk.Steps, fmt.Sprintf(format, args...))
	}
}

func (w *world) chance(p float64) bool { return w.rand.Float64() < p }

func pick[T any](w *world, choices ...T) T { return choices[w.rand.IntN(len(choices))] }

func (w *world) newID() string {
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", w.rand.Uint32(), w.rand.Uint64()>>16)
}

func (w *world) alive(h *host) bool { return w.host == h && !w.disk.Crashed() }

func (w *world) run() {
	hosts := 5 + w.rand.IntN(10)
	if w.restless {
		hosts *= 3
	}
	for range hosts {
		w.disk.FailRate, w.disk.Full = pick(w, 0, 0, 0, 0.003, 0.03), false
		w.boot(1 + w.rand.IntN(pick(w, 60, 400, 1200)))
		w.serve()
		w.end()
	}
	w.settle()
}

// boot starts a host that will crash after so many steps of I/O, perhaps while it recovers.
func (w *world) boot(steps int) {
	h := &host{frailty: pick(w, 0, 0, 0.002, 0.02)}
	env := &journal.Env{
		FS: w.disk.Mount(), Log: slog.New(slog.DiscardHandler), NewID: w.newID,
		Now: func() time.Time { return w.now },
		Go:  func(task func()) { h.tasks = append(h.tasks, task) },
		After: func(d time.Duration, task func()) func() {
			t := &timer{w.uptime + d, task}
			h.timers = append(h.timers, t)
			return func() { h.timers = slices.DeleteFunc(h.timers, func(other *timer) bool { return other == t }) }
		},
		Yield:        w.yield,
		SegmentBytes: w.segmentBytes, CheckpointEvents: w.checkpointEvents,
	}
	if w.tracing {
		env.Log = slog.New(slog.NewTextHandler(w.t.Output(), nil))
	}
	h.launcher = &launcher{w: w, host: h, unclaimed: map[string][]*child{}}
	h.Host = &runner.Host{Env: env, Epoch: w.newID(), Launcher: h.launcher, Tracker: tracker{h.launcher}, Slots: &runner.Slots{Max: w.maxRunning, Env: env}}
	h.registry = registry.New(registry.Options{
		Host: h.Host, Root: root, Worktrees: worktrees{h.launcher}, Busy: func(delta int) { h.busy += delta }, BlockRecords: 2,
		Defaults: func() (session.Defaults, error) { return session.Defaults{Cwd: "/"}, nil },
	})
	w.host, w.epochs, w.disk.CrashAt = h, append(w.epochs, h), w.disk.Steps+steps
	w.tracef("boot %s, failure rate %v", h.Epoch, w.disk.FailRate)
	if w.chance(0.15) {
		w.hold(h)
	}
	for _, load := range w.workloads {
		load.start(h)
	}
	recovered, withSurvivors := false, h.launcher.adopt()
	h.registry.Recover(withSurvivors, func() { recovered = true })
	w.until("recovery", func() bool { return recovered })
	if !w.alive(h) && len(withSurvivors) > 0 {
		w.seen["crash while adopting"]++
	}
	// The daemon audits a moment later; either order must do.
	if w.calm || w.chance(0.5) {
		_ = h.registry.Audit()
		w.until("recovery", func() bool { return len(h.tasks) == 0 })
		w.sessions.recovered = w.disk.FailRate == 0 && w.alive(h)
	}
	if w.sessions.recovered {
		h.launcher.sweep()
	}
	if w.alive(h) {
		w.check(afterRecovery)
	}
	if h.accepting = true; !h.withdrawing {
		h.Slots.Open()
	}
}

func (w *world) check(at checkTime) {
	for _, load := range w.workloads {
		load.check(at)
	}
}

// serve runs clients until the host crashes, or for a while.
func (w *world) serve() {
	steps := 600
	if w.restless {
		steps = w.rand.IntN(pick(w, 20, 100, 200))
	}
	for range steps {
		if w.disk.Crashed() {
			return
		}
		if w.chance(0.002) || w.disk.Full && w.chance(0.05) {
			w.disk.Full, w.host.wasFull = !w.disk.Full, true
			w.tracef("disk full: %v", w.disk.Full)
		}
		if w.chance(0.02) {
			w.release()
		}
		w.step()
	}
}

// end has a surviving host shut down or hand over, kills it, or cuts the power.
func (w *world) end() {
	h := w.host
	if !w.disk.Crashed() && w.chance(0.6) {
		w.shutDown(w.chance(0.3) || w.restless && w.chance(0.8))
	}
	if w.disk.Crashed() || !h.closed {
		w.seen["crash"]++
	}
	for _, id := range h.removals {
		w.branches.excused[id] = w.branches.excused[id] || h.wasFull || w.disk.FailRate > 0
	}
	w.disk.Kill()
	w.tracef("the host is gone")
	powerCut := w.chance(0.6) && (!w.restless && !h.handedOver || w.chance(0.15))
	if w.orphan(powerCut); powerCut {
		w.seen["power cut"]++
		w.tracef("power cut")
		w.repairHoles(w.disk.CutPower())
	}
	if w.chance(0.15) {
		w.sessions.spoilCache()
	}
	for _, r := range w.requests {
		r.inFlight = 0
	}
}

func (w *world) shutDown(handOver bool) {
	h, left := w.host, len(w.workloads)
	w.tracef("shutdown; as a handover: %v", handOver)
	if handOver {
		w.disk.Full = false // a handover waits for room
		if w.chance(0.2) {
			h.frailty = 0.05
		}
	} else if w.restless && !w.calm && w.chance(0.3) {
		w.disk.Full, h.wasFull = true, true
	}
	h.Slots.Shut(func() {})
	for _, load := range w.workloads {
		if first, ok := load.(drainer); ok {
			drained := false
			first.drain(func() { drained = true })
			w.until("the drain", func() bool { return drained })
		}
	}
	h.registry.Close(registry.CloseOptions{KeepAdmitted: handOver || w.chance(0.3), HandOver: handOver}, func() {
		for _, load := range w.workloads {
			load.close(func() { left-- })
		}
	})
	w.until("the shutdown", func() bool { return left == 0 })
	switch h.closed, h.handedOver = w.alive(h), handOver && w.alive(h); {
	case !w.alive(h) && handOver:
		w.seen["crash in a handover"]++
	case !w.alive(h):
	case !handOver && h.launcher.running() > 0 || h.busy != 0 && (w.calm || !w.timed) || h.Slots.Running() != 0:
		w.failf("after the shutdown %d processes run, %d sessions are busy and %d slots are held", h.launcher.running(), h.busy, h.Slots.Running())
	case handOver:
		w.seen["handover"]++
	}
}

// settle lets a last, healthy host answer every request and finish all work.
func (w *world) settle() {
	w.calm, w.disk.FailRate, w.disk.Full = true, 0, false
	w.boot(-1)
	h := w.host
	w.release()
	w.answerAll()
	for _, load := range w.workloads {
		if last, ok := load.(finisher); ok {
			last.finish()
		}
	}
	w.until("the end of all work", func() bool { return len(h.tasks) == 0 && h.Slots.Running() == 0 })
	w.until("the timers to run out", func() bool { return len(h.tasks)+len(h.timers) == 0 })
	w.check(afterAllWork)
	w.shutDown(false)
	w.until("the last tasks", func() bool { return len(h.tasks)+len(h.timers) == 0 })
	w.checkNothingIsLeft()
	if w.disk.Open != 0 {
		w.failf("%d descriptors are still open after the shutdown", w.disk.Open)
	}
	w.disk.Kill()
	w.orphan(true)
	w.disk.CutPower()
	w.boot(-1)
}

func (w *world) answerAll() {
	w.until("every answer", func() bool {
		for _, r := range w.requests {
			for range 2 { // the first may only learn the new epoch
				if !r.settled && r.inFlight == 0 {
					w.transmit(r)
				}
			}
		}
		return len(w.unanswered()) == 0
	})
}

// until runs the host, without new requests, until a condition holds or it crashes.
func (w *world) until(what string, holds func() bool) {
	for steps := 0; !w.disk.Crashed() && !holds(); steps++ {
		if steps == 100_000 || !w.runTask() && !w.fireTimer() {
			w.failf("the host is stuck waiting for %s; unanswered: %v", what, w.unanswered())
		}
	}
}

func (w *world) step() {
	switch n := w.rand.IntN(100); {
	case n < 18 && w.host.accepting && !w.calm:
		pick(w, w.workloads...).act()
	case n < 26 && w.host.accepting:
		w.retry()
	case n < 30:
		w.fireTimer()
	case !w.runTask():
		w.fireTimer()
	}
}

// yield is what else happens while a batch is in flight.
func (w *world) yield() {
	for w.depth++; w.depth < 3 && !w.disk.Crashed() && w.chance(0.5); {
		w.step()
	}
	w.depth--
}

func (w *world) runTask() bool {
	h := w.host
	if len(h.tasks) == 0 {
		return false
	}
	at := w.rand.IntN(len(h.tasks))
	task := h.tasks[at]
	h.tasks = slices.Delete(h.tasks, at, at+1)
	w.pass(time.Microsecond)
	task()
	return true
}

func (w *world) fireTimer() bool {
	h := w.host
	if len(h.timers) == 0 {
		return false
	}
	next := slices.MinFunc(h.timers, func(a, b *timer) int { return cmp.Compare(a.at, b.at) })
	h.timers = slices.DeleteFunc(h.timers, func(t *timer) bool { return t == next })
	w.pass(max(next.at-w.uptime, 0))
	next.task()
	return true
}
