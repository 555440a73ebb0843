package relay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

// origin is where a message is from.
type origin struct {
	*peer
	root string
}

// receive deals with another machine's message. After an error it should come again.
func (r *relay) receive(ctx context.Context, from string, body []byte) (err error) {
	var m message
	if err := msgpack.Unmarshal(body, &m); err != nil || !protocol.IsUUID(m.Root) {
		r.Log.Warnf("dropped a message of %s that can't be read; give both machines the same version", from)
		return nil
	}
	o := origin{r.peers[from], m.Root}
	switch {
	case m.Presence != nil:
		r.hear(from, m.Root, *m.Presence)
	case o.peer == nil: // it gets no receipt, and so keeps its mail
		r.Log.Warnf("dropped a message of %s, which is named by neither --trust nor --use", from)
	case m.Batch != nil:
		err = r.receiveBatch(ctx, o, m.Batch)
	case m.Receipt != nil:
		r.passOn(o.peer, m.Receipt)
	case m.Report != nil:
		err = r.receiveReport(ctx, o, *m.Report)
	}
	r.trouble(ctx, "taking in a message of "+from, err)
	return err
}

func (r *relay) passOn(from *peer, receipt *receipt) {
	if p := r.findProxy(from, receipt.Agent); p != nil {
		select {
		case p.receipts <- receipt.Mails:
		default: // the batch will be sent again
		}
	}
}

// errNoAnswer leaves an item with its sender.
var errNoAnswer = errors.New("no answer")

// receiveBatch records each item, and then sends the receipt.
func (r *relay) receiveBatch(ctx context.Context, o origin, b *batch) (err error) {
	if b.ToRoot != "" && b.ToRoot != r.root {
		r.Log.Warnf("dropped mail of %s for another root of this machine; if that root is gone, remove the session %s/%s there", o.name, r.Machine, b.To)
		return nil
	}
	// Stops go first, so that a task which was cancelled on its way never starts.
	rank := map[itemKind]int{kindStop: -1}
	slices.SortStableFunc(b.Items, func(a, b item) int { return rank[a.Kind] - rank[b.Kind] })
	settled := map[string]string{}
	for _, i := range b.Items {
		err = r.receiveItem(ctx, o, b.To, i)
		why, refused := refusal(err)
		if errors.Is(err, errNoAnswer) {
			err = nil
			continue
		} else if err != nil && !refused {
			break
		}
		if err = nil; i.MailID != "" {
			settled[i.MailID] = why
		}
	}
	if len(settled) > 0 {
		r.Link.Signal(o.name, r.encode(message{Receipt: &receipt{Agent: b.To, Mails: settled}}))
	}
	return err
}

func (r *relay) receiveItem(ctx context.Context, o origin, to string, i item) error {
	switch {
	case i.Kind == kindMail:
		return r.receiveMail(ctx, o, to, i)
	case i.Kind == kindReport:
		return r.receiveReport(ctx, o, i)
	case !o.trusted: // a refusal that isn't in the ledger could be followed by a start, once the machine is trusted
		r.Log.Warnf("a task of %s waits, since that machine is not trusted; add --trust %[1]s, or give the task up there", o.name)
		return errNoAnswer
	case i.Kind == kindTask:
		return r.startAttempt(ctx, o, to, i)
	case i.Kind == kindStop:
		return r.stopAttempt(ctx, o, i.DispatchID)
	case i.Kind == kindInquiry:
		return r.answerInquiry(ctx, o, to, i.DispatchID)
	}
	return protocol.Errorf(protocol.ErrInvalidRequest, "the relay of %s doesn't know the kind %q; update it", r.Machine, i.Kind)
}

// mailID is that under which a mail of some root is recorded by a relay.
func mailID(machine, root, id string) string {
	return uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s %s %s", machine, root, id)).String()
}

// receiveMail takes mail from a trusted machine for an offered session, and from a worker for any agent of this machine.
func (r *relay) receiveMail(ctx context.Context, o origin, to string, i item) error {
	sender := r.findProxy(o.peer, i.From)
	fromWorker := o.used && sender != nil && sender.workerRoot() != ""
	if !fromWorker && (!o.trusted || !slices.Contains(r.Offer, to)) {
		return protocol.Errorf(protocol.ErrAccessDenied, "%s takes mail only from the workers that it uses, and for those that it offers", r.Machine)
	}
	if err := r.checkLocal(ctx, to); err != nil {
		return err
	}
	sender, err := r.ensureProxy(ctx, o.peer, i.From, "")
	if err != nil {
		return err
	}
	_, err = r.host.SendMail(ctx, protocol.MailSendInput{
		MailID: mailID(o.name, o.root, i.MailID), From: sender.sessionID, To: to, Subject: i.Subject, Body: i.Body, Hop: max(i.Hop, 0),
	})
	if errors.Is(err, protocol.ErrOperationConflict) { // recorded before, from a proxy that has since been made anew
		return nil
	}
	return err
}

// checkLocal refuses a proxy, whose machine would take the mail on this one's word.
func (r *relay) checkLocal(ctx context.Context, to string) error {
	queries := []protocol.SessionQueryInput{{Name: to}, {SessionID: to}}
	if jobID, toJob := strings.CutPrefix(to, protocol.JobMailbox); toJob {
		job, err := r.host.WaitJob(ctx, protocol.JobWaitInput{JobID: jobID, WaitMs: new(int64)})
		if err = unlessRefused(err); err != nil {
			return err
		}
		queries[1].SessionID = job.Coordinator
	}
	for _, query := range queries {
		query.OmitQueue = true
		found, err := client.Do(ctx, r.host, protocol.OpSessionQuery, query)
		if err = unlessRefused(err); err != nil {
			return err
		}
		if found.Session.Metadata[machineKey] != "" {
			return protocol.Errorf(protocol.ErrAccessDenied, "%s passes no mail on to other machines; write to one of its own agents", r.Machine)
		}
	}
	return nil
}

// receiveReport settles a dispatch of one of the machine's own workers. A late report changes nothing.
func (r *relay) receiveReport(ctx context.Context, o origin, i item) error {
	dispatchID, ours := dispatchOf(r.Machine, r.root, i.DispatchID)
	worker := r.findProxy(o.peer, i.From)
	if !ours || worker == nil {
		return nil
	}
	_, err := r.host.ReportTask(ctx, protocol.TaskReportInput{DispatchID: dispatchID, Worker: worker.sessionID, Outcome: i.Outcome, Summary: i.Body})
	if why, refused := refusal(err); refused {
		r.Log.Warnf("a report of %s changes nothing: %s", worker.name(), why)
	}
	return unlessRefused(err)
}
