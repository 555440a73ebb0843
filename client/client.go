// Package client is how a Go program uses a runtime host.
//
// [Connect] reaches the root's host, and starts one if none lives. A [Client]
// then hides the host's crashes and updates: it gives each mutation an id and
// an epoch, reconnects, and retries so that the mutation applies once. Its
// subscriptions resume where they were. It is safe for concurrent use, and
// calls from many goroutines share one connection without waiting for each other.
//
// A host's refusal is a [*protocol.Error]; test for its code with errors.Is:
//
//	if errors.Is(err, protocol.ErrNotFound) { … }
package client

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/runtimehost/runtime-host/internal/hold"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
)

var (
	// ErrNoHost means that no host lives, and [Options.NoSpawn] forbids starting one.
	ErrNoHost = errors.New("no host is running")
	// ErrStartFailed means that a host could not be started. The error has its words.
	ErrStartFailed = errors.New("the host could not start")
	// ErrDisconnected means that the host could not be reached, or reached again.
	// A mutation that ends so may or may not have been applied.
	ErrDisconnected = errors.New("no connection to the host")
	// ErrIncompatible means that the host speaks no protocol that this client does.
	ErrIncompatible = errors.New("the host's protocol is incompatible")
	// ErrClosed means that the client or the subscription was closed.
	ErrClosed = errors.New("closed by the caller")
)

// Options says which host to use. The zero value is the user's default root,
// with runtime-host from PATH.
type Options struct {
	// Root is the host's directory; see [rootauth.Resolve] for the default.
	Root string
	// Binary is the runtime-host program to start, and to update an older host to.
	Binary string
	// Version is Binary's version. Giving it saves running Binary to ask.
	Version string
	// NoSpawn uses only a host that lives already, and leaves it as it is.
	NoSpawn bool
	// NoUpdate leaves a host that is older than Binary running.
	NoUpdate bool
	// Hold says for how long a host that the client starts, now or after a crash, starts no turn.
	Hold HoldPolicy
	// Command reaches the host through a program's stdin and stdout, such as
	// {"ssh", "box", "runtime-host", "stdio"}. The options above then have no effect.
	Command []string
	// OutlastShutdown has the feeds of Subscribe, SubscribeConversation and SubscribeSessions wait through a shutdown.
	// They start no host, and go on where they were once anyone has. Over a Command, that must be this client.
	OutlastShutdown bool
	// Name identifies this client in the host's log.
	Name string
	// ConnectTimeout bounds each effort to reach a host. The default is a minute.
	ConnectTimeout time.Duration

	// OnConnect is told of each connection, the first included. A new HostEpoch
	// means a new host. Like OnDisconnect, it must not block or wait for the client.
	OnConnect func(protocol.Accepted)
	// OnDisconnect is told why a connection ended, unless Close ended it.
	OnDisconnect func(error)
}

func (o Options) withDefaults() (Options, error) {
	o.Binary = cmp.Or(o.Binary, "runtime-host")
	o.ConnectTimeout = cmp.Or(o.ConnectTimeout, time.Minute)
	if o.remote() {
		return o, nil
	}
	var err error
	o.Root, err = rootauth.Resolve(o.Root)
	return o, err
}

func (o *Options) remote() bool { return len(o.Command) > 0 }

// Client is a connection to a root's host, whichever process that is at the moment.
type Client struct {
	opts  Options
	life  context.Context // ends with Close
	close context.CancelFunc
	waits chan struct{} // a slot for each call that waits at the host
	hold  *hold.Hold

	mu      sync.Mutex
	conn    *conn    // the latest, which may have ended
	attempt *attempt // the reconnection under way
	version string   // of opts.Binary, once known

	runsMu sync.Mutex
	runs   map[string]*sharedFeed // by session: the one that new runs join
}

// Connect reaches the root's host, and starts a detached one if none lives. Any
// number of processes may do so at once. If the host is older than the binary,
// it is asked to hand over to it. ctx bounds this call, not the client's life.
func Connect(ctx context.Context, opts Options) (*Client, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	c := &Client{opts: opts, version: opts.Version, waits: make(chan struct{}, maxWaits), hold: newHold(&opts), runs: map[string]*sharedFeed{}}
	c.life, c.close = context.WithCancel(context.Background())
	if c.conn, err = c.establish(ctx, startAlways, false); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// Host describes the host of the latest connection.
func (c *Client) Host() protocol.Accepted {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.conn.host
}

// WasShutDown reports whether the connection has ended because its host was shut down,
// which a feed or a call was told. No host then comes by itself.
func (c *Client) WasShutDown() bool {
	c.mu.Lock()
	conn := c.conn
	c.mu.Unlock()
	return conn.ended() && conn.resumePolicy() == startNever
}

// Root is the absolute path of the root, or empty over a [Options.Command].
func (c *Client) Root() string {
	if c.opts.remote() {
		return ""
	}
	return c.opts.Root
}

// Close ends the connection, and with it the calls and subscriptions that wait.
// The host and its turns go on.
func (c *Client) Close() error {
	c.close()
	c.mu.Lock()
	pending := c.attempt
	c.mu.Unlock()
	if pending != nil {
		<-pending.done
	}
	c.mu.Lock()
	conn := c.conn
	c.mu.Unlock()
	_ = conn.abort(ErrClosed)
	<-conn.done
	c.hold.Close()
	return nil
}
