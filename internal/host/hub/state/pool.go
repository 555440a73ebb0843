package state

import (
	"cmp"
	"container/heap"
	"errors"
	"maps"
	"slices"

	"github.com/runtimehost/runtime-host/protocol"
)

// ReadyTasks is a heap of a job's ready tasks, with the oldest on top. Further
// down it may list tasks that are no longer ready, or one task twice.
type ReadyTasks []ReadyTask

// ReadyTask is a task, with the seq of its creation as its age.
type ReadyTask struct {
	TaskID string `json:"taskId"`
	Seq    int64  `json:"seq"`
}

func (r ReadyTasks) Len() int           { return len(r) }
func (r ReadyTasks) Less(i, j int) bool { return r[i].Seq < r[j].Seq }
func (r ReadyTasks) Swap(i, j int)      { r[i], r[j] = r[j], r[i] }

// Push is for package heap.
func (r *ReadyTasks) Push(task any) { *r = append(*r, task.(ReadyTask)) }

// Pop is for package heap.
func (r *ReadyTasks) Pop() any {
	last := (*r)[len(*r)-1]
	*r = (*r)[:len(*r)-1]
	return last
}

// putTask stores a task whose status has changed.
func (s *State) putTask(id string, task OpenTask) {
	s.Tasks[id] = task
	ready := s.Ready[task.JobID]
	if task.Status == protocol.TaskReady {
		heap.Push(&ready, ReadyTask{id, task.Seq})
	}
	for len(ready) > 0 && s.Tasks[ready[0].TaskID].Status != protocol.TaskReady {
		heap.Pop(&ready)
	}
	if s.Ready[task.JobID] = ready; len(ready) == 0 {
		delete(s.Ready, task.JobID)
	}
}

// Advance returns the next event that the state owes with no request, or nil:
// the failure of a cancelled job's dispatch, or a dispatch to a free worker.
func (s *Step) Advance() (*Event, error) {
	if len(s.Cancelled) > 0 {
		return s.cancelDispatch(s.Dispatches[s.Cancelled[0]])
	}
	var jobs []string
	for id := range s.Pools {
		if len(s.Ready[id]) > 0 {
			jobs = append(jobs, id)
		}
	}
	slices.SortFunc(jobs, func(a, b string) int { return cmp.Compare(s.Ready[a][0].Seq, s.Ready[b][0].Seq) })
	for _, id := range jobs {
		if e, err := s.advancePool(s.Jobs[id]); e != nil || err != nil {
			return e, err
		}
	}
	return nil, nil
}

// advancePool hands a job's oldest ready task to the first worker that can take it.
func (s *Step) advancePool(job Job) (*Event, error) {
	workers, lost := s.Pools[job.JobID], 0
	for _, id := range workers {
		if s.Load[id] > 0 {
			continue
		}
		coordinator, found, err := s.findAgent(job.Coordinator)
		if err != nil {
			return nil, err
		} else if !found {
			lost = len(workers)
			break
		}
		worker, found, err := s.findAgent(id)
		switch {
		case err != nil:
			return nil, err
		case !found || worker.State == protocol.StateAborted:
			lost++
		case worker.State != protocol.StateDamaged && worker.Unavailable == "" && !s.Held(id):
			e, err := s.newDispatch(s.NewID(), s.Ready[job.JobID][0].TaskID, coordinator, worker)
			if !errors.Is(err, protocol.ErrAccessDenied) && !errors.Is(err, protocol.ErrLimitExceeded) {
				return e, err
			}
		}
	}
	if job.Temporary && lost == len(workers) && job.Counts.Dispatched == 0 { // or its sessions would stay for ever
		return s.newCancel(job)
	}
	return nil, nil
}

// PoolsAtWork reports whether the end of some turn, or of an attempt's time, will let a pool go on.
func (s *Step) PoolsAtWork() bool {
	for _, jobID := range slices.Sorted(maps.Keys(s.Pools)) {
		if job := s.Jobs[jobID]; job.AttemptTimeoutMs > 0 && job.Counts.Dispatched > 0 {
			return true
		}
		for _, id := range s.Pools[jobID] {
			if s.Load[id] == 0 {
				continue
			}
			if worker, found, _ := s.findAgent(id); found && worker.Backend.Kind != protocol.BackendExternal && !s.Held(id) {
				return true
			}
		}
	}
	return false
}

// pool returns the ids of workers, if the coordinator could dispatch to each of them now.
func (s *Step) pool(coordinator protocol.Session, refs []string) (ids []string, err error) {
	for _, ref := range refs {
		worker, err := s.Agent(ref)
		if err == nil {
			err = s.checkWorker(coordinator, worker)
		}
		if err != nil {
			return nil, err
		}
		if slices.Contains(ids, worker.SessionID) {
			return nil, protocol.Errorf(protocol.ErrInvalidRequest, "workers names %s twice; a worker does one task at a time, so name it once", label(worker))
		}
		ids = append(ids, worker.SessionID)
	}
	return ids, nil
}

// workers returns a job's pool, which the state has only while the job has work.
func (v *View) workers(job Job) ([]string, error) {
	if job.PoolStep == 0 {
		return nil, nil
	}
	found, err := v.history(stepKey(job.JobID, job.PoolStep), "job", job.JobID, jobHint)
	if err != nil {
		return nil, err
	}
	return found[0].Workers, nil
}

// UpdateJob is job.update.
func (s *Step) UpdateJob(in *protocol.JobUpdateInput) (*Event, error) {
	job, err := s.unendedJob(in.JobID)
	if err != nil {
		return nil, err
	}
	coordinator, err := s.coordinator(job)
	if err != nil {
		return nil, err
	}
	job.Step++
	job.PoolStep = job.Step
	e := &Event{Type: JobUpdated, Job: &job}
	e.Workers, err = s.pool(coordinator, in.Workers)
	return e, err
}

// unendedJob returns a job that may still be given work.
func (s *Step) unendedJob(id string) (Job, error) {
	job, err := s.job(id)
	switch {
	case err != nil:
	case job.Cancelled:
		err = protocol.Errorf(protocol.ErrOperationConflict, "the job %s was cancelled, which is final; create a new job", id)
	case job.Temporary && job.Status() != protocol.JobActive:
		err = protocol.Errorf(protocol.ErrOperationConflict, "the job %s has ended, and its temporary sessions with it; create a new job", id)
	}
	return job, err
}

// CancelJob is job.cancel. Advance then fails the dispatches that are open.
func (s *Step) CancelJob(in *protocol.JobCancelInput) (*Event, error) {
	job, err := s.job(in.JobID)
	switch {
	case err != nil:
		return nil, err
	case job.Status() == protocol.JobCompleted:
		return nil, protocol.Errorf(protocol.ErrOperationConflict, "the job %s has completed, so there is nothing to cancel", job.JobID)
	}
	return s.newCancel(job)
}

func (s *Step) newCancel(job Job) (*Event, error) {
	c := &job.Counts
	c.Failed, c.Blocked, c.Ready = c.Failed+c.Blocked+c.Ready, 0, 0
	job.Step, job.Cancelled = job.Step+1, true
	e := &Event{Type: JobCancelled, Order: s.Order + 1, Job: &job}
	return e, s.addRemovals(e)
}

func (s *State) applyCancel(jobID string) {
	delete(s.Ready, jobID)
	maps.DeleteFunc(s.Tasks, func(_ string, t OpenTask) bool { return t.JobID == jobID && t.Status != protocol.TaskDispatched })
	for id, d := range s.Dispatches {
		if s.Tasks[d.TaskID].JobID == jobID {
			s.Cancelled = append(s.Cancelled, id)
		}
	}
	slices.Sort(s.Cancelled)
}

// Withdrawals returns the message ids of the specs that are yet to be taken back.
func (s *State) Withdrawals() map[string]bool {
	specs := map[string]bool{}
	for _, id := range s.Cancelled {
		specs[s.Dispatches[id].Spec] = true
	}
	for _, d := range s.Owed {
		specs[d.Withdraw] = true
	}
	delete(specs, "")
	return specs
}

// cancelledText is the mail to the external worker of a dispatch that was cancelled.
const cancelledText = "The job was cancelled. Stop work on this task; it needs no report."

// cancelDispatch fails a dispatch of a cancelled job. The event owes the withdrawal of its spec, or has mail for its worker.
func (s *Step) cancelDispatch(d Dispatch) (*Event, error) {
	from, _, err := s.findAgent(s.Jobs[s.Tasks[d.TaskID].JobID].Coordinator)
	if err != nil {
		return nil, err
	}
	e := s.newSendEvent(TaskReported, from, "the job was cancelled")
	d.Status, d.Cancelled = protocol.DispatchFailed, true
	s.move(e, d.TaskID, protocol.TaskFailed)
	e.From, e.Dispatch, e.ByHost, e.Subject = e.Job.Coordinator, &d, true, "cancelled: "+e.Subject
	if d.Spec == "" {
		worker, found, err := s.findAgent(d.Worker)
		if err != nil {
			return nil, err
		} else if found {
			e.Text = cancelledText
			s.addReader(e, s.NewID(), worker, mailboxOf(worker))
		}
	}
	e.keep(Kept{Reason: "the job was cancelled"})
	return e, s.addRemovals(e)
}

// addRemovals has an event that ends a job owe the removal of its temporary sessions.
func (s *Step) addRemovals(e *Event) error {
	job := e.Job
	if !job.Temporary || job.Status() == protocol.JobActive || job.Counts.Dispatched > 0 {
		return nil
	}
	history, err := s.history(jobKey(job.JobID), "job", job.JobID, jobHint)
	if err == nil {
		e.Remove = history[0].Temporary
	}
	return err
}
