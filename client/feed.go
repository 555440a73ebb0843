package client

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/runtimehost/runtime-host/protocol"
)

const (
	// feedBytes bounds what a subscription holds for a consumer that is behind.
	feedBytes = 4 << 20
	// frameOverhead is about what a decoded frame takes beyond its bytes on the wire.
	frameOverhead = 256
)

// feed buffers the frames of one subscription on one connection. When it is
// full it is closed at the host, and its consumer later opens another from
// where it got to: the ledger is the real buffer.
type feed struct {
	ready    chan struct{}
	forMail  bool // it takes the connection's mail in place of events
	lastSize int  // of the frame that was taken last, for the consumer

	// These are guarded by conn.mu once the feed is attached.
	conn   *conn
	id     string
	frames []sizedFrame
	bytes  int
	full   bool

	mu      sync.Mutex // orders attach and discard
	dropped bool
}

type sizedFrame struct {
	protocol.Frame
	size int
}

// attach starts routing frames to f. The caller holds c.mu.
func (c *conn) attach(f *feed, response *protocol.Response) {
	var opened protocol.SubscriptionCloseInput
	if raw, err := resultOf(response); err != nil || raw.Decode(&opened) != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.dropped {
		go c.unsubscribe(opened.SubscriptionID)
		return
	}
	f.conn, f.id = c, opened.SubscriptionID
	c.feeds[f.id] = f
}

// deliver never waits. The caller holds c.mu.
func (c *conn) deliver(id string, frame protocol.Frame, size int) {
	f := c.feeds[id]
	if f == nil {
		return
	}
	f.frames = append(f.frames, sizedFrame{frame, size + frameOverhead})
	if f.bytes += size + frameOverhead; f.bytes > feedBytes && !f.forMail {
		f.full = true
		delete(c.feeds, id)
		go c.unsubscribe(id)
	}
	select {
	case f.ready <- struct{}{}:
	default:
	}
}

func (c *conn) unsubscribe(id string) {
	_, _ = c.roundTrip(context.Background(), protocol.OpSubscriptionClose.Name, &protocol.SubscriptionCloseInput{SubscriptionID: id}, nil)
}

// discard ends the feed, even if the response that opens it is still to come.
func (f *feed) discard() {
	f.mu.Lock()
	f.dropped = true
	c := f.conn
	f.mu.Unlock()
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	f.frames = nil
	if c.feeds[f.id] == f {
		delete(c.feeds, f.id)
		go c.unsubscribe(f.id)
	}
}

// take returns the next frame. Without one, spent says that none will come.
func (f *feed) take() (frame protocol.Frame, spent bool) {
	ended := f.conn.ended() // first, so that no frame can follow the look
	f.conn.mu.Lock()
	defer f.conn.mu.Unlock()
	if len(f.frames) == 0 {
		return nil, f.full || ended
	}
	first := f.frames[0]
	f.frames[0] = sizedFrame{}
	f.frames, f.bytes, f.lastSize = f.frames[1:], f.bytes-first.size, first.size
	f.conn.room.Signal()
	return first.Frame, false
}

// stream is a succession of feeds: what subscriptions of every kind share.
type stream struct {
	client           *Client
	life             context.Context // its cause is the error that ended the stream
	end              context.CancelCauseFunc
	feed             *feed // nil when it must be opened again
	policy           startPolicy
	forMail          bool
	outlastsShutdown bool

	mu     sync.Mutex
	latest *feed // for close, which any goroutine may call
}

func newStream(c *Client) *stream {
	s := &stream{client: c, policy: startAlways}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// open starts the next feed.
func (s *stream) open(ctx context.Context, operation string, input, result any) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	f := &feed{ready: make(chan struct{}, 1), forMail: s.forMail}
	s.mu.Lock()
	s.latest = f
	s.mu.Unlock()
	err := s.client.perform(ctx, &request{operation: operation, input: input, feed: f, policy: s.policy}, result)
	// The first opening is a call like any other, and never waits.
	for pause := new(backoff); s.outlastsShutdown && s.policy != startAlways && errors.Is(err, protocol.ErrHostDraining); {
		if err = pause.wait(ctx, s.client.life.Done()); err == nil {
			err = s.client.perform(ctx, &request{operation: operation, input: input, feed: f, policy: s.policy}, result)
		}
	}
	switch {
	case s.life.Err() != nil:
		err = context.Cause(s.life)
	case err == nil && f.conn != nil:
		s.feed = f
		return nil
	case err == nil:
		err = fmt.Errorf("the host's answer to %s names no subscription", operation)
		s.close(err)
	case ctx.Err() == nil:
		s.close(err)
	}
	f.discard()
	return err
}

// next returns the next frame, or nil if the caller must open another feed.
func (s *stream) next(ctx context.Context) (protocol.Frame, error) {
	for {
		if s.client.life.Err() != nil {
			s.close(ErrClosed)
		}
		switch {
		case s.life.Err() != nil:
			return nil, context.Cause(s.life)
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case s.feed == nil:
			return nil, nil
		}
		conn := s.feed.conn
		frame, spent := s.feed.take()
		closed, _ := frame.(*protocol.ClosedFrame)
		switch {
		case closed != nil && !closed.Restarting && closed.Reason == protocol.ClosedHostDraining && s.outlastsShutdown:
			s.feed, s.policy = nil, startNever
		case closed != nil && !closed.Restarting:
			s.close(closedError(closed))
		case closed != nil:
			s.feed, s.policy = nil, startAfterCrash
			_ = (&backoff{count: 7}).wait(ctx, conn.done)
		case frame != nil:
			return frame, nil
		case spent:
			if conn.ended() && !errors.Is(conn.abort(nil), ErrDisconnected) {
				s.close(conn.abort(nil)) // the same frame would end the next one too
			}
			s.feed, s.policy = nil, conn.resumePolicy()
		default:
			select {
			case <-s.feed.ready:
			case <-conn.done:
			case <-s.life.Done():
			case <-ctx.Done():
			}
		}
	}
}

// buffered counts the frames that next can return without waiting.
func (s *stream) buffered() int {
	if s.feed == nil {
		return 0
	}
	s.feed.conn.mu.Lock()
	defer s.feed.conn.mu.Unlock()
	count := len(s.feed.frames)
	if count > 0 {
		if _, closed := s.feed.frames[count-1].Frame.(*protocol.ClosedFrame); closed {
			count--
		}
	}
	return count
}

func (s *stream) close(reason error) {
	s.end(reason)
	s.mu.Lock()
	f := s.latest
	s.mu.Unlock()
	f.discard()
}

func closedError(closed *protocol.ClosedFrame) error {
	switch closed.Reason {
	case protocol.ClosedHostDraining:
		return errShutDown()
	case protocol.ClosedSessionRemoved:
		return protocol.Errorf(protocol.ErrNotFound, "the session was removed")
	}
	return protocol.Errorf(protocol.Code(closed.Reason), "the host ended the subscription: %s", closed.Message)
}

// all turns a Next method into an iterator, whose last pair has the error.
func all[T any](ctx context.Context, next func(context.Context) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for {
			item, err := next(ctx)
			if !yield(item, err) || err != nil {
				return
			}
		}
	}
}
