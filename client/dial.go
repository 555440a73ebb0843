package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"

	"github.com/runtimehost/runtime-host/internal/hold"
	"github.com/runtimehost/runtime-host/rootauth"
	"github.com/runtimehost/runtime-host/transport"
)

// Dial reaches or starts the root's host as [Connect] does, and returns the bare
// socket, on which nothing has been said. It is for bridges and proxies, and ignores [Options.Hold].
func Dial(ctx context.Context, opts Options) (*net.UnixConn, error) {
	if opts.remote() {
		return nil, errors.New("a command has no socket; use Connect")
	}
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, opts.ConnectTimeout)
	defer cancel()
	h := hold.OfDial(ctx, opts.Root)
	settle := h.Connect()
	socket, err := reach(limited, &opts, startAlways, h)
	settle(err == nil)
	if err != nil && limited.Err() != nil {
		err = gaveUp(ctx, &opts, err)
	}
	return socket, err
}

// reach dials the root's host. While the lock is held it waits for one, and
// when the lock is free it starts one. The lock settles who wins.
func reach(ctx context.Context, opts *Options, policy startPolicy, h *hold.Hold) (*net.UnixConn, error) {
	endpoint := rootauth.SocketPath(opts.Root)
	var pause backoff
	for {
		h.Join()
		socket, err := transport.Dial(ctx, endpoint)
		if err == nil || ctx.Err() != nil || errors.Is(err, transport.ErrForeignPeer) {
			return socket, err
		}
		if errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("can't reach the host: %w; only the root's own user can", err)
		}
		status, err := rootauth.AwaitHost(ctx, opts.Root)
		// A newer format is for the binary to judge, which may be newer than this package.
		if err != nil && !errors.Is(err, rootauth.ErrNoRoot) && status.Format <= rootauth.Format {
			return nil, err
		}
		if !status.Live {
			// A host that ends in good order takes its host.json with it.
			crashed := status.Host != nil
			switch {
			case policy == startNever, policy == startAfterCrash && !crashed:
				return nil, errShutDown()
			case opts.NoSpawn:
				return nil, fmt.Errorf("%w on %s", ErrNoHost, opts.Root)
			}
			if status.Endpoint, err = spawn(ctx, opts, h); err != nil {
				return nil, err
			}
		}
		fresh := status.Endpoint != "" && (!status.Live || status.Endpoint != endpoint)
		if fresh {
			endpoint = status.Endpoint
		}
		if fresh && pause.count == 0 {
			pause.count++
			continue
		}
		pause.count = min(pause.count, 6) // a local look is cheap, and someone is waiting
		if err := pause.wait(ctx, nil); err != nil {
			return nil, err
		}
	}
}
