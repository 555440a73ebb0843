package daemon

import (
	"sync"
	"time"
)

// idleTimer fires once nothing has kept the host busy for a while.
type idleTimer struct {
	mu    sync.Mutex
	busy  int
	after time.Duration
	fire  func()
	timer *time.Timer
}

// start does nothing if after is zero.
func (t *idleTimer) start(after time.Duration, fire func()) {
	t.mu.Lock()
	t.after, t.fire = after, fire
	t.mu.Unlock()
	t.add(0)
}

func (t *idleTimer) add(delta int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.busy += delta; t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
	if t.busy > 0 || t.after == 0 {
		return
	}
	t.timer = time.AfterFunc(t.after, func() {
		t.mu.Lock()
		idle := t.busy == 0
		t.mu.Unlock()
		if idle {
			t.fire()
		}
	})
}
