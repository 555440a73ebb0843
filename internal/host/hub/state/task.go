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
	Step             int64               `json:"step"`
	Counts           protocol.TaskCounts `json:"counts"`
	Dependencies     int                 `json:"dependencies,omitzero"`
	MaxAttempts      int                 `json:"maxAttempts,omitzero"`
	AttemptTimeoutMs int64               `json:"attemptTimeoutMs,omitzero"`
	Umask            *int                `json:"umask,omitzero"`
	// PoolStep is the step that last set its workers, if any did.
	PoolStep   int64 `json:"poolStep,omitzero"`
	KeepOutput bool  `json:"keepOutput,omitzero"`
	// Ends counts the reports of a job that keeps its output.
	Ends int `json:"ends,omitzero"`
	// Temporary is true if it has sessions that go when it ends.
	Temporary bool `json:"temporary,omitzero"`
	Cancelled bool `json:"cancelled,omitzero"`
}

func (j Job) maxAttempts() int {
	return cmp.Or(j.MaxAttempts, protocol.MaxAttempts)
}

// Status sums up the job's tasks. If none is ready or dispatched, those that
// are blocked wait for one that has failed.
func (j Job) Status() protocol.JobStatus {
	switch c := j.Counts; {
	case j.Cancelled:
		return protocol.JobFailed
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
	// Seq is that of its creation.
	Seq int64 `json:"seq"`
	// Waits counts its dependencies that have not completed.
	Waits      int      `json:"waits,omitzero"`
	Dependents []string `json:"dependents,omitzero"`
}

// Dispatch is a dispatch without its summary.
type Dispatch struct {
	protocol.Dispatch
	// Spec is the message id of the spec in the worker's queue. An external worker has none.
	Spec string `json:"spec,omitzero"`
	// Parts counts the events that have kept its output, up to KeptSeq in the worker's ledger.
	Parts   int   `json:"parts,omitzero"`
	KeptSeq int64 `json:"keptSeq,omitzero"`
	Capped  bool  `json:"capped,omitzero"`
}

func (s *State) applyToJob(e *Event) {
	id, busy := e.Job.JobID, e.Job.Counts.Ready+e.Job.Counts.Dispatched > 0
	if s.Jobs[id] = *e.Job; !busy {
		delete(s.Jobs, id)
	}
	if !busy || e.Type == JobUpdated {
		delete(s.Pools, id)
	}
	if busy && len(e.Workers) > 0 {
		s.Pools[id] = e.Workers
	}
	switch e.Type {
	case JobCreated:
		s.JobNumbers.add(e.Number)
	case JobCancelled:
		s.applyCancel(id)
	case OutputKept:
		s.Dispatches[e.Dispatch.DispatchID] = *e.Dispatch
	case TaskCreated:
		s.addTask(id, e.Task)
	case TaskDispatched:
		s.Dispatches[e.Dispatch.DispatchID] = *e.Dispatch
		s.Load[e.Dispatch.Worker]++
		s.moveTask(e.Task)
	case TaskReported:
		delete(s.Dispatches, e.Dispatch.DispatchID)
		if s.Load[e.Dispatch.Worker]--; s.Load[e.Dispatch.Worker] == 0 {
			delete(s.Load, e.Dispatch.Worker)
		}
		s.Cancelled = slices.DeleteFunc(s.Cancelled, func(id string) bool { return id == e.Dispatch.DispatchID })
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
	task := OpenTask{JobID: jobID, Title: t.Title, Status: t.Status, Seq: s.Seq}
	for _, id := range t.DependsOn {
		if needed, open := s.Tasks[id]; open {
			needed.Dependents = append(needed.Dependents, t.TaskID)
			s.Tasks[id] = needed
			task.Waits++
		}
	}
	s.putTask(t.TaskID, task)
}

func (s *State) moveTask(t *Task) {
	task := s.Tasks[t.TaskID]
	if task.Status, task.Attempts = t.Status, t.Attempts; t.Status == protocol.TaskReady || t.Status == protocol.TaskDispatched {
		s.putTask(t.TaskID, task)
		return
	}
	delete(s.Tasks, t.TaskID)
	for _, id := range task.Dependents {
		if dependent, open := s.Tasks[id]; open {
			if dependent.Waits--; dependent.Waits == 0 {
				dependent.Status = protocol.TaskReady
			}
			s.putTask(id, dependent)
		}
	}
}

// CreateJob is job.create.
func (s *Step) CreateJob(in *protocol.JobCreateInput) (*Event, error) {
	coordinator, err := s.Agent(in.Coordinator)
	if err != nil {
		return nil, err
	}
	job := &Job{
		JobID: in.JobID, Coordinator: coordinator.SessionID, Step: 1,
		MaxAttempts: in.MaxAttempts, AttemptTimeoutMs: in.AttemptTimeoutMs, Umask: in.Umask, KeepOutput: in.KeepOutput,
	}
	e := &Event{Type: JobCreated, Number: s.JobNumbers.Last + 1, Job: job, Text: in.Objective}
	if in.Temporary != nil {
		job.Temporary, e.Temporary = true, slices.Compact(slices.Sorted(slices.Values(*in.Temporary)))
	}
	if in.Workers != nil {
		job.PoolStep = job.Step
		e.Workers, err = s.pool(coordinator, *in.Workers)
	}
	return e, err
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
	job, err := s.unendedJob(in.JobID)
	if err != nil {
		return nil, err
	}
	c := job.Counts
	switch tasks := c.Blocked + c.Ready + c.Dispatched + c.Completed + c.Failed; {
	case tasks >= protocol.MaxJobTasks:
		return nil, protocol.Errorf(protocol.ErrLimitExceeded, "the job %s has its limit of 5,000 tasks; create another job", job.JobID)
	case (tasks+1)*job.maxAttempts() > protocol.MaxJobDispatches:
		return nil, protocol.Errorf(protocol.ErrLimitExceeded, "the job %s has %d tasks, its limit at %d attempts each; create another job", job.JobID, tasks, job.MaxAttempts)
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
	e := &Event{Type: TaskCreated, Job: &job, Task: task, Text: in.Spec}
	if c.Ready+c.Dispatched == 0 {
		e.Workers, err = s.workers(job)
	}
	return e, err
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
	if err != nil {
		return nil, err
	}
	return s.newDispatch(in.DispatchID, task.TaskID, coordinator, worker)
}

func (s *Step) checkWorker(coordinator, worker protocol.Session) error {
	if err := cmp.Or(s.checkAccess(coordinator, worker), s.checkUndamaged(worker)); err != nil {
		return err
	}
	if worker.State == protocol.StateAborted {
		return protocol.Errorf(protocol.ErrSessionAborted, "the worker %s was killed; choose another", label(worker))
	}
	return nil
}

func (s *Step) newDispatch(dispatchID, taskID string, coordinator, worker protocol.Session) (e *Event, err error) {
	if err := s.checkWorker(coordinator, worker); err != nil {
		return nil, err
	}
	e = s.newSendEvent(TaskDispatched, coordinator, "")
	e.Dispatch = &Dispatch{Dispatch: protocol.Dispatch{
		DispatchID: dispatchID, TaskID: taskID, Worker: worker.SessionID, WorkerName: worker.Name, Status: protocol.DispatchOpen,
	}}
	s.move(e, taskID, protocol.TaskDispatched)
	if e.Task.Attempts++; e.Job.AttemptTimeoutMs > 0 {
		e.Dispatch.ExpiresAt = s.Now.Add(protocol.Millis(e.Job.AttemptTimeoutMs))
	}
	if worker.Backend.Kind != protocol.BackendExternal {
		e.Dispatch.Spec = specPrefix + s.NewID()
		return e, nil
	}
	if err := s.checkRoom(worker, mailboxOf(worker)); err != nil {
		return nil, err
	}
	e.Text, err = s.Spec(taskID)
	s.addReader(e, s.NewID(), worker, mailboxOf(worker))
	return e, err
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
