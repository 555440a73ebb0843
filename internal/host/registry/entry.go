package registry

import (
	"encoding/json"
	"time"

	"github.com/runtimehost/runtime-host/internal/host/registry/catalogfile"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// entry is a session in the catalog. It is replaced, never changed. Its fields are
// those that sessions are found by; the rest is in its record, which an [unpacker] reads.
type entry struct {
	place
	name, parentID string
	end            storage.Position
	nextAt         time.Time

	// The record is either at hand, or one of a block's.
	record  *catalogfile.Record
	block   *block
	inBlock int32

	damaged, hasWork, hasTurnOn, hasSchedules bool
}

func newEntry(r *catalogfile.Record) *entry {
	s := &r.Session
	return &entry{
		place: place{s.CreatedAt, s.SessionID}, name: s.Name, parentID: s.ParentSessionID, end: r.End, nextAt: r.NextAt, record: r,
		damaged: s.State == protocol.StateDamaged, hasWork: r.HasWork, hasTurnOn: r.Turn != nil && !r.Turn.Status.Ended(), hasSchedules: r.Schedules > 0,
	}
}

// outline makes an entry with no record from a record's JSON, of which it decodes only what [newEntry] reads.
func outline(text []byte) (*entry, error) {
	var part struct {
		Session struct {
			SessionID, Name, ParentSessionID string
			State                            protocol.SessionState
			CreatedAt                        time.Time
		}
		Turn      *struct{ Status protocol.TurnStatus }
		Schedules int
		NextAt    time.Time
		End       storage.Position
		HasWork   bool
	}
	err := json.Unmarshal(text, &part)
	s := part.Session
	return &entry{
		place: place{s.CreatedAt, s.SessionID}, name: s.Name, parentID: s.ParentSessionID, end: part.End, nextAt: part.NextAt,
		damaged: s.State == protocol.StateDamaged, hasWork: part.HasWork, hasTurnOn: part.Turn != nil && !part.Turn.Status.Ended(), hasSchedules: part.Schedules > 0,
	}, err
}

func entryOf(state *session.State, end storage.Position) *entry {
	return newEntry(&catalogfile.Record{Summary: state.Summary(), End: end, HasWork: state.HasWork()})
}

// unverifiedEntry counts as having work, so that no later host takes it from the cache.
func unverifiedEntry(summary protocol.Summary) *entry {
	return newEntry(&catalogfile.Record{Summary: summary, HasWork: true})
}

func damagedEntry(shown protocol.Session) *entry {
	shown.State = protocol.StateDamaged
	return unverifiedEntry(protocol.Summary{Session: shown})
}
