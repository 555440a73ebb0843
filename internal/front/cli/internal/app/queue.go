package app

import (
	"fmt"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// PauseNotice says why a session's queue is paused, and how to resume it.
func (a *App) PauseNotice(session protocol.Session, queue protocol.Queue) string {
	why := "by hand"
	if queue.PausedBy == protocol.PausedByFailure {
		why = "because a turn failed or was cut short"
	}
	label, goOn := format.SessionLabel(session), "to go on"
	if !queue.PausedUntil.IsZero() {
		why, goOn = why+turntext.Until(queue.PausedUntil), "to go on now"
	}
	return fmt.Sprintf("the queue of %s is paused %s; %s: %s", label, why, goOn, a.CommandLine("queue", "resume", "-s", label))
}

// PrintRetracted prints a line for each message that was taken out of a queue.
func (a *App) PrintRetracted(result protocol.QueueRetractResult) error {
	for _, entry := range result.Retracted {
		if err := a.Printf("retracted %s: %s", turntext.ShortID(entry.MessageID), format.Entry(entry)); err != nil {
			return err
		}
	}
	if result.Truncated {
		a.Notef("more cards were retracted than one answer can list; their mail stays, and the ledger has them all")
	}
	return nil
}
