package target

import (
	"context"
	"errors"
	"fmt"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/protocol"
)

// ChangeSession calls change with a host and the session that the command means.
func ChangeSession(ctx context.Context, a *app.App, change func(context.Context, *client.Client, protocol.Session) error) error {
	src, err := source.OpenToChange(ctx, a)
	if err != nil {
		return err
	}
	defer src.Close()
	session, err := Session(ctx, a, src)
	if err != nil {
		return err
	}
	c, err := source.Client(ctx, a, src)
	if err != nil {
		return err
	}
	defer c.Close()
	return change(ctx, c, session)
}

// ChangeQueue is [ChangeSession] for a change that is worked out from a snapshot.
// If the session moves on in between, the change is worked out again.
func ChangeQueue(ctx context.Context, a *app.App, change func(context.Context, *client.Client, protocol.Snapshot) error) error {
	return ChangeSession(ctx, a, func(ctx context.Context, c *client.Client, session protocol.Session) error {
		for tries := 1; ; tries++ {
			snapshot, err := c.QuerySession(ctx, session.SessionID)
			if err == nil {
				err = change(ctx, c, snapshot)
			}
			if !errors.Is(err, protocol.ErrOperationConflict) || tries == 10 {
				return err
			}
		}
	})
}

// ErrNoTurn is why a command for the running turn can do nothing.
var ErrNoTurn = errors.New("no turn is running")

// ChangeTurn calls change with the running turn of the session that the command
// means. It starts no host: without one, nothing runs.
func ChangeTurn(ctx context.Context, a *app.App, change func(*client.Client, protocol.Snapshot) error) error {
	src, snapshot, err := Open(ctx, a)
	if err != nil {
		return err
	}
	defer src.Close()
	host, live := src.(source.Host)
	if !live || source.RunningTurn(snapshot.Turn) == nil {
		return fmt.Errorf("%w in %s", ErrNoTurn, format.SessionLabel(snapshot.Session))
	}
	return change(host.Client, snapshot)
}
