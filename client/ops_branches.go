package client

import (
	"context"

	"github.com/runtimehost/runtime-host/protocol"
)

// ForkSession makes a session with another's options, and its conversation through one turn.
func (c *Client) ForkSession(ctx context.Context, input protocol.SessionForkInput) (protocol.Session, error) {
	return Do(ctx, c, protocol.OpSessionFork, input)
}

// ListConversations returns a page of the conversations that an agent has stored, for [Client.CreateSession] to go on with.
func (c *Client) ListConversations(ctx context.Context, input protocol.BackendConversationsInput) (protocol.BackendConversationsResult, error) {
	return Do(ctx, c, protocol.OpBackendConversations, input)
}

// DiscardSession is [Client.RemoveSession] for a session whose worktree is to go even if it holds uncommitted work.
func (c *Client) DiscardSession(ctx context.Context, sessionID string) error {
	_, err := Do(ctx, c, protocol.OpSessionRemove, protocol.SessionInput{SessionID: sessionID, Discard: true})
	return err
}

// ReadTurnChanges returns what a turn did to the files, in a session that tracks changes.
func (c *Client) ReadTurnChanges(ctx context.Context, sessionID, turnID string) (protocol.TurnChangesResult, error) {
	return Do(ctx, c, protocol.OpTurnChanges, protocol.TurnInput{SessionID: sessionID, TurnID: turnID})
}

// UndoTurn puts back the files that a turn changed.
func (c *Client) UndoTurn(ctx context.Context, input protocol.TurnUndoInput) (protocol.UndoResult, error) {
	return Do(ctx, c, protocol.OpTurnUndo, input)
}

// RedoTurn brings back what an undo overwrote.
func (c *Client) RedoTurn(ctx context.Context, input protocol.TurnRedoInput) (protocol.UndoResult, error) {
	return Do(ctx, c, protocol.OpTurnRedo, input)
}
