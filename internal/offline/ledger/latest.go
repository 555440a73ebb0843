package ledger

import (
	"encoding/json"
	"time"

	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

func (r *Root) session(id string, c catalog) Log {
	log := r.Ledger(id)
	first, ok := log.eventAt(storage.Start())
	created, creates := first.Body.(*protocol.SessionCreated)
	if !ok || !creates {
		log.Session.State = protocol.StateDamaged
		return log
	}
	if log.cached = c.summaryOf(log); log.cached != nil {
		log.Session = log.cached.Session
	} else {
		log.Session = log.latestOptions(created.Session)
	}
	s := &log.Session
	s.SessionID = id // a folder that was copied by hand still goes by its name
	s.State, s.Resident, s.Agent, s.Metadata = created.Session.State, false, nil, nil
	return log
}

// latestOptions reads on from the checkpoint, if one matches. It reads past damage, as a
// checkpoint does, so that a damaged session goes by the name under which people know it.
func (l Log) latestOptions(created protocol.Session) protocol.Session {
	var saved struct{ Session protocol.Session }
	state, from, err := journal.ReadCheckpoint(l.dir())
	if err != nil || json.Unmarshal(state, &saved) != nil {
		saved.Session, from = created, storage.Start()
	}
	snapshot := protocol.Snapshot{Session: saved.Session}
	l.salvage(from, func(line Line) bool {
		return line.Is("session_updated") || snapshot.Session.Archived && (line.Is("message_queued") || line.Is("turn_admitted"))
	}, func(e protocol.Event) { snapshot.Apply(e) })
	return snapshot.Session
}

// settleNames leaves a name to the sound one of the sessions that seem to have it.
// The others gave it up in a line that is now damaged.
func settleNames(logs []Log) {
	holders := map[string]int{}
	for _, log := range logs {
		holders[log.Session.Name]++
	}
	for i, log := range logs {
		if name := log.Session.Name; name != "" && holders[name] > 1 && log.Survey(nil).Err != nil {
			logs[i].Session.Name = ""
			holders[name]--
		}
	}
}

// Summary is what a host would list for the session.
func (l Log) Summary() protocol.Summary {
	if l.cached != nil {
		return *l.cached
	}
	state, err := l.fold()
	if err != nil || l.Session.State == protocol.StateDamaged {
		l.Session.State = protocol.StateDamaged
		return protocol.Summary{Session: l.Session}
	}
	return state.Summary()
}

// Summaries is [Log.Summary] for each of some logs. Their root's OnRead may be called by several goroutines at once.
func Summaries(logs []Log) []protocol.Summary { return inParallel(logs, Log.Summary) }

// Schedules are those that a host would list for the session. A damaged one has none.
func (l Log) Schedules() []protocol.Schedule {
	if l.cached != nil && l.cached.Schedules == 0 {
		return nil
	}
	state, err := l.fold()
	if err != nil {
		return nil
	}
	return state.ListSchedules(time.Now())
}

func (l Log) fold() (*session.State, error) {
	state, from := l.restore()
	_, err := l.ReadFrom(from, func(line Line) error {
		e, err := line.Outline()
		if err == nil {
			state.Apply(e)
		}
		return err
	})
	return state, err
}
