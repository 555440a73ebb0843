// Package source reads sessions from a running host or, if there is none, from the root's files.
package source

import (
	"context"
	"errors"
	"io"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/protocol"
)

// Source answers the commands that only look: a host if one is running, and
// else the root's files. Starting a host to look would also start its queues.
type Source interface {
	io.Closer
	// Sessions may leave each one's state as it was at creation.
	Sessions(context.Context) ([]protocol.Session, error)
	Summaries(context.Context) ([]protocol.Summary, error)
	Snapshot(context.Context, protocol.SessionQueryInput) (protocol.Snapshot, error)
	// ListSchedules lists a session's schedules, or with an empty id all.
	ListSchedules(ctx context.Context, sessionID string) ([]protocol.Schedule, error)
	turns(context.Context, protocol.TurnListInput) (protocol.TurnListResult, error)
	find(context.Context, protocol.TurnFindInput) (protocol.TurnFindResult, error)
	Events(context.Context, protocol.SessionEventsInput) (protocol.SessionEventsResult, error)
}

// Open opens a source. It never starts a host.
func Open(ctx context.Context, a *app.App) (Source, error) {
	c, err := connect.IfLive(ctx, a)
	if errors.Is(err, client.ErrNoHost) && a.SSH == "" {
		return OpenFiles(a)
	}
	if err != nil {
		return nil, err
	}
	return Host{Client: c}, nil
}

// OpenToChange is [Open] for a command that goes on to [Client], so that a mistyped
// name starts no host. With --ssh it does start one, since the files are out of reach.
func OpenToChange(ctx context.Context, a *app.App) (Source, error) {
	if a.SSH == "" {
		return Open(ctx, a)
	}
	c, err := connect.OrStart(ctx, a)
	return Host{Client: c}, err
}

// Client is a source's client, or a new one if the source is the files. A host
// that is started for it starts no turn until the client is released or closed.
func Client(ctx context.Context, a *app.App, src Source) (*client.Client, error) {
	if host, live := src.(Host); live {
		return host.Client, nil
	}
	return connect.OrStartWith(ctx, a, client.HoldUntilRelease)
}

// ClientToWait starts a host, also after a crash, but updates none: the handover
// of one that lets its turns end first would hold up the very work that is awaited.
func ClientToWait(ctx context.Context, a *app.App, src Source) (*client.Client, error) {
	if a.SSH != "" {
		return Client(ctx, a, src) // that client does so already, and another costs a login
	}
	opts, err := connect.OptionsToWait(a)
	if err != nil {
		return nil, err
	}
	opts.NoUpdate = true
	return client.Connect(ctx, opts)
}
