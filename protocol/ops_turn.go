package protocol

import (
	"time"

	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

// Operations on messages and turns.
var (
	OpTurnStart     = identified[TurnStartInput, TurnStartResult]("turn.start", "turnId")
	OpSubmit        = fenced[SubmitInput, SubmitResult]("turn.message.submit", "messageId")
	OpMessageQuery  = plain[MessageQueryInput, MessageQueryResult]("message.query")
	OpTurnQuery     = plain[TurnInput, Turn]("turn.query")
	OpTurnWait      = plain[TurnInput, Turn]("turn.wait")
	OpTurnList      = plain[TurnListInput, TurnListResult]("turn.list")
	OpTurnFind      = plain[TurnFindInput, TurnFindResult]("turn.find")
	OpTurnStop      = plain[TurnStopInput, Turn]("turn.stop")
	OpTurnInterrupt = fenced[TurnInterruptInput, TurnInterruptResult]("turn.interrupt", "interruptId")
	OpTurnLend      = plain[TurnLendInput, TurnLendResult]("turn.lend")
)

// RunOptions say how a message's turn is to run. Umask and MergeStreams may differ in a retry, as env may, and the first stands.
type RunOptions struct {
	// Umask is that of the turn's processes, from 0 to 0o777. The default is the host's.
	Umask *int `json:"umask,omitzero" meaning:"none"`
	// MergeStreams gives a command one pipe for stdout and stderr, so that their order is kept. All is recorded as stdout.
	MergeStreams bool `json:"mergeStreams,omitzero" meaning:"none"`
	// Terminal runs a command on a pseudo-terminal of this size.
	Terminal *TerminalSize `json:"terminal,omitzero"`
	// TimeoutMs takes the place of the session's turnTimeoutMs.
	TimeoutMs int64 `json:"timeoutMs,omitzero" is:"positive"`
	// StdinBlobID names a blob of the session, whose bytes a command gets on stdin: for exec, after the message.
	StdinBlobID string `json:"stdinBlobId,omitzero" is:"id"`
}

func (o *RunOptions) check() *codec.FieldError {
	if o.StdinBlobID != "" && o.Terminal != nil {
		return codec.Invalid("can't go with a terminal, whose keyboard is the command's stdin; leave one out").In("stdinBlobId")
	}
	if o.Umask != nil && *o.Umask > 0o777 {
		return codec.Invalid("is %d; it must be from 0 to 511, which is octal 777", *o.Umask).In("umask")
	}
	return nil
}

// TurnStartInput starts a turn now, past the queue.
type TurnStartInput struct {
	Origin
	SessionID string  `json:"sessionId" is:"uuid"`
	TurnID    string  `json:"turnId" is:"id"`
	Content   Content `json:"content"`
	Env       Env     `json:"env,omitzero" secret:"true"`
	RunOptions
}

// TurnStartResult shows the turn as it is now.
type TurnStartResult struct {
	Kind string `json:"kind"` // "started"
	Turn Turn   `json:"turn"`
}

// SubmitInput hands a message to a session.
type SubmitInput struct {
	Origin
	SessionID string    `json:"sessionId" is:"uuid"`
	MessageID string    `json:"messageId" is:"id"`
	Content   Content   `json:"content"`
	Placement Placement `json:"placement"`
	// ExpectedTurnID makes the message steering for that turn, or nothing.
	ExpectedTurnID string `json:"expectedTurnId,omitzero" is:"id"`
	Env            Env    `json:"env,omitzero" secret:"true"`
	// NotBefore makes the message wait until then, while those behind it pass.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// OnlyAfter makes it wait for the turn of another message of the session. It is retracted unless that completes.
	OnlyAfter string `json:"onlyAfter,omitzero" is:"id"`
	RunOptions
}

// SubmitResult has a TurnID if the message started a turn, and else its place in the queue.
type SubmitResult struct {
	Disposition   Disposition `json:"disposition"`
	TurnID        string      `json:"turnId,omitzero"`
	EntryID       string      `json:"entryId,omitzero"`
	QueueRevision int64       `json:"queueRevision,omitzero"`
}

// MessageQueryInput names a message.
type MessageQueryInput struct {
	SessionID string `json:"sessionId" is:"uuid"`
	MessageID string `json:"messageId" is:"id"`
}

// MessageQueryResult says where a message is, and which turn took it.
type MessageQueryResult struct {
	State  MessageState `json:"state"`
	TurnID string       `json:"turnId,omitzero"`
}

// TurnInput names a turn.
type TurnInput struct {
	SessionID string `json:"sessionId" is:"uuid"`
	TurnID    string `json:"turnId" is:"id"`
}

// TurnListInput asks for a page of turns, newest first.
type TurnListInput struct {
	SessionID    string `json:"sessionId" is:"uuid"`
	BeforeTurnID string `json:"beforeTurnId,omitzero" is:"id"`
	Limit        int    `json:"limit,omitzero" is:"positive"`
}

// TurnListResult is a page of turns. It may be shorter than the limit.
type TurnListResult struct {
	Turns []ListedTurn `json:"turns"`
	More  bool         `json:"more"`
}

// ListedTurn is a turn and the seq of its admission.
type ListedTurn struct {
	Turn
	FirstSeq int64 `json:"firstSeq"`
}

// TurnFindInput asks for the turns that an id, or its start, may mean. A turn's whole id, or that of a message
// which it took, means that turn alone. Otherwise MinIDPrefix or more characters, in either letter case,
// mean each turn whose id, or whose first message's id, starts so.
type TurnFindInput struct {
	SessionID string `json:"sessionId" is:"uuid"`
	IDPrefix  string `json:"idPrefix" is:"id"`
}

// TurnFindResult has up to 50 turns, newest first. With More, a longer start finds the others.
type TurnFindResult struct {
	Turns []FoundTurn `json:"turns"`
	More  bool        `json:"more"`
}

// FoundTurn is a turn and the id of the message that started it.
type FoundTurn struct {
	ListedTurn
	MessageID string `json:"messageId"`
	// LastSeq is the seq of its end, once it has ended.
	LastSeq int64 `json:"lastSeq,omitzero"`
}

// TurnStopInput cancels a run; the queue goes on.
type TurnStopInput struct {
	Origin
	SessionID string `json:"sessionId" is:"uuid"`
	TurnID    string `json:"turnId" is:"id"`
	// RunID, if given, must be the turn's.
	RunID string `json:"runId,omitzero" is:"id"`
}

// TurnInterruptInput retracts every entry and cancels the run, in one step.
type TurnInterruptInput struct {
	Origin
	SessionID   string `json:"sessionId" is:"uuid"`
	InterruptID string `json:"interruptId" is:"id"`
	TurnID      string `json:"turnId" is:"id"`
	RunID       string `json:"runId" is:"id"`
}

// TurnInterruptResult comes once the turn has ended.
type TurnInterruptResult struct {
	QueueRevision int64   `json:"queueRevision"`
	Retracted     []Entry `json:"retracted"`
	Turn          Turn    `json:"turn"`
	// Truncated is true if Retracted leaves out cards, to fit a frame. They were retracted too.
	Truncated bool `json:"truncated,omitzero"`
}

// TurnLendInput says that a running turn waits for work of another session, whose turns may then run in its slot.
// It is operation_conflict if that session waits for this one, directly or through others.
type TurnLendInput struct {
	SessionID   string `json:"sessionId" is:"uuid"`
	TurnID      string `json:"turnId" is:"id"`
	ToSessionID string `json:"toSessionId" is:"uuid"`
}

// TurnLendResult names the loan, which lasts until subscription.close, the connection's end or the turn's. It sends no frames.
type TurnLendResult struct {
	SubscriptionID string `json:"subscriptionId"`
}
