package server

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/runtimehost/runtime-host/protocol"
)

// Each connection has generous limits. Past a busy figure for all of them
// together, each is held to a strict one, so a crowd is bounded and nobody starves.
const (
	busyInFlight, strictInFlight = 16_384, 32
	busyFeeds, strictFeeds       = 32_768, 32
	// These are bytes of answers that the peer has not made room for.
	maxBacklog                 = 1 << 20
	busyBacklog, strictBacklog = 8 << 20, readBuffer

	// heldPoll is how often a connection that is held back looks at what wakes
	// nobody: the progress of others, and its peer's going.
	heldPoll = time.Second
)

func (c *Conn) overloaded() bool {
	backlog := c.backlog.Load()
	return c.inFlight >= protocol.MaxInFlight || c.inFlight >= strictInFlight && c.server.inFlight.Load() > busyInFlight ||
		backlog >= maxBacklog || backlog >= strictBacklog && c.server.backlog.Load() > busyBacklog
}

// awaitTurn holds the reading back while the connection is overloaded.
func (c *Conn) awaitTurn() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.aborted && !c.draining {
		if !c.overloaded() {
			return true
		}
		if len(c.waits) > 0 && c.peerHasEnded() { // else its waits would keep us from ever reading that far
			c.mu.Unlock()
			c.end()
			c.mu.Lock()
			continue
		}
		timer := time.AfterFunc(heldPoll, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.changed.Broadcast()
		})
		c.changed.Wait()
		timer.Stop()
	}
	return false
}

// peerHasEnded reports whether the end of the input lies behind what is still unread.
func (c *Conn) peerHasEnded() (ended bool) {
	var halfClosed int16 // macOS reports it as POLLHUP
	if runtime.GOOS == "linux" {
		halfClosed = 0x2000 // POLLRDHUP
	}
	_ = c.raw.Control(func(fd uintptr) {
		polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN | halfClosed}}
		_, err := unix.Poll(polled, 0)
		ended = err == nil && polled[0].Revents&(unix.POLLHUP|halfClosed) != 0
	})
	return ended
}
