package mcpserver

import (
	"cmp"
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/runtimehost/runtime-host/protocol"
)

func (a *agent) addJobTools(s *mcp.Server) {
	addTool(s, "job_create", adds, "Start a job that you coordinate. Then add its tasks with task_create, and hand each ready one to a worker with task_dispatch. Each report comes to you as mail.", a.createJob)
	addTool(s, "job_show", reads, "Show one of your jobs: its status, and each task's status, dependencies and latest worker. Tasks that are `ready` wait for you to dispatch them.", a.showJob)
	addTool(s, "job_list", reads, "List the jobs that you coordinate, newest first.", a.listJobs)
}

type jobInput struct {
	Objective string `json:"objective,omitempty" jsonschema:"What the job is for."`
}

func (a *agent) createJob(ctx context.Context, in jobInput) (any, error) {
	return a.host.CreateJob(ctx, protocol.JobCreateInput{JobID: newID("job"), Coordinator: a.id, Objective: in.Objective})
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
	return object{"jobId": job.JobID, "status": job.Status, "objective": shorten(job.Objective, 4*lineBytes), "counts": job.Counts}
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
	return listed(object{"job": viewJob(job.Job)}, "tasks", job.Tasks, in.Skip, func(task protocol.Task) any {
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
