package mcpserver

import (
	"cmp"
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/runtimehost/runtime-host/protocol"
)

func (a *agent) addJobTools(s *mcp.Server) {
	addTool(s, "job_create", adds, "Start a job that you coordinate. Then add its tasks with task_create. "+
		"If you name workers, each ready task goes to a free one by itself; otherwise hand it out with task_dispatch. Each report comes to you as mail.", a.createJob)
	addTool(s, "job_update", ends, "Replace the workers of one of your jobs, who get its ready tasks by themselves. Tasks that are dispatched go on.", a.updateJob)
	addTool(s, "job_cancel", ends, "End one of your jobs for good: its unfinished tasks fail, and the work on them is stopped.", a.cancelJob)
	addTool(s, "job_show", reads, "Show one of your jobs: its status, and each task's status, dependencies and latest worker. Tasks that are `ready` wait for a free worker of the job, or for you to dispatch them.", a.showJob)
	addTool(s, "job_list", reads, "List the jobs that you coordinate, newest first.", a.listJobs)
}

type jobInput struct {
	Objective        string   `json:"objective,omitempty" jsonschema:"What the job is for."`
	Workers          []string `json:"workers,omitempty" jsonschema:"Agents' names or ids (see agent_list). Each does one task at a time; one of the kind shell runs the spec as a command."`
	MaxAttempts      int      `json:"maxAttempts,omitempty" jsonschema:"How often a task may fail before it is given up. The default is 3."`
	AttemptTimeoutMs int64    `json:"attemptTimeoutMs,omitempty" jsonschema:"Give up an attempt that has no report after so many milliseconds. By default there is no limit."`
}

func (a *agent) createJob(ctx context.Context, in jobInput) (any, error) {
	job := protocol.JobCreateInput{JobID: newID("job"), Coordinator: a.id, Objective: in.Objective, MaxAttempts: in.MaxAttempts, AttemptTimeoutMs: in.AttemptTimeoutMs}
	if len(in.Workers) > 0 {
		job.Workers = &in.Workers
	}
	return a.host.CreateJob(ctx, job)
}

type updateJobInput struct {
	JobID   string   `json:"jobId"`
	Workers []string `json:"workers" jsonschema:"All that it is to have, by name or id. With none, tasks wait for task_dispatch."`
}

func (a *agent) updateJob(ctx context.Context, in updateJobInput) (any, error) {
	return a.changeJob(ctx, in.JobID, func() error {
		return a.host.UpdateJob(ctx, protocol.JobUpdateInput{JobID: in.JobID, Workers: in.Workers})
	})
}

type cancelJobInput struct {
	JobID string `json:"jobId"`
}

func (a *agent) cancelJob(ctx context.Context, in cancelJobInput) (any, error) {
	return a.changeJob(ctx, in.JobID, func() error { return a.host.CancelJob(ctx, protocol.JobCancelInput{JobID: in.JobID}) })
}

// changeJob changes one of the agent's own jobs, and shows it as it is then.
func (a *agent) changeJob(ctx context.Context, jobID string, change func() error) (any, error) {
	if err := a.requireOwnJob(ctx, jobID); err != nil {
		return nil, err
	}
	if err := change(); err != nil {
		return nil, err
	}
	job, err := a.host.WaitJob(ctx, protocol.JobWaitInput{JobID: jobID, WaitMs: new(int64)})
	return viewJob(job), err
}

// requireOwnJob refuses a job that the agent does not coordinate.
func (a *agent) requireOwnJob(ctx context.Context, jobID string) error {
	job, err := a.host.WaitJob(ctx, protocol.JobWaitInput{JobID: jobID, WaitMs: new(int64)})
	if err == nil && job.Coordinator != a.id {
		return denied("you don't coordinate the job %s; job_list shows yours, and mail to job:%[1]s reaches its coordinator", jobID)
	}
	return err
}

func viewJob(job protocol.Job) any {
	view := object{"jobId": job.JobID, "status": job.Status, "objective": shorten(job.Objective, 4*lineBytes), "counts": job.Counts}
	if job.Cancelled {
		view["cancelled"] = true
	}
	return view
}

type showJobInput struct {
	JobID string `json:"jobId"`
	listInput
}

func (a *agent) showJob(ctx context.Context, in showJobInput) (any, error) {
	if err := a.requireOwnJob(ctx, in.JobID); err != nil {
		return nil, err
	}
	job, err := a.host.QueryJob(ctx, in.JobID)
	if err != nil {
		return nil, err
	}
	workers := map[string]string{}
	for _, dispatch := range job.Dispatches {
		workers[dispatch.TaskID] = cmp.Or(dispatch.WorkerName, dispatch.Worker)
	}
	page := object{"job": viewJob(job.Job)}
	if len(job.Workers) > 0 {
		page["workers"] = shortenList(job.Workers)
	}
	return listed(page, "tasks", job.Tasks, in.Skip, func(task protocol.Task) any {
		view := viewTask(task)
		view.Worker = workers[task.TaskID]
		return view
	}), nil
}

func (a *agent) listJobs(ctx context.Context, in listInput) (any, error) {
	var all []protocol.Job
	for query := (protocol.JobListInput{Coordinator: a.id}); ; query.AfterJobID = all[len(all)-1].JobID {
		list, err := a.host.ListJobs(ctx, query)
		if err != nil {
			return nil, err
		}
		if all = append(all, list.Jobs...); !list.More || len(list.Jobs) == 0 {
			break
		}
	}
	slices.Reverse(all)
	return listed(object{}, "jobs", all, in.Skip, viewJob), nil
}
