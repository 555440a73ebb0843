package session

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// Defaults are the options of a new session that depend on the host.
type Defaults struct {
	Cwd   string
	Hooks []protocol.Hook
}

// Create decides a ledger's first event. The input has its SessionID.
func (s *Step) Create(in *protocol.SessionCreateInput, defaults Defaults, secretsRef string) {
	created := protocol.Session{
		SessionID:       in.SessionID,
		Name:            in.Name,
		Backend:         withoutSecrets(*cmp.Or(in.Backend, &protocol.Backend{Kind: protocol.BackendShell})),
		Cwd:             cmp.Or(in.Cwd, path.Clean(defaults.Cwd)),
		State:           protocol.StateIdle,
		CreatedAt:       s.Now,
		OnFailure:       cmp.Or(in.OnFailure, protocol.OnFailurePause),
		TurnTimeoutMs:   in.TurnTimeoutMs,
		StopGraceMs:     valueOr(in.StopGraceMs, protocol.DefaultStopGraceMs),
		MaxOutputBytes:  valueOr(in.MaxOutputBytes, protocol.DefaultMaxOutputBytes),
		Permissions:     cmp.Or(in.Permissions, protocol.PermissionsAsk),
		IdleTTLMs:       valueOr(in.IdleTTLMs, 0),
		ParentSessionID: in.ParentSessionID,
		Hooks:           in.Hooks,
		HookBudgetMs:    valueOr(in.HookBudgetMs, protocol.DefaultHookBudgetMs),
		Access:          in.Access,
		HubTools:        in.HubTools,
		Mode:            in.Mode,
		Model:           in.Model,
	}
	if in.Hooks == nil {
		created.Hooks = defaults.Hooks
	}
	if in.ParentSessionID != "" {
		created.IdleTTLMs = valueOr(in.IdleTTLMs, protocol.DefaultSubagentIdleTTLMs)
	}
	if created.Backend.Kind == protocol.BackendACP {
		created.State = protocol.StateParked
	}
	s.emit(&protocol.SessionCreated{Session: created, SecretsRef: secretsRef})
}

func valueOr(given *int64, fallback int64) int64 { return *cmp.Or(given, &fallback) }

func withoutSecrets(b protocol.Backend) protocol.Backend {
	b.MCPServers = slices.Clone(b.MCPServers)
	for i := range b.MCPServers {
		for _, list := range []*[]protocol.NamedSecret{&b.MCPServers[i].Env, &b.MCPServers[i].Headers} {
			*list = slices.Clone(*list)
			for j := range *list {
				(*list)[j].Value = ""
			}
		}
	}
	return b
}

// Update changes the options that the input names.
func (s *Step) Update(in *protocol.SessionUpdateInput) error {
	updated := s.State.Session
	offered := cmp.Or(updated.Agent, &protocol.AgentInfo{})
	if err := cmp.Or(s.checkChoice("mode", in.Mode, offered.Modes), s.checkChoice("model", in.Model, offered.Models)); err != nil {
		return err
	}
	updated.Permissions = cmp.Or(in.Permissions, updated.Permissions)
	updated.OnFailure = cmp.Or(in.OnFailure, updated.OnFailure)
	updated.IdleTTLMs = valueOr(in.IdleTTLMs, updated.IdleTTLMs)
	updated.HookBudgetMs = valueOr(in.HookBudgetMs, updated.HookBudgetMs)
	updated.Mode, updated.Model = cmp.Or(in.Mode, updated.Mode), cmp.Or(in.Model, updated.Model)
	if in.Hooks != nil {
		updated.Hooks = in.Hooks
	}
	s.emit(&protocol.SessionUpdated{Session: updated})
	return nil
}

// checkChoice lets any value pass until the agent has said what it offers.
func (s *Step) checkChoice(field, chosen string, offered []protocol.Choice) error {
	ids := make([]string, len(offered))
	for i, choice := range offered {
		ids[i] = choice.ID
	}
	switch {
	case chosen == "":
	case !s.State.isAgent():
		return protocol.Errorf(protocol.ErrInvalidRequest, "%s is for the acp backend, not %s; leave it out", field, s.State.Session.Backend.Kind)
	case len(ids) > 0 && !slices.Contains(ids, chosen):
		return protocol.Errorf(protocol.ErrInvalidRequest, "%s is %.140q; the agent offers: %.2000s", field, chosen, strings.Join(ids, ", "))
	}
	return nil
}
