// Package hold keeps a host that a client starts from starting turns, until the client has taken away the work that it came to take away.
package hold

import (
	"os"
	"sync"
	"time"
)

// times bound a brief hold: the pause between two calls, and all the time spent on looking.
type times struct{ quiet, looking time.Duration }

var (
	localTimes  = times{250 * time.Millisecond, 2 * time.Second}
	bridgeTimes = times{time.Second, 5 * time.Second} // each call crosses a network
)

// Hold decides when one client lets go of a new host.
type Hold struct {
	root  string
	brief bool
	times times

	mu         sync.Mutex
	pipe       *os.File // the writing end of the host's stdin, while this client holds it
	spawned    bool     // with that pipe
	connecting bool
	explicit   int
	calls      [NeedsWork + 1]int // that are unanswered, by effect
	until      time.Time          // when looking stops counting
	timer      *time.Timer
}

// New returns the hold of a root's client. Unless it is brief, it holds only between Hold and Release.
func New(root string, brief bool) *Hold { return &Hold{root: root, brief: brief, times: localTimes} }

// Hold keeps the host held, whatever is called, until Release. Calls of it nest.
func (h *Hold) Hold() { h.change(func() { h.explicit++ }) }

// Release undoes one Hold.
func (h *Hold) Release() {
	h.change(func() { h.explicit, h.until = max(h.explicit-1, 0), time.Time{} })
}

// Begin counts a call, across all its tries, until the result is called.
func (h *Hold) Begin(e Effect) (end func()) {
	h.change(func() { h.calls[e]++ })
	return func() {
		h.change(func() {
			if h.calls[e]--; e == Withdraws && !h.until.IsZero() {
				h.until = time.Now().Add(h.times.looking)
			}
		})
	}
}

// Join holds a host that another client is starting, if there is one.
func (h *Hold) Join() {
	h.change(func() {
		if h.wanted() {
			h.keep(joinPipe(h.root))
		}
	})
}

// Connect lets nothing go until the result is called.
func (h *Hold) Connect() (end func(connected bool)) {
	h.change(func() { h.connecting = true })
	return func(connected bool) {
		h.change(func() {
			if h.connecting, h.until = false, time.Now().Add(h.times.looking); !connected {
				h.letGo()
			}
		})
	}
}

// Stdin returns the standard input of a host that is about to be started, or nil if nobody would hold it.
func (h *Hold) Stdin() *os.File {
	h.mu.Lock()
	defer h.mu.Unlock()
	stdin, pipe := openPipe(h.root, h.wanted())
	if h.wanted() {
		h.keep(pipe)
		h.spawned = pipe != nil
	} else {
		pipe.Close()
	}
	return stdin
}

func (h *Hold) held() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.pipe != nil
}

// Close lets go.
func (h *Hold) Close() { h.change(h.letGo) }

func (h *Hold) wanted() bool { return h.brief || h.explicit > 0 }

func (h *Hold) keep(pipe *os.File) {
	if pipe != nil {
		h.pipe.Close()
		h.pipe = pipe
	}
}

func (h *Hold) letGo() {
	if h.spawned {
		removePipe(h.root)
	}
	h.pipe.Close()
	h.pipe, h.spawned = nil, false
}

// change applies a change of state, and then lets go or sets the time for that.
func (h *Hold) change(apply func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	apply()
	if h.timer != nil {
		h.timer.Stop()
		h.timer = nil
	}
	if h.pipe == nil || h.connecting || h.explicit > 0 || h.calls[Withdraws] > 0 {
		return
	}
	left := time.Until(h.until)
	if !h.brief || h.calls[NeedsWork] > 0 || left <= 0 {
		h.letGo()
		return
	}
	if h.calls[Looks] == 0 {
		left = min(left, h.times.quiet)
	}
	var timer *time.Timer
	timer = time.AfterFunc(left, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.timer == timer {
			h.letGo()
		}
	})
	h.timer = timer
}
