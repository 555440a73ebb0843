package protocol

import (
	"encoding/json"
	"time"

	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

// Session is a queue, a backend that runs its turns one at a time, and a ledger.
// Its options are shown with their defaults filled in, and without secrets.
type Session struct {
	SessionID       string       `json:"sessionId"`
	Name            string       `json:"name,omitzero"`
	Backend         Backend      `json:"backend"`
	Cwd             string       `json:"cwd"`
	State           SessionState `json:"state"`
	CreatedAt       time.Time    `json:"createdAt"`
	OnFailure       OnFailure    `json:"onFailure"`
	TurnTimeoutMs   int64        `json:"turnTimeoutMs,omitzero"`
	StopGraceMs     int64        `json:"stopGraceMs"`
	MaxOutputBytes  int64        `json:"maxOutputBytes"`
	Permissions     Permissions  `json:"permissions"`
	IdleTTLMs       int64        `json:"idleTtlMs"`
	ParentSessionID string       `json:"parentSessionId,omitzero"`
	Hooks           []Hook       `json:"hooks,omitzero"`
	HookBudgetMs    int64        `json:"hookBudgetMs"`
	Access          *Access      `json:"access,omitzero"`
	// SurviveMs is how long the session's processes go on with no host. A new value holds from the next child.
	SurviveMs int64 `json:"surviveMs,omitzero"`
	// HubTools hands an acp agent the host's own MCP server.
	HubTools bool `json:"hubTools,omitzero"`
	// Mode and Model are the client's choice; they apply from the next prompt on, or at once with an update's applyNow.
	Mode  string `json:"mode,omitzero"`
	Model string `json:"model,omitzero"`
	// Config is chosen and applied likewise, after the model.
	Config Config `json:"config,omitzero"`
	// AuthMethod is how the host logs in when the agent wants a login.
	AuthMethod string `json:"authMethod,omitzero"`
	// Questions lets the agent ask its user questions.
	Questions bool `json:"questions,omitzero"`
	// PinEnv asks clients to send no env with their messages, since that could bring an old key back. The commands heed it.
	PinEnv bool `json:"pinEnv,omitzero"`
	// Title and Metadata are the app's own.
	Title    string   `json:"title,omitzero"`
	Metadata Metadata `json:"metadata,omitzero"`
	// Archived is true until an update or a new message undoes it.
	Archived bool `json:"archived,omitzero"`
	// Unavailable says why an external session can take no work now, such as "unreachable". Pools pass it over.
	Unavailable string `json:"unavailable,omitzero"`
	// TrackChanges has the files under Cwd recorded before and after each turn.
	TrackChanges bool        `json:"trackChanges,omitzero"`
	Worktree     *Worktree   `json:"worktree,omitzero"`
	ForkedFrom   *ForkedFrom `json:"forkedFrom,omitzero"`
	// Agent is what an acp session's agent last said of itself.
	Agent *AgentInfo `json:"agent,omitzero"`
	// Resident is true while an acp session's child lives, during a turn too.
	Resident bool `json:"resident,omitzero"`
}

// Metadata is an app's notes on a session. An update merges it, and an empty string removes a key.
type Metadata map[string]string

func (m *Metadata) check() *codec.FieldError { return checkMapSize(*m, MaxMetadataBytes) }

// SessionState says what a session is doing.
type SessionState string

// The states of a session.
const (
	StateIdle    SessionState = "idle"
	StateRunning SessionState = "running"
	StateParked  SessionState = "parked"
	StateAborted SessionState = "aborted"
	StateDamaged SessionState = "damaged" // only in lists: the ledger can't be opened
)

// Values lists the states.
func (SessionState) Values() []SessionState {
	return []SessionState{StateIdle, StateRunning, StateParked, StateAborted, StateDamaged}
}

// OnFailure says what a failed turn does to the messages behind it.
type OnFailure string

// The choices of onFailure.
const (
	OnFailurePause    OnFailure = "pause"
	OnFailureContinue OnFailure = "continue"
)

// Values lists the choices.
func (OnFailure) Values() []OnFailure { return []OnFailure{OnFailurePause, OnFailureContinue} }

// Backend says what a turn is.
type Backend struct {
	Kind BackendKind `json:"kind"`
	// Command is the program and its arguments, for exec and acp.
	Command []string `json:"command,omitzero" is:"argument"`
	// Shell is the program that runs a shell backend's texts, as SHELL -c TEXT. The default is [DefaultShell].
	Shell string `json:"shell,omitzero" is:"argument"`
	// Steerable keeps a shell or exec child's stdin open for steering.
	Steerable  bool        `json:"steerable,omitzero"`
	MCPServers []MCPServer `json:"mcpServers,omitzero"`
}

// BackendKind names a backend.
type BackendKind string

// The backends.
const (
	BackendShell    BackendKind = "shell"
	BackendExec     BackendKind = "exec"
	BackendACP      BackendKind = "acp"
	BackendExternal BackendKind = "external"
)

// Values lists the backends.
func (BackendKind) Values() []BackendKind {
	return []BackendKind{BackendShell, BackendExec, BackendACP, BackendExternal}
}

func (b *Backend) check() *codec.FieldError {
	needsCommand := b.Kind == BackendExec || b.Kind == BackendACP
	switch {
	case needsCommand && (len(b.Command) == 0 || b.Command[0] == ""):
		return codec.Invalid("must name the program of an %s backend", b.Kind).In("command")
	case !needsCommand && b.Command != nil:
		return codec.Invalid("is for exec and acp backends, not %s; leave it out", b.Kind).In("command")
	case b.Shell != "" && b.Kind != BackendShell:
		return codec.Invalid("is for the shell backend, not %s; leave it out", b.Kind).In("shell")
	case b.Steerable && b.Kind != BackendShell && b.Kind != BackendExec:
		return codec.Invalid("is for shell and exec backends, not %s; leave it out", b.Kind).In("steerable")
	case b.MCPServers != nil && b.Kind != BackendACP:
		return codec.Invalid("is for the acp backend, not %s; leave it out", b.Kind).In("mcpServers")
	}
	return nil
}

// MCPServer is a tool server for an agent, in the Agent Client Protocol's form:
// a command with args and env, or a type (http, sse) with a url and headers.
type MCPServer struct {
	Name    string          `json:"name" is:"filled"`
	Type    string          `json:"type,omitzero"`
	Command string          `json:"command,omitzero"`
	Args    []string        `json:"args,omitzero"`
	Env     []NamedSecret   `json:"env,omitzero"`
	URL     string          `json:"url,omitzero"`
	Headers []NamedSecret   `json:"headers,omitzero"`
	Meta    json.RawMessage `json:"_meta,omitzero" meaning:"float64"`
}

func (s *MCPServer) check() *codec.FieldError {
	if (s.Command == "") == (s.URL == "") {
		return codec.Invalid("needs either a command or a url")
	}
	return nil
}

// NamedSecret is a variable or a header. A host never shows its value.
type NamedSecret struct {
	Name  string `json:"name" is:"filled"`
	Value string `json:"value,omitzero" secret:"true"`
}

// Access lists, as globs, the names that an agent may write to and hear from.
// A nil list means all; an empty one, none.
type Access struct {
	OutboundTo  []string `json:"outboundTo,omitzero" is:"glob"`
	InboundFrom []string `json:"inboundFrom,omitzero" is:"glob"`
}

// Summary is what a list of sessions shows of one.
type Summary struct {
	// Session leaves out what can be long, unless details were asked for: the metadata, and the agent's lists, capabilities and meta.
	Session Session `json:"session"`
	Queued  int     `json:"queued"`
	// NotDue counts those of them that wait for a later time.
	NotDue      int       `json:"notDue,omitzero"`
	PausedBy    PausedBy  `json:"pausedBy,omitzero"`
	PausedUntil time.Time `json:"pausedUntil,omitzero"`
	Schedules   int       `json:"schedules,omitzero"`
	// NextAt is when an entry or a schedule is next due, or a pause ends.
	NextAt time.Time `json:"nextAt,omitzero"`
	// Turn is the latest one; waiting_for_user marks a session that needs an answer.
	Turn *Turn `json:"turn,omitzero"`
	// Running is the start of the message whose turn is on.
	Running string `json:"running,omitzero"`
	// Asking is the start of the oldest open question, or names the call that waits for permission.
	Asking string `json:"asking,omitzero"`
}
