package hub

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// startJob makes the job "j" of "lead", and returns the id of a shell worker.
func startJob(t *testing.T) (r *rig, worker string) {
	t.Parallel()
	r = start(t)
	r.person("lead")
	do(r, protocol.OpJobCreate, protocol.JobCreateInput{JobID: "j", Coordinator: "lead"})
	return r, r.agent("worker", protocol.BackendShell)
}

func (r *rig) dispatch(spec, worker string) protocol.Dispatch {
	r.t.Helper()
	task := do(r, protocol.OpTaskCreate, protocol.TaskCreateInput{JobID: "j", Spec: spec, Title: "title"})
	return do(r, protocol.OpTaskDispatch, protocol.TaskDispatchInput{TaskID: task.TaskID, Worker: worker})
}

func (r *rig) expectReport(outcome protocol.TaskOutcome, words string) protocol.Mail {
	r.t.Helper()
	mail := r.take("lead")
	if mail.Outcome != outcome || !strings.Contains(mail.Body, words) {
		r.t.Fatalf("got the report %+v, want %s with %q", mail, outcome, words)
	}
	return mail
}

func TestTheHostReportsTheEndOfTheOutput(t *testing.T) {
	r, worker := startJob(t)
	waiting := r.wire.Request("job.wait", protocol.JobWaitInput{JobID: "j"})
	r.dispatch(`yes é | head -n 100000; printf 'the end!'`, worker)
	summary := r.expectReport(protocol.ReportCompleted, "é\nthe end!").Body
	if len(summary) < 4000 || len(summary) > 4096 || strings.ContainsRune(summary, utf8.RuneError) {
		t.Errorf("the summary has %d bytes and starts with %.10q", len(summary), summary)
	}
	var job protocol.Job
	equal(t, "error", r.wire.Await(waiting, &job), nil)
	equal(t, "status", job.Status, protocol.JobCompleted)

	r.dispatch("echo oops >&2; exit 3", worker)
	equal(t, "subject", r.expectReport(protocol.ReportFailed, "oops").Subject, "title (exit code 3)")
}

func TestAWorkersOwnReportIsTheOnlyOne(t *testing.T) {
	r, worker := startJob(t)
	refused(r, protocol.ErrNotFound, protocol.OpTaskCurrent, protocol.TaskCurrentInput{Worker: worker})
	gate := hosttest.NewGate(t)
	d := r.dispatch(gate.Script(), worker)
	gate.AwaitReached()
	equal(t, "current", do(r, protocol.OpTaskCurrent, protocol.TaskCurrentInput{Worker: "worker"}), d)
	do(r, protocol.OpTaskReport, protocol.TaskReportInput{DispatchID: d.DispatchID, Outcome: protocol.ReportFailed, Summary: "my words"})
	r.expectReport(protocol.ReportFailed, "my words")
	gate.Open()
	r.dispatch("echo next", worker)
	r.expectReport(protocol.ReportCompleted, "next")
}

func TestATurnThatEndsWithItsHostIsReportedOnceAndTheQueuedSpecRuns(t *testing.T) {
	for words, end := range map[string]func(*hosttest.Host){"the host ended": (*hosttest.Host).Kill, "host_shutdown": (*hosttest.Host).Stop} {
		t.Run(words, func(t *testing.T) {
			r, worker := startJob(t)
			gate := hosttest.NewGate(t)
			r.dispatch(gate.Script(), worker)
			gate.AwaitReached()
			r.pause(worker)
			r.dispatch("echo later", worker)
			end(r.Host)
			r.again()
			r.expectReport(protocol.ReportFailed, words)
			end(r.Host)
			r.again()
			do(r, protocol.OpQueueResume, protocol.QueueResumeInput{SessionID: worker})
			r.expectReport(protocol.ReportCompleted, "later")
		})
	}
}

func TestARetractedSpecAndARemovedWorkerAreReportedFailed(t *testing.T) {
	r, worker := startJob(t)
	r.pause(worker)
	r.dispatch("true", worker)
	do(r, protocol.OpQueueRetract, protocol.QueueRetractInput{SessionID: worker})
	r.expectReport(protocol.ReportFailed, "retracted")
	for _, leaving := range []string{worker, r.person("person")} {
		r.dispatch("true", leaving)
		r.remove(leaving)
		r.expectReport(protocol.ReportFailed, "removed")
	}
}

func TestASpecWaitsForRoomInTheQueueAndCardsPassIt(t *testing.T) {
	r, _ := startJob(t)
	worker, large := r.agent("busy", protocol.BackendExec, "true"), strings.Repeat("x", protocol.MaxMessageBytes)
	r.pause(worker)
	for range protocol.MaxQueueBytes / len(large) {
		do(r, protocol.OpSubmit, protocol.SubmitInput{SessionID: worker, Content: protocol.Content{Text: large}, Placement: protocol.NextTurn})
	}
	r.dispatch("the spec", worker)
	r.send("lead", worker, "hello")
	equal(t, "retracted", len(do(r, protocol.OpQueueRetract, protocol.QueueRetractInput{SessionID: worker}).Retracted), 8+1)
	hosttest.Eventually(t, "the spec", func() bool { return len(r.queue(worker)) == 1 })
	equal(t, "text", r.queue(worker)[0].Content.Text, "the spec")
}
