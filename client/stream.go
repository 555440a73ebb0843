package client

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/runtimehost/runtime-host/protocol"
)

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
