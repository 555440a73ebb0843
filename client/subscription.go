package client

import (
	"context"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/runtimehost/runtime-host/protocol"
)

// Subscription follows one session: every event once and in order, across
// reconnects, crashes and updates. One goroutine at a time may read it, at any
// pace; any may call Snapshot, Seq and Close.
type Subscription struct {
	stream *stream

	mu       sync.Mutex
	snapshot protocol.Snapshot
	seq      int64
}

// After starts a subscription after the event seq. After(0) is the whole ledger.
func After(seq int64) *protocol.Transcript {
	return &protocol.Transcript{Kind: protocol.TranscriptAfter, Seq: &seq}
}

// Tail starts a subscription at the admission of the last so many turns.
func Tail(turns int) *protocol.Transcript {
	return &protocol.Transcript{Kind: protocol.TranscriptTail, Turns: &turns}
}

// Subscribe follows a session from [After], from [Tail] or, with nil, from now.
// ctx bounds this call, not the subscription's life.
func (c *Client) Subscribe(ctx context.Context, sessionID string, from *protocol.Transcript) (*Subscription, error) {
	return c.subscribe(ctx, sessionID, from, c.opts.OutlastShutdown)
}

func (c *Client) subscribe(ctx context.Context, sessionID string, from *protocol.Transcript, outlastsShutdown bool) (*Subscription, error) {
	s := &Subscription{stream: newStream(c)}
	s.stream.outlastsShutdown = outlastsShutdown
	input := pageable{
		paged: &protocol.SubscriptionOpenInput{SessionID: sessionID, Transcript: from, Paged: true},
		plain: &protocol.SubscriptionOpenInput{SessionID: sessionID, Transcript: from},
	}
	opened, err := openWhole(ctx, s.stream, protocol.OpSubscriptionOpen.Name, input, func(opened *protocol.SubscriptionOpenResult) error {
		return c.completeQueue(ctx, &opened.Snapshot)
	})
	if err != nil {
		return nil, err
	}
	s.snapshot, s.seq = opened.Snapshot, opened.AfterSeq
	return s, nil
}

// Next waits for the next event. After ctx's error it may be called again. Any
// other error is final: not_found if the session was removed, host_draining if
// the host was shut down (but see [Options.OutlastShutdown]), [ErrClosed] after Close.
func (s *Subscription) Next(ctx context.Context) (protocol.Event, error) {
	for {
		frame, err := s.stream.next(ctx)
		if frame == nil && err == nil {
			// The new snapshot is ahead of the consumer, whose own fold goes on.
			err = s.stream.open(ctx, protocol.OpSubscriptionOpen.Name, withoutQueue(s.snapshot.Session.SessionID, After(s.seq)), &protocol.Empty{})
		}
		if err != nil {
			return protocol.Event{}, err
		}
		switch f, _ := frame.(*protocol.EventFrame); {
		case f == nil:
		case f.Event.Seq != s.seq+1:
			s.stream.close(fmt.Errorf("the host sent event %d after event %d; `runtime-host ledger verify` checks the ledger", f.Event.Seq, s.seq))
		default:
			s.mu.Lock()
			s.seq++
			s.snapshot.Apply(f.Event)
			s.mu.Unlock()
			return f.Event, nil
		}
	}
}

// Events iterates over [Subscription.Next]. Its last pair has the error.
func (s *Subscription) Events(ctx context.Context) iter.Seq2[protocol.Event, error] {
	return all(ctx, s.Next)
}

// Buffered counts the events that Next has at hand, so that its caller can draw
// or flush once for many.
func (s *Subscription) Buffered() int { return s.stream.buffered() }

// Snapshot returns the session as of the last event read. While a transcript
// is still behind the moment of Subscribe, it is the session as of that moment.
func (s *Subscription) Snapshot() protocol.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.snapshot.Clone()
}

// Seq is the cursor: a subscription from After(Seq) goes on where this one is.
func (s *Subscription) Seq() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seq
}

// Close ends the subscription.
func (s *Subscription) Close() { s.stream.close(ErrClosed) }

// branch returns a subscription that goes on from the last event read, keeps no snapshot, and is opened by its first Next.
func (s *Subscription) branch() *Subscription {
	b := &Subscription{stream: newStream(s.stream.client), seq: s.seq}
	b.stream.feed = &feed{conn: s.stream.feed.conn, full: true} // as if it had filled, so that it is opened again by the same rules
	b.stream.latest = b.stream.feed
	b.snapshot.Session.SessionID, b.snapshot.Seq = s.snapshot.Session.SessionID, math.MaxInt64
	return b
}
