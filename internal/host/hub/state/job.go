package state

import (
	"slices"

	"github.com/runtimehost/runtime-host/protocol"
)

// Queries of jobs and tasks read the log, so they also work for a finished job, which the state no longer holds.

const (
	jobHint  = "job.list shows those that exist"
	taskHint = "job.query shows those of a job"
)

// job returns a job's counts. If the state lacks them, they are in its last
// event, which a binary search of the steps finds.
func (v *View) job(id string) (Job, error) {
	if job, busy := v.Jobs[id]; busy {
		return job, nil
	}
	history, err := v.history(jobKey(id), "job", id, jobHint)
	if err != nil {
		return Job{}, err
	}
	job := *history[0].Job
	for stride, growing := int64(1), true; stride > 0; {
		found, err := v.Find(stepKey(id, job.Step+stride))
		if err != nil {
			return Job{}, err
		} else if len(found) > 0 {
			job = *found[0].Job
		}
		if growing = growing && len(found) > 0; growing {
			stride *= 2
		} else {
			stride /= 2
		}
	}
	return job, nil
}

// Job returns what a list shows of a job.
func (v *View) Job(id string) (protocol.Job, error) {
	history, err := v.history(jobKey(id), "job", id, jobHint)
	if err != nil {
		return protocol.Job{}, err
	}
	job, err := v.job(id)
	return job.shown(history[0]), err
}

func (j Job) shown(created *Event) protocol.Job {
	return protocol.Job{
		JobID: j.JobID, Coordinator: j.Coordinator, Objective: created.Text, Status: j.Status(), CreatedAt: created.At, Counts: j.Counts,
		MaxAttempts: j.MaxAttempts, AttemptTimeoutMs: j.AttemptTimeoutMs, KeepOutput: j.KeepOutput, Cancelled: j.Cancelled,
	}
}

// ListJobs is job.list. Unless empty, coordinator is an id.
func (v *View) ListJobs(coordinator, afterID string) (page protocol.JobListResult, err error) {
	after := int64(0)
	if afterID != "" {
		history, err := v.history(jobKey(afterID), "job", afterID, jobHint)
		if err != nil {
			return page, err
		}
		after = history[0].Number
	}
	page.More, err = v.list(jobList, v.JobNumbers, after, func(created *Event) (int, error) {
		if coordinator != "" && created.Job.Coordinator != coordinator {
			return 0, nil
		}
		job, err := v.job(created.Job.JobID)
		shown := job.shown(created)
		shown.Objective = shorten(shown.Objective, protocol.MaxLabelBytes)
		page.Jobs = append(page.Jobs, shown)
		return idBytes + len(shown.Objective), err
	})
	return page, err
}

// NewTask is the task that an event created.
func (e *Event) NewTask() protocol.Task {
	t := e.Task
	return protocol.Task{TaskID: t.TaskID, JobID: e.Job.JobID, Title: t.Title, Spec: e.Text, DependsOn: t.DependsOn, Status: t.Status, FailedDependency: t.FailedDependency}
}

// ShownDispatch is the dispatch as an event leaves it.
func (e *Event) ShownDispatch() protocol.Dispatch {
	d := e.Dispatch.Dispatch
	if e.Type == TaskReported {
		d.Summary = e.Text
	}
	return d
}

// taskFold folds events into the tasks whose creation is among them, and their dispatches.
type taskFold struct {
	tasks      []protocol.Task
	dispatches []protocol.Dispatch
	// Where each task is, and its latest dispatch.
	taskAt, dispatchAt map[string]int
}

func newTaskFold() *taskFold {
	return &taskFold{taskAt: map[string]int{}, dispatchAt: map[string]int{}}
}

func (s *taskFold) add(e *Event) {
	if e.Type == JobCancelled {
		for i, t := range s.tasks {
			if t.Status == protocol.TaskBlocked || t.Status == protocol.TaskReady {
				s.tasks[i].Status, s.tasks[i].FailedDependency = protocol.TaskFailed, ""
			}
		}
	}
	if e.Task == nil {
		return
	}
	id := e.Task.TaskID
	if e.Type == TaskCreated {
		s.taskAt[id], s.tasks = len(s.tasks), append(s.tasks, e.NewTask())
		return
	}
	s.change([]string{id}, func(t *protocol.Task) {
		t.Status, t.Attempts = e.Task.Status, e.Task.Attempts
		if e.Type == TaskDispatched {
			s.dispatchAt[id], s.dispatches = len(s.dispatches), append(s.dispatches, protocol.Dispatch{})
		}
		s.dispatches[s.dispatchAt[id]] = e.ShownDispatch()
	})
	s.change(e.Unblocked, func(t *protocol.Task) { t.Status = protocol.TaskReady })
	s.change(e.Stranded, func(t *protocol.Task) { t.FailedDependency = id })
}

func (s *taskFold) change(ids []string, change func(*protocol.Task)) {
	for _, id := range ids {
		if at, known := s.taskAt[id]; known {
			change(&s.tasks[at])
		}
	}
}

// fit cuts the longest texts, all to one size, so that together they take no
// more than budget. It reports whether it had to.
func (s *taskFold) fit(budget int) bool {
	var texts []*string
	for i := range s.tasks {
		texts = append(texts, &s.tasks[i].Title, &s.tasks[i].Spec)
	}
	for i := range s.dispatches {
		texts = append(texts, &s.dispatches[i].WorkerName, &s.dispatches[i].Summary)
	}
	slices.SortFunc(texts, func(a, b *string) int { return len(*a) - len(*b) })
	cut := false
	for i, text := range texts {
		if share := budget / (len(texts) - i); len(*text) > share {
			*text, cut = shorten(*text, share), true
		}
		budget -= len(*text)
	}
	return cut
}

// QueryJob is job.query. The limits on a job keep all but its texts below 11 MiB.
func (v *View) QueryJob(id string) (result protocol.JobQueryResult, err error) {
	job, err := v.job(id)
	if err != nil {
		return result, err
	}
	s, size := newTaskFold(), 0
	for step := int64(1); step <= job.Step; step++ {
		v.pause()
		found, err := v.Find(stepKey(id, step))
		if err != nil {
			return result, err
		} else if len(found) == 0 {
			return result, errPruned("job", id)
		}
		if step == 1 {
			result.Job = job.shown(found[0])
		}
		if step == job.PoolStep {
			result.Workers = found[0].Workers
		}
		s.add(found[0])
		if size += len(found[0].Text); size > 8*pageBytes { // to bound the memory meanwhile
			result.Shortened, size = s.fit(pageBytes) || result.Shortened, 0
		}
	}
	result.Shortened = s.fit(pageBytes) || result.Shortened
	result.Tasks, result.Dispatches = s.tasks, s.dispatches
	return result, nil
}

// QueryTask is task.query.
func (v *View) QueryTask(id string) (protocol.TaskQueryResult, error) {
	history, err := v.history(taskKey(id), "task", id, taskHint)
	if err != nil {
		return protocol.TaskQueryResult{}, err
	}
	cancel, err := v.Find(cancelKey(history[0].Job.JobID))
	if err != nil {
		return protocol.TaskQueryResult{}, err
	}
	s := newTaskFold()
	for _, e := range slices.Concat(history, cancel) {
		s.add(e)
	}
	return protocol.TaskQueryResult{Task: s.tasks[0], Dispatches: s.dispatches}, nil
}

// Spec returns a task's spec.
func (v *View) Spec(taskID string) (string, error) {
	history, err := v.history(taskKey(taskID), "task", taskID, taskHint)
	if err != nil {
		return "", err
	}
	return history[0].Text, nil
}

// QueryDispatch returns a dispatch as it is now.
func (v *View) QueryDispatch(id string) (protocol.Dispatch, error) {
	history, err := v.history(dispatchKey(id), "dispatch", id, taskHint)
	if err != nil {
		return protocol.Dispatch{}, err
	}
	return history[len(history)-1].ShownDispatch(), nil
}

// Current is task.current, given the message that started the worker's running turn, if any.
func (v *View) Current(worker protocol.Session, messageID string) (protocol.Dispatch, error) {
	if worker.Backend.Kind == protocol.BackendExternal {
		open := v.OpenDispatches(worker.SessionID)
		if len(open) != 1 {
			return protocol.Dispatch{}, protocol.Errorf(protocol.ErrNotFound, "%s has %d open dispatches, not one; name the dispatch, whose id is in the mail that brought its spec", label(worker), len(open))
		}
		return open[0].Dispatch, nil
	}
	found, err := v.Find(messageID)
	if err != nil {
		return protocol.Dispatch{}, err
	}
	if len(found) == 0 || found[0].Dispatch.Worker != worker.SessionID {
		return protocol.Dispatch{}, protocol.Errorf(protocol.ErrNotFound, "%s is in no turn that a dispatch started; name the dispatch, whose id job.query shows", label(worker))
	}
	return v.QueryDispatch(found[0].Dispatch.DispatchID)
}
