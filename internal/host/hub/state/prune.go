package state

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// retiredPerLine keeps a line short, since a retry reads a whole one.
const retiredPerLine = 128

// Pruning turns a log into a shorter one with the same open state. It is shown
// the log twice: Scan finds what has ended, and Rewrite writes the rest, with
// new seqs. Of a mutation that goes, the id and the fingerprint stay.
type Pruning struct {
	// Result counts what goes, once the log has been rewritten.
	Result protocol.HubPruneResult

	old, kept *State
	cutoff    time.Time
	header    Event
	left      func(agent string) bool
	unread    map[string]bool
	// Whether each channel and job must stay, by id.
	channels, jobs map[string]bool
	latestJobs     map[string]Job
	retired        map[string]map[string]string // by operation
}

// NewPruning plans to drop all that last changed at cutoff or before, from the
// log whose fold is old. A job whose coordinator has left counts as finished
// once no task of it is dispatched. The lines that it adds get header's time and epoch.
func NewPruning(old *State, cutoff time.Time, header Event, left func(agent string) bool) *Pruning {
	p := &Pruning{
		old: old, kept: New(), cutoff: cutoff, header: header, left: left, unread: map[string]bool{},
		channels: map[string]bool{}, jobs: map[string]bool{}, latestJobs: map[string]Job{}, retired: map[string]map[string]string{},
	}
	for _, inbox := range old.Inboxes {
		for _, u := range inbox.Unread {
			p.unread[u.MailID] = true
		}
	}
	return p
}

// needed reports whether an event is recent, or has mail that is unread or something that is owed.
func (p *Pruning) needed(e *Event) bool {
	return e.At.After(p.cutoff) ||
		slices.ContainsFunc(e.Mails, func(c Copy) bool { return p.unread[c.MailID] }) ||
		slices.ContainsFunc(e.Deliveries(), func(d Delivery) bool { return p.old.Owed[d.MessageID].MessageID != "" })
}

// Scan takes in the next event of the first pass.
func (p *Pruning) Scan(e *Event) {
	needed := p.needed(e)
	switch id := e.ChannelID(); {
	case id != "":
		_, active := p.old.Channels[id]
		p.channels[id] = p.channels[id] || needed || active
	case e.Job != nil:
		p.jobs[e.Job.JobID], p.latestJobs[e.Job.JobID] = p.jobs[e.Job.JobID] || needed, *e.Job
	case e.Type == MailSent && needed && len(e.Mails) > 0:
		if jobID, toJob := strings.CutPrefix(e.Mails[0].Mailbox, protocol.JobMailbox); toJob {
			p.jobs[jobID] = true
		}
	}
}

// keepsJob reports whether an event's job stays. It decides at the job's first event, for all its events.
func (p *Pruning) keepsJob(e *Event) bool {
	id := e.Job.JobID
	if job := p.latestJobs[id]; e.Type == JobCreated && job.Status() == protocol.JobActive {
		p.jobs[id] = p.jobs[id] || job.Counts.Dispatched > 0 || !p.left(job.Coordinator)
	}
	return p.jobs[id]
}

// Rewrite takes the next event of the second pass, and returns the lines to write for it.
func (p *Pruning) Rewrite(e *Event) []*Event {
	keep := true
	switch id := e.ChannelID(); {
	case id != "":
		keep = p.channels[id]
	case e.Job != nil:
		keep = p.keepsJob(e)
	case e.Type == MailSent:
		keep = p.needed(e)
	case e.Type == MailAcked:
		e.IDs = p.kept.unreadAmong(e.Agent, e.IDs)
		keep = len(e.IDs) > 0
	case e.Type == Delivered:
		e.IDs = slices.DeleteFunc(e.IDs, func(id string) bool { return p.kept.Owed[id].MessageID == "" })
		keep = len(e.IDs) > 0
	case e.Type == AgentLeft:
		keep = p.kept.Inboxes[e.Agent] != nil
	case e.Type == Pruned:
		keep = false
	}
	if keep {
		return []*Event{p.write(e)}
	}
	p.Result.Mails += len(e.Mails)
	switch e.Type {
	case ChannelCreated:
		p.Result.Channels++
	case JobCreated:
		p.Result.Jobs++
	}
	return p.retire(e.Mutation)
}

func (p *Pruning) write(e *Event) *Event {
	e.Seq = p.kept.Seq + 1
	p.kept.Apply(e)
	return e
}

func (p *Pruning) retire(m *protocol.Mutation) []*Event {
	if m == nil {
		return nil
	}
	if p.retired[m.Operation] == nil {
		p.retired[m.Operation] = map[string]string{}
	}
	if p.retired[m.Operation][m.ID] = m.Fingerprint; len(p.retired[m.Operation]) < retiredPerLine {
		return nil
	}
	return []*Event{p.writeRetired(m.Operation)}
}

func (p *Pruning) writeRetired(operation string) *Event {
	e := p.header
	e.Type, e.Operation, e.Retired = IDsRetired, operation, p.retired[operation]
	delete(p.retired, operation)
	return p.write(&e)
}

// Finish returns the last lines to write.
func (p *Pruning) Finish() (last []*Event) {
	for _, operation := range slices.Sorted(maps.Keys(p.retired)) {
		last = append(last, p.writeRetired(operation))
	}
	e := p.header
	e.Type, e.Order = Pruned, p.old.Order
	return append(last, p.write(&e))
}
