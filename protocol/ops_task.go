package protocol

import (
	"cmp"

	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

// Operations on jobs and their tasks.
var (
	OpJobCreate    = fenced[JobCreateInput, JobCreateResult]("job.create", "jobId")
	OpJobQuery     = plain[JobQueryInput, JobQueryResult]("job.query")
	OpJobList      = plain[JobListInput, JobListResult]("job.list")
	OpJobWait      = plain[JobWaitInput, Job]("job.wait")
	OpTaskCreate   = fenced[TaskCreateInput, Task]("task.create", "taskId")
	OpTaskDispatch = fenced[TaskDispatchInput, Dispatch]("task.dispatch", "dispatchId")
	OpTaskReport   = plain[TaskReportInput, Dispatch]("task.report")
	OpTaskAbandon  = plain[TaskAbandonInput, Dispatch]("task.abandon")
	OpTaskQuery    = plain[TaskQueryInput, TaskQueryResult]("task.query")
	OpTaskCurrent  = plain[TaskCurrentInput, Dispatch]("task.current")
)

// JobCreateInput makes a job, whose mailbox its coordinator reads.
type JobCreateInput struct {
	Origin
	JobID       string `json:"jobId" is:"id"`
	Coordinator string `json:"coordinator" is:"name"`
	Objective   string `json:"objective,omitzero"`
	// Workers get the ready tasks from the host, oldest first, and one at a time each.
	Workers *[]string `json:"workers,omitzero" is:"name"`
	// MaxAttempts defaults to 3.
	MaxAttempts int `json:"maxAttempts,omitzero" is:"positive"`
	// AttemptTimeoutMs is how long after a dispatch the host gives it up, as task.abandon does.
	AttemptTimeoutMs int64 `json:"attemptTimeoutMs,omitzero" is:"positive"`
	// Umask is that of the turns that the specs start, as in a submit.
	Umask *int `json:"umask,omitzero" meaning:"none"`
	// KeepOutput keeps each attempt's whole output for job.output, in place of a report by mail.
	KeepOutput bool `json:"keepOutput,omitzero"`
	// Temporary lists sessions, which need not exist yet, that the host removes when the job ends. That end is final.
	Temporary *[]string `json:"temporary,omitzero" is:"uuid"`
}

func (in *JobCreateInput) check() *codec.FieldError {
	if in.MaxAttempts == MaxAttempts {
		in.MaxAttempts = 0 // means the same, to a retry too
	}
	workers, temporary := reduceList(&in.Workers), reduceList(&in.Temporary)
	switch {
	case in.MaxAttempts > MaxJobAttempts:
		return codec.Invalid("is %d; it must be from 1 to 100", in.MaxAttempts).In("maxAttempts")
	case len(temporary) > MaxJobWorkers+1:
		return codec.TooLarge("lists %d sessions, and the limit is 1,001; name fewer", len(temporary)).In("temporary")
	}
	return cmp.Or(checkWorkers(workers), (&RunOptions{Umask: in.Umask}).check(), checkText("objective", len(in.Objective)))
}

// reduceList returns a list that is held by a pointer, and makes an empty one absent.
func reduceList(list **[]string) []string {
	if *list == nil || len(**list) == 0 {
		*list = nil
		return nil
	}
	return **list
}

// JobCreateResult names the job.
type JobCreateResult struct {
	JobID string `json:"jobId"`
}

// JobQueryInput names a job.
type JobQueryInput struct {
	JobID string `json:"jobId" is:"id"`
}

// JobQueryResult is a job with its tasks and dispatches, each oldest first.
type JobQueryResult struct {
	Job
	// Workers is the job's pool. Those who have left stay listed.
	Workers    []string   `json:"workers,omitzero"`
	Tasks      []Task     `json:"tasks"`
	Dispatches []Dispatch `json:"dispatches"`
	// Shortened is true if long texts were cut to fit a frame. task.query has them whole.
	Shortened bool `json:"shortened,omitzero"`
}

// JobListInput asks for a page of jobs, oldest first.
type JobListInput struct {
	// Coordinator leaves out the jobs of other agents.
	Coordinator string `json:"coordinator,omitzero" is:"name"`
	AfterJobID  string `json:"afterJobId,omitzero" is:"id"`
}

// JobListResult is a page of jobs.
type JobListResult struct {
	Jobs []Job `json:"jobs"`
	More bool  `json:"more,omitzero"`
}

// JobWaitInput waits until a job is no longer active.
type JobWaitInput struct {
	JobID string `json:"jobId" is:"id"`
	// WaitMs bounds the wait; the job is then answered as it is.
	WaitMs *int64 `json:"waitMs,omitzero"`
}

// TaskCreateInput adds a task to a job.
type TaskCreateInput struct {
	Origin
	TaskID string `json:"taskId" is:"id"`
	JobID  string `json:"jobId" is:"id"`
	Spec   string `json:"spec"`
	// Title defaults to the spec's first line.
	Title string `json:"title,omitzero"`
	// DependsOn names earlier tasks of the same job, so no cycle can be made.
	DependsOn []string `json:"dependsOn,omitzero" is:"id"`
}

func (in *TaskCreateInput) check() *codec.FieldError {
	if len(in.DependsOn) == 0 {
		in.DependsOn = nil
	}
	if in.Spec == "" {
		return codec.Invalid("is empty; say what the worker is to do").In("spec")
	}
	if err := checkLabel("title", in.Title); err != nil {
		return err
	}
	return checkText("spec", len(in.Spec))
}

// TaskDispatchInput hands a ready task to a worker.
type TaskDispatchInput struct {
	Origin
	DispatchID string `json:"dispatchId" is:"id"`
	TaskID     string `json:"taskId" is:"id"`
	Worker     string `json:"worker" is:"name"`
}

// TaskReportInput settles a dispatch. The same outcome again is a retry.
type TaskReportInput struct {
	Origin
	DispatchID string      `json:"dispatchId" is:"id"`
	Outcome    TaskOutcome `json:"outcome"`
	Summary    string      `json:"summary,omitzero"`
	// Worker, if given, must be the agent that has the dispatch.
	Worker string `json:"worker,omitzero" is:"name"`
}

func (in *TaskReportInput) check() *codec.FieldError { return checkText("summary", len(in.Summary)) }

// TaskAbandonInput gives up a dispatch that has no report: it fails, and its worker is told to stop. It may be repeated.
type TaskAbandonInput struct {
	Origin
	DispatchID string `json:"dispatchId" is:"id"`
}

// TaskQueryInput names a task.
type TaskQueryInput struct {
	TaskID string `json:"taskId" is:"id"`
}

// TaskQueryResult is a task with its dispatches, oldest first.
type TaskQueryResult struct {
	Task       Task       `json:"task"`
	Dispatches []Dispatch `json:"dispatches"`
}

// TaskCurrentInput asks for the dispatch that started a worker's running turn
// or, for an external worker, its only open one. There being none is not_found.
type TaskCurrentInput struct {
	Worker string `json:"worker" is:"name"`
}
