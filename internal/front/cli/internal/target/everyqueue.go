package target

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/protocol"
)

// atOnce is how many sessions are changed side by side, since each change waits for its own sync.
const atOnce = 32

// ChangeEach applies a change to sessions, beginning them in order, and returns those that it changed.
// It goes on after a failure, and passes over a session that was removed meanwhile.
func ChangeEach(summaries []protocol.Summary, change func(sessionID string) error) (changed []protocol.Summary, err error) {
	results := make([]error, len(summaries))
	places := make(chan struct{}, atOnce)
	var all sync.WaitGroup
	for i, s := range summaries {
		places <- struct{}{}
		all.Go(func() {
			results[i] = change(s.Session.SessionID)
			<-places
		})
	}
	all.Wait()
	failed := 0
	for i, s := range summaries {
		if results[i] == nil {
			changed = append(changed, s)
		} else if !errors.Is(results[i], protocol.ErrNotFound) {
			if failed++; err == nil {
				err = fmt.Errorf("%s: %w", format.SessionLabel(s.Session), results[i])
			}
		}
	}
	if failed > 1 {
		err = fmt.Errorf("%w; and %d more", err, failed-1)
	}
	return changed, err
}

// Pause is the request that lets a session start nothing more: no queued message and, if the host can, no admitted turn.
func Pause(host protocol.Accepted, sessionID string) protocol.QueuePauseInput {
	return protocol.QueuePauseInput{SessionID: sessionID, HoldTurn: slices.Contains(host.Features, protocol.FeatureScheduling)}
}
