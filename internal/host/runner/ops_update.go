package runner

import (
	"maps"

	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
)

// Update is session.update. For a new name, the registry must have been audited.
func (r *Runner) Update(in *protocol.SessionUpdateInput, reply Reply[protocol.Session]) {
	releaseName := func(error) {}
	answer := func(updated protocol.Session, err error) {
		releaseName(err)
		reply(updated, err)
	}
	simple(r, protocol.OpSessionUpdate, in, answer, func(s *session.Step) (err error) {
		update := session.Update{SessionUpdateInput: in}
		if in.Name != "" {
			update.ClaimName = func() error {
				release, err := r.observer.ClaimName(in.Name)
				if err == nil {
					releaseName = release
				}
				return err
			}
		}
		if update.StoreSecrets, err = r.envStorer(s.State, in.Env); err != nil {
			return err
		}
		return s.Update(update)
	}, func(e protocol.Event) protocol.Session { return e.Body.(*protocol.SessionUpdated).Session })
}

// envStorer returns nil unless env differs from the session's. The secrets of its MCP servers carry over.
func (r *Runner) envStorer(state *session.State, env protocol.Env) (func() (string, error), error) {
	if env == nil {
		return nil, nil
	}
	old, err := r.secrets.load(state.SecretsRef)
	switch {
	case err != nil && len(state.Session.Backend.MCPServers) > 0: // without servers, a new env mends a lost file
		return nil, err
	case old.Env != nil && maps.Equal(old.Env, env):
		return nil, nil
	}
	return func() (string, error) { return r.secrets.store(Secrets{Env: env, MCPServers: old.MCPServers}) }, nil
}
