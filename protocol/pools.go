package protocol

import "github.com/runtimehost/runtime-host/protocol/internal/codec"

// Limits of a job's pool.
const (
	MaxJobWorkers    = 1000
	MaxJobAttempts   = 100                       // the highest maxAttempts
	MaxJobDispatches = MaxJobTasks * MaxAttempts // a job's tasks times its maxAttempts
)

// Operations on jobs that run by themselves.
var (
	OpJobUpdate      = fenced[JobUpdateInput, Empty]("job.update", "updateId")
	OpJobCancel      = fenced[JobCancelInput, Empty]("job.cancel", "cancelId")
	OpJobTasksCreate = register[JobTasksCreateInput, Empty](Operation{Name: "job.tasks.create", NeedsEpoch: true})
	OpJobOutput      = plain[JobOutputInput, JobOutputResult]("job.output")
)

// JobUpdateInput replaces a job's workers. Dispatches that are open go on.
type JobUpdateInput struct {
	Origin
	UpdateID string `json:"updateId" is:"id"`
	JobID    string `json:"jobId" is:"id"`
	// Workers may be empty, which leaves dispatching to the coordinator.
	Workers []string `json:"workers" is:"name"`
}

func (in *JobUpdateInput) check() *codec.FieldError { return checkWorkers(in.Workers) }

func checkWorkers(workers []string) *codec.FieldError {
	if len(workers) > MaxJobWorkers {
		return codec.TooLarge("lists %d agents, and the limit is 1,000; name fewer", len(workers)).In("workers")
	}
	return nil
}

// JobCancelInput ends a job for good. It is answered once its workers have been told.
type JobCancelInput struct {
	Origin
	CancelID string `json:"cancelId" is:"id"`
	JobID    string `json:"jobId" is:"id"`
}

// JobTasksCreateInput is task.create for each of several tasks, in order and with one sync.
// If one is refused, those before it stay.
type JobTasksCreateInput struct {
	Origin
	JobID string    `json:"jobId" is:"id"`
	Tasks []NewTask `json:"tasks"`
}

// NewTask is as in a [TaskCreateInput].
type NewTask struct {
	TaskID    string   `json:"taskId" is:"id"`
	Spec      string   `json:"spec"`
	Title     string   `json:"title,omitzero"`
	DependsOn []string `json:"dependsOn,omitzero" is:"id"`
}

func (t *NewTask) check() *codec.FieldError {
	if len(t.DependsOn) == 0 {
		t.DependsOn = nil
	}
	return (&TaskCreateInput{Spec: t.Spec, Title: t.Title}).check()
}

// JobOutputInput asks for a page of what a job with keepOutput has kept.
type JobOutputInput struct {
	JobID string `json:"jobId" is:"id"`
	// Cursor is that of the page before, or "end" to skip all output and wait for Done.
	Cursor string `json:"cursor,omitzero" is:"id"`
	// WaitMs is how long to wait while there is nothing new.
	WaitMs int64 `json:"waitMs,omitzero"`
}

// JobOutputEnd is the cursor after all of a job's output.
const JobOutputEnd = "end"

// JobOutputResult has attempts in the order in which they ended, and the parts of each in a row.
type JobOutputResult struct {
	Job    Job          `json:"job"`
	Parts  []OutputPart `json:"parts"`
	Cursor string       `json:"cursor"`
	// Done is true once the job has ended, all is read, and its temporary sessions are gone.
	Done bool `json:"done,omitzero"`
}

// OutputPart is a stretch of one attempt's output.
type OutputPart struct {
	TaskID     string        `json:"taskId"`
	DispatchID string        `json:"dispatchId"`
	Chunks     []OutputChunk `json:"chunks"`
	// End is set on the attempt's last part.
	End *AttemptEnd `json:"end,omitzero"`
}

// OutputChunk is bytes of one stream, as in an [Output].
type OutputChunk struct {
	Stream string `json:"stream"`
	Text   string `json:"text,omitzero"`
	Base64 string `json:"base64,omitzero"`
}

// Bytes returns the output in whichever form it came.
func (c OutputChunk) Bytes() []byte { return textOrBase64(c.Text, c.Base64) }

// AttemptEnd says how an attempt ended.
type AttemptEnd struct {
	// Title is the task's.
	Title   string      `json:"title"`
	Outcome TaskOutcome `json:"outcome"`
	// Reason says why it failed, such as "exit code 3".
	Reason string `json:"reason,omitzero"`
	// Capped is true if the turn reached its session's maxOutputBytes, so some output is missing.
	Capped bool `json:"capped,omitzero"`
}
