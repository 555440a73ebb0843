package client

import (
	"context"
	"iter"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

// ConversationOptions say how much of a conversation a [ConversationFeed] holds.
type ConversationOptions struct {
	// PageTurns is how many turns to read at first, and with each LoadEarlier. The default is 20.
	PageTurns int
	// Limits bound what is kept. By default everything is.
	Limits conversation.Limits
}

// ConversationFeed keeps a session's conversation current, for as long as it is
// read. One goroutine at a time may use it and its changes; any may call Snapshot and Close.
type ConversationFeed struct {
	client    *Client
	events    *Subscription
	fold      *conversation.Fold
	sessionID string
	opts      ConversationOptions
	turns     int // in the fold
	more      bool
}

// ConversationUpdate is an event, and what it did to the conversation. Many, such as the queue's, change only the snapshot.
type ConversationUpdate struct {
	Event   protocol.Event
	Changes []conversation.Change
}

// SubscribeConversation reads a session's latest turns and follows them: all
// that a chat needs to draw. ctx bounds this call, not the feed's life.
func (c *Client) SubscribeConversation(ctx context.Context, sessionID string, opts ConversationOptions) (*ConversationFeed, error) {
	f := &ConversationFeed{client: c, fold: conversation.New(sessionID, opts.Limits), sessionID: sessionID, opts: opts}
	err := f.load(ctx, "")
	if err == nil {
		f.events, err = c.Subscribe(ctx, sessionID, After(f.fold.Seq()))
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *ConversationFeed) load(ctx context.Context, beforeTurnID string) error {
	page, err := f.client.ReadConversation(ctx, protocol.ConversationReadInput{SessionID: f.sessionID, BeforeTurnID: beforeTurnID, Limit: f.opts.PageTurns})
	if err == nil {
		f.fold.Load(page)
		f.turns, f.more = f.turns+len(page.Turns), page.More
	}
	return err
}

// Next waits for an event and applies it. Its errors are those of [Subscription.Next].
func (f *ConversationFeed) Next(ctx context.Context) (ConversationUpdate, error) {
	event, err := f.events.Next(ctx)
	if err != nil {
		return ConversationUpdate{}, err
	}
	if _, admitted := event.Body.(*protocol.TurnAdmitted); admitted {
		if f.turns++; f.opts.Limits.Turns > 0 && f.turns > f.opts.Limits.Turns {
			f.turns, f.more = f.opts.Limits.Turns, true
		}
	}
	return ConversationUpdate{event, f.fold.Apply(event)}, nil
}

// Updates iterates over [ConversationFeed.Next]. Its last pair has the error.
func (f *ConversationFeed) Updates(ctx context.Context) iter.Seq2[ConversationUpdate, error] {
	return all(ctx, f.Next)
}

// Turns returns the conversation as of the last update read, oldest first. Later updates leave the result alone.
func (f *ConversationFeed) Turns() []protocol.ConversationTurn { return f.fold.Turns() }

// More reports whether there are turns before the first of Turns.
func (f *ConversationFeed) More() bool { return f.more }

// LoadEarlier puts a page of earlier turns before Turns, if there are any.
func (f *ConversationFeed) LoadEarlier(ctx context.Context) error {
	if !f.more || f.turns == 0 {
		return nil
	}
	return f.load(ctx, f.Turns()[0].Turn.TurnID)
}

// Snapshot returns the session, its queue and its open questions, as [Subscription.Snapshot] does.
func (f *ConversationFeed) Snapshot() protocol.Snapshot { return f.events.Snapshot() }

// Buffered counts the updates that Next has at hand.
func (f *ConversationFeed) Buffered() int { return f.events.Buffered() }

// Close ends the feed.
func (f *ConversationFeed) Close() { f.events.Close() }
