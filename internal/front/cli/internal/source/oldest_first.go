package source

import (
	"context"
	"iter"
	"slices"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/protocol"
)

// TurnsUpTo yields a session's turns from its first to a given one, as it reads the ledger.
func TurnsUpTo(ctx context.Context, a *app.App, src Source, last protocol.ListedTurn) iter.Seq2[TurnWithMessage, error] {
	return func(yield func(TurnWithMessage, error) bool) {
		var turn TurnWithMessage
		err := scan(ctx, a, src, last.SessionID, 0, []string{"turn_admitted", "turn_ended"}, func(e protocol.Event) bool {
			if ended, ok := e.Body.(*protocol.TurnEnded); ok {
				turn.Turn = ended.Turn
				return yield(turn, nil)
			}
			if turn = withAdmission(protocol.ListedTurn{FirstSeq: e.Seq}, e); e.Seq < last.FirstSeq {
				return true
			}
			turn.ListedTurn = last // it may not have ended, and what follows it may not be synced
			yield(turn, nil)
			return false
		})
		if err != nil {
			yield(TurnWithMessage{}, err)
		}
	}
}

// scan passes the events of some types after a seq to visit, until that returns false.
// Where the files are at hand it reads those, and decodes nothing else.
func scan(ctx context.Context, a *app.App, src Source, sessionID string, afterSeq int64, types []string, visit func(protocol.Event) bool) error {
	if a.SSH == "" {
		files, err := openFiles(a)
		if err != nil {
			return err
		}
		return files.read(sessionID, afterSeq+1, func(line ledger.Line) (bool, error) {
			if err := ctx.Err(); err != nil || !slices.ContainsFunc(types, line.Is) {
				return true, err
			}
			event, err := line.Event()
			return err == nil && visit(event), err
		})
	}
	for {
		page, err := src.Events(ctx, protocol.SessionEventsInput{SessionID: sessionID, AfterSeq: afterSeq})
		for _, event := range page.Events {
			if afterSeq = event.Seq; slices.Contains(types, event.Type()) && !visit(event) {
				return nil
			}
		}
		if err != nil || !page.More {
			return err
		}
	}
}
