package registry

import (
	"errors"

	"github.com/runtimehost/runtime-host/protocol"
)

// claim holds a name for a session from the moment that taking it is decided until that is durable.
type claim struct {
	sessionID string
	pending   int
	// inDoubt is set by a failed write, which a crash could still bring to light. A retry settles it.
	inDoubt bool
}

// claimName refuses a name that another session has or is about to have.
// Release takes the outcome of the write, and follows the catalog's hearing of it.
func (c *catalog) claimName(name, sessionID string) (release func(error), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.claims[name]
	owner, taken := c.names[name]
	if held != nil && (!taken || owner == sessionID) {
		owner, taken = held.sessionID, true
	}
	if taken && owner != sessionID {
		return nil, protocol.Errorf(protocol.ErrAlreadyExists, "the name %q belongs to the session %s; use that session, remove it, or choose another name", name, owner)
	}
	if held == nil {
		held = &claim{sessionID: sessionID}
		c.claims[name] = held
	}
	held.pending++
	return func(outcome error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		held.inDoubt = errors.Is(outcome, protocol.ErrStorageFailed) || held.inDoubt && outcome != nil
		if held.pending--; held.pending == 0 && !held.inDoubt && c.claims[name] == held {
			delete(c.claims, name)
		}
	}, nil
}

// rename keeps the table of names in step with an entry that replaces another, or nil.
func (c *catalog) rename(old, now *entry) {
	id, name := now.sessionID, now.name
	if old != nil && c.names[old.name] == id {
		delete(c.names, old.name)
	}
	// A damaged session is listed under its first name, which may have passed to another since.
	if _, taken := c.names[name]; name != "" && (!taken || !now.damaged) {
		c.names[name] = id
	}
}

// ClaimName implements [runner.Observer].
func (h *handle) ClaimName(name string) (release func(error), err error) {
	return h.g.catalog.claimName(name, h.id)
}
