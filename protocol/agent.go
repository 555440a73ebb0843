package protocol

import (
	"encoding/json"
)

// AgentInfo is what the host knows of an acp session's agent.
type AgentInfo struct {
	Name string `json:"name,omitzero"`
	// DisplayName is the agent's name for people, such as "Claude Agent".
	DisplayName string `json:"displayName,omitzero"`
	Version     string `json:"version,omitzero"`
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
	// Title is the agent's name for the conversation.
	Title string        `json:"title,omitzero"`
	Usage *ContextUsage `json:"usage,omitzero"`
	// Commands are those that a message can start with, after a slash.
	Commands []AgentCommand `json:"commands,omitzero"`
	// Options are the agent's config options, with their values in effect.
	Options     []ConfigOption `json:"options,omitzero"`
	AuthMethods []AuthMethod   `json:"authMethods,omitzero"`
	// Capabilities is the agent's agentCapabilities, as it sent them.
	Capabilities json.RawMessage `json:"capabilities,omitzero"`
	// Meta joins the _meta with which the agent answered initialize, and opened the conversation.
	Meta json.RawMessage `json:"meta,omitzero"`
}

// ContextUsage says how many tokens of its context an agent has used, and what the conversation has cost so far.
type ContextUsage struct {
	Used int64 `json:"used"`
	Size int64 `json:"size"`
	Cost *Cost `json:"cost,omitzero"`
}

// Cost is an amount of money. Its Currency is a code such as USD.
type Cost struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency"`
}

// TokenUsage is what an agent counts at the end of a prompt.
type TokenUsage struct {
	TotalTokens       int64            `json:"totalTokens"`
	InputTokens       int64            `json:"inputTokens"`
	OutputTokens      int64            `json:"outputTokens"`
	ThoughtTokens     *int64           `json:"thoughtTokens,omitzero"`
	CachedReadTokens  *int64           `json:"cachedReadTokens,omitzero"`
	CachedWriteTokens *int64           `json:"cachedWriteTokens,omitzero"`
	Meta              *json.RawMessage `json:"_meta,omitzero"`
}

// AgentCommand is a slash command.
type AgentCommand struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Input       *CommandInput `json:"input,omitzero"`
}

// CommandInput says what may follow a command's name.
type CommandInput struct {
	Hint string `json:"hint"`
}

// AuthMethod is a way to log in.
type AuthMethod struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Type is "terminal" for a login that a person does by running the agent's command with Args and Env added.
	Type string          `json:"type,omitzero"`
	Args []string        `json:"args,omitzero"`
	Env  Env             `json:"env,omitzero"`
	Meta json.RawMessage `json:"_meta,omitzero"`
}

// AuthTerminal is the type of an [AuthMethod] that the host can't use by itself.
const AuthTerminal = "terminal"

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
