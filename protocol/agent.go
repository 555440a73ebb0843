package protocol

import (
	"encoding/json"
	"slices"

	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

// AgentInfo is what the host knows of an acp session's agent.
type AgentInfo struct {
	Name    string `json:"name,omitzero"`
	Version string `json:"version,omitzero"`
	// ConversationID is the agent's own id for the conversation.
	ConversationID string `json:"conversationId"`
	// Prompted is set before the conversation's first prompt.
	Prompted  bool `json:"prompted,omitzero"`
	CanResume bool `json:"canResume,omitzero"`
	Steerable bool `json:"steerable,omitzero"`
	// Mode and Model are those in effect; Modes and Models, those on offer.
	Mode   string   `json:"mode,omitzero"`
	Modes  []Choice `json:"modes,omitzero"`
	Model  string   `json:"model,omitzero"`
	Models []Choice `json:"models,omitzero"`
}

// Choice is a mode or a model that an agent offers.
type Choice struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
}

// Notice returns an agent's remark to its user, such as a warning, if the update is one.
// The severity is info, warning, error, or one that the Agent Client Protocol adds later.
func (u *AgentUpdate) Notice() (severity, text string, ok bool) {
	var notice struct{ SessionUpdate, Severity, Title, Description string }
	_ = json.Unmarshal(u.Update, &notice) // a field of another type stays empty
	if notice.SessionUpdate != "notice" {
		return "", "", false
	}
	if notice.Description != "" {
		notice.Title += ": " + notice.Description
	}
	return notice.Severity, notice.Title, true
}

// Permissions says who answers an agent's requests for permission.
type Permissions string

// The policies.
const (
	PermissionsAsk   Permissions = "ask"
	PermissionsAllow Permissions = "allow"
	PermissionsDeny  Permissions = "deny"
)

// Values lists the policies.
func (Permissions) Values() []Permissions {
	return []Permissions{PermissionsAsk, PermissionsAllow, PermissionsDeny}
}

// Interaction is an agent's open question. Any client may answer it.
type Interaction struct {
	InteractionID string              `json:"interactionId"`
	TurnID        string              `json:"turnId"`
	Kind          string              `json:"kind"`
	ToolCall      json.RawMessage     `json:"toolCall"`
	Options       []InteractionOption `json:"options"`
}

// InteractionPermission is the kind of a request for permission.
const InteractionPermission = "permission"

// InteractionOption is one possible answer.
type InteractionOption struct {
	OptionID string `json:"optionId"`
	Name     string `json:"name"`
	Kind     string `json:"kind"`
}

// Kinds of [InteractionOption], as the Agent Client Protocol names them.
const (
	OptionAllowOnce    = "allow_once"
	OptionAllowAlways  = "allow_always"
	OptionRejectOnce   = "reject_once"
	OptionRejectAlways = "reject_always"
)

// Option returns the first option of a kind.
func (i Interaction) Option(kind string) (InteractionOption, bool) {
	at := slices.IndexFunc(i.Options, func(o InteractionOption) bool { return o.Kind == kind })
	if at < 0 {
		return InteractionOption{}, false
	}
	return i.Options[at], true
}

// Hook is a program that observes a session's turns.
type Hook struct {
	Name    string   `json:"name" is:"id"`
	Command []string `json:"command" is:"argument"`
	// On defaults to both phases.
	On []HookPhase `json:"on,omitzero"`
}

// RunsAt reports whether the hook belongs to a phase.
func (h Hook) RunsAt(phase HookPhase) bool { return h.On == nil || slices.Contains(h.On, phase) }

func (h *Hook) check() *codec.FieldError {
	if len(h.Command) == 0 || h.Command[0] == "" {
		return codec.Invalid("must name a program").In("command")
	}
	return nil
}

func checkHooks(hooks []Hook) *codec.FieldError {
	if len(hooks) > MaxHooks {
		return codec.TooLarge("lists %d hooks, and the limit is %d", len(hooks), MaxHooks).In("hooks")
	}
	for i, hook := range hooks {
		if slices.ContainsFunc(hooks[:i], func(h Hook) bool { return h.Name == hook.Name }) {
			return codec.Invalid("has the name %q twice; give each hook its own", hook.Name).In("hooks")
		}
	}
	return nil
}

// HookPhase says when a hook runs.
type HookPhase string

// The phases.
const (
	PhaseStart HookPhase = "start"
	PhaseStop  HookPhase = "stop"
)

// Values lists the phases.
func (HookPhase) Values() []HookPhase { return []HookPhase{PhaseStart, PhaseStop} }

// HookResult says how a hook ended.
type HookResult string

// The results.
const (
	HookOK       HookResult = "ok"
	HookFailed   HookResult = "failed"
	HookTimedOut HookResult = "timed_out"
	HookSkipped  HookResult = "skipped"
)

// Values lists the results.
func (HookResult) Values() []HookResult {
	return []HookResult{HookOK, HookFailed, HookTimedOut, HookSkipped}
}
