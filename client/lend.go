package client

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/runtimehost/runtime-host/protocol"
)

// Lend calls wait, which is to wait for work of a session. If this program runs inside a turn of the
// same root, that work may meanwhile use the turn's slot, so that a limit on running turns can't stall both.
// [Client.Run], [Client.Prompt], [Client.RunMessage] and [Client.WaitTurn] do this by themselves.
//
// If the session waits for that turn, directly or through others, the error is operation_conflict and wait
// is not called. Should that only show after a reconnect, wait's context ends.
func (c *Client) Lend(ctx context.Context, sessionID string, wait func(context.Context) error) error {
	input, inside := c.enclosingTurn(ctx)
	if !inside {
		return wait(ctx)
	}
	input.ToSessionID = sessionID
	loan := newStream(c)
	defer loan.close(ErrClosed)
	lend := func(ctx context.Context) error {
		return loan.open(ctx, protocol.OpTurnLend.Name, &input, new(protocol.TurnLendResult))
	}
	// Any other failure, such as a turn that is over, leaves the wait as it would be with no loan.
	if err := lend(ctx); errors.Is(err, protocol.ErrOperationConflict) {
		return err
	}
	waiting, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := make(chan struct{})
	go func() {
		defer close(done)
		var err error
		for err == nil {
			if _, err = loan.next(waiting); err == nil && loan.feed == nil {
				err = lend(waiting)
			}
		}
		if errors.Is(err, protocol.ErrOperationConflict) {
			cancel(err)
		}
	}()
	err := wait(waiting)
	cancel(nil)
	<-done
	if f := loan.feed; f != nil { // now, lest what the caller does next be taken for a cycle
		_, _ = f.conn.roundTrip(ctx, protocol.OpSubscriptionClose.Name, &protocol.SubscriptionCloseInput{SubscriptionID: f.id}, nil)
	}
	if cycle := context.Cause(waiting); err != nil && errors.Is(cycle, protocol.ErrOperationConflict) {
		return cycle
	}
	return err
}

// enclosingTurn names the turn of the client's root that runs this program, if the host can lend its slot.
func (c *Client) enclosingTurn(ctx context.Context) (turn protocol.TurnLendInput, inside bool) {
	turn.SessionID, turn.TurnID = c.opts.enclosingSession(), os.Getenv(protocol.EnvTurnID)
	if turn.SessionID == "" || !slices.Contains(c.Host().Features, protocol.FeatureScheduling) {
		return turn, false
	}
	if turn.TurnID == "" { // a resident agent's environment outlasts its turns
		now, _ := Do(ctx, c, protocol.OpSessionQuery, protocol.SessionQueryInput{SessionID: turn.SessionID, OmitQueue: true})
		if now.Turn != nil && !now.Turn.Status.Ended() {
			turn.TurnID = now.Turn.TurnID
		}
	}
	return turn, turn.TurnID != ""
}

// enclosingSession is the id of the root's session that runs this program, if one does.
func (o *Options) enclosingSession() string {
	id := os.Getenv(protocol.EnvSessionID)
	if id == "" || o.remote() {
		return ""
	}
	ours, _ := os.Stat(o.Root)
	if theirs, _ := os.Stat(os.Getenv(protocol.EnvRoot)); !os.SameFile(ours, theirs) {
		return ""
	}
	return id
}

// waitLending is turn.wait under a loan.
func (c *Client) waitLending(ctx context.Context, input protocol.TurnInput) (turn protocol.Turn, err error) {
	err = c.Lend(ctx, input.SessionID, func(ctx context.Context) (err error) {
		turn, err = Do(ctx, c, protocol.OpTurnWait, input)
		return err
	})
	if errors.Is(err, protocol.ErrOperationConflict) {
		// A turn that is over keeps nobody waiting.
		if known, err := Do(ctx, c, protocol.OpTurnQuery, input); err != nil || known.Status.Ended() {
			return known, err
		}
	}
	return turn, err
}

// runLending is runMessage under a loan. A cycle leaves no new message queued.
func (c *Client) runLending(ctx context.Context, message protocol.SubmitInput, known protocol.MessageQueryResult, opts RunOptions) (turn protocol.Turn, err error) {
	isNew, began, cut := known.State == "" || known.State == protocol.MessageStateAbsent, false, false
	err = c.Lend(ctx, message.SessionID, func(lent context.Context) (err error) {
		turn, err = c.runMessage(lent, message, known.State, opts)
		began, cut = true, lent.Err() != nil
		return err
	})
	switch {
	case !errors.Is(err, protocol.ErrOperationConflict):
	case cut && isNew:
		_, notRetracted := c.retractMessage(ctx, message.SessionID, message.MessageID)
		err = errors.Join(err, notRetracted)
	case !began && !isNew && c.isOver(ctx, message.SessionID, known):
		return c.runMessage(ctx, message, known.State, opts)
	}
	return turn, err
}

func (c *Client) isOver(ctx context.Context, sessionID string, message protocol.MessageQueryResult) bool {
	if message.TurnID == "" {
		return message.State != protocol.MessageStateQueued
	}
	turn, _ := c.QueryTurn(ctx, sessionID, message.TurnID)
	return turn.Status.Ended()
}
