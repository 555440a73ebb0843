package lookup

import (
	"context"
	"errors"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/protocol"
)

// Question is a request for permission or a question, and the session that it is in.
type Question struct {
	protocol.Interaction
	Session protocol.Session
}

// Asking picks the sessions that wait for an answer, in a turn or between two.
func Asking(summaries []protocol.Summary) (asking []protocol.Summary) {
	for _, summary := range summaries {
		// A host of the first release leaves Asking empty.
		if summary.Asking != "" || summary.Turn != nil && summary.Turn.Status == protocol.StatusWaitingForUser {
			asking = append(asking, summary)
		}
	}
	return asking
}

// SessionsOf lists the sessions of summaries.
func SessionsOf(summaries []protocol.Summary) (sessions []protocol.Session) {
	for _, summary := range summaries {
		sessions = append(sessions, summary.Session)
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
		for _, interaction := range snapshot.OpenInteractions() {
			questions = append(questions, Question{interaction, session})
		}
	}
	return questions, nil
}
