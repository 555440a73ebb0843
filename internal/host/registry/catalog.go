package registry

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/runtimehost/runtime-host/internal/host/registry/catalogfile"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// catalog holds every session's summary and name.
type catalog struct {
	auditing     sync.Mutex
	complete     atomic.Bool
	blockRecords int
	saving       sync.Mutex // guards file
	file         *catalogfile.File

	mu       sync.Mutex
	entries  map[string]*entry
	order    []*entry // the same, by place
	names    map[string]string
	claims   map[string]*claim // by name
	dropped  map[string]bool   // during the audit, which must not bring them back
	removed  []place           // of the latest to go
	watchers []*func(sessionID string)
	setAlarm func(sessionID string, at time.Time)

	resting    map[string]bool // idle sessions whose records are in no block yet
	unsaved    map[string]bool // sessions that have changed since the file was written
	hasRemoved bool            // the file may still name a session that is gone
	armed      bool
}

func (c *catalog) put(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.entries[e.sessionID]; old == nil || old.end != e.end || old.damaged != e.damaged {
		c.store(e)
		c.unsaved[e.sessionID] = true
		c.notify(e.sessionID)
	}
}

// putIfUnknown adds an entry that the audit found, unless the session has been entered or removed meanwhile.
func (c *catalog) putIfUnknown(e *entry) {
	c.mu.Lock()
	if c.entries[e.sessionID] == nil && !c.dropped[e.sessionID] {
		c.store(e)
	}
	c.mu.Unlock()
	c.rest(e.sessionID)
}

func (c *catalog) store(e *entry) {
	c.rename(c.entries[e.sessionID], e)
	c.set(e)
	c.setAlarm(e.sessionID, e.nextAt)
}

// set keeps entries and order in step.
func (c *catalog) set(e *entry) {
	if old := c.entries[e.sessionID]; old != nil && old.compare(e.place) != 0 { // a damaged first line has no time
		c.unset(old)
	}
	if at, found := c.search(e.place); found {
		c.order[at] = e
	} else {
		c.order = slices.Insert(c.order, at, e)
	}
	c.entries[e.sessionID] = e
	delete(c.resting, e.sessionID)
}

func (c *catalog) unset(e *entry) {
	at, _ := c.search(e.place)
	c.order = slices.Delete(c.order, at, at+1)
	delete(c.entries, e.sessionID)
}

// finish ends the audit, which says whether the file names sessions that are gone.
func (c *catalog) finish(hasRemoved bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropped, c.hasRemoved = nil, c.hasRemoved || hasRemoved
	c.complete.Store(true)
}

func (c *catalog) drop(sessionID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[sessionID]; e != nil {
		c.unset(e)
		if c.keepPlace(e); c.names[e.name] == sessionID {
			delete(c.names, e.name)
		}
	}
	delete(c.resting, sessionID)
	delete(c.unsaved, sessionID)
	c.setAlarm(sessionID, time.Time{})
	maps.DeleteFunc(c.claims, func(_ string, held *claim) bool { return held.sessionID == sessionID })
	if !c.complete.Load() {
		if c.dropped == nil {
			c.dropped = map[string]bool{}
		}
		c.dropped[sessionID] = true
	}
	c.hasRemoved = true
	c.notify(sessionID)
}

func (c *catalog) notify(sessionID string) {
	for _, changed := range c.watchers {
		(*changed)(sessionID)
	}
}

func (c *catalog) named(name string) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	id, found := c.names[name]
	return id, found
}

// entry is nil for a session that is not known.
func (c *catalog) entry(sessionID string) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[sessionID]
}

func (c *catalog) summary(sessionID string) (protocol.Summary, bool) {
	if e := c.entry(sessionID); e != nil {
		return new(unpacker).summary(e), true
	}
	return protocol.Summary{}, false
}

// Named returns the id of the session that has a name.
func (g *Registry) Named(name string) (string, error) {
	if err := g.Audit(); err != nil {
		return "", err
	}
	id, found := g.catalog.named(name)
	if !found {
		return "", protocol.Errorf(protocol.ErrNotFound, "no session is named %q; session.list shows those that exist", name)
	}
	return id, nil
}

// Summary returns a session's summary without loading the session.
func (g *Registry) Summary(sessionID string) (summary protocol.Summary, found bool, err error) {
	if err := g.Audit(); err != nil {
		return summary, false, err
	}
	summary, found = g.catalog.summary(sessionID)
	return summary, found, nil
}

// HasTurnOn reports whether a session is known to have a turn that has not ended. It waits for no audit.
func (g *Registry) HasTurnOn(sessionID string) bool {
	e := g.catalog.entry(sessionID)
	return e != nil && e.hasTurnOn
}

// Details returns a summary with its whole session, which it loads. One that is damaged or gone is left as it is.
func (g *Registry) Details(summary protocol.Summary) (protocol.Summary, error) {
	if summary.Session.State == protocol.StateDamaged {
		return summary, nil
	}
	s, err := g.Acquire(summary.Session.SessionID)
	if errors.Is(err, protocol.ErrNotFound) || errors.Is(err, protocol.ErrSessionDamaged) {
		return summary, nil
	} else if err != nil {
		return summary, err
	}
	defer s.Release()
	s.View(func(durable *session.State, _ storage.Position) {
		summary = durable.Summary()
		summary.Session = durable.Session
	})
	return summary, nil
}

// Watch calls changed whenever a session is created or removed, or its summary
// changes. Locks are held meanwhile, so it may only take note and wake someone.
func (g *Registry) Watch(changed func(sessionID string)) (cancel func()) {
	c := &g.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers = append(c.watchers, &changed)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.watchers = slices.DeleteFunc(c.watchers, func(w *func(string)) bool { return w == &changed })
	}
}
