package client

import (
	"context"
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
