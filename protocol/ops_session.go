package protocol

import (
	"strings"

	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

// Operations on sessions and their ledgers.
var (
	OpSessionCreate     = identified[SessionCreateInput, Session]("session.create", "sessionId")
	OpSessionQuery      = plain[SessionQueryInput, Snapshot]("session.query")
	OpSessionList       = plain[SessionListInput, SessionListResult]("session.list")
	OpSessionEvents     = plain[SessionEventsInput, SessionEventsResult]("session.events")
	OpSessionRemove     = plain[SessionInput, Empty]("session.remove")
	OpSessionUpdate     = fenced[SessionUpdateInput, Session]("session.update", "updateId")
	OpSessionPark       = plain[SessionInput, Session]("session.park")
	OpSessionRevive     = plain[SessionReviveInput, Session]("session.revive")
	OpSessionKill       = plain[SessionInput, Session]("session.kill")
	OpInteractionAnswer = plain[InteractionAnswerInput, Empty]("interaction.answer")
	OpSubscriptionOpen  = plain[SubscriptionOpenInput, SubscriptionOpenResult]("subscription.open")
	OpSubscriptionClose = plain[SubscriptionCloseInput, Empty]("subscription.close")
)

// Env is a child's whole environment. Its values are secrets. Nil means the
// default (the session's, else the host's); an empty map means none.
type Env map[string]string

func (e *Env) check() *codec.FieldError {
	size := 0
	for name, value := range *e {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return codec.Invalid("has the name %q, which no variable can have", codec.Clip(name))
		}
		if strings.ContainsRune(value, 0) {
			return codec.Invalid("holds a NUL character, which no variable can").In(codec.Clip(name))
		}
		size += len(name) + len(value)
	}
	if size > MaxOptionBytes {
		return codec.TooLarge("holds %d bytes, and the limit is 1 MiB; pass fewer variables", size)
	}
	return nil
}

// SessionCreateInput makes a session. See [Session] for the options.
type SessionCreateInput struct {
	Origin
	SessionID       string      `json:"sessionId,omitzero" is:"uuid"`
	Name            string      `json:"name,omitzero" is:"name"`
	Backend         *Backend    `json:"backend,omitzero"`
	Cwd             string      `json:"cwd,omitzero" is:"absolute"`
	Env             Env         `json:"env,omitzero" secret:"true"`
	OnFailure       OnFailure   `json:"onFailure,omitzero"`
	TurnTimeoutMs   int64       `json:"turnTimeoutMs,omitzero"`
	StopGraceMs     *int64      `json:"stopGraceMs,omitzero"`
	MaxOutputBytes  *int64      `json:"maxOutputBytes,omitzero"`
	Permissions     Permissions `json:"permissions,omitzero"`
	IdleTTLMs       *int64      `json:"idleTtlMs,omitzero"`
	ParentSessionID string      `json:"parentSessionId,omitzero" is:"uuid"`
	// Hooks defaults to those of the root's config file.
	Hooks        []Hook   `json:"hooks,omitzero"`
	HookBudgetMs *int64   `json:"hookBudgetMs,omitzero"`
	Access       *Access  `json:"access,omitzero"`
	HubTools     bool     `json:"hubTools,omitzero"`
	Mode         string   `json:"mode,omitzero" is:"filled"`
	Model        string   `json:"model,omitzero" is:"filled"`
	Config       Config   `json:"config,omitzero"`
	AuthMethod   string   `json:"authMethod,omitzero" is:"name"`
	Questions    bool     `json:"questions,omitzero"`
	Title        string   `json:"title,omitzero" is:"title"`
	Metadata     Metadata `json:"metadata,omitzero"`
	SurviveMs    int64    `json:"surviveMs,omitzero"`
	TrackChanges bool     `json:"trackChanges,omitzero"`
	// Worktree is made from the repository at Cwd, and becomes the session's cwd.
	Worktree *WorktreeOptions `json:"worktree,omitzero"`
	// ConversationID goes on with a conversation that the agent has stored. See backend.conversations.
	ConversationID string `json:"conversationId,omitzero" is:"filled"`
}

func (in *SessionCreateInput) check() *codec.FieldError {
	if in.Backend == nil {
		in.Backend = &Backend{Kind: BackendShell}
	}
	if in.Backend.Kind != BackendACP {
		for _, option := range []struct {
			name string
			set  bool
		}{
			{"hubTools", in.HubTools}, {"mode", in.Mode != ""}, {"model", in.Model != ""},
			{"config", len(in.Config) > 0}, {"authMethod", in.AuthMethod != ""}, {"questions", in.Questions}, {"conversationId", in.ConversationID != ""},
		} {
			if option.set {
				return codec.Invalid("is for the acp backend, not %s; leave it out", in.Backend.Kind).In(option.name)
			}
		}
	}
	if in.Backend.Kind == BackendExternal && in.Worktree != nil && in.Worktree.Setup != "" {
		return codec.Invalid("needs a turn, and an external session has none; leave it out").In("setup").In("worktree")
	}
	if err := checkHooks(in.Hooks); err != nil {
		return err
	}
	return checkOptionSize(in)
}

// SessionUpdateInput changes the options that it names.
type SessionUpdateInput struct {
	Origin
	SessionID    string      `json:"sessionId" is:"uuid"`
	UpdateID     string      `json:"updateId" is:"id"`
	Permissions  Permissions `json:"permissions,omitzero"`
	IdleTTLMs    *int64      `json:"idleTtlMs,omitzero"`
	Hooks        []Hook      `json:"hooks,omitzero"`
	HookBudgetMs *int64      `json:"hookBudgetMs,omitzero"`
	OnFailure    OnFailure   `json:"onFailure,omitzero"`
	Mode         string      `json:"mode,omitzero" is:"filled"`
	Model        string      `json:"model,omitzero" is:"filled"`
	Config       Config      `json:"config,omitzero"`
	// AuthMethod and Title are removed by an empty string.
	AuthMethod *string  `json:"authMethod,omitzero" is:"title"`
	Title      *string  `json:"title,omitzero" is:"title"`
	Questions  *bool    `json:"questions,omitzero"`
	Metadata   Metadata `json:"metadata,omitzero"`
	Name       string   `json:"name,omitzero" is:"name"`
	Archived   *bool    `json:"archived,omitzero"`
	// Unavailable is for an external session, and is removed by an empty string.
	Unavailable *string `json:"unavailable,omitzero" is:"title"`
	// PinEnv defaults to true beside Env.
	PinEnv *bool `json:"pinEnv,omitzero"`
	// Cwd, Env and the two limits hold from the next turn. Env replaces the session's whole environment.
	Cwd            string `json:"cwd,omitzero" is:"absolute"`
	Env            Env    `json:"env,omitzero" secret:"true"`
	TurnTimeoutMs  *int64 `json:"turnTimeoutMs,omitzero"`
	MaxOutputBytes *int64 `json:"maxOutputBytes,omitzero"`
	// SurviveMs holds from the next child.
	SurviveMs *int64 `json:"surviveMs,omitzero"`
	// TrackChanges holds from the next turn.
	TrackChanges *bool `json:"trackChanges,omitzero"`
	// Shell replaces the backend's, from the next command. An empty string restores the default.
	Shell *string `json:"shell,omitzero" is:"argument"`
	// MCPServers replace the backend's, from the next turn. An empty list removes them.
	MCPServers []MCPServer `json:"mcpServers,omitzero"`
	// ApplyNow passes the session's mode, model and config to a live agent at once, also during a turn, and not only before its next prompt.
	ApplyNow bool `json:"applyNow,omitzero"`
}

func (in *SessionUpdateInput) check() *codec.FieldError {
	if err := checkHooks(in.Hooks); err != nil {
		return err
	}
	return checkOptionSize(in)
}

func checkOptionSize(input any) *codec.FieldError {
	if size := len(wire.Meaning(input)); size > MaxOptionBytes {
		return codec.TooLarge("holds %d bytes of options, and the limit is 1 MiB; move long commands into files", size)
	}
	return nil
}

// SessionInput names the session of a mutation that may be repeated.
type SessionInput struct {
	Origin
	SessionID string `json:"sessionId" is:"uuid"`
	// Discard lets session.remove delete a worktree that holds uncommitted work, or that another session works in.
	Discard bool `json:"discard,omitzero"`
}

// SessionReviveInput starts a parked agent.
type SessionReviveInput struct {
	Origin
	SessionID string `json:"sessionId" is:"uuid"`
	// Fresh starts a new conversation instead of resuming the last.
	Fresh bool `json:"fresh,omitzero"`
	// Login has the agent that this starts log in by the session's authMethod, before it asks to.
	Login bool `json:"login,omitzero"`
}

// SessionQueryInput names a session by id or by name.
type SessionQueryInput struct {
	SessionID string `json:"sessionId,omitzero" is:"uuid"`
	Name      string `json:"name,omitzero" is:"name"`
	// OmitQueue leaves the queue's two lists empty, for a caller that doesn't need them.
	OmitQueue bool `json:"omitQueue,omitzero"`
	// Paged lets a long queue end early, with More.
	Paged bool `json:"paged,omitzero"`
}

func (in *SessionQueryInput) check() *codec.FieldError {
	if (in.SessionID == "") == (in.Name == "") {
		return codec.Invalid("needs either sessionId or name")
	}
	return nil
}

// SessionListInput asks for every session or, with Limit or AfterSessionID, for a page of them.
type SessionListInput struct {
	// Details adds what a [Summary] leaves out. The host then reads every session.
	Details bool `json:"details,omitzero"`
	Limit   int  `json:"limit,omitzero" is:"positive"`
	// AfterSessionID is the last of the page before. If it was removed long ago or by an earlier host, that is not_found.
	AfterSessionID string `json:"afterSessionId,omitzero" is:"uuid"`
}

// SessionListResult lists the sessions, oldest first, as in a [Summary]. A page may be shorter than the limit.
type SessionListResult struct {
	Sessions []Session `json:"sessions"`
	More     bool      `json:"more,omitzero"`
}

// SessionEventsInput asks for a page of a ledger.
type SessionEventsInput struct {
	SessionID string `json:"sessionId" is:"uuid"`
	AfterSeq  int64  `json:"afterSeq,omitzero"`
	Limit     int    `json:"limit,omitzero" is:"positive"`
	// InheritedTurnID asks instead for the events of an inherited turn, as the ledger that it came from numbers them.
	InheritedTurnID string `json:"inheritedTurnId,omitzero" is:"id"`
}

// SessionEventsResult is a page of a ledger. It may be shorter than the limit.
type SessionEventsResult struct {
	Events []Event `json:"events"`
	More   bool    `json:"more"`
}

// InteractionAnswerInput answers an agent's question. The first answer wins.
type InteractionAnswerInput struct {
	Origin
	SessionID     string `json:"sessionId" is:"uuid"`
	InteractionID string `json:"interactionId" is:"id"`
	OptionID      string `json:"optionId"`
	// Content fills in a form that is accepted. It is recorded in the ledger.
	Content *FormContent `json:"content,omitzero"`
}

func (in *InteractionAnswerInput) check() *codec.FieldError {
	if in.Content != nil && len(*in.Content) == 0 {
		in.Content = nil
	}
	if in.Content != nil {
		if err := checkMapSize(*in.Content, MaxMessageBytes); err != nil {
			return codec.TooLarge("is past the limit of 1 MiB; give shorter answers").In("content")
		}
	}
	return nil
}

// SubscriptionOpenInput follows a session's ledger.
type SubscriptionOpenInput struct {
	SessionID  string      `json:"sessionId" is:"uuid"`
	Transcript *Transcript `json:"transcript,omitzero"`
	// OmitQueue and Paged shape the snapshot, as in a [SessionQueryInput].
	OmitQueue bool `json:"omitQueue,omitzero"`
	Paged     bool `json:"paged,omitzero"`
}

// Transcript says where a subscription starts.
type Transcript struct {
	Kind  TranscriptKind `json:"kind"`
	Seq   *int64         `json:"seq,omitzero"`   // with after
	Turns *int           `json:"turns,omitzero"` // with tail
}

func (t *Transcript) check() *codec.FieldError {
	switch {
	case (t.Seq != nil) != (t.Kind == TranscriptAfter):
		return codec.Invalid(`is needed with the kind "after", and with no other`).In("seq")
	case (t.Turns != nil) != (t.Kind == TranscriptTail):
		return codec.Invalid(`is needed with the kind "tail", and with no other`).In("turns")
	}
	return nil
}

// TranscriptKind is the kind of a [Transcript].
type TranscriptKind string

// The starts of a subscription.
const (
	TranscriptNone  TranscriptKind = "none"  // after the snapshot
	TranscriptAfter TranscriptKind = "after" // after Seq
	TranscriptTail  TranscriptKind = "tail"  // at the admission of the last Turns turns
)

// Values lists the kinds.
func (TranscriptKind) Values() []TranscriptKind {
	return []TranscriptKind{TranscriptNone, TranscriptAfter, TranscriptTail}
}

// SubscriptionOpenResult precedes the subscription's first event.
type SubscriptionOpenResult struct {
	SubscriptionID string   `json:"subscriptionId"`
	Snapshot       Snapshot `json:"snapshot"`
	// AfterSeq is the seq before the first event that will be sent: the cursor to resume from.
	AfterSeq int64 `json:"afterSeq"`
}

// SubscriptionCloseInput ends a subscription of this connection. It may be repeated.
type SubscriptionCloseInput struct {
	SubscriptionID string `json:"subscriptionId" is:"id"`
}
