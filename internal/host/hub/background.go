package hub

import (
	"sync"
	"time"

	"github.com/runtimehost/runtime-host/internal/host/hub/state"
)

// The hub records with no request that an agent has left, and that a channel or a dispatch has expired.

// changes collects the sessions that have changed or been removed. It has its own
// lock, since the registry calls with its locks held.
type changes struct {
	start   sync.Once
	unwatch func()

	mu        sync.Mutex
	noted     map[string]bool
	scheduled bool
}

// watchSessions has the hub hear of removals from now on, and look at some agents now.
func (h *Hub) watchSessions(agents ...string) {
	h.changes.start.Do(func() { h.changes.unwatch = h.Sessions.Watch(h.noteChange) })
	for _, id := range agents {
		h.noteChange(id)
	}
}

func (c *changes) stop() {
	if c.start.Do(func() {}); c.unwatch != nil {
		c.unwatch()
	}
}

func (h *Hub) noteChange(sessionID string) {
	c := &h.changes
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.noted == nil {
		c.noted = map[string]bool{}
	}
	if c.noted[sessionID] = true; !c.scheduled {
		c.scheduled = true
		h.env.Go(h.lookAtChanges)
	}
}

func (h *Hub) lookAtChanges() {
	c := &h.changes
	c.mu.Lock()
	noted := c.noted
	c.noted, c.scheduled = nil, false
	c.mu.Unlock()
	for _, id := range sortedKeys(noted) {
		if _, found, err := h.Sessions.Summary(id); err != nil {
			h.env.After(time.Second, func() {
				h.locked(func() {
					if !h.draining {
						h.noteChange(id)
					}
				})
			})
		} else if !found {
			h.dropAgent(id)
		}
	}
	h.locked(func() {
		if len(h.store.decided.Pools) > 0 { // a worker may have been resumed, paused or renamed
			h.mu.Later(h.advanceSoon)
		}
	})
}

func (h *Hub) hasLeft(agent string) bool {
	_, found, err := h.Sessions.Summary(agent)
	return err == nil && !found
}

// dropAgent drops a removed agent's mail, and fails the dispatches that it got as
// mail. Those that it got as specs fail through their dispatchWatch.
func (h *Hub) dropAgent(agent string) {
	h.mutateAsHost(func(s *state.Step) (*state.Event, error) {
		h.waiters.wake([]string{inboxTopic(agent)})
		for _, d := range s.OpenDispatches(agent) {
			if d.Spec == "" {
				h.mu.Later(func() { h.reportFor(d.DispatchID, failure(errGone)) })
			}
		}
		return s.Leave(agent), nil
	})
}

// A channel's timer may be late, since readers see its expiry without the event.
func (h *Hub) armChannelExpiry(id string) {
	h.armExpiry("channel "+id, forever,
		func(s *state.State) time.Time { return s.Channels[id].ExpiresAt },
		func(s *state.Step) (*state.Event, error) { return s.Expire(id), nil })
}

// A dispatch's timer looks at the clock each minute, since timers stand still in a sleep.
func (h *Hub) armDispatchExpiry(id string) {
	h.armExpiry("dispatch "+id, time.Minute,
		func(s *state.State) time.Time { return s.Dispatches[id].ExpiresAt },
		func(s *state.Step) (*state.Event, error) { return s.ExpireDispatch(id) })
}

// armExpiry keeps one timer under a key, for as long as the durable state has a time for it.
func (h *Hub) armExpiry(key string, longest time.Duration, when func(*state.State) time.Time, expire decision) {
	at := when(h.store.durable)
	switch cancel := h.expiry[key]; {
	case at.IsZero() && cancel != nil:
		cancel()
		delete(h.expiry, key)
	case !at.IsZero() && cancel == nil && !h.draining:
		h.expiry[key] = h.env.After(min(max(0, at.Sub(h.env.Now())), longest), func() {
			h.mutateAsHost(func(s *state.Step) (*state.Event, error) {
				if s.Now.Before(at) {
					delete(h.expiry, key)
					h.armExpiry(key, longest, when, expire)
				}
				return expire(s)
			})
		})
	}
}
