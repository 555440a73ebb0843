package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/runtimehost/runtime-host/protocol"
)

func (a *agent) addMailTools(s *mcp.Server) {
	addTool(s, "mail_check", adds, "Read your new mail, oldest first: messages from other agents, posts in your channels, and reports on the tasks of your jobs. "+
		"Call this when told that you have new mail. What it returns is acknowledged and does not come again. If `remaining` is above 0, call it again.", a.checkMail)
	addTool(s, "mail_ack", adds, "Acknowledge mail without reading it again: after mail_check with peek, or to skip the rest of a long mail.", a.ackMail)
	addTool(s, "mail_send", adds, "Send a mail to another agent, which wakes it. Any answer comes as mail. "+
		"Each mail costs its reader a turn, so don't send mere thanks. To have work done and hear how it went, dispatch a task instead.", a.sendMail)
}

type checkInput struct {
	WaitSeconds seconds `json:"waitSeconds,omitempty" jsonschema:"If there is no mail, wait this long for some; at most 50."`
	Peek        bool    `json:"peek,omitempty" jsonschema:"Leave the mail unacknowledged, so that it comes again until mail_ack."`
}

type mailView struct {
	MailID    string               `json:"mailId"`
	From      string               `json:"from"`
	At        string               `json:"at"`
	JobID     string               `json:"jobId,omitzero"`
	ChannelID string               `json:"channelId,omitzero"`
	TaskID    string               `json:"taskId,omitzero"`
	Outcome   protocol.TaskOutcome `json:"outcome,omitzero"`
	Subject   string               `json:"subject,omitzero"`
	Body      string               `json:"body"`
	Note      string               `json:"note,omitzero"`
}

// mailReader remembers how much of a long mail has been returned. Such a mail is
// acknowledged with its last part, so a new server starts it over.
type mailReader struct {
	mu     sync.Mutex // held from a check to its acknowledgement, so that two calls share no mail
	mailID string
	offset int
	// dropped is a result whose call was cancelled too late to leave the mail unacknowledged.
	dropped object
}

// read returns the mail that fits in a result, and the ids of those that it completes.
func (r *mailReader) read(mail []protocol.Mail, in checkInput) (views []any, whole []string) {
	p := newPage(nil)
	for _, m := range mail {
		view, text, start := viewMail(m), m.Body, 0
		if len(fit(m.Subject, excerptBytes)) < len(m.Subject) {
			view.Subject, text = "", m.Subject+"\n\n"+text // only the body comes in parts
		}
		if m.MailID == r.mailID {
			start = r.offset
		}
		view.Body = fit(text[start:], textBytes)
		end := start + len(view.Body)
		if end < len(text) {
			view.Note = fmt.Sprintf("This is bytes %d to %d of %d. The next mail_check without peek goes on; mail_ack skips the rest.", start, end, len(text))
		} else if start > 0 {
			view.Note = "This is the last part."
		}
		if !p.add(view) {
			break
		}
		if end < len(text) {
			if !in.Peek {
				r.mailID, r.offset = m.MailID, end
			}
			break
		}
		whole = append(whole, m.MailID)
	}
	return p.items, whole
}

func viewMail(m protocol.Mail) mailView {
	view := mailView{MailID: m.MailID, From: cmp.Or(m.FromName, m.From), At: m.At.Format(time.RFC3339),
		ChannelID: m.ChannelID, TaskID: m.TaskID, Outcome: m.Outcome, Subject: m.Subject}
	if job, ok := strings.CutPrefix(m.Mailbox, protocol.JobMailbox); ok {
		view.JobID = job
	}
	if m.TaskID != "" && m.Outcome == "" {
		view.Note = "This is a task for you. Call task_report when it is done."
	}
	return view
}

func (a *agent) checkMail(ctx context.Context, in checkInput) (any, error) {
	// Nobody reads the result of a call that was cancelled, or whose client has gone.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.connected, cancel)()
	result, found, err := a.takeMail(ctx, in)
	if err != nil || found || in.WaitSeconds == 0 {
		return result, err
	}
	if _, err := a.host.CheckMail(ctx, protocol.MailCheckInput{Agent: a.id, WaitMs: in.WaitSeconds.millis()}); err != nil {
		return nil, err
	}
	result, _, err = a.takeMail(ctx, in)
	return result, err
}

func (a *agent) takeMail(ctx context.Context, in checkInput) (result object, found bool, err error) {
	r := &a.reader
	r.mu.Lock()
	defer r.mu.Unlock()
	if result = r.dropped; result == nil {
		mail, err := a.host.CheckMail(ctx, protocol.MailCheckInput{Agent: a.id})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, false, err
		}
		views, whole := r.read(mail.Messages, in)
		if result = (object{"messages": views, "remaining": mail.Unread - len(whole)}); in.Peek || len(views) == 0 {
			return result, len(views) > 0, nil
		}
		if err := a.host.AckMail(context.WithoutCancel(ctx), a.id, whole...); err != nil {
			result["warning"] = "This mail may come again, since acknowledging it failed: " + shorten(err.Error(), 2*lineBytes)
		}
	}
	if r.dropped = nil; ctx.Err() != nil {
		r.dropped = result
	}
	return result, true, ctx.Err()
}

type ackInput struct {
	MailIDs []string `json:"mailIds" jsonschema:"The mailId of each."`
}

func (a *agent) ackMail(ctx context.Context, in ackInput) (any, error) {
	return object{}, a.host.AckMail(ctx, a.id, in.MailIDs...)
}

type sendInput struct {
	To      string `json:"to" jsonschema:"An agent's name or id (see agent_list), or job: and a job's id to reach its coordinator."`
	Subject string `json:"subject,omitempty" jsonschema:"One line."`
	Body    string `json:"body" jsonschema:"The message. Its reader has not seen your conversation."`
}

func (a *agent) sendMail(ctx context.Context, in sendInput) (any, error) {
	return a.host.SendMail(ctx, protocol.MailSendInput{MailID: newID("mail"), From: a.id, To: in.To, Subject: in.Subject, Body: in.Body})
}
