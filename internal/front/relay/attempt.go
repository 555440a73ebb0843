package relay

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/front/relay/credentials"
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

// maxDispatchID leaves room for any prefix.
const maxDispatchID = protocol.MaxIDLength - credentials.MaxNameLength - len(":12345678:")

// relayAgent coordinates the attempts that were stopped before they arrived.
const relayAgent = "relay"

// createAttempt returns no error if the job exists, whoever its coordinator is.
func (r *relay) createAttempt(ctx context.Context, o origin, id, agent string) error {
	coordinator, err := r.ensureProxy(ctx, o.peer, agent, "")
	if err != nil {
		return err
	}
	_, err = r.host.CreateJob(ctx, protocol.JobCreateInput{JobID: id, Coordinator: coordinator.sessionID, MaxAttempts: 1})
	switch {
	case errors.Is(err, protocol.ErrOperationConflict):
		return nil
	case errors.Is(err, protocol.ErrNotFound):
		return errors.New(coordinator.name() + " was removed, and will be made again")
	}
	return err
}

func (r *relay) dispatchAttempt(ctx context.Context, o origin, worker string, i item) error {
	if !slices.Contains(r.Offer, worker) {
		return protocol.Errorf(protocol.ErrAccessDenied, "%s does not offer %s; add --offer there, or choose another worker", r.Machine, worker)
	}
	id := o.attemptID(i.DispatchID)
	err := r.createAttempt(ctx, o, id, i.From)
	if err == nil {
		_, err = r.host.CreateTask(ctx, protocol.TaskCreateInput{TaskID: id, JobID: id, Spec: i.Body, Title: i.Subject})
	}
	if err == nil {
		_, err = r.host.DispatchTask(ctx, protocol.TaskDispatchInput{DispatchID: id, TaskID: id, Worker: worker})
	}
	if refused, ok := errors.AsType[*protocol.Error](err); ok && refused.Recorded != nil && *refused.Recorded {
		return nil // done, and since pruned
	}
	return err
}

// startAttempt hands a task to an offered session. It refuses only one that has not started, and now never can.
func (r *relay) startAttempt(ctx context.Context, o origin, worker string, i item) error {
	refused := r.dispatchAttempt(ctx, o, worker, i)
	if _, final := refusal(refused); !final {
		return refused
	}
	if taken, err := r.takenOrStopped(ctx, o, i.DispatchID); taken != nil || err != nil {
		return err
	}
	return refused
}

// takenOrStopped returns the dispatch that an attempt has here. If it has none, it never will.
func (r *relay) takenOrStopped(ctx context.Context, o origin, dispatchID string) (*protocol.Dispatch, error) {
	found, err := r.host.QueryTask(ctx, o.attemptID(dispatchID))
	if len(found.Dispatches) > 0 {
		return &found.Dispatches[0], nil
	}
	if err = unlessRefused(err); err != nil {
		return nil, err
	}
	return nil, r.stopAttempt(ctx, o, dispatchID)
}

// stopAttempt cancels an attempt. It records one that has not arrived, which then can't start. Its error is never a refusal.
func (r *relay) stopAttempt(ctx context.Context, o origin, dispatchID string) error {
	cancel := protocol.JobCancelInput{JobID: o.attemptID(dispatchID), CancelID: o.attemptID(dispatchID)}
	if err := r.host.CancelJob(ctx, cancel); !errors.Is(err, protocol.ErrNotFound) {
		return unlessRefused(err)
	}
	if err := r.createAttempt(ctx, o, cancel.JobID, relayAgent); err != nil {
		return errors.New(err.Error())
	}
	return unlessRefused(r.host.CancelJob(ctx, cancel))
}

// answerInquiry reports again on an attempt that has ended, and fails one of which there is no record.
func (r *relay) answerInquiry(ctx context.Context, o origin, worker, dispatchID string) error {
	d, err := r.takenOrStopped(ctx, o, dispatchID)
	report := item{Kind: kindReport, From: worker, DispatchID: o.attemptID(dispatchID), Outcome: protocol.ReportFailed}
	switch {
	case err != nil || d != nil && d.Status == protocol.DispatchOpen:
		return err
	case d == nil:
		report.Body = r.Machine + " has no record of this attempt: its mail was acknowledged by hand, or its job was pruned there"
	case d.Cancelled:
		report.Body = "the attempt was cancelled on " + r.Machine
	default:
		report.Outcome, report.Body = protocol.TaskOutcome(d.Status), d.Summary
	}
	report.fit(r.Link.MaxBytes() - itemBytes)
	r.Link.Signal(o.name, r.encode(message{Report: &report}))
	return nil
}
