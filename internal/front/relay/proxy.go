package relay

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/relay/credentials"
	"github.com/runtimehost/runtime-host/protocol"
)

// The keys of a proxy's metadata.
const (
	machineKey = "relay.machine"
	agentKey   = "relay.agent"
	// rootKey is set once the agent is offered. Another root under the machine's name has no
	// record of what this one has run, so it must get none of the proxy's tasks.
	rootKey = "relay.root"
)

// maxAgentName leaves room for any machine's name before it.
const maxAgentName = protocol.MaxNameLength - credentials.MaxNameLength - 1

// proxy is the external session that stands for an agent of another machine.
type proxy struct {
	peer      *peer
	agent     string
	sessionID string
	receipts  chan map[string]string
	root      atomic.Value // a string, empty unless it is a worker

	mu sync.Mutex
	// unavailable is as the host has it.
	unavailable string
	// refusedBy is set while the worker's last answer to a task was a refusal. Each would cost a task one of its attempts.
	refusedBy *workerLife
}

// workerLife changes whenever a worker's reasons to refuse may have: with its session, and with its relay.
type workerLife struct {
	sessionID string
	returns   uint64
}

func (p *proxy) life(state peerState) workerLife {
	return workerLife{state.Offers[p.agent].SessionID, state.returns}
}

func (p *proxy) name() string       { return p.peer.name + "/" + p.agent }
func (p *proxy) workerRoot() string { return p.root.Load().(string) }

func (r *relay) proxiesOf(p *peer) []*proxy {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(p.proxies))
}

func (r *relay) findProxy(p *peer, agent string) *proxy {
	r.mu.Lock()
	defer r.mu.Unlock()
	return p.proxies[agent]
}

// resumeProxies takes up the proxies that earlier relays made. Those of a machine that is no longer a peer are unreachable.
func (r *relay) resumeProxies(ctx context.Context, sessions []protocol.Summary) error {
	for _, summary := range sessions {
		if summary.Session.Backend.Kind != protocol.BackendExternal {
			continue
		}
		snapshot, err := client.Do(ctx, r.host, protocol.OpSessionQuery, protocol.SessionQueryInput{SessionID: summary.Session.SessionID, OmitQueue: true})
		session := snapshot.Session
		if p := r.peers[session.Metadata[machineKey]]; p != nil {
			r.addProxy(ctx, p, session)
		} else if session.Metadata[machineKey] != "" && session.Unavailable != unreachable {
			_, err = r.host.UpdateSession(ctx, protocol.SessionUpdateInput{SessionID: session.SessionID, Unavailable: new(unreachable)})
		}
		if err = unlessRefused(err); err != nil {
			return err
		}
	}
	return nil
}

// ensureProxy returns an agent's proxy, and makes it if need be: with a root, as a worker.
func (r *relay) ensureProxy(ctx context.Context, p *peer, agent, root string) (*proxy, error) {
	r.creating.Lock()
	defer r.creating.Unlock()
	if known := r.findProxy(p, agent); known != nil {
		return known, nil
	}
	name, metadata := p.name+"/"+agent, protocol.Metadata{machineKey: p.name, agentKey: agent}
	if root != "" {
		metadata[rootKey] = root
	}
	session, err := r.host.EnsureSession(ctx, protocol.SessionCreateInput{Name: name, Backend: &protocol.Backend{Kind: protocol.BackendExternal}, Metadata: metadata})
	if err != nil {
		return nil, err
	}
	if session.Metadata[machineKey] != p.name || session.Metadata[agentKey] != agent {
		return nil, protocol.Errorf(protocol.ErrOperationConflict, "%s has a session named %q that no relay made; rename or remove it there", r.Machine, name)
	}
	r.Log.Notef("added the session %s", name)
	return r.addProxy(ctx, p, session), nil
}

// addProxy starts to carry a proxy's mail, for as long as the session exists.
func (r *relay) addProxy(ctx context.Context, p *peer, session protocol.Session) *proxy {
	added := &proxy{peer: p, agent: session.Metadata[agentKey], sessionID: session.SessionID, unavailable: session.Unavailable, receipts: make(chan map[string]string, 16)}
	added.root.Store(session.Metadata[rootKey])
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closing {
		p.proxies[added.agent] = added
		r.carriers.Go(func() {
			if removed := r.carry(ctx, added); removed {
				r.mu.Lock()
				defer r.mu.Unlock()
				delete(p.proxies, added.agent)
			}
		})
	}
	return added
}

// updateProxies makes a proxy for each worker that a machine offers, and records why any is unavailable.
func (r *relay) updateProxies(ctx context.Context, p *peer) (err error) {
	state := p.snapshot()
	if state.returns == 0 && !state.silent {
		return nil // too early to say
	}
	if p.used && !state.silent && len(state.Offers) <= protocol.MaxJobWorkers {
		for _, agent := range slices.Sorted(maps.Keys(state.Offers)) {
			err = errors.Join(err, r.addWorker(ctx, p, agent, state.root))
		}
	}
	for _, proxy := range r.proxiesOf(p) {
		err = errors.Join(err, r.showState(ctx, proxy))
	}
	return err
}

func (r *relay) addWorker(ctx context.Context, p *peer, agent, root string) error {
	proxy, err := r.ensureProxy(ctx, p, agent, root)
	if err != nil || proxy.workerRoot() != "" {
		return err
	}
	if _, err := r.host.UpdateSession(ctx, protocol.SessionUpdateInput{SessionID: proxy.sessionID, Metadata: protocol.Metadata{rootKey: root}}); err != nil {
		return err
	}
	proxy.root.Store(root)
	return nil
}

// showState records why a proxy is unavailable, if that has changed.
func (r *relay) showState(ctx context.Context, p *proxy) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	state := p.peer.snapshot()
	offer, offered := state.Offers[p.agent]
	why := offer.Unavailable
	switch root := p.workerRoot(); {
	case state.silent || state.returns == 0:
		why = unreachable
	case root == "":
		why = ""
	case root != state.root:
		why = otherRoot
		r.Log.Warnf("%s now has another root, or two relays use its name; if the new root is right: runtime-host session remove %s", p.peer.name, p.name())
	case !offered || !p.peer.used:
		why = notOffered
	case p.refusedBy != nil && *p.refusedBy == p.life(state):
		why = refusing
	}
	if why == p.unavailable {
		return nil
	}
	_, err := r.host.UpdateSession(ctx, protocol.SessionUpdateInput{SessionID: p.sessionID, Unavailable: &why})
	if err == nil {
		p.unavailable = why
	}
	return err
}

// noteAnswer has pools pass over a worker that refused a task, until it takes one or its life changes.
func (r *relay) noteAnswer(ctx context.Context, p *proxy, refused bool) error {
	p.mu.Lock()
	changed := refused || p.refusedBy != nil
	if p.refusedBy = nil; refused {
		p.refusedBy = new(p.life(p.peer.snapshot()))
	}
	p.mu.Unlock()
	if !changed {
		return nil
	}
	return r.showState(ctx, p)
}
