package ledger

import (
	"context"
	"errors"
	"os"
	"time"

	hubstate "github.com/runtimehost/runtime-host/internal/host/hub/state"
	"github.com/runtimehost/runtime-host/storage"
)

// A pruning writes a new log, renames hubDir to oldHubDir, and gives the new one its name.
const (
	hubDir    = "hub"
	oldHubDir = "hub.old"
)

// ErrPruned means that a live host replaced the hub's log while it was being read.
var ErrPruned = errors.New("the hub's log was pruned while it was read; try again")

// Hub names the hub's log, if the root has one.
func (r *Root) Hub() (Log, bool) {
	// The third look is for a pruning that finishes between the first two.
	for _, folder := range []string{hubDir, oldHubDir, hubDir} {
		log := Log{Folder: folder, root: r}
		if info, err := os.Stat(log.dir().Path); err == nil {
			log.identity = info
			return log, true
		}
	}
	return Log{}, false
}

func (l Log) replaced() bool {
	info, err := os.Stat(l.dir().Path)
	return errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(info, l.identity)
}

// HubEvent decodes a line of the hub's log.
func (l Line) HubEvent() (*hubstate.Event, error) {
	e, err := hubstate.Decode(l.JSON)
	if err != nil {
		return nil, l.log.damage(l.Position, "not an event: "+err.Error())
	}
	return e, nil
}

// pruningPoll is how often a follower checks that the hub's log is still the same one.
const pruningPoll = 250 * time.Millisecond

// followHub goes on in the new log after a pruning, with the line that records it.
func (l Log) followHub(ctx context.Context, from storage.Position, visit func(Line) error) error {
	for {
		same, stop := context.WithCancel(ctx)
		go func(l Log) {
			defer stop()
			for same.Err() == nil && !l.replaced() {
				time.Sleep(pruningPoll)
			}
		}(l)
		err := l.follow(same, from, visit)
		if stop(); ctx.Err() != nil || !l.replaced() {
			return err
		}
		var ok bool
		if l, ok = l.root.Hub(); !ok {
			return errors.New("the hub's log is gone")
		}
		from = storage.Position{}
		end, _ := l.Read(func(line Line) error { // following meets any error again
			if line.Is(string(hubstate.Pruned)) {
				from = line.Position
			}
			return nil
		})
		if from.Seq == 0 {
			from = end.Position
		}
	}
}
