package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/buildinfo"
	"github.com/runtimehost/runtime-host/protocol"
)

// Variables that shape --ssh.
const (
	envSSH       = "RUNTIME_HOST_SSH"        // the ssh program and its options
	envSSHBinary = "RUNTIME_HOST_SSH_BINARY" // runtime-host on the other machine
	envSSHRoot   = "RUNTIME_HOST_SSH_ROOT"   // the root there, without --root
)

// connect reaches the host, and starts one if none is running.
func (a *app) connect(ctx context.Context) (*client.Client, error) {
	opts, err := a.clientOptions(true)
	if err != nil {
		return nil, err
	}
	return client.Connect(ctx, opts)
}

// connectToWait starts a host, also after a crash, but updates none: a handover
// would hold up the very work that is awaited.
func (a *app) connectToWait(ctx context.Context, src source) (*client.Client, error) {
	if a.ssh != "" {
		return a.hostOf(ctx, src) // that client does so already, and another costs a login
	}
	opts, err := a.clientOptions(true)
	if err != nil {
		return nil, err
	}
	opts.NoUpdate = true
	return client.Connect(ctx, opts)
}

// connectIfLive neither starts nor updates a host. Without one, the error is client.ErrNoHost.
func (a *app) connectIfLive(ctx context.Context) (*client.Client, error) {
	opts, err := a.clientOptions(false)
	if err != nil {
		return nil, err
	}
	c, err := client.Connect(ctx, opts)
	// Over ssh, the bridge's words are all that comes back.
	if a.ssh != "" && err != nil && strings.Contains(err.Error(), client.ErrNoHost.Error()) {
		err = fmt.Errorf("%w on %s; '%s' starts one", client.ErrNoHost, a.ssh, a.commandLine("start"))
	}
	return c, err
}

// clientOptions is for a command that adds its own before it connects.
func (a *app) clientOptions(mayStart bool) (opts client.Options, err error) {
	opts = client.Options{Name: "runtime-host", Version: buildinfo.Version, NoSpawn: !mayStart}
	switch {
	case a.ssh != "" && mayStart:
		opts.Command, err = a.remoteCommand("stdio")
	case a.ssh != "":
		opts.Command, err = a.remoteCommand("stdio", "--no-start")
	default:
		opts.Root = a.rootFlag
		if opts.Binary, err = os.Executable(); err != nil {
			opts.Binary, err = os.Args[0], nil
		}
	}
	return opts, err
}

// remoteCommand runs runtime-host with args on the machine of --ssh.
func (a *app) remoteCommand(args ...string) ([]string, error) {
	ssh, err := shellSplit(os.Getenv(envSSH))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; write it as for a shell, such as 'ssh -p 2222'", envSSH, err)
	}
	if len(ssh) == 0 {
		ssh = []string{"ssh"}
	}
	if root := cmp.Or(a.rootFlag, os.Getenv(envSSHRoot)); root != "" {
		args = append(args, "--root", root)
	}
	// ssh hands one line to a shell, and only that shell knows where home is.
	binary, home := cmp.Or(os.Getenv(envSSHBinary), "runtime-host"), ""
	if rest, ok := strings.CutPrefix(binary, "~/"); ok {
		binary, home = rest, "~/"
	}
	// Without keep-alives, a link that has died in silence is never noticed.
	return append(ssh, "-T", "-o", "ServerAliveInterval=15", "--", a.ssh, home+shellJoin(append([]string{binary}, args...))), nil
}

// lookBeforeChanging is look for a command that goes on to [app.hostOf], so
// that a mistyped name starts no host. Another machine's files are out of reach.
func (a *app) lookBeforeChanging(ctx context.Context) (source, error) {
	if a.ssh == "" {
		return a.look(ctx)
	}
	c, err := a.connect(ctx)
	return hostSource{c}, err
}

// hostOf is a source's client, or a new one if the source is the files.
func (a *app) hostOf(ctx context.Context, src source) (*client.Client, error) {
	if host, live := src.(hostSource); live {
		return host.Client, nil
	}
	return a.connect(ctx)
}

// changeSession calls change with a host and the session that the command means.
func (a *app) changeSession(ctx context.Context, change func(context.Context, *client.Client, protocol.Session) error) error {
	src, err := a.lookBeforeChanging(ctx)
	if err != nil {
		return err
	}
	defer src.Close()
	session, err := a.chosenSession(ctx, src)
	if err != nil {
		return err
	}
	c, err := a.hostOf(ctx, src)
	if err != nil {
		return err
	}
	defer c.Close()
	return change(ctx, c, session)
}

// errNoTurn is why a command for the running turn can do nothing.
var errNoTurn = errors.New("no turn is running")

// changeTurn calls change with the running turn of the session that the command
// means. It starts no host: without one, nothing runs.
func (a *app) changeTurn(ctx context.Context, change func(*client.Client, protocol.Snapshot) error) error {
	src, snapshot, err := a.lookAtSession(ctx)
	if err != nil {
		return err
	}
	defer src.Close()
	host, live := src.(hostSource)
	if !live || runningTurn(snapshot.Turn) == nil {
		return fmt.Errorf("%w in %s", errNoTurn, sessionLabel(snapshot.Session))
	}
	return change(host.Client, snapshot)
}
