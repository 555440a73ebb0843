package state

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// Inbox is the unacknowledged mail in all the mailboxes that one agent reads.
type Inbox struct {
	// Unread is oldest first.
	Unread []Unread `json:"unread"`
	// Counts is by mailbox.
	Counts map[string]int `json:"counts"`
}

// Unread points to a mail. No two in an inbox have the same Order.
type Unread struct {
	MailID  string `json:"mailId"`
	Mailbox string `json:"mailbox"`
	Order   int64  `json:"order"`
}

func (s *State) receive(c Copy, order int64) {
	inbox := s.Inboxes[c.Reader]
	if inbox == nil {
		inbox = &Inbox{Counts: map[string]int{}}
		s.Inboxes[c.Reader] = inbox
	}
	inbox.Unread = append(inbox.Unread, Unread{c.MailID, c.Mailbox, order})
	inbox.Counts[c.Mailbox]++
}

func (s *State) acknowledge(agent string, mailIDs []string) {
	inbox, named := s.Inboxes[agent], setOf(mailIDs)
	if inbox == nil {
		return
	}
	inbox.Unread = slices.DeleteFunc(inbox.Unread, func(u Unread) bool {
		if named[u.MailID] {
			if inbox.Counts[u.Mailbox]--; inbox.Counts[u.Mailbox] == 0 {
				delete(inbox.Counts, u.Mailbox)
			}
		}
		return named[u.MailID]
	})
	if len(inbox.Unread) == 0 {
		delete(s.Inboxes, agent)
	}
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// UnreadAfter returns an agent's unacknowledged mails that are past an Order.
// The list is valid until the state changes.
func (s *State) UnreadAfter(agent string, order int64) []Unread {
	inbox := s.Inboxes[agent]
	if inbox == nil {
		return nil
	}
	at, _ := slices.BinarySearchFunc(inbox.Unread, order+1, func(u Unread, order int64) int { return cmp.Compare(u.Order, order) })
	return inbox.Unread[at:]
}

// unreadAmong picks the ids that an agent has yet to acknowledge.
func (s *State) unreadAmong(agent string, mailIDs []string) (unread []string) {
	named := setOf(mailIDs)
	for _, u := range s.UnreadAfter(agent, 0) {
		if named[u.MailID] {
			unread = append(unread, u.MailID)
		}
	}
	return unread
}

// Send is mail.send.
func (s *Step) Send(in *protocol.MailSendInput) (*Event, error) {
	from, err := s.Agent(in.From)
	if err != nil {
		return nil, err
	}
	reader, mailbox, err := s.addressee(in.To)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.checkAccess(from, reader), s.checkUndamaged(reader), s.checkRoom(reader, mailbox)); err != nil {
		return nil, err
	}
	e := s.newSendEvent(MailSent, from, in.Body)
	e.Subject, e.Hop = in.Subject, max(e.Hop, in.Hop)
	s.addReader(e, in.MailID, reader, mailbox)
	return e, nil
}

// addressee resolves a mail's "to". A job's mailbox wins over an agent whose name looks like one.
func (s *Step) addressee(to string) (reader protocol.Session, mailbox string, err error) {
	if jobID, isJob := strings.CutPrefix(to, protocol.JobMailbox); isJob {
		job, err := s.job(jobID)
		if err == nil {
			reader, err = s.coordinator(job)
			return reader, to, err
		}
		if _, named, _ := s.findAgent(to); !named || !errors.Is(err, protocol.ErrNotFound) {
			return reader, "", err
		}
	}
	reader, err = s.Agent(to)
	return reader, mailboxOf(reader), err
}

func mailboxOf(agent protocol.Session) string { return protocol.SessionMailbox + agent.SessionID }

func (s *Step) checkRoom(reader protocol.Session, mailbox string) error {
	if inbox := s.Inboxes[reader.SessionID]; inbox != nil && inbox.Counts[mailbox] >= protocol.MaxUnreadMail {
		return protocol.Errorf(protocol.ErrLimitExceeded, "the mailbox %s holds its limit of 1,000 unacknowledged mails; wait until %s has read some", mailbox, label(reader))
	}
	return nil
}

// newSendEvent starts an event that sends a text. It has no readers yet.
func (s *Step) newSendEvent(t Type, from protocol.Session, text string) *Event {
	return &Event{Type: t, Order: s.Order + 1, From: from.SessionID, FromName: from.Name, Text: text, Hop: s.Hop}
}

// addReader gives a reader the event's text as mail, with a card if one can wake it.
func (s *Step) addReader(e *Event, mailID string, reader protocol.Session, mailbox string) {
	c := Copy{MailID: mailID, Mailbox: mailbox, Reader: reader.SessionID}
	kind := reader.Backend.Kind
	if kind != protocol.BackendShell && kind != protocol.BackendExternal && reader.State != protocol.StateAborted && e.Hop <= s.MaxHops {
		c.Card = cardID(e.Hop, s.NewID())
	}
	e.Mails = append(e.Mails, c)
}

// Ack is mail.ack.
func (s *Step) Ack(in *protocol.MailAckInput) (*Event, error) {
	agent, err := s.Agent(in.Agent)
	if err != nil {
		return nil, err
	}
	if ids := s.unreadAmong(agent.SessionID, in.MailIDs); ids != nil {
		return &Event{Type: MailAcked, Agent: agent.SessionID, IDs: ids}, nil
	}
	return nil, nil
}

// Leave drops the mail of an agent that was removed.
func (s *Step) Leave(agent string) *Event {
	if s.Inboxes[agent] == nil {
		return nil
	}
	return &Event{Type: AgentLeft, Agent: agent}
}

// Mail reads an unacknowledged mail from the log.
func (v *View) Mail(u Unread) (protocol.Mail, error) {
	found, err := v.history(mailKey(u.MailID), "mail", u.MailID, "check the mailbox again")
	if err != nil {
		return protocol.Mail{}, err
	}
	e := found[0]
	mail := protocol.Mail{
		MailID: u.MailID, Mailbox: u.Mailbox, From: e.From, FromName: e.FromName,
		Subject: e.Subject, Body: e.Text, At: e.At, Hop: e.Hop, ChannelID: e.ChannelID(),
	}
	if at := slices.IndexFunc(e.Mails, func(c Copy) bool { return c.MailID == u.MailID && c.From != "" }); at >= 0 {
		mail.From, mail.FromName = e.Mails[at].From, e.Mails[at].FromName
	}
	if e.Dispatch != nil {
		mail.TaskID, mail.DispatchID = e.Dispatch.TaskID, e.Dispatch.DispatchID
	}
	if e.Type == TaskReported {
		mail.Outcome, mail.Cancelled, mail.Abandoned = protocol.TaskOutcome(e.Dispatch.Status), e.Dispatch.Cancelled, e.Dispatch.Abandoned
	}
	return mail, nil
}

// Check is mail.check.
func (v *View) Check(agent string) (protocol.MailCheckResult, error) {
	unread := v.UnreadAfter(agent, 0)
	result, size := protocol.MailCheckResult{Unread: len(unread)}, 0
	for ; result.Count < min(len(unread), protocol.MaxCheckedMail) && size < pageBytes; result.Count++ {
		mail, err := v.Mail(unread[result.Count])
		if err != nil {
			return result, err
		}
		result.Messages, size = append(result.Messages, mail), size+len(mail.Subject)+len(mail.Body)
	}
	return result, nil
}
