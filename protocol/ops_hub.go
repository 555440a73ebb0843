package protocol

import "github.com/runtimehost/runtime-host/protocol/internal/codec"

// Operations on agents, mail and channels. A field that holds an agent takes a
// session's id or its name; answers hold ids.
var (
	OpSessionSpawn  = identified[SessionSpawnInput, Session]("session.spawn", "sessionId")
	OpAgentBind     = plain[AgentBindInput, Empty]("agent.bind")
	OpAgentUnbind   = plain[AgentBindInput, Empty]("agent.unbind")
	OpMailSend      = fenced[MailSendInput, MailSendResult]("mail.send", "mailId")
	OpMailCheck     = plain[MailCheckInput, MailCheckResult]("mail.check")
	OpMailAck       = plain[MailAckInput, Empty]("mail.ack")
	OpChannelCreate = fenced[ChannelCreateInput, Channel]("channel.create", "channelId")
	OpChannelPost   = fenced[ChannelPostInput, Envelope]("channel.post", "envelopeId")
	OpChannelRead   = plain[ChannelReadInput, ChannelReadResult]("channel.read")
	OpChannelClose  = plain[ChannelCloseInput, Channel]("channel.close")
	OpChannelList   = plain[ChannelListInput, ChannelListResult]("channel.list")
	OpHubPrune      = plain[HubPruneInput, HubPruneResult]("hub.prune")
)

// SessionSpawnInput starts a subagent, which has its parent's options and
// secrets. Its permissions and access may be narrower, and never wider.
type SessionSpawnInput struct {
	Origin
	SessionID   string      `json:"sessionId,omitzero" is:"uuid"`
	Parent      string      `json:"parent" is:"name"`
	Name        string      `json:"name,omitzero" is:"name"`
	Permissions Permissions `json:"permissions,omitzero"`
	Access      *Access     `json:"access,omitzero"`
	// Worktree is made from the repository at the parent's cwd.
	Worktree *WorktreeOptions `json:"worktree,omitzero"`
}

func (in *SessionSpawnInput) check() *codec.FieldError { return checkOptionSize(in) }

// AgentBindInput starts or ends the flow of an agent's unacknowledged and
// future mail to a connection, as [MailFrame]. Either may be repeated.
type AgentBindInput struct {
	Origin
	Agent string `json:"agent" is:"name"`
	// ConnectionID defaults to the caller's.
	ConnectionID string `json:"connectionId,omitzero" is:"filled"`
}

// MailSendInput sends a mail.
type MailSendInput struct {
	Origin
	MailID string `json:"mailId" is:"id"`
	From   string `json:"from" is:"name"`
	// To is an agent, or "job:" and a job's id.
	To      string `json:"to" is:"filled"`
	Subject string `json:"subject,omitzero"`
	Body    string `json:"body"`
	// Hop is for a mail that is passed on from elsewhere. It can only raise the hop count.
	Hop int `json:"hop,omitzero" is:"positive"`
}

func (in *MailSendInput) check() *codec.FieldError {
	if len(in.To) > 4*MaxNameLength {
		return codec.Invalid("is %q, which is neither an agent nor a job", codec.Clip(in.To)).In("to")
	}
	return checkText("body", len(in.Subject)+len(in.Body))
}

func checkText(field string, size int) *codec.FieldError {
	if size > MaxMessageBytes {
		return codec.TooLarge("holds %d bytes, and the limit is 1 MiB; put the bulk in a file and name that", size).In(field)
	}
	return nil
}

func checkLabel(field, text string) *codec.FieldError {
	if len(text) > MaxLabelBytes {
		return codec.TooLarge("holds %d bytes, and the limit is %d; shorten it", len(text), MaxLabelBytes).In(field)
	}
	return nil
}

// MailSendResult comes once the mail and its card are on disk.
type MailSendResult struct {
	MailID string `json:"mailId"`
}

// MailCheckInput reads an agent's mailboxes, and changes nothing.
type MailCheckInput struct {
	Agent string `json:"agent" is:"name"`
	// WaitMs is how long to wait for a mail if there is none.
	WaitMs int64 `json:"waitMs,omitzero"`
}

// MailCheckResult holds the oldest unacknowledged mails: up to 50, and fewer if they are large.
type MailCheckResult struct {
	Count    int    `json:"count"` // of Messages
	Messages []Mail `json:"messages"`
	// Unread counts all unacknowledged mails, these included.
	Unread int `json:"unread"`
}

// MailAckInput takes mails out of an agent's mailboxes. Ids that aren't there are passed over.
type MailAckInput struct {
	Origin
	Agent   string   `json:"agent" is:"name"`
	MailIDs []string `json:"mailIds" is:"id"`
}

// ChannelCreateInput opens a channel.
type ChannelCreateInput struct {
	Origin
	ChannelID string      `json:"channelId" is:"id"`
	Creator   string      `json:"creator" is:"name"`
	Kind      ChannelKind `json:"kind"`
	// Participants lists the others.
	Participants []string `json:"participants" is:"name"`
	// TTLMs is the time from its creation to its expiry. Without it, it never expires.
	TTLMs int64 `json:"ttlMs,omitzero" is:"positive"`
}

// ChannelPostInput posts in a channel.
type ChannelPostInput struct {
	Origin
	EnvelopeID string `json:"envelopeId" is:"id"`
	ChannelID  string `json:"channelId" is:"id"`
	From       string `json:"from" is:"name"`
	Text       string `json:"text"`
	// Audience gets the post as mail: all other participants if nil, nobody if empty.
	Audience []string `json:"audience,omitzero" is:"name"`
}

func (in *ChannelPostInput) check() *codec.FieldError { return checkText("text", len(in.Text)) }

// ChannelReadInput asks for a page of a channel's history.
type ChannelReadInput struct {
	ChannelID string `json:"channelId" is:"id"`
	AfterSeq  int64  `json:"afterSeq,omitzero"`
	Limit     int    `json:"limit,omitzero" is:"positive"`
	// WaitMs is how long to wait while the page is empty and the channel active.
	WaitMs int64 `json:"waitMs,omitzero"`
}

// ChannelReadResult is a page of a channel's history. It may be shorter than the limit.
type ChannelReadResult struct {
	Channel   Channel    `json:"channel"`
	Envelopes []Envelope `json:"envelopes"`
	More      bool       `json:"more"`
}

// ChannelCloseInput closes a channel. One that is no longer active stays as it is.
type ChannelCloseInput struct {
	Origin
	ChannelID string `json:"channelId" is:"id"`
	Reason    string `json:"reason,omitzero"`
}

func (in *ChannelCloseInput) check() *codec.FieldError { return checkLabel("reason", in.Reason) }

// ChannelListInput asks for a page of channels, oldest first.
type ChannelListInput struct {
	// Agent leaves out the channels in which it takes no part.
	Agent          string `json:"agent,omitzero" is:"name"`
	AfterChannelID string `json:"afterChannelId,omitzero" is:"id"`
}

// ChannelListResult is a page of channels.
type ChannelListResult struct {
	Channels []Channel `json:"channels"`
	More     bool      `json:"more,omitzero"`
}

// HubPruneInput deletes acknowledged mail, channels that have ended and
// finished jobs, whose last event is at least OlderThanMs old; a mail's age
// counts from its sending. Their ids stay used.
type HubPruneInput struct {
	Origin
	OlderThanMs int64 `json:"olderThanMs"`
	// DryRun only counts.
	DryRun bool `json:"dryRun,omitzero"`
}

// HubPruneResult counts what went, or would go.
type HubPruneResult struct {
	Mails    int `json:"mails"`
	Channels int `json:"channels"`
	Jobs     int `json:"jobs"`
	// Bytes is by how much the hub's log shrinks.
	Bytes int64 `json:"bytes"`
}
