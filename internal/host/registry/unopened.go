package registry

import (
	"errors"
	"io"
	"time"

	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/storage"
)

// readEntry folds a ledger without writing, for a session that can't be opened now, as on a full disk.
func (g *Registry) readEntry(sessionID string) (*entry, bool) {
	reader := g.Host.Dir(g.path("sessions", sessionID)).NewReader(storage.Start())
	defer reader.Close()
	var state session.State
	for {
		record, err := reader.Next()
		if err != nil {
			return unverifiedEntry(state.Summary()), errors.Is(err, io.EOF) && state.Session.SessionID == sessionID
		}
		event, err := runner.Codec.Decode(record)
		if err != nil {
			return nil, false
		}
		state.Apply(event)
	}
}

// markDamaged lists a known session as damaged, until it can be opened again.
func (c *catalog) markDamaged(sessionID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.entries[sessionID]; old != nil && !old.damaged {
		c.set(damagedEntry(new(unpacker).summary(old).Session))
		c.unsaved[sessionID] = true
		c.setAlarm(sessionID, time.Time{})
		c.notify(sessionID)
	}
}
