package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

const (
	// A batch with no receipt is sent again after a pause that doubles between these.
	firstResend, lastResend = time.Second, 30 * time.Second
	// inquireAfter is how long a worker's mailbox stays empty before its machine is asked about its open dispatch.
	inquireAfter = 5 * time.Second
)

// carrier sends one proxy's mail.
type carrier struct {
	*relay
	*proxy
	// mailbox is a connection of its own, since one has room for only so many waits.
	mailbox *client.Client
	sent    sending
	sentAt  time.Time
	resend  time.Duration
	// lastTasks are the dispatches of the last batch that had any.
	lastTasks []string
}

// sending tells apart the batches and the circumstances in which one must be sent at once.
type sending struct {
	first, last          string
	connections, returns uint64
}

// carry sends a proxy's mail until ctx ends or its session is removed.
func (r *relay) carry(ctx context.Context, p *proxy) (removed bool) {
	c := &carrier{relay: r, proxy: p}
	defer func() {
		if c.mailbox != nil {
			c.mailbox.Close()
		}
	}()
	for ctx.Err() == nil {
		mail, err := c.awaitMail(ctx)
		switch {
		case errors.Is(err, protocol.ErrNotFound):
			c.stopLastTasks(ctx)
			return true
		case err == nil && len(mail) == 0:
			c.inquire(ctx)
		case err == nil:
			err = c.deliver(ctx, mail)
		}
		if err != nil {
			r.trouble(ctx, "sending the mail of "+p.name(), err)
			pause(ctx, firstResend/4)
		}
	}
	return false
}

func (c *carrier) awaitMail(ctx context.Context) (_ []protocol.Mail, err error) {
	if c.mailbox == nil {
		if c.mailbox, err = client.Connect(ctx, c.Host); err != nil {
			return nil, err
		}
	}
	page, err := c.mailbox.CheckMail(ctx, protocol.MailCheckInput{Agent: c.sessionID, WaitMs: inquireAfter.Milliseconds()})
	return page.Messages, err
}

// inquire covers an attempt that has no report to carry, as when someone cancelled it over there.
func (c *carrier) inquire(ctx context.Context) {
	if c.workerRoot() == "" {
		return
	}
	open, err := c.mailbox.CurrentTask(ctx, c.sessionID)
	if err != nil {
		return
	}
	// Only an empty mailbox after that shows that the task isn't still to be sent.
	if page, err := c.mailbox.CheckMail(ctx, protocol.MailCheckInput{Agent: c.sessionID}); err == nil && page.Unread == 0 {
		c.Link.Signal(c.peer.name, c.encode(message{Batch: c.batchOf(item{Kind: kindInquiry, DispatchID: open.DispatchID})}))
	}
}

// stopLastTasks follows the proxy's removal, which has failed its dispatches and leaves no mailbox to say so.
func (c *carrier) stopLastTasks(ctx context.Context) {
	b := c.batchOf()
	for _, id := range c.lastTasks {
		b.Items = append(b.Items, item{Kind: kindStop, DispatchID: id})
	}
	if len(b.Items) > 0 {
		c.Link.Post(ctx, c.peer.name, c.sessionID, c.encode(message{Batch: b}))
	}
}

func (c *carrier) batchOf(items ...item) *batch {
	return &batch{To: c.agent, ToRoot: c.workerRoot(), Items: items}
}

// pack returns as much of the oldest mail as fits a message or, if the oldest can never be sent, why.
func (c *carrier) pack(ctx context.Context, mail []protocol.Mail) (b *batch, unfit string, err error) {
	b = c.batchOf()
	room := c.Link.MaxBytes() - itemBytes
	for _, m := range mail {
		next, err := c.itemOf(ctx, m)
		if err != nil {
			return b, "", err
		}
		if next.Kind == kindReport && len(b.Items) == 0 {
			next.fit(room)
		}
		if next.Kind == kindTask && b.ToRoot == "" {
			unfit = fmt.Sprintf("%s offers no worker named %s", c.peer.name, c.agent)
		} else if next.Kind == kindTask && len(next.DispatchID) > maxDispatchID {
			unfit = fmt.Sprintf("the dispatch's id is too long to pass on; use one of at most %d characters", maxDispatchID)
		} else if next.size() > room {
			unfit = fmt.Sprintf("it is larger than the %d bytes that the NATS server takes; raise its max_payload to 2MB", room-itemBytes)
		}
		if unfit != "" {
			break
		}
		b.Items, room = append(b.Items, next), room-next.size()
	}
	return b, unfit, nil
}

// deliver sends the oldest mail, if that is due, and waits a moment for a receipt.
func (c *carrier) deliver(ctx context.Context, mail []protocol.Mail) error {
	b, unfit, err := c.pack(ctx, mail)
	if err != nil {
		return err
	} else if len(b.Items) == 0 {
		return c.settle(ctx, mail, map[string]string{mail[0].MailID: unfit})
	}
	var tasks []string
	for _, i := range b.Items {
		if i.Kind == kindTask {
			tasks = append(tasks, i.DispatchID)
			c.lastTasks = tasks
		}
	}
	now := sending{b.Items[0].MailID, b.Items[len(b.Items)-1].MailID, c.Link.Connections(), c.peer.snapshot().returns}
	if now != c.sent || time.Since(c.sentAt) >= c.resend {
		if c.resend = min(2*c.resend, lastResend); now != c.sent {
			c.resend = firstResend
		}
		if c.Link.Post(ctx, c.peer.name, c.sessionID, c.encode(message{Batch: b})) {
			c.sent, c.sentAt = now, time.Now()
		}
	}
	select {
	case <-ctx.Done():
	case <-time.After(firstResend): // there may be more mail by then, such as a cancellation
	case settled := <-c.receipts:
		if err := c.noteAnswers(ctx, mail, settled); err != nil {
			return err
		}
		return c.settle(ctx, mail, settled)
	}
	return nil
}

// noteAnswers comes before a refused task fails, or the pool would hand the same worker the next.
func (c *carrier) noteAnswers(ctx context.Context, mail []protocol.Mail, settled map[string]string) error {
	for _, m := range mail {
		why, listed := settled[m.MailID]
		if !listed || !isTask(m) {
			continue
		}
		if why != "" {
			found, err := c.host.QueryTask(ctx, m.TaskID)
			if err != nil {
				return err
			} else if !slices.ContainsFunc(found.Dispatches, func(d protocol.Dispatch) bool {
				return d.DispatchID == m.DispatchID && d.Status == protocol.DispatchOpen
			}) {
				continue // it was refused since it was stopped
			}
		}
		if err := c.noteAnswer(ctx, c.proxy, why != ""); err != nil {
			return err
		}
	}
	return nil
}

// isTask tells a spec from the other mail about a dispatch, which has an outcome.
func isTask(m protocol.Mail) bool { return m.DispatchID != "" && m.Outcome == "" }

func (c *carrier) itemOf(ctx context.Context, m protocol.Mail) (item, error) {
	i := item{Kind: kindMail, MailID: m.MailID, From: cmp.Or(m.FromName, m.From), Subject: m.Subject, Body: m.Body, Hop: m.Hop, DispatchID: m.DispatchID}
	if utf8.RuneCountInString(i.From) > maxAgentName {
		i.From = m.From
	}
	toJob := strings.HasPrefix(m.Mailbox, protocol.JobMailbox)
	switch {
	case m.DispatchID == "":
	case isTask(m):
		i.Kind = kindTask
	case !toJob:
		i.Kind, i.Subject, i.Body = kindStop, "", ""
	case strings.HasPrefix(m.DispatchID, c.peer.name+":"):
		i.Kind, i.Outcome, i.Subject = kindReport, m.Outcome, ""
		if m.Outcome == protocol.ReportFailed { // the host puts the reason after the title, and task.report has no subject
			found, err := c.host.QueryTask(ctx, m.TaskID)
			if why := strings.TrimSpace(strings.TrimPrefix(m.Subject, found.Task.Title)); err == nil && why != "" {
				i.Body = why + "\n" + i.Body
			}
			return i, unlessRefused(err)
		}
	}
	return i, nil
}

// settle takes the mails of a receipt out of the mailbox. First it tells the sender of each that was refused.
func (c *carrier) settle(ctx context.Context, mail []protocol.Mail, settled map[string]string) error {
	var ids []string
	for _, m := range mail {
		why, listed := settled[m.MailID]
		if why != "" {
			if err := c.bounce(ctx, m, utf8cut.Head(strings.ToValidUTF8(why, ""), protocol.MaxLabelBytes)); err != nil {
				return err
			}
		}
		if listed {
			ids = append(ids, m.MailID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return c.mailbox.AckMail(ctx, c.sessionID, ids...)
}

// bounce fails a task that was refused, and returns other mail to its sender.
func (c *carrier) bounce(ctx context.Context, m protocol.Mail, why string) (err error) {
	if m.DispatchID == "" {
		c.Log.Warnf("a mail to %s was refused: %s", c.name(), why)
		subject := utf8cut.Head("not delivered: "+why+"; subject: "+m.Subject, protocol.MaxMessageBytes-len(m.Body))
		_, err = c.mailbox.SendMail(ctx, protocol.MailSendInput{
			MailID: mailID(c.Machine, c.relay.root, m.MailID), From: c.sessionID, To: m.From, Hop: m.Hop + 1,
			Subject: strings.TrimSuffix(subject, "; subject: "), Body: m.Body,
		})
		if cause, refused := refusal(err); refused {
			c.Log.Notef("the mail %s can't be returned either, and is only in the hub's log: %s", m.MailID, cause)
		}
	} else if isTask(m) {
		c.Log.Warnf("a task for %s was refused: %s", c.name(), why)
		_, err = c.mailbox.ReportTask(ctx, protocol.TaskReportInput{DispatchID: m.DispatchID, Outcome: protocol.ReportFailed, Summary: "not run: " + why})
	}
	return unlessRefused(err)
}
