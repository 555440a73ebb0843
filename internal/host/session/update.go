package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// Update is a session.update, with the steps that need more than the session.
type Update struct {
	*protocol.SessionUpdateInput
	// ClaimName, if set, reserves the new name among the root's sessions.
	ClaimName func() error
	// StoreSecrets is set if the environment or the MCP servers change. It is called once nothing else can refuse the update.
	StoreSecrets func() (secretsRef string, err error)
}

// Update changes the options that the input names.
func (s *Step) Update(u Update) (err error) {
	old := s.State.Session
	updated := withChanges(old, u.SessionUpdateInput)
	moves := updated.Cwd != old.Cwd || u.StoreSecrets != nil
	archives := valueOr(u.Archived, false)
	if err := cmp.Or(s.checkAgentOptions(u.SessionUpdateInput, updated), checkMapSizes(updated)); err != nil {
		return err
	}
	switch {
	case updated.Backend.Shell != "" && old.Backend.Kind != protocol.BackendShell:
		return protocol.Errorf(protocol.ErrInvalidRequest, "shell is for the shell backend, not %s; leave it out", old.Backend.Kind)
	case updated.Unavailable != "" && old.Backend.Kind != protocol.BackendExternal:
		return protocol.Errorf(protocol.ErrInvalidRequest, "unavailable is for an external session, not %s; pause its queue instead", old.Backend.Kind)
	// One that has not answered yet will have by the end of its turn.
	case moves && old.Resident && (!s.State.MayRestartAgent() || s.State.started() && !old.Agent.CanResume):
		return conflict("this agent can't resume its conversation, and a new cwd, env or MCP server would need a new process; create another session, or park this one and lose the conversation")
	case archives && (s.State.Run != nil || s.State.Queue.Len() > 0 || len(s.State.LateInteractions) > 0 || s.Live.LateCalls > 0):
		return protocol.Errorf(protocol.ErrSessionBusy, "the session has a turn, queued messages or an agent at work; wait for that or stop it, then archive the session")
	}
	if u.ClaimName != nil {
		if err := u.ClaimName(); err != nil {
			return err
		}
	}
	event := &protocol.SessionUpdated{Session: updated}
	if u.StoreSecrets != nil {
		if event.SecretsRef, err = u.StoreSecrets(); err != nil {
			return err
		}
	}
	if archives && old.Resident {
		// The park goes first, so that the answer shows it. A crash after it would have parked the agent anyway.
		mutation := s.Mutation
		s.Mutation = nil
		s.recordParked()
		s.Mutation, event.Session.State, event.Session.Resident = mutation, s.State.Session.State, false
	}
	s.emit(event)
	return nil
}

func withChanges(s protocol.Session, in *protocol.SessionUpdateInput) protocol.Session {
	s.Name, s.Cwd = cmp.Or(in.Name, s.Name), cmp.Or(in.Cwd, s.Cwd)
	s.Permissions, s.OnFailure = cmp.Or(in.Permissions, s.Permissions), cmp.Or(in.OnFailure, s.OnFailure)
	s.Mode, s.Model = cmp.Or(in.Mode, s.Mode), cmp.Or(in.Model, s.Model)
	s.IdleTTLMs, s.HookBudgetMs = valueOr(in.IdleTTLMs, s.IdleTTLMs), valueOr(in.HookBudgetMs, s.HookBudgetMs)
	s.TurnTimeoutMs, s.MaxOutputBytes = valueOr(in.TurnTimeoutMs, s.TurnTimeoutMs), valueOr(in.MaxOutputBytes, s.MaxOutputBytes)
	s.Title, s.AuthMethod = valueOr(in.Title, s.Title), valueOr(in.AuthMethod, s.AuthMethod)
	s.Archived, s.Questions = valueOr(in.Archived, s.Archived), valueOr(in.Questions, s.Questions)
	s.Config, s.Metadata = merged(s.Config, in.Config, `""`), merged(s.Metadata, in.Metadata, "")
	s.SurviveMs, s.TrackChanges = valueOr(in.SurviveMs, s.SurviveMs), valueOr(in.TrackChanges, s.TrackChanges)
	s.Backend.Shell, s.Unavailable = valueOr(in.Shell, s.Backend.Shell), valueOr(in.Unavailable, s.Unavailable)
	s.PinEnv = valueOr(in.PinEnv, s.PinEnv || in.Env != nil)
	s = withLatestOfBothWays(s, in)
	if in.MCPServers != nil {
		s.Backend.MCPServers = nil
		if len(in.MCPServers) > 0 {
			s.Backend.MCPServers = withoutSecrets(protocol.Backend{MCPServers: in.MCPServers}).MCPServers
		}
	}
	if in.Hooks != nil {
		s.Hooks = in.Hooks
	}
	return s
}

// withLatestOfBothWays settles a mode or a model that is chosen both by its field and as a config option.
func withLatestOfBothWays(s protocol.Session, in *protocol.SessionUpdateInput) protocol.Session {
	if s.Agent == nil {
		return s
	}
	for _, way := range []struct {
		category, given string
		field           *string
	}{{"mode", in.Mode, &s.Mode}, {"model", in.Model, &s.Model}} {
		at := slices.IndexFunc(s.Agent.Options, func(o protocol.ConfigOption) bool { return cmp.Or(o.Category, o.ID) == way.category })
		switch {
		case at < 0:
		case way.given != "":
			s.Config = merged(s.Config, protocol.Config{s.Agent.Options[at].ID: []byte(`""`)}, `""`)
		case in.Config.Get(s.Agent.Options[at].ID) != "":
			*way.field = ""
		}
	}
	return s
}

func checkMapSizes(s protocol.Session) error {
	return cmp.Or(checkMapSize("metadata", s.Metadata, protocol.MaxMetadataBytes), checkMapSize("config", s.Config, protocol.MaxConfigBytes))
}

func checkMapSize[V ~string | ~[]byte](field string, m map[string]V, limit int) error {
	size := 0
	for key, value := range m {
		size += len(key) + len(value)
	}
	if size > limit {
		return protocol.Errorf(protocol.ErrLimitExceeded, "%s would hold %d bytes, and the limit is %d KiB; an empty string removes a key", field, size, limit>>10)
	}
	return nil
}

// checkAgentOptions lets any value pass until the agent has said what it offers.
func (s *Step) checkAgentOptions(in *protocol.SessionUpdateInput, updated protocol.Session) error {
	authMethod := valueOr(in.AuthMethod, "")
	for _, option := range []struct {
		field string
		given bool
	}{
		{"mode", in.Mode != ""}, {"model", in.Model != ""}, {"config", len(in.Config) > 0},
		{"authMethod", authMethod != ""}, {"questions", valueOr(in.Questions, false)}, {"mcpServers", in.MCPServers != nil}, {"applyNow", in.ApplyNow},
	} {
		if option.given && !s.State.isAgent() {
			return protocol.Errorf(protocol.ErrInvalidRequest, "%s is for the acp backend, not %s; leave it out", option.field, updated.Backend.Kind)
		}
	}
	agent := updated.Agent
	if agent == nil {
		return nil
	}
	if err := cmp.Or(checkChoice("mode", in.Mode, agent.Modes), checkChoice("model", in.Model, agent.Models), checkAuthMethod(authMethod, agent.AuthMethods)); err != nil {
		return err
	}
	// The options depend on the model, and an agent that last ran under the first release has not listed them.
	if cmp.Or(updated.Model, agent.Model) != agent.Model || agent.Capabilities == nil && agent.Options == nil {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(in.Config)) {
		if _, err := protocol.FindConfigOption(agent.Options, id, in.Config.Get(id)); err != nil && in.Config.Get(id) != "" {
			return protocol.Errorf(protocol.ErrInvalidRequest, "%v", err)
		}
	}
	return nil
}

func checkChoice(field, chosen string, offered []protocol.Choice) error {
	ids := make([]string, len(offered))
	for i, choice := range offered {
		ids[i] = choice.ID
	}
	if chosen != "" && len(ids) > 0 && !slices.Contains(ids, chosen) {
		return protocol.Errorf(protocol.ErrInvalidRequest, "%s is %.140q; the agent offers: %.2000s", field, chosen, strings.Join(ids, ", "))
	}
	return nil
}

func checkAuthMethod(chosen string, methods []protocol.AuthMethod) error {
	var offered []protocol.Choice
	for _, method := range methods {
		if method.ID == chosen && method.Type == protocol.AuthTerminal {
			return protocol.Errorf(protocol.ErrInvalidRequest, "authMethod is %.140q, which needs a person at a terminal; use `runtime-host session login`", chosen)
		}
		offered = append(offered, protocol.Choice{ID: method.ID})
	}
	return checkChoice("authMethod", chosen, offered)
}
