package state

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/runtimehost/runtime-host/protocol"
)

// Report is task.report. For a retry it returns the first report, header and all.
func (s *Step) Report(in *protocol.TaskReportInput) (*Event, error) {
	if d, open := s.Dispatches[in.DispatchID]; open {
		if err := s.checkReporter(in.Worker, d); err != nil {
			return nil, err
		}
		if d.Spec != "" && s.KeepsOutput(d) {
			return nil, protocol.Errorf(protocol.ErrOperationConflict, "the job of the dispatch %s keeps each turn's whole output, so it takes the outcome from the turn's end; end the turn instead", d.DispatchID)
		}
		var kept Kept
		if in.Summary != "" {
			kept.Chunks = []protocol.OutputChunk{{Stream: protocol.StreamMessage, Text: in.Summary}}
		}
		return s.newReport(d, in.Outcome, in.Summary, kept)
	}
	e, err := s.settlement(in.DispatchID)
	if err == nil {
		err = s.checkReporter(in.Worker, *e.Dispatch)
	}
	if err == nil && e.Dispatch.Status != protocol.DispatchStatus(in.Outcome) {
		return nil, errSettled(e.Dispatch)
	}
	return e, err
}

func (s *Step) checkReporter(ref string, d Dispatch) error {
	if ref == "" {
		return nil
	}
	agent, err := s.Agent(ref)
	if err == nil && agent.SessionID != d.Worker {
		err = protocol.Errorf(protocol.ErrAccessDenied, "the dispatch %s went to another worker than %s; only its worker reports on it", d.DispatchID, label(agent))
	}
	return err
}

// settlement returns the report on a dispatch that is not open.
func (s *Step) settlement(dispatchID string) (*Event, error) {
	history, err := s.history(dispatchKey(dispatchID), "dispatch", dispatchID, taskHint)
	if err != nil {
		return nil, err
	}
	return history[len(history)-1], nil
}

func errSettled(d *Dispatch) error {
	switch {
	case d.Cancelled:
		return protocol.Errorf(protocol.ErrOperationConflict, "the dispatch %s failed when its job was cancelled, which is final; it needs no report", d.DispatchID)
	case d.Abandoned:
		return protocol.Errorf(protocol.ErrOperationConflict, "the dispatch %s was given up, which is final; it needs no report", d.DispatchID)
	}
	return protocol.Errorf(protocol.ErrOperationConflict, "the dispatch %s was already reported %s, which is final; job.query shows where its task stands", d.DispatchID, d.Status)
}

// Abandon is task.abandon. For a retry it returns the first event, header and all.
func (s *Step) Abandon(in *protocol.TaskAbandonInput) (*Event, error) {
	if d, open := s.Dispatches[in.DispatchID]; open {
		return s.newAbandonment(d, "the attempt was given up")
	}
	e, err := s.settlement(in.DispatchID)
	if err == nil && !e.Dispatch.Abandoned {
		return nil, errSettled(e.Dispatch)
	}
	return e, err
}

// ExpireDispatch gives up a dispatch that is still open when its time is over.
func (s *Step) ExpireDispatch(dispatchID string) (*Event, error) {
	d, open := s.Dispatches[dispatchID]
	if !open || d.ExpiresAt.IsZero() || s.Now.Before(d.ExpiresAt) {
		return nil, nil
	}
	limit := protocol.Millis(s.Jobs[s.Tasks[d.TaskID].JobID].AttemptTimeoutMs)
	return s.newAbandonment(d, fmt.Sprintf("the attempt was given up, with no report after %v", limit))
}

// newAbandonment fails a dispatch. The event owes the withdrawal of its spec, or also has mail for its worker.
func (s *Step) newAbandonment(d Dispatch, why string) (*Event, error) {
	d.Abandoned = true
	e, err := s.newReport(d, protocol.ReportFailed, why, Kept{Reason: why})
	if err != nil {
		return nil, err
	}
	if e.ByHost = true; d.Spec != "" {
		return e, nil
	}
	worker, found, err := s.findAgent(d.Worker)
	if !found {
		return e, err
	}
	coordinator, _, err := s.findAgent(e.Job.Coordinator)
	e.Mails = append(e.Mails, Copy{MailID: s.NewID(), Mailbox: mailboxOf(worker), Reader: d.Worker, From: e.Job.Coordinator, FromName: coordinator.Name})
	return e, err
}

// Verdict is what the host reports for a worker that made no report.
type Verdict struct {
	Outcome protocol.TaskOutcome
	// Why it failed, and the end of what it printed.
	Why, Output string
	// Brief, if set, stands for Why beside kept output, whose reader never sees the worker's settings.
	Brief string
	// Kept is the last part of its output, if its job keeps that.
	Kept Kept
}

// ReportFor reports on a dispatch in its worker's stead, unless it has a report.
func (s *Step) ReportFor(dispatchID string, v Verdict) (*Event, error) {
	d, open := s.Dispatches[dispatchID]
	if !open {
		return nil, nil
	}
	why := shorten(v.Why, protocol.MaxLabelBytes)
	v.Kept.Reason = cmp.Or(v.Brief, why)
	e, err := s.newReport(d, v.Outcome, cmp.Or(v.Output, why), v.Kept)
	if err != nil {
		return nil, err
	}
	if e.ByHost = true; v.Output != "" && why != "" {
		e.Subject += " (" + why + ")"
	}
	return e, nil
}

func (s *Step) newReport(d Dispatch, outcome protocol.TaskOutcome, summary string, kept Kept) (*Event, error) {
	e := s.newSendEvent(TaskReported, protocol.Session{SessionID: d.Worker, Name: d.WorkerName}, summary)
	d.Status, e.Dispatch = protocol.DispatchStatus(outcome), &d
	switch task := s.Tasks[d.TaskID]; {
	case outcome == protocol.ReportCompleted:
		s.move(e, d.TaskID, protocol.TaskCompleted)
		for _, id := range task.Dependents {
			if s.Tasks[id].Waits == 1 {
				e.Unblocked = append(e.Unblocked, id)
			}
		}
		e.Job.count(protocol.TaskBlocked, -len(e.Unblocked))
		e.Job.count(protocol.TaskReady, len(e.Unblocked))
	case task.Attempts < s.Jobs[task.JobID].maxAttempts():
		s.move(e, d.TaskID, protocol.TaskReady)
	default:
		s.move(e, d.TaskID, protocol.TaskFailed)
		e.Stranded = s.waitingFor(task)
	}
	e.keep(kept)
	coordinator, found, err := s.findAgent(e.Job.Coordinator)
	if found && !e.Job.KeepOutput {
		s.addReader(e, s.NewID(), coordinator, protocol.JobMailbox+e.Job.JobID)
	}
	return e, cmp.Or(err, s.addRemovals(e))
}

// waitingFor lists the open tasks that depend on one, directly or not.
func (s *Step) waitingFor(task OpenTask) (ids []string) {
	seen := map[string]bool{}
	for queue := slices.Clone(task.Dependents); len(queue) > 0; queue = queue[1:] {
		if dependent, open := s.Tasks[queue[0]]; open && !seen[queue[0]] {
			seen[queue[0]] = true
			ids, queue = append(ids, queue[0]), append(queue, dependent.Dependents...)
		}
	}
	return ids
}
