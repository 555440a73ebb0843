package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// startPolicy says when a caller that finds no host may start one. A new call
// always may. One that was waiting must not undo a shutdown.
type startPolicy int

const (
	startNever startPolicy = iota
	startAfterCrash
	startAlways
)

func errShutDown() error {
	return protocol.Errorf(protocol.ErrHostDraining, "the host was shut down, and its queues are kept; a new request starts it again")
}

// attempt is one reconnection, shared by all who need it.
type attempt struct {
	policy startPolicy
	done   chan struct{}
	conn   *conn
	err    error
}

// connection returns the live connection, making a new one if need be.
func (c *Client) connection(ctx context.Context, policy startPolicy) (*conn, error) {
	for {
		c.mu.Lock()
		conn, a := c.conn, c.attempt
		switch {
		case c.life.Err() != nil:
			c.mu.Unlock()
			return nil, ErrClosed
		case !conn.ended():
			c.mu.Unlock()
			return conn, nil
		case a == nil:
			a = &attempt{policy: policy, done: make(chan struct{})}
			c.attempt = a
			// On its own, so that one caller's short deadline doesn't fail the others.
			go c.reconnect(a)
		}
		c.mu.Unlock()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-a.done:
		}
		if c.life.Err() == nil && (a.err == nil || a.policy >= policy) {
			return a.conn, a.err
		}
	}
}

func (c *Client) reconnect(a *attempt) {
	a.conn, a.err = c.establish(c.life, a.policy, true)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attempt = nil; a.err == nil {
		c.conn = a.conn
	}
	close(a.done)
}

// establish dials and greets a host. again means that this has worked before,
// so a command that fails is a link that may come back, rather than a mistake.
func (c *Client) establish(parent context.Context, policy startPolicy, again bool) (_ *conn, err error) {
	if !c.opts.remote() {
		settle := c.hold.Connect()
		defer func() { settle(err == nil) }()
	}
	ctx, cancel := context.WithTimeout(parent, c.opts.ConnectTimeout)
	defer cancel()
	var pause backoff
	var last error
	for {
		link, err := c.dial(ctx, policy)
		if err != nil && ctx.Err() == nil {
			return nil, err
		}
		if err == nil {
			var conn *conn
			if conn, err = greet(ctx, link, &c.opts); err == nil {
				if !c.opts.NoUpdate && !c.opts.NoSpawn && !c.opts.remote() {
					_, _ = c.update(ctx, conn) // the old host still serves; Update tells why
				}
				return conn, nil
			}
			// A host that is just exiting hangs up on those that it hasn't greeted.
			_, commandFailed := errors.AsType[*commandError](err)
			hopeless := !errors.Is(err, ErrDisconnected) || !again && c.opts.remote() && (commandFailed || pause.count == 3)
			if hopeless && ctx.Err() == nil {
				return nil, err
			}
		}
		if ctx.Err() == nil || last == nil {
			last = err
		}
		if pause.wait(ctx, nil) != nil {
			return nil, gaveUp(parent, &c.opts, last)
		}
	}
}

func (c *Client) dial(ctx context.Context, policy startPolicy) (link, error) {
	switch {
	case !c.opts.remote():
		return reach(ctx, &c.opts, policy, c.hold)
	case policy == startNever:
		return nil, errShutDown() // the command would start a host
	}
	return startCommand(c.opts.Command)
}

// gaveUp explains the end of an effort to connect, by the caller's context or by ConnectTimeout.
func gaveUp(caller context.Context, opts *Options, last error) error {
	switch {
	case caller.Err() != nil:
		return caller.Err()
	case errors.Is(last, ErrDisconnected):
		return fmt.Errorf("%w (tried for %v)", last, opts.ConnectTimeout)
	case opts.enclosingSession() != "":
		return fmt.Errorf("%w: no host has answered on %s in %v, and one started inside a turn would end with it; start one from outside", ErrDisconnected, opts.Root, opts.ConnectTimeout)
	case opts.remote():
		return fmt.Errorf("%w: %s brought no answer in %v", ErrDisconnected, opts.Command[0], opts.ConnectTimeout)
	}
	return fmt.Errorf("%w: a process holds %s but has not answered in %v; `runtime-host doctor` says which", ErrDisconnected, opts.Root, opts.ConnectTimeout)
}

// backoff paces retries: from a millisecond, doubling to about a second.
type backoff struct{ count int }

// wait pauses, but no longer than until sooner is closed.
func (b *backoff) wait(ctx context.Context, sooner <-chan struct{}) error {
	pause := time.Millisecond << min(b.count, 10)
	b.count++
	timer := time.NewTimer(pause/2 + rand.N(pause/2))
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-sooner:
	case <-timer.C:
	}
	return ctx.Err()
}
