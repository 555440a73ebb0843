package protocol

import "time"

// Limits of mail, channels, tasks and subagents. A mail's subject and body, a
// post, a spec and a summary are each held to [MaxMessageBytes].
const (
	MaxUnreadMail      = 1000 // in one mailbox; reports are accepted past it
	MaxCheckedMail     = 50   // in one answer to mail.check
	MaxParticipants    = 256  // in a channel
	MaxLabelBytes      = 1024 // a task's title, and the reason for closing a channel
	MaxJobTasks        = 5000
	MaxJobDependencies = 20_000 // of a job's tasks together
	MaxAttempts        = 3      // a task fails for good with this many failures, unless its job has another maxAttempts
	MaxSubagents       = 32     // below one lead, at every depth together
	MaxSubagentDepth   = 3
	DefaultMaxHops     = 25
)

// The prefixes of a mailbox's name. An id follows.
const (
	SessionMailbox = "session:"
	JobMailbox     = "job:"
)

// CardText is all that a card says.
const CardText = "You have new mail; read it with `runtime-host mail check`, or with your mail_check tool if you have one."

// Mail waits in a mailbox until its reader acknowledges it.
type Mail struct {
	MailID  string `json:"mailId"`
	Mailbox string `json:"mailbox"`
	From    string `json:"from"`
	// FromName is the sender's name when it wrote, if it had one.
	FromName   string    `json:"fromName,omitzero"`
	Subject    string    `json:"subject,omitzero"`
	Body       string    `json:"body"`
	At         time.Time `json:"at"`
	ChannelID  string    `json:"channelId,omitzero"`
	TaskID     string    `json:"taskId,omitzero"`
	DispatchID string    `json:"dispatchId,omitzero"`
	// Outcome is set on a report, and beside Cancelled and Abandoned.
	Outcome TaskOutcome `json:"outcome,omitzero"`
	// Cancelled tells an external worker that the job of its dispatch was cancelled.
	Cancelled bool `json:"cancelled,omitzero"`
	// Abandoned tells a coordinator, and an external worker, that the dispatch was given up.
	Abandoned bool `json:"abandoned,omitzero"`
	// Hop counts the cards in the chain of turns that led to this mail.
	Hop int `json:"hop,omitzero"`
}

// MailFrame carries a mail to a connection that is bound to its reader, SessionID.
type MailFrame struct {
	SessionID string `json:"sessionId"`
	Mail      Mail   `json:"mail"`
}

// FrameKind implements [Frame].
func (*MailFrame) FrameKind() string { return "mail" }

// Channel is an exchange with rules about who may post when.
type Channel struct {
	ChannelID string      `json:"channelId"`
	Kind      ChannelKind `json:"kind"`
	// Participants are ids, the creator's first. Those who have left stay listed.
	Participants []string     `json:"participants"`
	State        ChannelState `json:"state"`
	Reason       string       `json:"reason,omitzero"`
	CreatedAt    time.Time    `json:"createdAt"`
	ExpiresAt    time.Time    `json:"expiresAt,omitzero"`
	// LastSeq is that of the latest envelope.
	LastSeq int64 `json:"lastSeq,omitzero"`
}

// ChannelKind names a channel's rule. An unknown one is not_found.
type ChannelKind string

// The kinds of channel.
const (
	ChannelConversation ChannelKind = "conversation" // two, and either posts at any time
	ChannelConsulting   ChannelKind = "consulting"   // the creator asks once, the other answers once
	ChannelDiscussion   ChannelKind = "discussion"   // two or more, in turn
)

// Values lists the kinds.
func (ChannelKind) Values() []ChannelKind {
	return []ChannelKind{ChannelConversation, ChannelConsulting, ChannelDiscussion}
}

// ChannelState says whether a channel takes posts.
type ChannelState string

// The states of a channel.
const (
	ChannelActive  ChannelState = "active"
	ChannelClosed  ChannelState = "closed"
	ChannelExpired ChannelState = "expired"
)

// Values lists the states.
func (ChannelState) Values() []ChannelState {
	return []ChannelState{ChannelActive, ChannelClosed, ChannelExpired}
}

// Envelope is one post in a channel.
type Envelope struct {
	EnvelopeID string `json:"envelopeId"`
	ChannelID  string `json:"channelId"`
	Seq        int64  `json:"seq"`
	From       string `json:"from"`
	// FromName is the sender's name when it posted, if it had one.
	FromName string    `json:"fromName,omitzero"`
	Audience []string  `json:"audience,omitzero"`
	Text     string    `json:"text"`
	At       time.Time `json:"at"`
}

// Job is what a list of jobs shows of one.
type Job struct {
	JobID       string `json:"jobId"`
	Coordinator string `json:"coordinator"`
	// Objective is shortened in a list.
	Objective string     `json:"objective,omitzero"`
	Status    JobStatus  `json:"status"`
	CreatedAt time.Time  `json:"createdAt"`
	Counts    TaskCounts `json:"counts"`
	// MaxAttempts is absent if it is the default.
	MaxAttempts      int   `json:"maxAttempts,omitzero"`
	AttemptTimeoutMs int64 `json:"attemptTimeoutMs,omitzero"`
	KeepOutput       bool  `json:"keepOutput,omitzero"`
	// Cancelled marks a job that failed by job.cancel.
	Cancelled bool `json:"cancelled,omitzero"`
}

// TaskCounts counts a job's tasks by status.
type TaskCounts struct {
	Blocked    int `json:"blocked"`
	Ready      int `json:"ready"`
	Dispatched int `json:"dispatched"`
	Completed  int `json:"completed"`
	Failed     int `json:"failed"`
}

// JobStatus sums up a job's tasks. A new task can make a finished job active again.
type JobStatus string

// The statuses of a job.
const (
	JobActive    JobStatus = "active" // it has no task yet, or one that is ready or dispatched
	JobCompleted JobStatus = "completed"
	JobFailed    JobStatus = "failed" // a task has failed for good, and none can go on; or it was cancelled
)

// Values lists the statuses.
func (JobStatus) Values() []JobStatus { return []JobStatus{JobActive, JobCompleted, JobFailed} }

// Task is a piece of a job.
type Task struct {
	TaskID    string     `json:"taskId"`
	JobID     string     `json:"jobId"`
	Title     string     `json:"title"`
	Spec      string     `json:"spec"`
	DependsOn []string   `json:"dependsOn"`
	Status    TaskStatus `json:"status"`
	// Attempts counts its dispatches.
	Attempts int `json:"attempts"`
	// FailedDependency names a failed task that this one waits for, directly or
	// through others. It stays blocked for good.
	FailedDependency string `json:"failedDependency,omitzero"`
}

// TaskStatus says how far a task has come.
type TaskStatus string

// The statuses of a task.
const (
	TaskBlocked    TaskStatus = "blocked"
	TaskReady      TaskStatus = "ready"
	TaskDispatched TaskStatus = "dispatched"
	TaskCompleted  TaskStatus = "completed"
	TaskFailed     TaskStatus = "failed"
)

// Values lists the statuses.
func (TaskStatus) Values() []TaskStatus {
	return []TaskStatus{TaskBlocked, TaskReady, TaskDispatched, TaskCompleted, TaskFailed}
}

// Dispatch is one attempt at a task, by one worker.
type Dispatch struct {
	DispatchID string `json:"dispatchId"`
	TaskID     string `json:"taskId"`
	Worker     string `json:"worker"`
	// WorkerName is the worker's name at the time, if it had one.
	WorkerName string         `json:"workerName,omitzero"`
	Status     DispatchStatus `json:"status"`
	Summary    string         `json:"summary,omitzero"`
	// ExpiresAt is when the job's attemptTimeoutMs gives it up.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// Cancelled marks one that failed because its job was cancelled.
	Cancelled bool `json:"cancelled,omitzero"`
	// Abandoned marks one that failed because it was given up, by task.abandon or at ExpiresAt.
	Abandoned bool `json:"abandoned,omitzero"`
}

// DispatchStatus says whether a dispatch is settled, and how.
type DispatchStatus string

// The statuses of a dispatch.
const (
	DispatchOpen      DispatchStatus = "dispatched"
	DispatchCompleted DispatchStatus = "completed"
	DispatchFailed    DispatchStatus = "failed"
)

// Values lists the statuses.
func (DispatchStatus) Values() []DispatchStatus {
	return []DispatchStatus{DispatchOpen, DispatchCompleted, DispatchFailed}
}

// TaskOutcome is what a report says.
type TaskOutcome string

// The outcomes of a dispatch.
const (
	ReportCompleted TaskOutcome = "completed"
	ReportFailed    TaskOutcome = "failed"
)

// Values lists the outcomes.
func (TaskOutcome) Values() []TaskOutcome { return []TaskOutcome{ReportCompleted, ReportFailed} }
