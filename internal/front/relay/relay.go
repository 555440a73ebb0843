// Package relay lets a job's workers be on other machines. It is built on the
// public client, and keeps no state: all that it knows is in its host's ledgers.
//
// An agent of another machine is a proxy here: an external session named
// MACHINE/AGENT. So whatever is meant for it, be it a task, a cancellation, a
// report or plain mail, is mail in the proxy's mailbox. All of it travels alike:
//
//	this hub ─sync→ proxy's mailbox ─batch→ broker ─→ other relay ─→ other hub ─sync─┐
//	                       ↑                                                         │
//	                       └─────────────── mail.ack ←─ receipt ←────────────────────┘
//
// A mail leaves the mailbox only with its receipt, and is sent again until then.
// The other side records it under an id made from the sender's, so it applies once.
package relay

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/relay/broker"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
)

// Options say what a relay does, and for whom.
type Options struct {
	// Machine is this one's name.
	Machine string
	// Host has the root, and the program that starts its host.
	Host client.Options
	Link *broker.Link
	// Offer names sessions that the machines in Trust may give work. Use names the machines whose workers appear here.
	Offer, Trust, Use []string
	// UnreachableAfter is how long a machine may be silent.
	UnreachableAfter time.Duration
	Log              *Log
}

type relay struct {
	Options
	// host starts none, so that no call undoes a shutdown.
	host  *client.Client
	root  string
	peers map[string]*peer
	// changed asks for presence to be sent, and the proxies to be looked at, before the next tick.
	changed  chan struct{}
	carriers sync.WaitGroup

	creating sync.Mutex // one proxy at a time
	mu       sync.Mutex
	closing  bool
}

// Run relays until ctx ends. It starts the root's host, and again after a crash. After a shutdown it waits for one.
func Run(ctx context.Context, opts Options) error {
	opts.Host.Name, opts.Host.NoUpdate, opts.Host.OutlastShutdown = "runtime-host-relay", true, true
	starter, err := client.Connect(ctx, opts.Host)
	if err != nil {
		return err
	}
	defer starter.Close()
	if host := starter.Host(); !slices.Contains(host.Features, protocol.FeatureRemoteWorkers) {
		return fmt.Errorf("the host has version %s, which is too old for a relay; update it with 'runtime-host restart'", host.Version)
	}
	lock, err := lockRoot(opts.Host.Root)
	if err != nil {
		return err
	}
	defer lock.Close()
	sessions, err := starter.SubscribeSessions(ctx)
	if err != nil {
		return err
	}
	opts.Host.NoSpawn = true
	r := &relay{Options: opts, root: starter.Host().RootID, peers: newPeers(opts), changed: make(chan struct{}, 1)}
	if r.host, err = client.Connect(ctx, opts.Host); err != nil {
		return err
	}
	defer r.host.Close()

	parent := ctx
	ctx, stop := context.WithCancelCause(parent)
	defer r.awaitCarriers()
	defer stop(nil)
	if err := errors.Join(r.checkOffers(ctx), r.resumeProxies(ctx, sessions.Sessions())); err != nil {
		return err
	}
	var tasks sync.WaitGroup
	tasks.Go(func() { stop(r.keepHost(ctx, starter, sessions)) })
	tasks.Go(func() {
		stop(r.Link.Receive(ctx, func(from string, body []byte) error { return r.receive(ctx, from, body) }))
	})
	r.keepInTouch(ctx)
	tasks.Wait()
	r.leave(context.WithoutCancel(ctx))
	if parent.Err() != nil {
		return nil
	}
	return context.Cause(ctx)
}

// lockRoot keeps a second relay from undoing what this one records of its proxies.
func lockRoot(root string) (*flock.Flock, error) {
	root, err := rootauth.Resolve(root)
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(root, "relay.lock"))
	if locked, err := lock.TryLock(); err != nil || locked {
		return lock, err
	}
	return nil, fmt.Errorf("another relay is running on %s; stop that one, or give --root another", root)
}

// keepHost reads a feed, which starts a new host after a crash.
func (r *relay) keepHost(ctx context.Context, starter *client.Client, sessions *client.SessionFeed) error {
	for change, err := range sessions.Changes(ctx) {
		if err != nil {
			return fmt.Errorf("lost the host: %w", err)
		}
		if change.Reset && starter.Host().RootID != r.root {
			return errors.New("the root was replaced; start the relay again")
		}
		if change.Reset {
			r.noteChange()
		}
	}
	return nil
}

func (r *relay) noteChange() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

func (r *relay) awaitCarriers() {
	r.mu.Lock()
	r.closing = true
	r.mu.Unlock()
	r.carriers.Wait()
}

// refusal returns the host's words if it has refused something for good. Any other error may pass.
func refusal(err error) (why string, final bool) {
	refused, ok := errors.AsType[*protocol.Error](err)
	if !ok {
		return "", false
	}
	switch refused.Code {
	case protocol.ErrInvalidRequest, protocol.ErrNotFound, protocol.ErrAccessDenied, protocol.ErrOperationConflict,
		protocol.ErrLimitExceeded, protocol.ErrSessionAborted, protocol.ErrSessionDamaged:
		return refused.Message, true
	}
	return "", false
}

// unlessRefused drops an error that trying again would not change.
func unlessRefused(err error) error {
	if _, final := refusal(err); final {
		return nil
	}
	return err
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
