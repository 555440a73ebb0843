package source

import (
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/protocol"
)

// Retraction finds the retracted message whose id is ref or else, from [protocol.MinIDPrefix] characters on,
// the newest whose id starts so. The event is nil if there is none, or if the root's files are on another machine.
func Retraction(a *app.App, src Source, sessionID, ref string) (messageID string, by *protocol.QueueRetracted, err error) {
	if a.SSH != "" {
		return "", nil, nil
	}
	files, isFiles := src.(fileSource)
	if !isFiles {
		if files, err = openFiles(a); err != nil {
			return "", nil, err
		}
		defer files.Close()
	}
	err = files.withPast(sessionID, func(past *ledger.Past) error {
		for event, err := range past.NewestFirst(session.RetractionKey(ref)) {
			if err != nil {
				return err
			}
			body := event.Body.(*protocol.QueueRetracted) // nothing else has such a key
			for _, entry := range body.Retracted {
				if entry.MessageID == ref {
					messageID, by = ref, body
					return nil
				} else if by == nil && len(ref) >= protocol.MinIDPrefix && session.HasIDPrefix(entry.MessageID, ref) {
					messageID, by = entry.MessageID, body
				}
			}
		}
		return nil
	})
	return messageID, by, err
}
