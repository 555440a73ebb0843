package client

import (
	"context"

	"github.com/runtimehost/runtime-host/protocol"
)

// SpawnSession makes a subagent, with its parent's options.
func (c *Client) SpawnSession(ctx context.Context, input protocol.SessionSpawnInput) (protocol.Session, error) {
	return Do(ctx, c, protocol.OpSessionSpawn, input)
}

// SendMail returns once the mail and its card are on disk.
func (c *Client) SendMail(ctx context.Context, input protocol.MailSendInput) (protocol.MailSendResult, error) {
	return Do(ctx, c, protocol.OpMailSend, input)
}

// CheckMail returns an agent's oldest unacknowledged mail. See also [Client.SubscribeMail].
func (c *Client) CheckMail(ctx context.Context, input protocol.MailCheckInput) (protocol.MailCheckResult, error) {
	return Do(ctx, c, protocol.OpMailCheck, input)
}

// AckMail takes mail out of an agent's mailboxes.
func (c *Client) AckMail(ctx context.Context, agent string, mailIDs ...string) error {
	_, err := Do(ctx, c, protocol.OpMailAck, protocol.MailAckInput{Agent: agent, MailIDs: mailIDs})
	return err
}

// CreateChannel opens a channel.
func (c *Client) CreateChannel(ctx context.Context, input protocol.ChannelCreateInput) (protocol.Channel, error) {
	return Do(ctx, c, protocol.OpChannelCreate, input)
}

// PostToChannel adds a post, which its audience gets as mail.
func (c *Client) PostToChannel(ctx context.Context, input protocol.ChannelPostInput) (protocol.Envelope, error) {
	return Do(ctx, c, protocol.OpChannelPost, input)
}

// ReadChannel returns a page of a channel's history.
func (c *Client) ReadChannel(ctx context.Context, input protocol.ChannelReadInput) (protocol.ChannelReadResult, error) {
	return Do(ctx, c, protocol.OpChannelRead, input)
}

// CloseChannel ends a channel, and keeps its history.
func (c *Client) CloseChannel(ctx context.Context, input protocol.ChannelCloseInput) (protocol.Channel, error) {
	return Do(ctx, c, protocol.OpChannelClose, input)
}

// ListChannels returns a page of channels, oldest first.
func (c *Client) ListChannels(ctx context.Context, input protocol.ChannelListInput) (protocol.ChannelListResult, error) {
	return Do(ctx, c, protocol.OpChannelList, input)
}

// CreateJob makes a job, whose mailbox its coordinator reads.
func (c *Client) CreateJob(ctx context.Context, input protocol.JobCreateInput) (protocol.JobCreateResult, error) {
	return Do(ctx, c, protocol.OpJobCreate, input)
}

// UpdateJob replaces the workers that the host hands a job's tasks to.
func (c *Client) UpdateJob(ctx context.Context, input protocol.JobUpdateInput) error {
	_, err := Do(ctx, c, protocol.OpJobUpdate, input)
	return err
}

// CancelJob fails all of a job's unfinished tasks, and stops its workers' work on them.
func (c *Client) CancelJob(ctx context.Context, input protocol.JobCancelInput) error {
	_, err := Do(ctx, c, protocol.OpJobCancel, input)
	return err
}

// ReadJobOutput returns a page of what a job with keepOutput has kept.
func (c *Client) ReadJobOutput(ctx context.Context, input protocol.JobOutputInput) (protocol.JobOutputResult, error) {
	return Do(ctx, c, protocol.OpJobOutput, input)
}

// QueryJob returns a job with its tasks and dispatches.
func (c *Client) QueryJob(ctx context.Context, jobID string) (protocol.JobQueryResult, error) {
	return Do(ctx, c, protocol.OpJobQuery, protocol.JobQueryInput{JobID: jobID})
}

// ListJobs returns a page of jobs, oldest first.
func (c *Client) ListJobs(ctx context.Context, input protocol.JobListInput) (protocol.JobListResult, error) {
	return Do(ctx, c, protocol.OpJobList, input)
}

// WaitJob returns a job once it is no longer active.
func (c *Client) WaitJob(ctx context.Context, input protocol.JobWaitInput) (protocol.Job, error) {
	return Do(ctx, c, protocol.OpJobWait, input)
}

// CreateTask adds a task to a job.
func (c *Client) CreateTask(ctx context.Context, input protocol.TaskCreateInput) (protocol.Task, error) {
	return Do(ctx, c, protocol.OpTaskCreate, input)
}

// CreateTasks adds tasks to a job, in order. Each needs an id.
func (c *Client) CreateTasks(ctx context.Context, input protocol.JobTasksCreateInput) error {
	_, err := Do(ctx, c, protocol.OpJobTasksCreate, input)
	return err
}

// DispatchTask hands a ready task to a worker.
func (c *Client) DispatchTask(ctx context.Context, input protocol.TaskDispatchInput) (protocol.Dispatch, error) {
	return Do(ctx, c, protocol.OpTaskDispatch, input)
}

// ReportTask settles a dispatch.
func (c *Client) ReportTask(ctx context.Context, input protocol.TaskReportInput) (protocol.Dispatch, error) {
	return Do(ctx, c, protocol.OpTaskReport, input)
}

// AbandonTask gives up a dispatch that has no report. It counts as a failed attempt, and its worker is told to stop.
func (c *Client) AbandonTask(ctx context.Context, dispatchID string) (protocol.Dispatch, error) {
	return Do(ctx, c, protocol.OpTaskAbandon, protocol.TaskAbandonInput{DispatchID: dispatchID})
}

// QueryTask returns a task with its dispatches.
func (c *Client) QueryTask(ctx context.Context, taskID string) (protocol.TaskQueryResult, error) {
	return Do(ctx, c, protocol.OpTaskQuery, protocol.TaskQueryInput{TaskID: taskID})
}

// CurrentTask returns the dispatch that a worker is on.
func (c *Client) CurrentTask(ctx context.Context, worker string) (protocol.Dispatch, error) {
	return Do(ctx, c, protocol.OpTaskCurrent, protocol.TaskCurrentInput{Worker: worker})
}

// PruneHub deletes old mail, channels and jobs that are done with.
func (c *Client) PruneHub(ctx context.Context, input protocol.HubPruneInput) (protocol.HubPruneResult, error) {
	return Do(ctx, c, protocol.OpHubPrune, input)
}
