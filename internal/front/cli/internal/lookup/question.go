package lookup

import (
	"context"
	"errors"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/protocol"
)

// Question is a request for permission, and the session that it is in.
type Question struct {
	protocol.Interaction
	Session protocol.Session
}

// WaitingForUser lists the sessions whose turns wait for an answer.
func WaitingForUser(summaries []protocol.Summary) (sessions []protocol.Session) {
	for _, summary := range summaries {
		if summary.Turn != nil && summary.Turn.Status == protocol.StatusWaitingForUser {
			sessions = append(sessions, summary.Session)
		}
	}
	return sessions
}

// Questions lists the open requests of sessions. It passes over a session that has been removed.
func Questions(ctx context.Context, src source.Source, sessions []protocol.Session) (questions []Question, err error) {
	for _, session := range sessions {
		snapshot, err := src.Snapshot(ctx, ExactQuery(session.SessionID))
		if err != nil && !errors.Is(err, protocol.ErrNotFound) {
			return nil, err
		}
		for _, interaction := range snapshot.Interactions {
			questions = append(questions, Question{interaction, session})
		}
	}
	return questions, nil
}
