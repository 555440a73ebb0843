package hubcmd

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// actor is the agent that acts: the one given, else the one whose turn runs this command.
func actor(a *app.App) (string, error) {
	if ref := cmp.Or(a.Session, a.EnclosingSession()); ref != "" {
		return ref, nil
	}
	return "", app.Usagef("this is not inside a turn, so say who you are with --as NAME")
}

// hubClient is a client that also resolves the names and short ids that people type.
type hubClient struct {
	*client.Client
	app *app.App
}

// withHub starts a host if none is running: only a host folds the hub's log.
func withHub(a *app.App, cmd *cobra.Command, run func(context.Context, *hubClient) error) error {
	c, err := connect.OrStart(cmd.Context(), a)
	return withClient(cmd.Context(), &hubClient{c, a}, err, run)
}

// withHeldHub is withHub for a command that takes work away. A host that it starts begins no turn meanwhile.
func withHeldHub(a *app.App, cmd *cobra.Command, run func(context.Context, *hubClient) error) error {
	c, err := connect.OrStartWith(cmd.Context(), a, client.HoldUntilRelease)
	return withClient(cmd.Context(), &hubClient{c, a}, err, run)
}

// withHubToWait is withHub for a command that follows work to its end.
func withHubToWait(a *app.App, cmd *cobra.Command, run func(context.Context, *hubClient) error) error {
	opts, err := connect.OptionsToWait(a)
	if err != nil {
		return err
	}
	c, err := client.Connect(cmd.Context(), opts)
	return withClient(cmd.Context(), &hubClient{c, a}, err, run)
}

func withClient(ctx context.Context, h *hubClient, connectErr error, run func(context.Context, *hubClient) error) error {
	if connectErr != nil {
		return connectErr
	}
	defer h.Close()
	return run(ctx, h)
}

// withHubAs is withHub for a command that needs an actor.
func withHubAs(a *app.App, cmd *cobra.Command, run func(context.Context, *hubClient) error) error {
	if _, err := actor(a); err != nil {
		return err
	}
	return withHub(a, cmd, run)
}

// self is the actor's id.
func (h *hubClient) self(ctx context.Context) (string, error) {
	ref, err := actor(h.app)
	if err != nil {
		return "", err
	}
	if protocol.IsUUID(ref) {
		return ref, nil
	}
	session, err := lookup.SessionOnHost(ctx, h.app, h.Client, ref)
	// A new name such as "beef" must not act as the session whose id starts so.
	if err == nil && session.Name != ref && len(ref) < len(turntext.ShortID(session.SessionID)) {
		return "", lookup.NotFound("there is no session %q; give a name, or 8 characters of an id", ref)
	}
	return session.SessionID, err
}

// ensureSelf is self, but makes an external session for a new name.
func (h *hubClient) ensureSelf(ctx context.Context) (string, error) {
	id, err := h.self(ctx)
	if !errors.Is(err, protocol.ErrNotFound) {
		return id, err
	}
	name := h.app.Session
	sessions, listErr := h.ListSessions(ctx)
	// A name that differs only in letter case or spaces is a slip, and err points to the right one.
	if listErr != nil || slices.ContainsFunc(sessions, func(s protocol.Session) bool {
		return s.Name != name && strings.EqualFold(s.Name, strings.TrimSpace(name))
	}) {
		return "", cmp.Or(listErr, err)
	}
	if err := app.RequireUTF8(name); err != nil {
		return "", err
	}
	made, err := h.EnsureSession(ctx, protocol.SessionCreateInput{Name: name, Backend: &protocol.Backend{Kind: protocol.BackendExternal}})
	if err == nil {
		h.app.Notef("made the external session %s", name)
	}
	return made.SessionID, err
}

// agentID leaves a whole id to the host, which also knows of those who have left a channel.
func (h *hubClient) agentID(ctx context.Context, ref string) (string, error) {
	if protocol.IsUUID(ref) {
		return ref, nil
	}
	session, err := lookup.SessionOnHost(ctx, h.app, h.Client, ref)
	return session.SessionID, err
}

func (h *hubClient) agentIDs(ctx context.Context, refs []string) (ids []string, err error) {
	ids = slices.Clone(refs)
	for i, ref := range refs {
		if ids[i], err = h.agentID(ctx, ref); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// labels returns how to show an agent of whom only the id is known.
func (h *hubClient) labels(ctx context.Context) (func(id string) string, error) {
	sessions, err := h.ListSessions(ctx)
	known := make(map[string]string, len(sessions))
	for _, session := range sessions {
		known[session.SessionID] = format.SessionLabel(session)
	}
	return func(id string) string { return cmp.Or(known[id], removedLabel(id)) }, err
}

func removedLabel(id string) string { return turntext.ShortID(id) + " (removed)" }

// coordinatorOf leaves out the session that 'job run' makes for itself, once that has gone with its job.
func coordinatorOf(job protocol.Job, label func(id string) string) string {
	if text := label(job.Coordinator); !job.KeepOutput || text != removedLabel(job.Coordinator) {
		return text
	}
	return "none"
}

// channels lists an agent's channels, or with no agent, all.
func (h *hubClient) channels(ctx context.Context, agent string) (all []protocol.Channel, err error) {
	for in := (protocol.ChannelListInput{Agent: agent}); ; in.AfterChannelID = all[len(all)-1].ChannelID {
		page, err := h.ListChannels(ctx, in)
		if all = append(all, page.Channels...); err != nil || !page.More || len(page.Channels) == 0 {
			return all, err
		}
	}
}

// jobs lists a coordinator's jobs, or with no coordinator, all.
func (h *hubClient) jobs(ctx context.Context, coordinator string) (all []protocol.Job, err error) {
	for in := (protocol.JobListInput{Coordinator: coordinator}); ; in.AfterJobID = all[len(all)-1].JobID {
		page, err := h.ListJobs(ctx, in)
		if all = append(all, page.Jobs...); err != nil || !page.More || len(page.Jobs) == 0 {
			return all, err
		}
	}
}

// listFilter is the id of the agent that --as names, or empty for everyone.
func (h *hubClient) listFilter(ctx context.Context) (string, error) {
	if h.app.Session == "" {
		return "", nil
	}
	return h.self(ctx)
}
