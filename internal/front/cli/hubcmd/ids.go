package hubcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/protocol"
)

// wholeID completes the start of an id from the list of all. The error answer is
// what the host said when it was asked for ref as a whole id.
func wholeID[T any](answer error, noun, ref, listCommand string, all func() ([]T, error), idOf func(T) string) (string, error) {
	if !errors.Is(answer, protocol.ErrNotFound) || strings.Contains(answer.Error(), "was pruned") {
		return ref, answer
	}
	items, err := all()
	if err != nil {
		return "", err
	}
	// Only minted ids are completed: "test" must not pass for "test-2".
	items = slices.DeleteFunc(items, func(item T) bool { return !protocol.IsUUID(idOf(item)) && !strings.EqualFold(idOf(item), ref) })
	item, err := lookup.ByPrefix(items, idOf, noun, ref)
	if errors.Is(err, protocol.ErrNotFound) || len(ref) < lookup.ShortestPrefix && !strings.EqualFold(idOf(item), ref) {
		return "", lookup.NotFound("there is no %s %q; '%s' lists them", noun, ref, listCommand)
	}
	return idOf(item), err
}

func (h *hubClient) channelID(ctx context.Context, ref string) (string, error) {
	_, err := h.ReadChannel(ctx, protocol.ChannelReadInput{ChannelID: ref, Limit: 1})
	return wholeID(err, "channel", ref, h.app.CommandLine("channel", "list"),
		func() ([]protocol.Channel, error) { return h.channels(ctx, "") }, func(c protocol.Channel) string { return c.ChannelID })
}

func (h *hubClient) jobID(ctx context.Context, ref string) (string, error) {
	_, err := h.WaitJob(ctx, protocol.JobWaitInput{JobID: ref, WaitMs: new(int64)})
	return wholeID(err, "job", ref, h.app.CommandLine("job", "list"),
		func() ([]protocol.Job, error) { return h.jobs(ctx, "") }, func(j protocol.Job) string { return j.JobID })
}

func (h *hubClient) taskID(ctx context.Context, ref string) (string, error) {
	_, err := h.QueryTask(ctx, ref)
	return wholeID(err, "task", ref, h.app.CommandLine("job", "show", "JOB"),
		func() ([]string, error) { return h.allTaskIDs(ctx) }, func(id string) string { return id })
}

func (h *hubClient) allTaskIDs(ctx context.Context) (ids []string, err error) {
	jobs, err := h.jobs(ctx, "")
	for _, job := range jobs {
		whole, err := h.QueryJob(ctx, job.JobID)
		if err != nil && !errors.Is(err, protocol.ErrNotFound) {
			return nil, fmt.Errorf("reading job %s: %w", job.JobID, err)
		}
		for _, task := range whole.Tasks {
			ids = append(ids, task.TaskID)
		}
	}
	return ids, err
}
