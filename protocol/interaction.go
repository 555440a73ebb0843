package protocol

import (
	"cmp"
	"encoding/json"
	"slices"
)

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

// Interaction is an agent's request for permission, or its question. Any client may answer it.
type Interaction struct {
	InteractionID string `json:"interactionId"`
	// TurnID is empty for one that came before the session's first turn.
	TurnID string `json:"turnId"`
	Kind   string `json:"kind"`
	// ToolCall is all that the agent has said of the call, in the Agent Client Protocol's form, or {}.
	ToolCall json.RawMessage     `json:"toolCall"`
	Options  []InteractionOption `json:"options"`
	// Message is what a question says. It comes with a form's Schema, or a URL to visit.
	Message string          `json:"message,omitzero"`
	Schema  json.RawMessage `json:"schema,omitzero"`
	URL     string          `json:"url,omitzero"`
	// Meta is the request's _meta.
	Meta json.RawMessage `json:"meta,omitzero"`
}

// Kinds of [Interaction].
const (
	InteractionPermission = "permission"
	InteractionQuestion   = "question"
)

// Subject says in a few words what is asked: a question's message, or what the call is named.
func (i Interaction) Subject() string {
	var call struct{ Title, Name, Kind string }
	_ = json.Unmarshal(i.ToolCall, &call) // a field of another type stays empty
	return cmp.Or(i.Message, call.Title, call.Name, call.Kind, "a tool call")
}

// InteractionOption is one possible answer.
type InteractionOption struct {
	OptionID string `json:"optionId"`
	Name     string `json:"name"`
	Kind     string `json:"kind"`
	// Meta is the option's _meta.
	Meta *json.RawMessage `json:"meta,omitzero"`
}

// Kinds of [InteractionOption], as the Agent Client Protocol names them.
const (
	OptionAllowOnce    = "allow_once"
	OptionAllowAlways  = "allow_always"
	OptionRejectOnce   = "reject_once"
	OptionRejectAlways = "reject_always"
)

// The two options of a question. The first has the kind "accept", and the second reject_once.
const (
	OptionAccept  = "accept"
	OptionDecline = "decline"
)

// Allows reports whether the option says yes.
func (o InteractionOption) Allows() bool {
	return o.Kind != OptionRejectOnce && o.Kind != OptionRejectAlways
}

// OptionByID returns the option that an answer names.
func (i Interaction) OptionByID(optionID string) (InteractionOption, bool) {
	at := slices.IndexFunc(i.Options, func(o InteractionOption) bool { return o.OptionID == optionID })
	if at < 0 {
		return InteractionOption{}, false
	}
	return i.Options[at], true
}

// OptionsOfKind lists the options of a kind. Several of allow_once are different answers, and only a person can choose.
func (i Interaction) OptionsOfKind(kind string) []InteractionOption {
	return slices.DeleteFunc(slices.Clone(i.Options), func(o InteractionOption) bool { return o.Kind != kind })
}

// Option returns the first option of a kind.
func (i Interaction) Option(kind string) (InteractionOption, bool) {
	at := slices.IndexFunc(i.Options, func(o InteractionOption) bool { return o.Kind == kind })
	if at < 0 {
		return InteractionOption{}, false
	}
	return i.Options[at], true
}
