package source

import (
	"cmp"
	"context"
	"slices"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// Changes returns what a turn that has a record did to the files.
func Changes(ctx context.Context, a *app.App, src Source, turn protocol.Turn) (protocol.TurnChangesResult, error) {
	host, live := src.(Host)
	if !live {
		return src.(fileSource).root.Ledger(turn.SessionID).Changes(ctx, *turn.Changes)
	}
	if err := connect.RequireFeature(ctx, a, host.Client, protocol.FeatureWorkspaces, "'diff'"); err != nil {
		return protocol.TurnChangesResult{}, err
	}
	return host.ReadTurnChanges(ctx, turn.SessionID, turn.TurnID)
}

// Undos are a session's undos and redos, oldest first.
type Undos []*protocol.UndoFinished

// Last is a turn's latest, or nil.
func (u Undos) Last(turnID string) *protocol.UndoFinished {
	for _, undo := range slices.Backward(u) {
		if undo.TurnID == turnID {
			return undo
		}
	}
	return nil
}

// Undone reports whether a turn's changes have been taken back.
func (u Undos) Undone(turnID string) bool {
	last := u.Last(turnID)
	return last != nil && turntext.LeavesUndone(last)
}

// UndosOf lists the undos that may concern some turns of one session.
func UndosOf(ctx context.Context, a *app.App, src Source, turns ...protocol.ListedTurn) (Undos, error) {
	var oldest protocol.ListedTurn
	for _, turn := range turns {
		if turntext.HasChanges(turn.Turn) && (oldest.SessionID == "" || turn.FirstSeq < oldest.FirstSeq) {
			oldest = turn
		}
	}
	if oldest.SessionID == "" {
		return nil, nil
	}
	return UndosAfter(ctx, a, src, oldest.SessionID, oldest.FirstSeq)
}

// UndosAfter lists a session's undos after a seq.
func UndosAfter(ctx context.Context, a *app.App, src Source, sessionID string, seq int64) (undos Undos, err error) {
	take := func(event protocol.Event) bool {
		undos = append(undos, event.Body.(*protocol.UndoFinished))
		return true
	}
	if a.SSH != "" {
		err = scan(ctx, a, src, sessionID, seq, []string{"undo_finished"}, take)
		return undos, err
	}
	files, isFiles := src.(fileSource)
	if !isFiles {
		if files, err = openFiles(a); err != nil {
			return nil, err
		}
		defer files.Close()
	}
	err = files.withPast(sessionID, func(past *ledger.Past) error {
		for event, err := range past.NewestFirst(session.UndosKey) {
			if err != nil || event.Seq <= seq {
				return err
			}
			take(event)
		}
		return nil
	})
	slices.Reverse(undos)
	return undos, err
}

// MarkUndone notes which turns, of any sessions, are undone.
func MarkUndone(ctx context.Context, a *app.App, src Source, turns []TurnWithMessage) (err error) {
	listed := map[string][]protocol.ListedTurn{}
	for _, turn := range turns {
		listed[turn.SessionID] = append(listed[turn.SessionID], turn.ListedTurn)
	}
	undos := map[string]Undos{}
	for id, own := range listed {
		var unread error
		undos[id], unread = UndosOf(ctx, a, src, own...)
		err = cmp.Or(err, unread)
	}
	for i, turn := range turns {
		turns[i].Undone = undos[turn.SessionID].Undone(turn.TurnID)
	}
	return err
}
