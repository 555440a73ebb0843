package client

import (
	"context"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
)

// Status describes the host.
func (c *Client) Status(ctx context.Context) (protocol.HostStatus, error) {
	return Do(ctx, c, protocol.OpHostStatus, protocol.Empty{})
}

// Shutdown has the host cancel its turns, keep its queues and exit, and returns
// once it has let go of the root. With no host it does nothing.
func (c *Client) Shutdown(ctx context.Context) error {
	if _, err := Do(ctx, c, protocol.OpHostShutdown, protocol.HostShutdownInput{}); err != nil {
		return err
	}
	c.mu.Lock()
	conn := c.conn
	c.mu.Unlock()
	if conn.resumePolicy() != startNever {
		return nil // the host died unasked, and any that holds the root now is another
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-conn.done:
	}
	if c.opts.remote() {
		return nil
	}
	if status, _ := rootauth.Inspect(c.opts.Root); status.Host != nil && status.Host.HostEpoch != conn.host.HostEpoch {
		return nil
	}
	return rootauth.AwaitRelease(ctx, c.opts.Root)
}

// Restart has the host hand the root and its running turns to a new epoch. Without [protocol.FeatureSurvival]
// on both sides, the turns end first. It returns at once, and the client follows by itself.
func (c *Client) Restart(ctx context.Context, input protocol.HostRestartInput) error {
	_, err := Do(ctx, c, protocol.OpHostRestart, input)
	return err
}

// CreateSession makes a session. See also [Client.EnsureSession].
func (c *Client) CreateSession(ctx context.Context, input protocol.SessionCreateInput) (protocol.Session, error) {
	return Do(ctx, c, protocol.OpSessionCreate, input)
}

// QuerySession returns a session's snapshot, with its whole queue however long.
func (c *Client) QuerySession(ctx context.Context, sessionID string) (protocol.Snapshot, error) {
	return c.querySnapshot(ctx, protocol.SessionQueryInput{SessionID: sessionID})
}

// QuerySessionByName returns the snapshot of the session that has the name.
func (c *Client) QuerySessionByName(ctx context.Context, name string) (protocol.Snapshot, error) {
	return c.querySnapshot(ctx, protocol.SessionQueryInput{Name: name})
}

// ListSessions returns every session, oldest first.
func (c *Client) ListSessions(ctx context.Context) ([]protocol.Session, error) {
	return c.ListSessionsWith(ctx, protocol.SessionListInput{})
}

// ListEvents returns a page of a session's ledger.
func (c *Client) ListEvents(ctx context.Context, input protocol.SessionEventsInput) (protocol.SessionEventsResult, error) {
	return Do(ctx, c, protocol.OpSessionEvents, input)
}

// UpdateSession changes the options that input names.
func (c *Client) UpdateSession(ctx context.Context, input protocol.SessionUpdateInput) (protocol.Session, error) {
	return Do(ctx, c, protocol.OpSessionUpdate, input)
}

// RemoveSession stops the session's turn, deletes its files and frees its name.
func (c *Client) RemoveSession(ctx context.Context, sessionID string) error {
	_, err := Do(ctx, c, protocol.OpSessionRemove, protocol.SessionInput{SessionID: sessionID})
	return err
}

// ParkSession ends an idle agent's process, and keeps its conversation.
func (c *Client) ParkSession(ctx context.Context, sessionID string) (protocol.Session, error) {
	return Do(ctx, c, protocol.OpSessionPark, protocol.SessionInput{SessionID: sessionID})
}

// ReviveSession starts a parked agent.
func (c *Client) ReviveSession(ctx context.Context, input protocol.SessionReviveInput) (protocol.Session, error) {
	return Do(ctx, c, protocol.OpSessionRevive, input)
}

// KillSession ends a session for good, and keeps its history.
func (c *Client) KillSession(ctx context.Context, sessionID string) (protocol.Session, error) {
	return Do(ctx, c, protocol.OpSessionKill, protocol.SessionInput{SessionID: sessionID})
}

// AnswerInteraction answers an agent's question. The first answer wins.
func (c *Client) AnswerInteraction(ctx context.Context, input protocol.InteractionAnswerInput) error {
	_, err := Do(ctx, c, protocol.OpInteractionAnswer, input)
	return err
}

// Submit hands a message to a session, and returns once it is on disk.
func (c *Client) Submit(ctx context.Context, input protocol.SubmitInput) (protocol.SubmitResult, error) {
	return Do(ctx, c, protocol.OpSubmit, input)
}

// QueryMessage says where a message is.
func (c *Client) QueryMessage(ctx context.Context, sessionID, messageID string) (protocol.MessageQueryResult, error) {
	return Do(ctx, c, protocol.OpMessageQuery, protocol.MessageQueryInput{SessionID: sessionID, MessageID: messageID})
}

// StartTurn starts a turn now, past the queue.
func (c *Client) StartTurn(ctx context.Context, input protocol.TurnStartInput) (protocol.Turn, error) {
	result, err := Do(ctx, c, protocol.OpTurnStart, input)
	return result.Turn, err
}

// QueryTurn returns a turn as it is now.
func (c *Client) QueryTurn(ctx context.Context, sessionID, turnID string) (protocol.Turn, error) {
	return Do(ctx, c, protocol.OpTurnQuery, protocol.TurnInput{SessionID: sessionID, TurnID: turnID})
}

// WaitTurn returns a turn once it has ended. Inside a turn, see [Client.Lend].
func (c *Client) WaitTurn(ctx context.Context, sessionID, turnID string) (protocol.Turn, error) {
	return c.waitLending(ctx, protocol.TurnInput{SessionID: sessionID, TurnID: turnID})
}

// ListTurns returns a page of turns, newest first.
func (c *Client) ListTurns(ctx context.Context, input protocol.TurnListInput) (protocol.TurnListResult, error) {
	return Do(ctx, c, protocol.OpTurnList, input)
}

// FindTurns returns the turns that an id of a turn or a message, or its start, may mean. See [protocol.TurnFindInput].
func (c *Client) FindTurns(ctx context.Context, sessionID, idPrefix string) (protocol.TurnFindResult, error) {
	return Do(ctx, c, protocol.OpTurnFind, protocol.TurnFindInput{SessionID: sessionID, IDPrefix: idPrefix})
}

// StopTurn cancels a turn, and returns once it has ended. The queue goes on. RunID may be left out.
func (c *Client) StopTurn(ctx context.Context, input protocol.TurnStopInput) (protocol.Turn, error) {
	return Do(ctx, c, protocol.OpTurnStop, input)
}

// InterruptTurn retracts every entry and cancels a run, in one step.
func (c *Client) InterruptTurn(ctx context.Context, input protocol.TurnInterruptInput) (protocol.TurnInterruptResult, error) {
	return Do(ctx, c, protocol.OpTurnInterrupt, input)
}

// RetractEntries takes entries out of the queue; by default, all.
func (c *Client) RetractEntries(ctx context.Context, input protocol.QueueRetractInput) (protocol.QueueRetractResult, error) {
	return Do(ctx, c, protocol.OpQueueRetract, input)
}

// ReorderEntries puts the follow-ups in a new order.
func (c *Client) ReorderEntries(ctx context.Context, input protocol.QueueReorderInput) (protocol.QueueResult, error) {
	return Do(ctx, c, protocol.OpQueueReorder, input)
}

// EditEntry replaces the content of an entry that still waits.
func (c *Client) EditEntry(ctx context.Context, input protocol.QueueEditInput) (protocol.QueueResult, error) {
	return Do(ctx, c, protocol.OpQueueEdit, input)
}

// PauseQueue keeps follow-ups from starting.
func (c *Client) PauseQueue(ctx context.Context, input protocol.QueuePauseInput) (protocol.QueueResult, error) {
	return Do(ctx, c, protocol.OpQueuePause, input)
}

// ResumeQueue ends a pause of either kind.
func (c *Client) ResumeQueue(ctx context.Context, input protocol.QueueResumeInput) (protocol.QueueResult, error) {
	return Do(ctx, c, protocol.OpQueueResume, input)
}
