package sim

import (
	"maps"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// jobModel is a job as the checks fold it from the hub's log.
type jobModel struct {
	id, coordinator    string
	workers, temporary []string
	maxAttempts        int
	keepsOutput        bool
	tasks              []*taskModel
	cancelledIn        string // an epoch
}

type taskModel struct {
	job                *jobModel
	needs              []*taskModel
	attempts           int
	working, completed bool
}

func (t *taskModel) ready() bool {
	return !t.working && !t.completed && t.attempts < t.job.maxAttempts && t.job.cancelledIn == "" &&
		!slices.ContainsFunc(t.needs, func(needed *taskModel) bool { return !needed.completed })
}

func (j *jobModel) oldestReady() *taskModel {
	if at := slices.IndexFunc(j.tasks, (*taskModel).ready); at >= 0 {
		return j.tasks[at]
	}
	return nil
}

func (j *jobModel) working() bool {
	return slices.ContainsFunc(j.tasks, func(t *taskModel) bool { return t.working })
}

// foldJobs checks each dispatch against the rules, and returns the jobs and the count of each worker's open dispatches.
func (p *hubWorkload) foldJobs(log []hubLine) (jobs map[string]*jobModel, open map[string]int) {
	jobs, open = map[string]*jobModel{}, map[string]int{}
	tasks := map[string]*taskModel{}
	for _, line := range log {
		job, task, d := jobs[line.Job.JobID], tasks[line.Task.TaskID], line.Dispatch
		switch line.Type {
		case "job_created":
			job = &jobModel{id: line.Job.JobID, coordinator: line.Job.Coordinator, workers: line.Workers, temporary: line.Temporary, maxAttempts: 3, keepsOutput: line.Job.KeepOutput}
			if jobs[job.id] = job; line.Job.MaxAttempts != 0 {
				job.maxAttempts = line.Job.MaxAttempts
			}
		case "job_updated":
			job.workers = line.Workers
		case "job_cancelled":
			if job.cancelledIn == "" {
				job.cancelledIn = line.HostEpoch
			}
		case "task_created":
			task = &taskModel{job: job}
			for _, id := range line.Task.DependsOn {
				task.needs = append(task.needs, tasks[id])
			}
			tasks[line.Task.TaskID], job.tasks = task, append(job.tasks, task)
		case "task_dispatched":
			if !task.ready() || line.Mutation == nil && (task != job.oldestReady() || open[d.Worker] > 0 || !slices.Contains(job.workers, d.Worker)) {
				p.w.failf("the dispatch %s is of a task that is not the next, or to a worker that is busy or not in %v: %+v", d.DispatchID, job.workers, task)
			}
			task.working, task.attempts = true, task.attempts+1
			open[d.Worker]++
		case "task_reported":
			if d.Cancelled != (job.cancelledIn != "") || d.Cancelled && d.Spec == "" && p.undisturbed(d.Worker) && (len(line.Mails) != 1 || line.Mails[0].Reader != d.Worker) {
				p.w.failf("the report %+v does not fit the job %+v", line, job)
			}
			task.working, task.completed = false, d.Status == "completed"
			open[d.Worker]--
		}
	}
	return jobs, open
}

func (p *hubWorkload) checkPools(log []hubLine, at checkTime) {
	w := p.w
	jobs, open := p.foldJobs(log)
	if at != afterAllWork {
		return
	}
	for _, line := range log {
		switch job, d := jobs[line.Job.JobID], line.Dispatch; {
		case line.Type == "task_dispatched" && line.Mutation == nil:
			w.seen["dispatch by the host"]++
		case line.Type == "task_reported" && d.Cancelled && d.Spec != "":
			p.checkNotStartedLater(job, d.Worker, d.Spec)
		case line.Type == "task_reported" && d.Abandoned:
			expired := strings.Contains(line.Text, "no report after")
			if expired {
				w.seen["expired attempt"]++
			}
			told := slices.ContainsFunc(line.Mails, func(m struct{ MailID, Reader string }) bool { return m.Reader == d.Worker })
			if expired && line.At.Before(d.ExpiresAt) || p.undisturbed(d.Worker) && (d.Spec == "" && !told || d.Spec != "" && p.fateOf(d.Worker, d.Spec).live) {
				w.failf("an attempt was given up early, or its worker goes on: %+v", line)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(jobs)) {
		job := jobs[id]
		if job.cancelledIn != "" && job.working() {
			w.failf("the job %s was cancelled, and has an open dispatch", id)
		}
		for _, worker := range job.workers {
			if job.oldestReady() != nil && open[worker] == 0 && p.undisturbed(worker) && !w.sessions.removing[job.coordinator] && !p.isPaused(worker) {
				w.failf("the job %s has a ready task, and its worker %s is free", id, worker)
			}
		}
		if ended := job.cancelledIn != "" || len(job.tasks) > 0 && job.oldestReady() == nil && !job.working(); ended {
			for _, session := range job.temporary {
				if w.seen["temporary session"]++; w.ledger(session) != nil {
					w.failf("the job %s has ended, and its session %s is still there", id, session)
				}
			}
		}
		if job.keepsOutput {
			p.checkKeptOutput(log, id)
		}
	}
}

func (p *hubWorkload) isPaused(agent string) bool {
	summary, _, _ := p.w.host.registry.Summary(agent)
	return summary.PausedBy != ""
}

// specFate is what a worker's ledger says of a spec.
type specFate struct {
	// live is true while it is queued, or its turn is neither ending nor over.
	live      bool
	startedIn string // an epoch
	output    string
}

func (p *hubWorkload) fateOf(worker, spec string) (fate specFate) {
	l := p.w.ledger(worker)
	if l == nil {
		return fate
	}
	turnID := "none"
	for _, e := range l.events {
		switch b := e.Body.(type) {
		case *protocol.MessageQueued:
			fate.live = fate.live || b.MessageID == spec
		case *protocol.QueueRetracted:
			fate.live = fate.live && !slices.ContainsFunc(b.Retracted, func(e protocol.Entry) bool { return e.MessageID == spec })
		case *protocol.TurnAdmitted:
			if b.UserMessageID == spec {
				fate.live, turnID = true, b.TurnID
			}
		case *protocol.TurnStarted:
			if b.TurnID == turnID {
				fate.startedIn = e.HostEpoch
			}
		case *protocol.Output:
			if b.TurnID == turnID && b.Stream != protocol.StreamThought && b.Stream != protocol.StreamUpdate {
				fate.output += string(b.Bytes())
			}
		case *protocol.TurnStopping:
			fate.live = fate.live && b.TurnID != turnID
		case *protocol.TurnFinalizing:
			fate.live = fate.live && b.TurnID != turnID
		case *protocol.TurnEnded:
			fate.live = fate.live && b.TurnID != turnID
		}
	}
	return fate
}

// checkWithdrawn is for the moment at which job.cancel is answered.
func (p *hubWorkload) checkWithdrawn(jobID string) {
	for _, line := range p.hubLog() {
		if d := line.Dispatch; line.Job.JobID == jobID && d.Cancelled && d.Spec != "" && p.undisturbed(d.Worker) && p.fateOf(d.Worker, d.Spec).live {
			p.w.failf("job.cancel was answered while the spec %s was still live at %s", d.Spec, d.Worker)
		}
	}
}

// checkNotStartedLater holds a host that found a job cancelled to starting none of its specs, unless its disk failed it.
func (p *hubWorkload) checkNotStartedLater(job *jobModel, worker, spec string) {
	fate := p.fateOf(worker, spec)
	place := func(epoch string) int {
		return slices.IndexFunc(p.w.epochs, func(h *host) bool { return h.Epoch == epoch })
	}
	if p.w.seen["cancelled spec"]++; fate.live || p.withdrewIn[fate.startedIn] && place(fate.startedIn) > place(job.cancelledIn) {
		p.w.failf("the job %s was cancelled in %s, and its spec %s at %s is %+v", job.id, job.cancelledIn, spec, worker, fate)
	}
}

// checkKeptOutput compares job.output with the ledgers of the workers.
func (p *hubWorkload) checkKeptOutput(log []hubLine, jobID string) {
	kept := map[string]string{}
	p.hub.JobOutput(&protocol.JobOutputInput{JobID: jobID}, func(read func() (protocol.JobOutputResult, error)) {
		page, err := read()
		if err != nil {
			p.w.failf("reading the output of %s: %v", jobID, err)
		}
		for _, part := range page.Parts {
			for _, chunk := range part.Chunks {
				kept[part.DispatchID] += string(chunk.Bytes())
			}
			if part.End == nil {
				p.w.seen["output kept in parts"]++
			}
		}
	})
	for _, line := range log {
		if d := line.Dispatch; line.Type == "task_reported" && line.Job.JobID == jobID && d.Spec != "" && !d.Cancelled && !d.Abandoned && !p.w.sessions.removing[d.Worker] {
			if want := p.fateOf(d.Worker, d.Spec).output; kept[d.DispatchID] != want {
				p.w.failf("the dispatch %s printed %q, and the hub kept %q", d.DispatchID, want, kept[d.DispatchID])
			}
		}
	}
}
