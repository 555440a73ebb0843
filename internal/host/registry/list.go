package registry

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// keptPlaces is how many removed sessions, at least, a list can still go on after.
const keptPlaces = 1 << 14

// place is where a session stands in a list: the oldest is first.
type place struct {
	createdAt time.Time
	sessionID string
}

func (p place) compare(other place) int {
	return cmp.Or(p.createdAt.Compare(other.createdAt), cmp.Compare(p.sessionID, other.sessionID))
}

func sortByPlace(entries []*entry) {
	slices.SortFunc(entries, func(a, b *entry) int { return a.compare(b.place) })
}

func (c *catalog) search(p place) (at int, found bool) {
	return slices.BinarySearchFunc(c.order, p, (*entry).compare)
}

// inOrder returns the entries of some sessions. The lock is held.
func (c *catalog) inOrder(sessions map[string]bool) (entries []*entry) {
	for id := range sessions {
		entries = append(entries, c.entries[id])
	}
	sortByPlace(entries)
	return entries
}

// keepPlace serves a client that removes the sessions of one page before it asks for the next.
func (c *catalog) keepPlace(removed *entry) {
	if len(c.removed) == 2*keptPlaces {
		c.removed = slices.Delete(c.removed, 0, keptPlaces)
	}
	c.removed = append(c.removed, removed.place)
}

// after returns the entries that follow a session's, or with no id all.
func (c *catalog) after(sessionID string) (_ []*entry, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	from := 0
	if e := c.entries[sessionID]; e != nil {
		from, _ = c.search(e.place)
		from++
	} else if at := slices.IndexFunc(c.removed, func(p place) bool { return p.sessionID == sessionID }); at >= 0 {
		from, _ = c.search(c.removed[at])
	} else if sessionID != "" {
		return nil, false
	}
	return slices.Clone(c.order[from:]), true
}

// SummariesAfter yields the summaries of the sessions that follow one, oldest first. With no id it yields all.
func (g *Registry) SummariesAfter(sessionID string) (iter.Seq[protocol.Summary], error) {
	if err := g.Audit(); err != nil {
		return nil, err
	}
	entries, found := g.catalog.after(sessionID)
	if !found {
		return nil, protocol.Errorf(protocol.ErrNotFound, "afterSessionId: there is no session %s; go on after an earlier one, or start again", sessionID)
	}
	return summariesOf(entries), nil
}

// Family returns the summaries of a session's topmost ancestor, unless that is gone, and of all below it, oldest first.
func (g *Registry) Family(sessionID string) ([]protocol.Summary, error) {
	if err := g.Audit(); err != nil {
		return nil, err
	}
	return slices.Collect(summariesOf(g.catalog.family(sessionID))), nil
}

func (c *catalog) family(id string) []*entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.entries[id] != nil && c.entries[id].parentID != "" {
		id = c.entries[id].parentID
	}
	children := map[string][]*entry{}
	for _, e := range c.order {
		if e.parentID != "" {
			children[e.parentID] = append(children[e.parentID], e)
		}
	}
	family := children[id]
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i].sessionID]...)
	}
	if top := c.entries[id]; top != nil {
		family = append(family, top)
	}
	sortByPlace(family)
	return family
}

// Schedules is schedule.list for the whole root.
func (g *Registry) Schedules() ([]protocol.Schedule, error) {
	if err := g.Audit(); err != nil {
		return nil, err
	}
	entries, _ := g.catalog.after("")
	var all []protocol.Schedule
	for _, e := range entries {
		if !e.hasSchedules {
			continue
		}
		if s, err := g.Acquire(e.sessionID); err == nil {
			all = append(all, s.Schedules()...)
			s.Release()
		} else if !errors.Is(err, protocol.ErrNotFound) && !errors.Is(err, protocol.ErrSessionDamaged) {
			return nil, err
		}
	}
	return all, nil
}
