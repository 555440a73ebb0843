package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
)

// errNoIndex is the answer of a host that is too old for turn.find.
var errNoIndex = errors.New("the host can't find turns by their ids")

// TurnsNamed is turn.find, also for a very short start of a turn's id, and on an older host.
func TurnsNamed(ctx context.Context, src Source, sessionID, ref string) ([]protocol.FoundTurn, error) {
	found, err := src.find(ctx, protocol.TurnFindInput{SessionID: sessionID, IDPrefix: ref})
	switch {
	case ref == "":
		return nil, nil
	case errors.Is(err, errNoIndex):
		return searchTurns(ctx, src, sessionID, ref, true)
	case errors.Is(err, protocol.ErrInvalidRequest): // no id has such characters
		return nil, nil
	case err == nil && len(found.Turns) == 0 && len(ref) < protocol.MinIDPrefix:
		return searchTurns(ctx, src, sessionID, ref, false)
	}
	return found.Turns, err
}

// RecentTurns is how many of a session's last turns are preferred when the start of an id fits several.
const RecentTurns = 50

// searchTurns goes back through the turns, no further than it takes to tell what ref means.
// With noIndex it also looks at whole ids and at messages.
func searchTurns(ctx context.Context, src Source, sessionID, ref string, noIndex bool) (found []protocol.FoundTurn, _ error) {
	var wholeID string
	if host, live := src.(Host); live && noIndex {
		turn, _ := host.QueryTurn(ctx, sessionID, ref) // not every ref is a whole id
		message, _ := host.QueryMessage(ctx, sessionID, ref)
		wholeID = cmp.Or(turn.TurnID, message.TurnID)
	}
	byMessage := noIndex && wholeID == "" && len(ref) >= protocol.MinIDPrefix && (!protocol.IsUUID(ref) || ref != strings.ToLower(ref))
	seen := 0
	for turn, err := range Turns(ctx, src, sessionID) {
		full := TurnWithMessage{ListedTurn: turn}
		if err == nil && byMessage {
			full, err = WithMessage(ctx, src, turn)
		}
		match := protocol.FoundTurn{ListedTurn: turn, MessageID: full.MessageID}
		switch {
		case err != nil:
			return nil, err
		case turn.TurnID == wholeID:
			return []protocol.FoundTurn{match}, nil
		case wholeID == "" && (session.HasIDPrefix(turn.TurnID, ref) || session.HasIDPrefix(full.MessageID, ref)):
			found = append(found, match)
		}
		if seen++; seen == RecentTurns && len(found) > 0 || seen > RecentTurns && len(found) > 1 {
			break
		}
	}
	return found, nil
}

// IndexedTurn finds a turn by its whole id. It is empty if that is not to be had at once.
func IndexedTurn(ctx context.Context, src Source, sessionID, turnID string) (turn protocol.FoundTurn) {
	found, _ := src.find(ctx, protocol.TurnFindInput{SessionID: sessionID, IDPrefix: turnID})
	if len(found.Turns) == 1 {
		turn = found.Turns[0]
	}
	return turn
}

func (h Host) find(ctx context.Context, in protocol.TurnFindInput) (protocol.TurnFindResult, error) {
	if !slices.Contains(h.Host().Features, protocol.FeatureTurnFind) {
		return protocol.TurnFindResult{}, errNoIndex
	}
	return h.FindTurns(ctx, in.SessionID, in.IDPrefix)
}
