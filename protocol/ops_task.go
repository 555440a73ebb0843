package protocol

import "github.com/runtimehost/runtime-host/protocol/internal/codec"

// Operations on jobs and their tasks.
var (
	OpJobCreate    = fenced[JobCreateInput, JobCreateResult]("job.create", "jobId")
	OpJobQuery     = plain[JobQueryInput, JobQueryResult]("job.query")
	OpJobList      = plain[JobListInput, JobListResult]("job.list")
	OpJobWait      = plain[JobWaitInput, Job]("job.wait")
	OpTaskCreate   = fenced[TaskCreateInput, Task]("task.create", "taskId")
	OpTaskDispatch = fenced[TaskDispatchInput, Dispatch]("task.dispatch", "dispatchId")
	OpTaskReport   = plain[TaskReportInput, Dispatch]("task.report")
	OpTaskQuery    = plain[TaskQueryInput, TaskQueryResult]("task.query")
	OpTaskCurrent  = plain[TaskCurrentInput, Dispatch]("task.current")
)

// JobCreateInput makes a job, whose mailbox its coordinator reads.
type JobCreateInput struct {
	Origin
	JobID       string `json:"jobId" is:"id"`
	Coordinator string `json:"coordinator" is:"name"`
	Objective   string `json:"objective,omitzero"`
}

func (in *JobCreateInput) check() *codec.FieldError { return checkText("objective", len(in.Objective)) }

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
}

func (in *TaskReportInput) check() *codec.FieldError { return checkText("summary", len(in.Summary)) }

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
