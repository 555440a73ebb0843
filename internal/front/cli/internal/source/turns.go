package source

import (
	"context"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/protocol"
)

// EventAt reads one event.
func EventAt(ctx context.Context, src Source, sessionID string, seq int64) (protocol.Event, error) {
	page, err := src.Events(ctx, protocol.SessionEventsInput{SessionID: sessionID, AfterSeq: seq - 1, Limit: 1})
	if err != nil || len(page.Events) == 0 {
		return protocol.Event{}, err
	}
	return page.Events[0], nil
}

// LastTurns lists a session's last n turns, newest first.
func LastTurns(ctx context.Context, src Source, sessionID string, n int) ([]protocol.ListedTurn, error) {
	turns := []protocol.ListedTurn{}
	in := protocol.TurnListInput{SessionID: sessionID, Limit: n}
	for in.Limit > 0 {
		page, err := src.turns(ctx, in)
		turns = append(turns, page.Turns...)
		if err != nil || !page.More || len(page.Turns) == 0 {
			return turns, err
		}
		in.BeforeTurnID, in.Limit = turns[len(turns)-1].TurnID, n-len(turns)
	}
	return turns, nil
}

// FirstTurnID is empty for a session that has had no turn of its own.
func FirstTurnID(ctx context.Context, src Source, sessionID string) (string, error) {
	for in := (protocol.SessionEventsInput{SessionID: sessionID, Limit: 256}); ; {
		page, err := src.Events(ctx, in)
		for _, event := range page.Events {
			if admitted, ok := event.Body.(*protocol.TurnAdmitted); ok {
				return admitted.TurnID, nil
			}
			in.AfterSeq = event.Seq
		}
		if err != nil || !page.More {
			return "", err
		}
	}
}

// TurnWithMessage is a turn and the message that started it.
type TurnWithMessage struct {
	protocol.ListedTurn
	MessageID string           `json:"messageId"`
	Content   protocol.Content `json:"content"`
	// Undone is set by [MarkUndone].
	Undone bool `json:"undone,omitzero"`
	protocol.Cause
	// SessionName is set in a list of several sessions' turns.
	SessionName string `json:"sessionName,omitzero"`
}

// WithMessage reads the message that started a turn.
func WithMessage(ctx context.Context, src Source, turn protocol.ListedTurn) (TurnWithMessage, error) {
	event, err := EventAt(ctx, src, turn.SessionID, turn.FirstSeq)
	return withAdmission(turn, event), err
}

func withAdmission(turn protocol.ListedTurn, event protocol.Event) TurnWithMessage {
	full := TurnWithMessage{ListedTurn: turn}
	if admitted, ok := event.Body.(*protocol.TurnAdmitted); ok && len(admitted.SourceMessages) > 0 {
		full.MessageID, full.Content = admitted.UserMessageID, admitted.SourceMessages[0].Content
		full.Cause = admitted.SourceMessages[0].Cause
	}
	return full
}

// RunningMessage is the start of a turn's message, for a remark. It is empty if that is not to be had.
func RunningMessage(ctx context.Context, src Source, turn protocol.Turn) string {
	last, _ := LastTurns(ctx, src, turn.SessionID, 1)
	if len(last) == 0 || last[0].TurnID != turn.TurnID {
		return ""
	}
	full, _ := WithMessage(ctx, src, last[0])
	return format.Content(full.Content)
}
