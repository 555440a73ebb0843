package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// hubFlags are those of every command for mail, channels, jobs and tasks.
func (a *app) hubFlags(cmd *cobra.Command) {
	a.sshFlag(cmd)
	a.jsonFlag(cmd)
}

// asFlag gives a command --as, which names the agent that acts.
func (a *app) asFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().Var(parsedFlag(func(s string) error {
		if a.session = s; s == "" {
			return errors.New("it is empty; give a name or an id, or leave the flag out")
		}
		return nil
	}), "as", usage)
	_ = cmd.RegisterFlagCompletionFunc("as", a.completeSessions)
}

func idFlag(cmd *cobra.Command, id *string) {
	cmd.Flags().StringVar(id, "id", "", "choose its `ID`, which also makes the command safe to repeat")
}

// actor is the agent that acts: the one given, else the one whose turn runs this command.
func (a *app) actor() (string, error) {
	if ref := cmp.Or(a.session, a.enclosingSession()); ref != "" {
		return ref, nil
	}
	return "", usagef("this is not inside a turn, so say who you are with --as NAME")
}

// hubText reads a TEXT argument, and checks it along with the other texts of the request.
func (a *app) hubText(arg string, others ...string) (string, error) {
	if arg == "" {
		return "", usagef("the text is empty; write it, or give - to read it from stdin")
	}
	text, err := a.readText(arg)
	if err != nil {
		return "", err
	}
	return text, requireUTF8(append(others, text)...)
}

// printQuoted prints foreign text below a heading. The text is set off, so that
// it can't pass for another heading.
func (a *app) printQuoted(text string, heading ...string) error {
	var out strings.Builder
	for _, line := range heading {
		out.WriteString(termtext.Line(line) + "\n")
	}
	for line := range strings.Lines(text) {
		out.WriteString("  " + termtext.Text(strings.TrimRight(line, "\r\n")) + "\n")
	}
	_, err := io.WriteString(a.stdout, out.String()+"\n")
	return err
}

// hubLink is a host, with the ways in which people name what its hub holds.
type hubLink struct {
	*client.Client
	app *app
}

// withHub starts a host if none is running: only a host folds the hub's log.
func (a *app) withHub(cmd *cobra.Command, run func(context.Context, *hubLink) error) error {
	c, err := a.connect(cmd.Context())
	if err != nil {
		return err
	}
	defer c.Close()
	return run(cmd.Context(), &hubLink{c, a})
}

// withHubAs is withHub for a command that needs an actor.
func (a *app) withHubAs(cmd *cobra.Command, run func(context.Context, *hubLink) error) error {
	if _, err := a.actor(); err != nil {
		return err
	}
	return a.withHub(cmd, run)
}

// self is the actor's id.
func (h *hubLink) self(ctx context.Context) (string, error) {
	ref, err := h.app.actor()
	if err != nil {
		return "", err
	}
	if protocol.IsUUID(ref) {
		return ref, nil
	}
	session, err := h.app.findSession(ctx, h.Client, ref)
	// A new name such as "beef" must not act as the session whose id starts so.
	if err == nil && session.Name != ref && len(ref) < len(shortID(session.SessionID)) {
		return "", notFound("there is no session %q; give a name, or 8 characters of an id", ref)
	}
	return session.SessionID, err
}

// ensureSelf is self, but makes an external session for a new name.
func (h *hubLink) ensureSelf(ctx context.Context) (string, error) {
	id, err := h.self(ctx)
	if !errors.Is(err, protocol.ErrNotFound) {
		return id, err
	}
	name := h.app.session
	sessions, listErr := h.ListSessions(ctx)
	// A name that differs only in letter case or spaces is a slip, and err points to the right one.
	if listErr != nil || slices.ContainsFunc(sessions, func(s protocol.Session) bool {
		return s.Name != name && strings.EqualFold(s.Name, strings.TrimSpace(name))
	}) {
		return "", cmp.Or(listErr, err)
	}
	if err := requireUTF8(name); err != nil {
		return "", err
	}
	made, err := h.EnsureSession(ctx, protocol.SessionCreateInput{Name: name, Backend: &protocol.Backend{Kind: protocol.BackendExternal}})
	if err == nil {
		h.app.notef("made the external session %s", name)
	}
	return made.SessionID, err
}

// agentID leaves a whole id to the host, which also knows of those who have left a channel.
func (h *hubLink) agentID(ctx context.Context, ref string) (string, error) {
	if protocol.IsUUID(ref) {
		return ref, nil
	}
	session, err := h.app.findSession(ctx, h.Client, ref)
	return session.SessionID, err
}

func (h *hubLink) agentIDs(ctx context.Context, refs []string) (ids []string, err error) {
	ids = slices.Clone(refs)
	for i, ref := range refs {
		if ids[i], err = h.agentID(ctx, ref); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// labels returns how to show an agent of whom only the id is known.
func (h *hubLink) labels(ctx context.Context) (func(id string) string, error) {
	sessions, err := h.ListSessions(ctx)
	known := make(map[string]string, len(sessions))
	for _, session := range sessions {
		known[session.SessionID] = sessionLabel(session)
	}
	return func(id string) string { return cmp.Or(known[id], shortID(id)+" (removed)") }, err
}

// wholeID completes the start of an id, given how the host answered to it as a whole one.
func wholeID[T any](answer error, noun, ref, wayOut string, all func() ([]T, error), idOf func(T) string) (string, error) {
	if !errors.Is(answer, protocol.ErrNotFound) || strings.Contains(answer.Error(), "was pruned") {
		return ref, answer
	}
	items, err := all()
	if err != nil {
		return "", err
	}
	// Only minted ids are completed: "test" must not pass for "test-2".
	items = slices.DeleteFunc(items, func(item T) bool { return !protocol.IsUUID(idOf(item)) && !strings.EqualFold(idOf(item), ref) })
	item, err := pick(items, idOf, noun, ref)
	if errors.Is(err, protocol.ErrNotFound) || len(ref) < shortestPrefix && !strings.EqualFold(idOf(item), ref) {
		return "", notFound("there is no %s %q; '%s' lists them", noun, ref, wayOut)
	}
	return idOf(item), err
}

func (h *hubLink) channelID(ctx context.Context, ref string) (string, error) {
	_, err := h.ReadChannel(ctx, protocol.ChannelReadInput{ChannelID: ref, Limit: 1})
	return wholeID(err, "channel", ref, h.app.commandLine("channel", "list"),
		func() ([]protocol.Channel, error) { return h.channels(ctx, "") }, func(c protocol.Channel) string { return c.ChannelID })
}

func (h *hubLink) jobID(ctx context.Context, ref string) (string, error) {
	_, err := h.WaitJob(ctx, protocol.JobWaitInput{JobID: ref, WaitMs: new(int64)})
	return wholeID(err, "job", ref, h.app.commandLine("job", "list"),
		func() ([]protocol.Job, error) { return h.jobs(ctx, "") }, func(j protocol.Job) string { return j.JobID })
}

func (h *hubLink) taskID(ctx context.Context, ref string) (string, error) {
	_, err := h.QueryTask(ctx, ref)
	return wholeID(err, "task", ref, h.app.commandLine("job", "show", "JOB"),
		func() ([]string, error) { return h.allTaskIDs(ctx) }, func(id string) string { return id })
}

func (h *hubLink) allTaskIDs(ctx context.Context) (ids []string, err error) {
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

// channels lists an agent's channels, or with no agent, all.
func (h *hubLink) channels(ctx context.Context, agent string) (all []protocol.Channel, err error) {
	for in := (protocol.ChannelListInput{Agent: agent}); ; in.AfterChannelID = all[len(all)-1].ChannelID {
		page, err := h.ListChannels(ctx, in)
		if all = append(all, page.Channels...); err != nil || !page.More || len(page.Channels) == 0 {
			return all, err
		}
	}
}

// jobs lists a coordinator's jobs, or with no coordinator, all.
func (h *hubLink) jobs(ctx context.Context, coordinator string) (all []protocol.Job, err error) {
	for in := (protocol.JobListInput{Coordinator: coordinator}); ; in.AfterJobID = all[len(all)-1].JobID {
		page, err := h.ListJobs(ctx, in)
		if all = append(all, page.Jobs...); err != nil || !page.More || len(page.Jobs) == 0 {
			return all, err
		}
	}
}

// listFilter is the id of the agent that --as names, or empty for everyone.
func (h *hubLink) listFilter(ctx context.Context) (string, error) {
	if h.app.session == "" {
		return "", nil
	}
	return h.self(ctx)
}
