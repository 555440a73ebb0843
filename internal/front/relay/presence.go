package relay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

// PresenceInterval is how often a relay tells its peers that it is there.
const PresenceInterval = time.Second

// Why a proxy is unavailable. Each completes "box2/builder is …".
const (
	unreachable = "unreachable"
	notOffered  = "not offered"
	otherRoot   = "on another root"
	refusing    = "refusing tasks"
	paused      = "paused"
	asking      = "waiting for an answer"
)

// peer is a machine that this one uses or trusts.
type peer struct {
	name          string
	used, trusted bool
	proxies       map[string]*proxy // by agent, under the relay's lock

	mu    sync.Mutex
	state peerState
}

type peerState struct {
	presence
	root string
	// heard is when it last spoke, or else when this relay started.
	heard  time.Time
	silent bool
	// returns counts how often it has begun to speak.
	returns uint64
}

func newPeers(opts Options) map[string]*peer {
	peers := map[string]*peer{}
	for _, name := range slices.Concat(opts.Use, opts.Trust) {
		peers[name] = &peer{
			name: name, used: slices.Contains(opts.Use, name), trusted: slices.Contains(opts.Trust, name),
			proxies: map[string]*proxy{}, state: peerState{heard: time.Now()},
		}
	}
	return peers
}

func (p *peer) snapshot() peerState {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state
}

// hear takes in a machine's presence.
func (r *relay) hear(from, root string, said presence) {
	p := r.peers[from]
	if said.Uses && !said.Leaving && (p == nil || !p.trusted) {
		r.Log.Warnf("%s asks for workers, and gets none; to let it run commands here, add --trust %[1]s", from)
		if p == nil {
			r.Link.Signal(from, r.encode(message{Presence: &presence{}}))
		}
	}
	if p == nil {
		return
	}
	if p.used && !said.Trusts && !said.Leaving {
		r.Log.Warnf("%s offers this machine no workers; start its relay with --offer SESSION --trust %s", from, r.Machine)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &p.state
	if said.Leaving {
		r.Log.Notef("%s has stopped its relay", from)
	} else if s.silent || s.returns == 0 {
		r.Log.Notef("%s is reachable", from)
		s.returns++
	}
	if s.silent || s.root != root || said.Leaving || !maps.Equal(s.Offers, said.Offers) {
		r.noteChange()
	}
	s.presence, s.root, s.heard, s.silent = said, root, time.Now(), said.Leaving
}

// keepInTouch sends this machine's presence, and keeps the proxies true to the peers', until ctx ends.
func (r *relay) keepInTouch(ctx context.Context) {
	tick := time.NewTicker(PresenceInterval)
	defer tick.Stop()
	for sawHost := time.Now(); ctx.Err() == nil; {
		offers, err := r.offers(ctx)
		if !errors.Is(err, client.ErrNoHost) {
			sawHost = time.Now()
		} else if time.Since(sawHost) > 2*PresenceInterval { // so this is no crash
			r.Log.Warnf("no host is running, so other machines find this one unreachable; 'runtime-host start' starts it")
		}
		r.trouble(ctx, "looking at the offered sessions", err)
		for _, p := range r.peers {
			if err == nil { // a relay with no host is as good as gone
				said := presence{Uses: p.used, Trusts: p.trusted}
				if p.trusted {
					said.Offers = offers
				}
				r.Link.Signal(p.name, r.encode(message{Presence: &said}))
			}
			r.noticeSilence(p)
			r.trouble(ctx, "showing the workers of "+p.name, r.updateProxies(ctx, p))
		}
		select {
		case <-ctx.Done():
		case <-tick.C:
		case <-r.changed:
		}
	}
}

func (r *relay) noticeSilence(p *peer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := &p.state; !s.silent && time.Since(s.heard) > r.UnreachableAfter {
		if s.silent = true; s.returns == 0 {
			r.Log.Notef("%s has not answered; check that its relay runs, under that name and on the same server", p.name)
		} else {
			r.Log.Notef("%s is unreachable", p.name)
		}
	}
}

// leave makes both sides unreachable to each other at once.
func (r *relay) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for _, p := range r.peers {
		r.Link.Signal(p.name, r.encode(message{Presence: &presence{Leaving: true}}))
		p.mu.Lock()
		p.state.silent = true
		p.mu.Unlock()
		for _, proxy := range r.proxiesOf(p) {
			_ = r.showState(ctx, proxy) // otherwise its tasks wait for the next relay
		}
	}
}

func (r *relay) sessionNamed(ctx context.Context, name string) (protocol.Snapshot, error) {
	return client.Do(ctx, r.host, protocol.OpSessionQuery, protocol.SessionQueryInput{Name: name, OmitQueue: true})
}

// offers lists the offered sessions that exist. It fails if the host does not answer.
func (r *relay) offers(ctx context.Context) (map[string]offer, error) {
	offers := map[string]offer{}
	if len(r.Offer) == 0 {
		_, err := r.host.Status(ctx)
		return offers, err
	}
	for _, name := range r.Offer {
		worker, err := r.sessionNamed(ctx, name)
		switch {
		case unlessRefused(err) != nil:
			return nil, err
		case err != nil || worker.Session.State == protocol.StateAborted:
			r.Log.Warnf("the session %s is gone, killed or damaged, so it is not offered", name)
		case worker.Queue.PausedBy != "":
			offers[name] = offer{worker.Session.SessionID, paused}
		case len(worker.OpenInteractions()) > 0:
			offers[name] = offer{worker.Session.SessionID, asking}
		default:
			offers[name] = offer{worker.Session.SessionID, worker.Session.Unavailable}
		}
	}
	return offers, nil
}

// checkOffers finds a mistyped name at the start.
func (r *relay) checkOffers(ctx context.Context) error {
	if len(r.Offer) > protocol.MaxJobWorkers {
		return fmt.Errorf("%d sessions are offered, and the limit is 1,000; offer fewer", len(r.Offer))
	}
	for _, name := range r.Offer {
		worker, err := r.sessionNamed(ctx, name)
		switch session := worker.Session; {
		case errors.Is(err, protocol.ErrNotFound):
			return fmt.Errorf("there is no session named %q to offer; 'runtime-host session create NAME --on-failure continue' makes one", name)
		case err != nil:
			return fmt.Errorf("--offer %q: %w", name, err)
		case utf8.RuneCountInString(name) > maxAgentName:
			return fmt.Errorf("the name %q is too long to offer; rename the session to at most %d characters", name, maxAgentName)
		case session.Metadata[machineKey] != "":
			return fmt.Errorf("%s is on another machine, and only that one can offer it", name)
		case session.OnFailure == protocol.OnFailurePause && session.Backend.Kind != protocol.BackendExternal:
			r.Log.Notef("one failed task will pause %s; to avoid that: runtime-host session update %[1]s --on-failure continue", name)
		}
	}
	return nil
}
