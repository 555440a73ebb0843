package relay

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// An attempt is another machine's dispatch, as a job of one task in this hub, coordinated by the
// proxy of its real coordinator. So the worker reports, and the host reports for it, as on any task.
// The job, the task and the dispatch have one id, and the hub applies each of them once.

func attemptPrefix(machine, root string) string { return machine + ":" + root[:8] + ":" }

func (o origin) attemptID(dispatchID string) string {
	return attemptPrefix(o.name, o.root) + dispatchID
}

// dispatchOf undoes attemptID, for the machine and root that made the dispatch.
func dispatchOf(machine, root, attemptID string) (dispatchID string, ours bool) {
	return strings.CutPrefix(attemptID, attemptPrefix(machine, root))
}

// createAttempt returns no error if the job exists, whoever its coordinator is.
func (r *relay) createAttempt(ctx context.Context, o origin, i item) (id string, err error) {
	if id = o.attemptID(i.DispatchID); len(id) > protocol.MaxIDLength {
		return id, protocol.Errorf(protocol.ErrLimitExceeded, "the dispatch's id is too long to pass on; use one of at most 80 characters")
	}
	coordinator, err := r.ensureProxy(ctx, o.peer, i.From, "")
	if err != nil {
		return id, err
	}
	_, err = r.host.CreateJob(ctx, protocol.JobCreateInput{JobID: id, Coordinator: coordinator.sessionID, MaxAttempts: 1})
	switch {
	case errors.Is(err, protocol.ErrOperationConflict):
		return id, nil
	case errors.Is(err, protocol.ErrNotFound):
		return id, errors.New(coordinator.name() + " was removed, and will be made again")
	}
	return id, err
}

// startAttempt hands a task to an offered session. It refuses only one that has not started, and now never can.
func (r *relay) startAttempt(ctx context.Context, o origin, worker string, i item) error {
	id, err := r.createAttempt(ctx, o, i)
	if err != nil {
		return err
	}
	if !slices.Contains(r.Offer, worker) {
		err = protocol.Errorf(protocol.ErrAccessDenied, "%s does not offer %s; add --offer there, or choose another worker", r.Machine, worker)
	} else if _, err = r.host.CreateTask(ctx, protocol.TaskCreateInput{TaskID: id, JobID: id, Spec: i.Body, Title: i.Subject}); err == nil {
		_, err = r.host.DispatchTask(ctx, protocol.TaskDispatchInput{DispatchID: id, TaskID: id, Worker: worker})
	}
	if refused, ok := errors.AsType[*protocol.Error](err); ok && refused.Recorded != nil && *refused.Recorded {
		return nil // done, and since pruned
	}
	if _, refused := refusal(err); !refused {
		return err
	}
	found, queryErr := r.host.QueryTask(ctx, id)
	if len(found.Dispatches) > 0 { // it was taken when it came first
		return nil
	}
	if queryErr = unlessRefused(queryErr); queryErr != nil {
		return queryErr
	}
	if cancelErr := unlessRefused(r.host.CancelJob(ctx, protocol.JobCancelInput{JobID: id, CancelID: id})); cancelErr != nil {
		return cancelErr
	}
	return err
}

// stopAttempt cancels an attempt. It records one that has not arrived, which then can't start.
func (r *relay) stopAttempt(ctx context.Context, o origin, i item) error {
	id, err := r.createAttempt(ctx, o, i)
	if err == nil {
		err = r.host.CancelJob(ctx, protocol.JobCancelInput{JobID: id, CancelID: id})
	}
	return unlessRefused(err)
}

// answerInquiry reports again on an attempt that has ended.
func (r *relay) answerInquiry(ctx context.Context, o origin, dispatchID string) error {
	found, err := r.host.QueryTask(ctx, o.attemptID(dispatchID))
	if err != nil || len(found.Dispatches) == 0 || found.Dispatches[0].Status == protocol.DispatchOpen {
		return unlessRefused(err)
	}
	d := found.Dispatches[0]
	report := item{Kind: kindReport, From: d.WorkerName, DispatchID: d.DispatchID, Outcome: protocol.TaskOutcome(d.Status), Body: d.Summary}
	if d.Cancelled {
		report.Body = "the attempt was cancelled on " + r.Machine
	}
	report.fit(r.Link.MaxBytes() - itemBytes)
	r.Link.Signal(o.name, r.encode(message{Report: &report}))
	return nil
}
