package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// Job is a job's counts, which each of its events carries.
type Job struct {
	JobID       string `json:"jobId"`
	Coordinator string `json:"coordinator"`
	// Step counts the job's events.
	Step         int64               `json:"step"`
	Counts       protocol.TaskCounts `json:"counts"`
	Dependencies int                 `json:"dependencies,omitzero"`
}

// Status sums up the job's tasks. If none is ready or dispatched, those that
// are blocked wait for one that has failed.
func (j Job) Status() protocol.JobStatus {
	switch c := j.Counts; {
	case c.Ready+c.Dispatched > 0 || c.Completed+c.Failed == 0:
		return protocol.JobActive
	case c.Failed > 0:
		return protocol.JobFailed
	}
	return protocol.JobCompleted
}

func (j *Job) count(status protocol.TaskStatus, n int) {
	switch status {
	case protocol.TaskBlocked:
		j.Counts.Blocked += n
	case protocol.TaskReady:
		j.Counts.Ready += n
	case protocol.TaskDispatched:
		j.Counts.Dispatched += n
	case protocol.TaskCompleted:
		j.Counts.Completed += n
	case protocol.TaskFailed:
		j.Counts.Failed += n
	}
}

// Task is what an event says of a task. Only task_created has the dependencies.
type Task struct {
	TaskID           string              `json:"taskId"`
	Title            string              `json:"title"`
	Status           protocol.TaskStatus `json:"status"`
	Attempts         int                 `json:"attempts,omitzero"`
	DependsOn        []string            `json:"dependsOn,omitzero"`
	FailedDependency string              `json:"failedDependency,omitzero"`
}

// OpenTask is a task that can still complete.
type OpenTask struct {
	JobID    string              `json:"jobId"`
	Title    string              `json:"title"`
	Status   protocol.TaskStatus `json:"status"`
	Attempts int                 `json:"attempts,omitzero"`
	// Waits counts its dependencies that have not completed.
	Waits      int      `json:"waits,omitzero"`
	Dependents []string `json:"dependents,omitzero"`
}

// Dispatch is a dispatch without its summary.
type Dispatch struct {
	protocol.Dispatch
	// Spec is the message id of the spec in the worker's queue. An external worker has none.
	Spec string `json:"spec,omitzero"`
}

func (s *State) applyToJob(e *Event) {
	if c := e.Job.Counts; c.Ready+c.Dispatched > 0 {
		s.Jobs[e.Job.JobID] = *e.Job
	} else {
		delete(s.Jobs, e.Job.JobID)
	}
	switch e.Type {
	case JobCreated:
		s.JobNumbers.add(e.Number)
	case TaskCreated:
		s.addTask(e.Job.JobID, e.Task)
	case TaskDispatched:
		s.Dispatches[e.Dispatch.DispatchID] = *e.Dispatch
		s.moveTask(e.Task)
	case TaskReported:
		delete(s.Dispatches, e.Dispatch.DispatchID)
		if e.ByHost { // the spec has arrived, or never will
			delete(s.Owed, e.Dispatch.Spec)
		}
		for _, id := range e.Stranded {
			delete(s.Tasks, id)
		}
		s.moveTask(e.Task)
	}
}

func (s *State) addTask(jobID string, t *Task) {
	if t.FailedDependency != "" {
		return
	}
	task := OpenTask{JobID: jobID, Title: t.Title, Status: t.Status}
	for _, id := range t.DependsOn {
		if needed, open := s.Tasks[id]; open {
			needed.Dependents = append(needed.Dependents, t.TaskID)
			s.Tasks[id] = needed
			task.Waits++
		}
	}
	s.Tasks[t.TaskID] = task
}

func (s *State) moveTask(t *Task) {
	task := s.Tasks[t.TaskID]
	if task.Status, task.Attempts = t.Status, t.Attempts; t.Status == protocol.TaskReady || t.Status == protocol.TaskDispatched {
		s.Tasks[t.TaskID] = task
		return
	}
	delete(s.Tasks, t.TaskID)
	for _, id := range task.Dependents {
		if dependent, open := s.Tasks[id]; open {
			if dependent.Waits--; dependent.Waits == 0 {
				dependent.Status = protocol.TaskReady
			}
			s.Tasks[id] = dependent
		}
	}
}

// CreateJob is job.create.
func (s *Step) CreateJob(in *protocol.JobCreateInput) (*Event, error) {
	coordinator, err := s.Agent(in.Coordinator)
	if err != nil {
		return nil, err
	}
	job := &Job{JobID: in.JobID, Coordinator: coordinator.SessionID, Step: 1}
	return &Event{Type: JobCreated, Number: s.JobNumbers.Last + 1, Job: job, Text: in.Objective}, nil
}

func (s *Step) coordinator(job Job) (protocol.Session, error) {
	agent, found, err := s.findAgent(job.Coordinator)
	if err == nil && !found {
		err = protocol.Errorf(protocol.ErrNotFound, "the agent that coordinated the job %s was removed; create a new job", job.JobID)
	}
	return agent, err
}

// CreateTask is task.create.
func (s *Step) CreateTask(in *protocol.TaskCreateInput) (*Event, error) {
	job, err := s.job(in.JobID)
	if err != nil {
		return nil, err
	}
	switch c := job.Counts; {
	case c.Blocked+c.Ready+c.Dispatched+c.Completed+c.Failed >= protocol.MaxJobTasks:
		return nil, protocol.Errorf(protocol.ErrLimitExceeded, "the job %s has its limit of 5,000 tasks; create another job", job.JobID)
	case job.Dependencies+len(in.DependsOn) > protocol.MaxJobDependencies:
		return nil, protocol.Errorf(protocol.ErrLimitExceeded, "the job %s would pass its limit of 20,000 dependencies; name only the direct ones, or create another job", job.JobID)
	}
	task := &Task{TaskID: in.TaskID, Title: cmp.Or(in.Title, titleOf(in.Spec)), Status: protocol.TaskReady}
	seen := map[string]bool{}
	for _, id := range in.DependsOn {
		if !seen[id] {
			seen[id] = true
			if err := s.depend(task, job.JobID, id); err != nil {
				return nil, err
			}
		}
	}
	job.Step, job.Dependencies = job.Step+1, job.Dependencies+len(task.DependsOn)
	job.count(task.Status, 1)
	return &Event{Type: TaskCreated, Job: &job, Task: task, Text: in.Spec}, nil
}

// titleOf is a spec's first line that isn't blank.
func titleOf(spec string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(spec, "\ufeff")), "\n")
	return strings.Clone(shorten(strings.TrimSpace(line), protocol.MaxLabelBytes)) // or it would hold the spec in memory
}

func (s *Step) depend(task *Task, jobID, id string) error {
	if id == task.TaskID {
		return protocol.Errorf(protocol.ErrInvalidRequest, "dependsOn names the task itself; name only earlier tasks")
	}
	needed, err := s.task(id)
	switch {
	case err != nil:
		return err
	case needed.JobID != jobID:
		return protocol.Errorf(protocol.ErrInvalidRequest, "dependsOn names %s, a task of the job %s; name only tasks of %s", id, needed.JobID, jobID)
	case needed.Status == protocol.TaskFailed:
		needed.FailedDependency = id
	}
	if needed.Status != protocol.TaskCompleted {
		task.Status = protocol.TaskBlocked
	}
	task.DependsOn, task.FailedDependency = append(task.DependsOn, id), cmp.Or(task.FailedDependency, needed.FailedDependency)
	return nil
}

// task returns as much of a task as the rules need, from the state if it is there.
func (s *Step) task(id string) (protocol.Task, error) {
	if t, open := s.Tasks[id]; open {
		return protocol.Task{TaskID: id, JobID: t.JobID, Title: t.Title, Status: t.Status, Attempts: t.Attempts}, nil
	}
	whole, err := s.QueryTask(id)
	return whole.Task, err
}

// move describes a change of a task's status in an event.
func (s *Step) move(e *Event, id string, to protocol.TaskStatus) {
	task := s.Tasks[id]
	job := s.Jobs[task.JobID]
	job.Step++
	job.count(task.Status, -1)
	job.count(to, 1)
	e.Job, e.Task, e.Subject = &job, &Task{TaskID: id, Title: task.Title, Status: to, Attempts: task.Attempts}, task.Title
}

// Dispatch is task.dispatch.
func (s *Step) Dispatch(in *protocol.TaskDispatchInput) (*Event, error) {
	task, err := s.task(in.TaskID)
	if err != nil {
		return nil, err
	}
	worker, err := s.Agent(in.Worker)
	if err = cmp.Or(err, checkReady(task)); err != nil {
		return nil, err
	}
	coordinator, err := s.coordinator(s.Jobs[task.JobID])
	if err = cmp.Or(err, s.checkAccess(coordinator, worker), s.checkUndamaged(worker)); err != nil {
		return nil, err
	}
	e := s.newSendEvent(TaskDispatched, coordinator, "")
	e.Dispatch = &Dispatch{Dispatch: protocol.Dispatch{
		DispatchID: in.DispatchID, TaskID: task.TaskID, Worker: worker.SessionID, WorkerName: worker.Name, Status: protocol.DispatchOpen,
	}}
	s.move(e, task.TaskID, protocol.TaskDispatched)
	e.Task.Attempts++
	switch {
	case worker.State == protocol.StateAborted:
		return nil, protocol.Errorf(protocol.ErrSessionAborted, "the worker %s was killed; choose another", label(worker))
	case worker.Backend.Kind != protocol.BackendExternal:
		e.Dispatch.Spec = specPrefix + s.NewID()
		return e, nil
	}
	e.Text, err = s.Spec(task.TaskID)
	s.addReader(e, s.NewID(), worker, mailboxOf(worker))
	return e, cmp.Or(err, s.checkRoom(worker, mailboxOf(worker)))
}

func checkReady(task protocol.Task) error {
	advice := "create a new task"
	switch {
	case task.Status == protocol.TaskReady:
		return nil
	case task.FailedDependency != "":
		advice = "it depends on " + task.FailedDependency + ", which has failed, so " + advice
	case task.Status == protocol.TaskBlocked:
		advice = "wait until those that it depends on have completed"
	case task.Status == protocol.TaskDispatched:
		advice = "wait for its report"
	}
	return protocol.Errorf(protocol.ErrOperationConflict, "the task %s is %s, not ready; %s", task.TaskID, task.Status, advice)
}

// Report is task.report. For a retry it returns the first report, header and all.
func (s *Step) Report(in *protocol.TaskReportInput) (*Event, error) {
	if d, open := s.Dispatches[in.DispatchID]; open {
		return s.newReport(d, in.Outcome, in.Summary)
	}
	history, err := s.history(dispatchKey(in.DispatchID), "dispatch", in.DispatchID, taskHint)
	if err != nil {
		return nil, err
	}
	e := history[len(history)-1]
	if status := e.Dispatch.Status; status != protocol.DispatchStatus(in.Outcome) {
		return nil, protocol.Errorf(protocol.ErrOperationConflict, "the dispatch %s was already reported %s, which is final; job.query shows where its task stands", in.DispatchID, status)
	}
	return e, nil
}

// Verdict is what the host reports for a worker that made no report.
type Verdict struct {
	Outcome protocol.TaskOutcome
	// Why it failed, and the end of what it printed.
	Why, Output string
}

// ReportFor reports on a dispatch in its worker's stead, unless it has a report.
func (s *Step) ReportFor(dispatchID string, v Verdict) (*Event, error) {
	d, open := s.Dispatches[dispatchID]
	if !open {
		return nil, nil
	}
	why := shorten(v.Why, protocol.MaxLabelBytes)
	e, err := s.newReport(d, v.Outcome, cmp.Or(v.Output, why))
	if err != nil {
		return nil, err
	}
	if e.ByHost = true; v.Output != "" && why != "" {
		e.Subject += " (" + why + ")"
	}
	return e, nil
}

func (s *Step) newReport(d Dispatch, outcome protocol.TaskOutcome, summary string) (*Event, error) {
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
	case task.Attempts < protocol.MaxAttempts:
		s.move(e, d.TaskID, protocol.TaskReady)
	default:
		s.move(e, d.TaskID, protocol.TaskFailed)
		e.Stranded = s.waitingFor(task)
	}
	coordinator, found, err := s.findAgent(e.Job.Coordinator)
	if found {
		s.addReader(e, s.NewID(), coordinator, protocol.JobMailbox+e.Job.JobID)
	}
	return e, err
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
