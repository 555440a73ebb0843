package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/transport"
)

// A host stops reading at protocol.MaxInFlight requests, and the request that
// would end the waiting must still get through. These two keep room for it.
const (
	maxWaits     = protocol.MaxInFlight / 2
	maxAbandoned = protocol.MaxInFlight / 4 // past this, a new connection clears them
)

// errNotSent means that the connection ended before the host had the whole request.
var errNotSent = errors.New("the request was not sent")

// link is the stream under a connection: a socket, or a command's pipes.
type link interface {
	io.ReadWriteCloser
	SetWriteDeadline(time.Time) error
}

// conn is one connection to one host. Callers write their own requests, and
// one goroutine reads, which waits for no caller but that of a [MailFeed]. It retries nothing.
type conn struct {
	link    link
	host    protocol.Accepted
	writing chan struct{} // a lock that a context can give up on
	buf     []byte        // guarded by writing
	done    chan struct{}

	mu        sync.Mutex
	err       error // why it ended
	lastID    int64
	pending   map[int64]*exchange
	abandoned int
	feeds     map[string]*feed
	room      *sync.Cond // wakes a reader that waits in deliverMail
	// What the host last said of its end.
	draining, restarting bool
}

// exchange is a request that awaits its response.
type exchange struct {
	response  chan *protocol.Response
	feed      *feed // of a request that opens a subscription
	abandoned bool
}

func disconnected(cause error) error {
	if errors.Is(cause, io.EOF) {
		return fmt.Errorf("%w: it hung up", ErrDisconnected)
	}
	return fmt.Errorf("%w: %w", ErrDisconnected, cause)
}

func (c *conn) read(frames *transport.Reader, onDisconnect func(error)) {
	for {
		body, err := frames.Next()
		if err != nil {
			err = disconnected(err)
		} else {
			err = c.dispatch(body)
		}
		if err != nil {
			if err = c.abort(err); onDisconnect != nil && !errors.Is(err, ErrClosed) {
				onDisconnect(err)
			}
			close(c.done)
			return
		}
	}
}

func (c *conn) dispatch(body []byte) error {
	frame, err := protocol.DecodeHostFrame(body)
	if err != nil {
		return fmt.Errorf("the host sent a frame that can't be read: %w", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch f := frame.(type) {
	case *protocol.Response:
		c.answer(f)
	case *protocol.EventFrame:
		if feed := c.feeds[f.SubscriptionID]; feed != nil && !feed.forMail {
			c.deliver(f.SubscriptionID, f, len(body))
		}
	case *protocol.SummaryFrame:
		c.deliver(f.SubscriptionID, f, len(body))
	case *protocol.TerminalFrame:
		c.deliver(f.SubscriptionID, f, len(body))
	case *protocol.MailFrame:
		c.deliverMail(f, len(body))
	case *protocol.ClosedFrame:
		if f.Reason == protocol.ClosedHostDraining {
			c.noteDraining(f.Restarting)
		}
		c.deliver(f.SubscriptionID, f, 0)
		delete(c.feeds, f.SubscriptionID)
	case *protocol.ErrorFrame:
		return &f.Error
	}
	return nil
}

func (c *conn) answer(response *protocol.Response) {
	var id int64
	raw, _ := response.RequestID.(protocol.Raw)
	if raw.Decode(&id) != nil || c.pending[id] == nil {
		return
	}
	x := c.pending[id]
	delete(c.pending, id)
	if x.abandoned {
		c.abandoned--
	}
	if response.Error != nil && response.Error.Code == protocol.ErrHostDraining {
		c.noteDraining(response.Error.Restarting)
	}
	if response.OK && x.feed != nil {
		c.attach(x.feed, response) // now, since the next frame may be its first
	}
	x.response <- response
}

func (c *conn) noteDraining(restarting bool) {
	c.draining, c.restarting = true, restarting
}

// resumePolicy is for whoever was waiting on this connection when it ended.
func (c *conn) resumePolicy() startPolicy {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.draining && !c.restarting {
		return startNever
	}
	return startAfterCrash // in a handover the lock stays held, so this waits
}

// abort ends the connection, and returns the first reason given for that.
func (c *conn) abort(reason error) error {
	c.mu.Lock()
	c.err = cmp.Or(c.err, reason)
	reason = c.err
	c.room.Signal()
	c.mu.Unlock()
	c.link.Close()
	return reason
}

func (c *conn) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// roundTrip sends one request and waits for its response.
func (c *conn) roundTrip(ctx context.Context, operation string, input any, f *feed) (protocol.Raw, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	x := &exchange{response: make(chan *protocol.Response, 1), feed: f}
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.pending[id] = x
	c.room.Signal()
	c.mu.Unlock()
	if err := c.send(ctx, &protocol.Request{RequestID: id, Operation: operation, Input: input}); err != nil {
		c.mu.Lock()
		delete(c.pending, id)
		c.mu.Unlock()
		return nil, err
	}
	select {
	case response := <-x.response:
		return resultOf(response)
	case <-ctx.Done():
	case <-c.done:
	}
	c.mu.Lock()
	if x.abandoned = c.pending[id] != nil; x.abandoned {
		c.abandoned++
	}
	clogged, reason := c.abandoned > maxAbandoned, c.err
	c.mu.Unlock()
	if !x.abandoned {
		return resultOf(<-x.response)
	}
	if clogged {
		_ = c.abort(disconnected(errors.New("too many cancelled calls still wait on it")))
	}
	return nil, cmp.Or(ctx.Err(), reason)
}

func resultOf(response *protocol.Response) (protocol.Raw, error) {
	switch raw, _ := response.Result.(protocol.Raw); {
	case response.OK && raw != nil:
		return raw, nil
	case response.OK:
		return emptyResult(), nil
	case response.Error != nil:
		return nil, response.Error
	}
	return nil, protocol.Errorf(protocol.ErrInternalFailure, "the host refused without saying why")
}

func (c *conn) send(ctx context.Context, request *protocol.Request) error {
	select {
	case c.writing <- struct{}{}:
		defer func() { <-c.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	frame, err := protocol.AppendFrame(append(c.buf[:0], make([]byte, transport.HeaderSize)...), request)
	if err != nil {
		return err
	}
	if cap(frame) <= 64<<10 {
		c.buf = frame
	}
	transport.PutHeader(frame)
	if err = c.write(ctx, frame); err == nil {
		return nil
	}
	// Half a frame may be out, so the connection is spent. If the host hung up,
	// the reader first gets to hear its last words.
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		select {
		case <-c.done:
		case <-time.After(time.Second):
		}
	}
	_ = c.abort(disconnected(err))
	<-c.done
	return cmp.Or(ctx.Err(), errNotSent)
}

// write gives a cancelled request a moment to get out whole, which saves the connection.
func (c *conn) write(ctx context.Context, frame []byte) error {
	if ctx.Done() != nil {
		limited := make(chan struct{})
		stop := context.AfterFunc(ctx, func() {
			_ = c.link.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
			close(limited)
		})
		defer func() {
			if !stop() {
				<-limited
				_ = c.link.SetWriteDeadline(time.Time{})
			}
		}()
	}
	_, err := c.link.Write(frame)
	return err
}
