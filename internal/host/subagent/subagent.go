// Package subagent starts sessions below a parent, and keeps each within its
// parent's permissions and access, and their number and depth within bounds.
package subagent

import (
	"cmp"
	"errors"
	"sync"

	"github.com/runtimehost/runtime-host/internal/host/hub"
	"github.com/runtimehost/runtime-host/internal/host/registry"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
)

// Families applies the rules to a root's sessions.
type Families struct{ Sessions *registry.Registry }

// Create is session.create. A session with a parent is held to the rules of a
// spawned one, but inherits only its parent's bounds.
func (f Families) Create(in *protocol.SessionCreateInput) (protocol.Session, error) {
	return f.CreateBy(registry.Creation{Options: in})
}

// CreateBy is Create for any creation that has no Check.
func (f Families) CreateBy(c registry.Creation) (protocol.Session, error) {
	in := c.Options
	if in.ParentSessionID == "" {
		return f.Sessions.CreateBy(c)
	}
	return f.create(c, func(parent protocol.Session) {
		if in.Permissions == "" && parent.Permissions == protocol.PermissionsDeny {
			in.Permissions = parent.Permissions
		}
	})
}

// Spawn is session.spawn.
func (f Families) Spawn(in *protocol.SessionSpawnInput) (protocol.Session, error) {
	create := &protocol.SessionCreateInput{Origin: in.Origin, SessionID: in.SessionID, Name: in.Name, Permissions: in.Permissions, Access: in.Access, Worktree: in.Worktree}
	parent, secrets, err := f.secretsOf(in.Parent)
	if create.ParentSessionID = parent; err != nil {
		// A retry is answered even if the parent has gone meanwhile.
		first, found, _ := f.Sessions.Summary(in.SessionID)
		if !found || first.Session.ParentSessionID == "" {
			return protocol.Session{}, err
		}
		create.ParentSessionID = first.Session.ParentSessionID
	}
	return f.create(registry.Creation{Options: create}, func(parent protocol.Session) {
		create.Backend, create.Cwd, create.Env = &parent.Backend, parent.Cwd, secrets.Env
		create.Backend.MCPServers = secrets.MCPServers
		create.OnFailure, create.TurnTimeoutMs = parent.OnFailure, parent.TurnTimeoutMs
		create.StopGraceMs, create.MaxOutputBytes = &parent.StopGraceMs, &parent.MaxOutputBytes
		create.Hooks, create.HookBudgetMs = append([]protocol.Hook{}, parent.Hooks...), &parent.HookBudgetMs
		create.HubTools, create.Mode, create.Model = parent.HubTools, parent.Mode, parent.Model
		create.Config, create.AuthMethod, create.Questions = parent.Config, parent.AuthMethod, parent.Questions
		create.Permissions, create.TrackChanges = cmp.Or(create.Permissions, parent.Permissions), parent.TrackChanges
	})
}

func (f Families) secretsOf(ref string) (sessionID string, _ runner.Secrets, _ error) {
	agent, err := hub.FindAgent(f.Sessions, ref)
	if err != nil {
		return "", runner.Secrets{}, err
	}
	s, err := f.Sessions.Acquire(agent.SessionID)
	if err != nil {
		return "", runner.Secrets{}, err
	}
	defer s.Release()
	secrets, err := s.Secrets()
	return agent.SessionID, secrets, journal.Refusal(err)
}

// create lets inherit fill in the input only after the table of retries has
// seen it, so that a retry doesn't depend on what the parent is by then.
func (f Families) create(c registry.Creation, inherit func(parent protocol.Session)) (protocol.Session, error) {
	in := c.Options
	c.Check = func() error {
		family, err := f.tree(in.ParentSessionID)
		if err != nil {
			return err
		}
		parent := family.sessions[in.ParentSessionID]
		inherit(parent)
		in.Access, err = narrowAccess(in.Access, parent)
		return cmp.Or(err, checkPermissions(cmp.Or(in.Permissions, protocol.PermissionsAsk), parent.Permissions), family.checkRoom(parent))
	}
	created, err := f.Sessions.CreateBy(c)
	if err == nil { // the parent may have been narrowed meanwhile
		f.narrow(created.SessionID, func(error) {})
	}
	return created, err
}

// Update is session.update. A subagent can't be given more than its parent has,
// and narrowing a session narrows those below it before the answer.
func (f Families) Update(r *runner.Runner, in *protocol.SessionUpdateInput, reply runner.Reply[protocol.Session]) {
	if in.Permissions == "" {
		r.Update(in, reply)
		return
	}
	family, err := f.tree(in.SessionID)
	if err != nil {
		reply(protocol.Session{}, err)
		return
	}
	var denial error
	if s := family.sessions[in.SessionID]; s.ParentSessionID != "" {
		// One whose parent is gone keeps what it has, at most.
		denial = checkPermissions(in.Permissions, cmp.Or(family.sessions[s.ParentSessionID].Permissions, s.Permissions))
	}
	probing := denial != nil && cmp.Or(in.OriginHostEpoch, f.Sessions.Host.Epoch) == f.Sessions.Host.Epoch
	if probing {
		// Under an old epoch a retry gets its first answer, and anything new does nothing.
		in.OriginHostEpoch = "an earlier one"
	}
	r.Update(in, func(updated protocol.Session, err error) {
		switch {
		case probing && errors.Is(err, protocol.ErrOutcomeUnknown):
			reply(updated, denial)
		case err != nil:
			reply(updated, err)
		default:
			f.narrow(in.SessionID, func(err error) { reply(updated, err) })
		}
	})
}

// narrow brings a session, and all below it, within their ancestors' permissions.
func (f Families) narrow(sessionID string, done func(error)) {
	family, failure := f.tree(sessionID)
	var mu sync.Mutex
	left := 1
	finish := func(err error) {
		mu.Lock()
		// One that is gone or damaged runs nothing.
		if left--; !errors.Is(err, protocol.ErrNotFound) && !errors.Is(err, protocol.ErrSessionDamaged) {
			failure = cmp.Or(failure, err)
		}
		last := left == 0
		mu.Unlock()
		if last {
			done(failure)
		}
	}
	updates := family.tooWide(sessionID)
	left += len(updates)
	for _, update := range updates {
		s, err := f.Sessions.Acquire(update.SessionID)
		if err != nil {
			finish(err)
			continue
		}
		update.UpdateID = "narrow:" + f.Sessions.Host.NewID()
		s.Update(update, func(_ protocol.Session, err error) {
			s.Release()
			finish(err)
		})
	}
	finish(nil)
}

func (f Families) tree(sessionID string) (tree, error) {
	summaries, err := f.Sessions.Family(sessionID)
	return newTree(summaries), err
}
