package report

import (
	"fmt"
	"slices"

	"github.com/runtimehost/runtime-host/internal/offline/ledger"
)

// crash is a host's unclean end.
type crash struct {
	Epoch string `json:"epoch"`
	// At is the time of the last event before the crash: no file shows the moment itself.
	At instant `json:"at"`
	// Recovered is the first event of a later host, or zero if none has come yet.
	Recovered instant `json:"recovered,omitzero"`
	// Torn are the half-written lines that it left.
	Torn []string `json:"torn"`
}

// findCrash looks for a crash that no host has followed, else for the last one
// that left a turn open. Any other leaves no trace once a new host has started.
func (r *Report) findCrash(root *ledger.Root) {
	var dead *epoch
	for _, e := range r.Epochs {
		if e.Crashed {
			dead = e
		}
	}
	pending := slices.ContainsFunc(r.Lanes, func(l *lane) bool { return l.openTurn() != nil && l.openTurn().Cut != "" }) && !root.Live
	if root.Host != nil && !root.Live {
		pending = true
		if dead = r.epochs[root.Host.HostEpoch]; dead == nil { // it recorded nothing in these logs
			dead = &epoch{ID: root.Host.HostEpoch}
			for _, e := range r.Epochs {
				dead.Last = max(dead.Last, e.Last)
			}
		}
		dead.Crashed = true
	}
	if dead == nil {
		return
	}
	r.Crash = &crash{Epoch: dead.ID, At: dead.Last, Torn: []string{}}
	if !pending {
		r.Crash.Recovered = dead.recovered
	}
	if hub := r.hub; hub != nil && hub.End.Torn > 0 && !root.Live {
		r.Crash.Torn = append(r.Crash.Torn, fmt.Sprintf("%s:%d (%d bytes)", hub.File(hub.End.Position), hub.End.Line(), hub.End.Torn))
	}
	for _, l := range r.Lanes {
		if l.torn.Torn > 0 {
			r.Crash.Torn = append(r.Crash.Torn, fmt.Sprintf("%s (%d bytes)", l.where(l.torn.Position), l.torn.Torn))
		} else if seq, wrote := l.lastSeq[dead]; wrote {
			if file, saved := l.log.SavedTorn(seq + 1); saved {
				r.Crash.Torn = append(r.Crash.Torn, file)
			}
		}
	}
}
