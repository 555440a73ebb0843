// Package hub drives mail, channels and tasks: it has package state decide
// events, commits them to one log for the whole root, and then acts as the
// outbox that carries cards and specs into the sessions' ledgers.
//
//	mail.send ─→ hub's log ─sync→ card into the reader's ledger ─sync→ answer
//	                 ↑                                            │
//	                 └──── "delivered", with some later batch ────┘
//
// A crash anywhere leaves the card owed, and the next host delivers it again
// under the same message id, which a session applies once. A report goes the
// other way: it is owed while a dispatch is open and its turn has ended.
//
// Like a runner, a hub takes all from its Env and blocks on no other goroutine.
// Each answer is a callback, called once and with no lock held. The hub's lock
// comes before all of the registry's, and is not held around a runner's mutation.
package hub

import (
	"cmp"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/host/hub/state"
	"github.com/runtimehost/runtime-host/internal/host/registry"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
)

// restAfter is how long the hub goes unused before it gives up its descriptors.
const restAfter = time.Second

// Options configure a Hub.
type Options struct {
	Sessions *registry.Registry
	// MaxHops is the highest hop of a mail that gets a card.
	MaxHops int
	// PartBytes, if set, is how much output one event keeps. It is for tests.
	PartBytes int
}

// Hub is the mail, channels and tasks of one root, for one epoch.
type Hub struct {
	Options
	env     *journal.Env
	changes changes

	mu journal.Mutex // guards all below, and the store's journal
	// store is replaced when the log is opened, created or pruned.
	store      *store
	outbox     outbox
	dispatches map[string]*dispatchWatch // by dispatch id
	expiry     map[string]func()         // by channel or dispatch, to cancel its timer
	waiters    waiters

	// While a pruning rewrites the log, new operations wait in held, in order.
	pruning bool
	held    []func()

	poolsAtWork   bool   // as last told to the host
	cancelAdvance func() // nil unless advance failed, and waits to be tried again

	cancelRest func() // nil unless the timer for restAfter is armed
	used       bool   // since that timer was armed
	busy       bool   // as last told to the host
	onClosed   []func()
	starting   bool
	draining   bool
	closed     bool
}

// New returns a hub that has read nothing yet.
func New(opts Options) *Hub {
	h := &Hub{Options: opts, env: opts.Sessions.Host.Env, dispatches: map[string]*dispatchWatch{}, expiry: map[string]func(){}, waiters: waiters{}}
	h.store = emptyStore()
	h.outbox.queues, h.outbox.pending = map[queueKey]*queue{}, map[string]*delivery{}
	h.outbox.removals = map[string]int{}
	return h
}

// Start opens the log in the background, which resumes all that the last host left undone.
// It calls withdrawn once no cancelled job's spec could start a turn, or with why that failed. It goes on trying.
func (h *Hub) Start(withdrawn func(error)) {
	h.locked(func() { h.starting = true })
	h.env.Go(func() {
		h.mutate(journal.Attempt{}, decideNothing, func(_ *state.Event, err error) {
			if err != nil {
				h.advanceSoon()
			}
			h.locked(func() { h.starting = false })
			h.awaitWithdrawals("", func(later error) { withdrawn(cmp.Or(err, later)) })
		})
	})
}

// locked runs a task under the lock.
func (h *Hub) locked(task func()) {
	h.mu.Lock()
	defer h.unlock()
	task()
}

func (h *Hub) unlock() {
	h.afterChange()
	h.mu.Unlock()
}

// begin opens the log, and runs the start of an operation under the lock. Start
// gets an error if the log can't be opened or the hub is closing.
func (h *Hub) begin(start func(error)) { h.locked(func() { h.beginLocked(start) }) }

func (h *Hub) beginLocked(start func(error)) {
	switch {
	case h.draining:
		start(runner.ErrDraining())
	case h.pruning:
		h.held = append(h.held, func() { h.beginLocked(start) })
	default:
		start(h.open())
	}
}

// agent finds a session by its id or else its name.
func (h *Hub) agent(ref string) (protocol.Session, error) { return FindAgent(h.Sessions, ref) }

// FindAgent finds a session by its id or else its name, without loading it.
func FindAgent(sessions *registry.Registry, ref string) (protocol.Session, error) {
	summary, found, err := sessions.Summary(strings.ToLower(ref))
	if err == nil && !found {
		id, _ := sessions.Named(ref) // Summary repeats any error but not_found
		summary, found, err = sessions.Summary(id)
	}
	if err == nil && !found {
		err = protocol.Errorf(protocol.ErrNotFound, "there is no agent %.140q; session.list shows those that exist", ref)
	}
	return summary.Session, err
}

// afterChange tells the host whether the hub is busy, finishes a Close once it
// is not, and arms the timer that makes an unused hub give up its descriptors.
func (h *Hub) afterChange() {
	if h.draining && !h.closed && !h.pruning && h.outbox.sending == 0 {
		h.recordDelivered()
	}
	if busy := !h.store.quiet() || h.outbox.sending > 0 || h.pruning || h.starting; busy != h.busy {
		h.busy = busy
		if busy {
			h.Sessions.Busy(1)
		} else {
			h.Sessions.Busy(-1)
		}
	}
	switch {
	case h.draining && !h.busy && !h.closed:
		h.finishClosing()
	case h.used && h.cancelRest == nil && h.store.hasLog() && !h.draining:
		h.used = false
		h.cancelRest = h.env.After(restAfter, func() { h.locked(h.tryRest) })
	}
}

func (h *Hub) tryRest() {
	if h.cancelRest = nil; h.used || h.draining || h.pruning {
		return
	}
	// If this leaves something to write, the end of that batch counts as a use.
	if h.recordDelivered(); h.store.quiet() {
		h.store.rest()
	}
}

// Close refuses new operations, finishes those under way, and calls done. It
// must come before the sessions are closed: what ends with them is the next host's to report.
func (h *Hub) Close(done func()) {
	h.locked(func() {
		if h.draining = true; h.closed {
			h.mu.Later(done)
		} else {
			h.onClosed = append(h.onClosed, done)
		}
	})
}

func (h *Hub) finishClosing() {
	h.closed = true
	h.store.close()
	if h.cancelRest != nil {
		h.cancelRest()
	}
	if h.setPoolsAtWork(false); h.cancelAdvance != nil {
		h.cancelAdvance()
	}
	for _, cancel := range h.expiry {
		cancel()
	}
	h.closeOutbox()
	for _, id := range sortedKeys(h.dispatches) {
		h.unwatchDispatch(id)
	}
	h.waiters.wake(sortedKeys(h.waiters))
	h.mu.Later(h.changes.stop)
	for _, done := range h.onClosed {
		h.mu.Later(done)
	}
}

// backoff returns the next delay between attempts at something that keeps failing.
func backoff(delay time.Duration) time.Duration {
	return min(cmp.Or(2*delay, 20*time.Millisecond), time.Second)
}
