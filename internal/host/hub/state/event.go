// Package state is the rules of mail, channels and tasks, with no clock,
// randomness or I/O. A [Step] decides an event, [State.Apply] folds it, and a
// [View] answers queries.
//
// Each atomic step is one event, which states its consequences: the mails that
// it makes, the cards and the spec that it owes, the tasks that it unblocks. So
// the state holds only what is still open. All that has ended, and every text,
// is found again in the log, by the keys of [Keys].
//
// A card is the short message that tells a session of new mail, and a spec is a
// task's text as a message to its worker. Both are owed until they are in the
// session's ledger. So are the withdrawal of a spec that was cancelled or given up,
// and the removal of a job's temporary sessions.
//
// [Step.Advance] decides what no request asks for, from the state alone. So a log
// that a crash cut between any two lines is completed by the same code.
package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// Type says what an event records.
type Type string

// The types of event.
const (
	MailSent       Type = "mail_sent"
	MailAcked      Type = "mail_acked"
	Delivered      Type = "delivered"  // cards and specs that are in their sessions' ledgers
	AgentLeft      Type = "agent_left" // its unread mail goes with it
	ChannelCreated Type = "channel_created"
	ChannelPosted  Type = "channel_posted"
	ChannelEnded   Type = "channel_ended"
	JobCreated     Type = "job_created"
	JobUpdated     Type = "job_updated"
	JobCancelled   Type = "job_cancelled" // its ready and blocked tasks fail; a report on each open dispatch follows
	OutputKept     Type = "output_kept"
	TaskCreated    Type = "task_created"
	TaskDispatched Type = "task_dispatched"
	TaskReported   Type = "task_reported"
	Pruned         Type = "pruned"      // ends the lines that a pruning wrote
	IDsRetired     Type = "ids_retired" // of pruned mutations
)

// Event is one line of the hub's log. Its type says which fields it has.
type Event struct {
	Seq       int64              `json:"seq"`
	Type      Type               `json:"type"`
	At        time.Time          `json:"at"`
	HostEpoch string             `json:"hostEpoch"`
	Mutation  *protocol.Mutation `json:"mutation,omitzero"`
	// Order counts the events that send something. Unlike Seq, it outlasts a pruning.
	Order int64 `json:"order,omitzero"`
	// Number is a new channel's or job's place in its list.
	Number int64 `json:"number,omitzero"`

	From     string `json:"from,omitzero"`
	FromName string `json:"fromName,omitzero"`
	Subject  string `json:"subject,omitzero"`
	// Text is a body, a post, an objective, a spec or a summary.
	Text  string `json:"text,omitzero"`
	Hop   int    `json:"hop,omitzero"`
	Mails []Copy `json:"mails,omitzero"`

	// Channel is set when one is created or ends, and Post when one is posted in.
	Channel *protocol.Channel `json:"channel,omitzero"`
	Post    *Post             `json:"post,omitzero"`

	// Job and Task are as the event leaves them.
	Job      *Job      `json:"job,omitzero"`
	Task     *Task     `json:"task,omitzero"`
	Dispatch *Dispatch `json:"dispatch,omitzero"`
	// Unblocked tasks become ready. Stranded ones never will.
	Unblocked []string `json:"unblocked,omitzero"`
	Stranded  []string `json:"stranded,omitzero"`
	// ByHost marks a report that the worker did not make.
	ByHost bool `json:"byHost,omitzero"`
	// Workers is the job's pool. A task that makes the job active repeats it.
	Workers []string `json:"workers,omitzero"`
	// Temporary lists a new job's sessions, and Remove repeats them when it ends.
	Temporary []string `json:"temporary,omitzero"`
	Remove    []string `json:"remove,omitzero"`
	Kept      *Kept    `json:"kept,omitzero"`

	// Agent acknowledged or left. IDs are of acknowledged mails or delivered messages.
	Agent string   `json:"agent,omitzero"`
	IDs   []string `json:"ids,omitzero"`
	// Retired maps ids of one Operation to their fingerprints.
	Operation string            `json:"operation,omitzero"`
	Retired   map[string]string `json:"retired,omitzero"`
}

// Copy is an event's text as one reader's mail.
type Copy struct {
	MailID  string `json:"mailId"`
	Mailbox string `json:"mailbox"`
	Reader  string `json:"reader"`
	// Card is the message id of its card, if it gets one.
	Card string `json:"card,omitzero"`
	// From and FromName are set if this reader has it from another agent than the event's.
	From     string `json:"from,omitzero"`
	FromName string `json:"fromName,omitzero"`
}

// Append appends the event as a JSON object.
func (e *Event) Append(dst []byte) ([]byte, error) {
	buf := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(buf)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(e)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

// Decode reads a line back. One of an unknown type changes no state.
func Decode(line []byte) (*Event, error) {
	e := new(Event)
	if err := json.Unmarshal(line, e); err != nil {
		return nil, err
	}
	if !e.hasRequiredFields() {
		return nil, errors.New("the line lacks a field that its type needs")
	}
	return e, nil
}

func (e *Event) hasRequiredFields() bool {
	switch e.Type {
	case ChannelCreated, ChannelEnded:
		return e.Channel != nil
	case ChannelPosted:
		return e.Post != nil
	case JobCreated, JobUpdated, JobCancelled:
		return e.Job != nil
	case OutputKept:
		return e.Job != nil && e.Dispatch != nil && e.Kept != nil
	case TaskCreated:
		return e.Job != nil && e.Task != nil
	case TaskDispatched, TaskReported:
		return e.Job != nil && e.Task != nil && e.Dispatch != nil
	}
	return e.Type != ""
}

// ChannelID is that of the channel to which the event belongs, if any.
func (e *Event) ChannelID() string {
	switch {
	case e.Post != nil:
		return e.Post.ChannelID
	case e.Channel != nil:
		return e.Channel.ChannelID
	}
	return ""
}

// Delivery is what the hub owes a session: a card, a spec, a withdrawal or its removal.
type Delivery struct {
	MessageID string `json:"messageId"`
	SessionID string `json:"sessionId"`
	Order     int64  `json:"order"`
	// From is set for a card, and DispatchID for a spec.
	From       *protocol.Sender `json:"from,omitzero"`
	DispatchID string           `json:"dispatchId,omitzero"`
	Umask      *int             `json:"umask,omitzero"`
	// Withdraw is the message id of a spec to take back. It and Remove come with their JobID.
	Withdraw string `json:"withdraw,omitzero"`
	Remove   bool   `json:"remove,omitzero"`
	JobID    string `json:"jobId,omitzero"`
}

// Deliveries lists what the event owes.
func (e *Event) Deliveries() []Delivery {
	var owed []Delivery
	name := e.FromName
	if e.Type == TaskReported {
		name = e.Task.Title
	}
	for _, c := range e.Mails {
		if c.Card != "" {
			from := &protocol.Sender{Kind: "agent", SessionID: e.From, Name: name, Mailbox: c.Mailbox, MailID: c.MailID}
			owed = append(owed, Delivery{MessageID: c.Card, SessionID: c.Reader, Order: e.Order, From: from})
		}
	}
	if d := e.Dispatch; e.Type == TaskDispatched && d.Spec != "" {
		owed = append(owed, Delivery{MessageID: d.Spec, SessionID: d.Worker, Order: e.Order, DispatchID: d.DispatchID, Umask: e.Job.Umask})
	} else if e.Type == TaskReported && (d.Cancelled || d.Abandoned) && d.Spec != "" {
		owed = append(owed, Delivery{MessageID: "cancel:" + d.Spec, SessionID: d.Worker, Order: e.Order, Withdraw: d.Spec, JobID: e.Job.JobID})
	}
	for _, id := range e.Remove {
		owed = append(owed, Delivery{MessageID: "remove:" + id + ":" + e.Job.JobID, SessionID: id, Order: e.Order, Remove: true, JobID: e.Job.JobID})
	}
	return owed
}

// The ids that the hub makes are random, and stored in the event that needs
// them. So no client can have used one, and a repeated delivery has the same id.
// A card's id includes its mail's hop count, which is thus known even after the mail is pruned.
const (
	cardPrefix = "card:"
	specPrefix = "spec:"
)

func cardID(hop int, random string) string { return cardPrefix + strconv.Itoa(hop) + ":" + random }

// HopAfter is the hop of mail that is sent in the turn which a message started.
func HopAfter(source protocol.SourceMessage) int {
	if source.From == nil {
		return 0
	}
	digits, _, _ := strings.Cut(strings.TrimPrefix(source.MessageID, cardPrefix), ":")
	hop, _ := strconv.Atoi(digits)
	return hop + 1
}

// An id's key starts with the operation that makes such ids, so each kind has a namespace.
func idKey(operation, id string) string { return operation + " " + id }
func mailKey(id string) string          { return idKey(protocol.OpMailSend.Name, id) }
func channelKey(id string) string       { return idKey(protocol.OpChannelCreate.Name, id) }
func jobKey(id string) string           { return idKey(protocol.OpJobCreate.Name, id) }
func taskKey(id string) string          { return idKey(protocol.OpTaskCreate.Name, id) }
func dispatchKey(id string) string      { return idKey(protocol.OpTaskDispatch.Name, id) }

// Each item of a list has its number in its key, so a list is read by counting up.
// The lists are all channels, all jobs, a channel's posts and a job's events.
const (
	channelList = "channels"
	jobList     = "jobs"
)

func nth(list string, n int64) string          { return list + " " + strconv.FormatInt(n, 10) }
func postKey(channelID string, n int64) string { return nth("post "+channelID, n) }
func cancelKey(jobID string) string            { return "cancelled " + jobID }
func stepKey(jobID string, n int64) string     { return nth("step "+jobID, n) }

// Keys lists, in no order, the keys under which an event must be found again.
func Keys(e *Event) []string {
	var keys []string
	if e.Mutation != nil {
		keys = append(keys, idKey(e.Mutation.Operation, e.Mutation.ID))
	}
	if e.Type != MailSent {
		for _, c := range e.Mails {
			keys = append(keys, mailKey(c.MailID))
		}
	}
	if e.Job != nil && e.Type != OutputKept {
		keys = append(keys, stepKey(e.Job.JobID, e.Job.Step))
	}
	if e.Channel != nil && e.Type != ChannelCreated {
		keys = append(keys, channelKey(e.Channel.ChannelID))
	}
	switch e.Type {
	case ChannelCreated:
		keys = append(keys, nth(channelList, e.Number))
	case ChannelPosted:
		keys = append(keys, postKey(e.Post.ChannelID, e.Post.Seq))
	case JobCreated:
		keys = append(keys, nth(jobList, e.Number))
	case JobCancelled:
		keys = append(keys, cancelKey(e.Job.JobID))
	case OutputKept:
		keys = append(keys, partKey(e.Dispatch.DispatchID, e.Dispatch.Parts))
	case TaskDispatched:
		if keys = append(keys, taskKey(e.Task.TaskID)); e.Mutation == nil {
			keys = append(keys, dispatchKey(e.Dispatch.DispatchID))
		}
		if e.Dispatch.Spec != "" {
			keys = append(keys, e.Dispatch.Spec)
		}
	case TaskReported:
		keys = append(keys, taskKey(e.Task.TaskID), dispatchKey(e.Dispatch.DispatchID))
		if e.Kept != nil {
			keys = append(keys, endKey(e.Job.JobID, e.Job.Ends))
		}
		for _, ids := range [][]string{e.Unblocked, e.Stranded} {
			for _, id := range ids {
				keys = append(keys, taskKey(id))
			}
		}
	case IDsRetired:
		for id := range e.Retired {
			keys = append(keys, idKey(e.Operation, id))
		}
	}
	return keys
}

// Recorded returns the event that holds an operation's id, and the mutation
// that a retry must match. Both are nil if the id is new.
func (v *View) Recorded(operation, id string) (*Event, *protocol.Mutation, error) {
	history, err := v.Find(idKey(operation, id))
	if err != nil || len(history) == 0 {
		return nil, nil, err
	}
	e := history[0]
	if e.Type == IDsRetired {
		return e, &protocol.Mutation{ID: id, Operation: operation, Fingerprint: e.Retired[id]}, nil
	}
	return e, cmp.Or(e.Mutation, &protocol.Mutation{ID: id, Operation: "something that the host made"}), nil
}
