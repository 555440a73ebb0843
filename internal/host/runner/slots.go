package runner

import (
	"slices"
	"sync"
	"time"
)

// Slots limits how many turns run at once. Those that wait go oldest first.
// It starts shut, so that no turn starts before the host is ready for it.
type Slots struct {
	// Max is the limit; zero is none.
	Max int
	// Go runs a task later, never within the call.
	Go func(func())

	mu      sync.Mutex
	open    bool
	shut    bool
	held    int
	waiting []*slotClaim
	empty   []func()
}

// slotClaim is one run's request for a slot.
type slotClaim struct {
	runID    string
	admitted time.Time
	wake     func()
	held     bool // guarded by Slots.mu
}

// Open lets turns start, unless Shut came first.
func (s *Slots) Open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = !s.shut
	s.grant(nil)
}

// Shut lets no more turns start, and calls empty once none runs.
func (s *Slots) Shut(empty func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open, s.shut, s.empty = false, true, append(s.empty, empty)
	s.grant(nil)
}

// Running counts the turns that hold a slot.
func (s *Slots) Running() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held
}

func (s *Slots) claim(t *slotClaim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := len(s.waiting)
	for at > 0 && s.waiting[at-1].admitted.After(t.admitted) {
		at--
	}
	s.waiting = slices.Insert(s.waiting, at, t)
	s.grant(t)
}

func (s *Slots) holds(t *slotClaim) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return t.held
}

func (s *Slots) release(t *slotClaim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.held {
		s.held--
	} else {
		s.waiting = slices.DeleteFunc(s.waiting, func(other *slotClaim) bool { return other == t })
	}
	s.grant(nil)
}

// grant hands out free slots. The run whose claim led here checks the result itself, and is not woken.
func (s *Slots) grant(claimant *slotClaim) {
	for s.open && len(s.waiting) > 0 && (s.Max == 0 || s.held < s.Max) {
		t := s.waiting[0]
		s.waiting, s.held, t.held = slices.Delete(s.waiting, 0, 1), s.held+1, true
		if t != claimant {
			s.Go(t.wake)
		}
	}
	if s.held == 0 {
		for _, empty := range s.empty {
			s.Go(empty)
		}
		s.empty = nil
	}
}

// updateSlot gives up the slot of a run that is over and claims one for a run
// that waits. It reports whether a run may now start. Since it follows the
// decided state, one turn's end and the next one's start share a sync.
func (r *Runner) updateSlot() bool {
	if r.slot != nil && r.slot.runID != r.decided.RunID() {
		r.releaseSlot()
	}
	if !r.decided.AwaitsSlot() || r.live.Slot != "" {
		return false
	}
	if r.slot == nil {
		r.slot = &slotClaim{runID: r.decided.RunID(), admitted: r.decided.Turn.AdmittedAt, wake: func() { r.locked(r.wakeForReports) }}
		r.host.Slots.claim(r.slot)
	}
	if r.host.Slots.holds(r.slot) {
		r.live.Slot = r.slot.runID
	}
	return r.live.Slot != ""
}

func (r *Runner) releaseSlot() {
	if r.slot != nil {
		r.host.Slots.release(r.slot)
	}
	r.slot, r.live.Slot = nil, ""
}
