package sim

import (
	"slices"

	"github.com/runtimehost/runtime-host/internal/host/hub"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/protocol"
)

// usePool does something to a job that runs by itself. Its tasks and dispatches are also met by useJob.
func (p *hubWorkload) usePool(usable []string) {
	w := p.w
	workers := slices.Compact(slices.Sorted(slices.Values([]string{pick(w, usable...), pick(w, usable...)})))
	switch n := w.rand.IntN(100); {
	case len(p.pools) == 0 || n < 15:
		in := protocol.JobCreateInput{Coordinator: pick(w, usable...), Workers: &workers, MaxAttempts: pick(w, 0, 1, 2), KeepOutput: w.chance(0.5)}
		in.AttemptTimeoutMs = pick[int64](w, 0, 0, 1, 50, 3000)
		if w.chance(0.15) {
			in.Temporary, p.temporary[workers[0]], w.sessions.removing[workers[0]] = &[]string{workers[0]}, true, true
		}
		ask(p, protocol.OpJobCreate, in, (*hub.Hub).CreateJob, func(job protocol.JobCreateResult) {
			p.jobs, p.pools = append(p.jobs, job.JobID), append(p.pools, job.JobID)
		})
	case n < 65:
		p.createTasks(recent(w, p.pools))
	case n < 75:
		ask(p, protocol.OpJobUpdate, protocol.JobUpdateInput{JobID: recent(w, p.jobs), Workers: workers[w.rand.IntN(2):]}, (*hub.Hub).UpdateJob, nil)
	case n < 82:
		p.abandonLatest()
	case n < 90:
		jobID := recent(w, p.jobs)
		ask(p, protocol.OpJobCancel, protocol.JobCancelInput{JobID: jobID}, (*hub.Hub).CancelJob, func(protocol.Empty) { p.checkWithdrawn(jobID) })
	case n < 94:
		mutate(w.sessions, protocol.OpQueuePause, workers[0], protocol.QueuePauseInput{PauseID: w.newID()}, (*runner.Runner).Pause)
	default:
		mutate(w.sessions, protocol.OpQueueResume, workers[0], protocol.QueueResumeInput{ResumeID: w.newID()}, (*runner.Runner).Resume)
	}
}

func (p *hubWorkload) createTasks(jobID string) {
	in := protocol.JobTasksCreateInput{JobID: jobID}
	for i := range 1 + p.w.rand.IntN(4) {
		in.Tasks = append(in.Tasks, protocol.NewTask{TaskID: p.w.newID(), Spec: specPrefix + p.w.newID()})
		if i > 0 && p.w.chance(0.3) {
			in.Tasks[i].DependsOn = []string{in.Tasks[p.w.rand.IntN(i)].TaskID}
		}
	}
	ask(p, protocol.OpJobTasksCreate, in, (*hub.Hub).CreateTasks, func(protocol.Empty) { p.tasks = append(p.tasks, in.Tasks[0].TaskID) })
}

func (p *hubWorkload) abandonLatest() {
	for _, line := range slices.Backward(p.hubLog()) {
		if d := line.Dispatch; line.Type == "task_dispatched" {
			ask(p, protocol.OpTaskAbandon, protocol.TaskAbandonInput{DispatchID: d.DispatchID}, (*hub.Hub).Abandon, func(protocol.Dispatch) {
				if p.w.seen["abandoned attempt"]++; d.Spec != "" && p.undisturbed(d.Worker) && p.fateOf(d.Worker, d.Spec).live {
					p.w.failf("task.abandon was answered while the spec %s was still live at %s", d.Spec, d.Worker)
				}
			})
			return
		}
	}
}
