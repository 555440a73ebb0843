// Package daemon wires a host together, starts it and drains it.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/runtimehost/runtime-host/internal/buildinfo"
	"github.com/runtimehost/runtime-host/internal/child/acp"
	"github.com/runtimehost/runtime-host/internal/child/git"
	"github.com/runtimehost/runtime-host/internal/child/launch"
	"github.com/runtimehost/runtime-host/internal/child/workspace"
	"github.com/runtimehost/runtime-host/internal/child/worktree"
	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/api"
	"github.com/runtimehost/runtime-host/internal/host/capacity"
	"github.com/runtimehost/runtime-host/internal/host/config"
	"github.com/runtimehost/runtime-host/internal/host/hub"
	"github.com/runtimehost/runtime-host/internal/host/registry"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/inherited"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/internal/recurrence"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
	"github.com/runtimehost/runtime-host/server"
)

const (
	// DetachedIdleExit is how long a host that was started on demand waits for work.
	DetachedIdleExit = 10 * time.Minute
	// DefaultMaxHops is the longest chain of mails that still wakes its reader.
	DefaultMaxHops = 25
	// auditAfter keeps the audit of the catalog out of the way of the first answers.
	auditAfter = 200 * time.Millisecond
	// loaders is how many sessions are loaded at once after an update.
	loaders = 8
)

// Options configure a host.
type Options struct {
	Root string
	// Flags take precedence over the root's config file.
	Flags config.Serve
	// Detached marks a host that was started on demand: it logs to a file in
	// the root, lets go of its starter's pipes, and exits when idle.
	Detached bool
	// Ready is called once the host accepts connections.
	Ready func(rootauth.Info)
	// CatchSignals, if set, runs while the root is being taken, since each signal costs it an exchange with another
	// thread. Its result precedes the exec of a successor, which would lose a signal that is caught
	// from then on. That has them end the process instead, and reports whether one has come.
	CatchSignals func() (release func() (came bool))
}

// daemon is one epoch of a root.
type daemon struct {
	owner               *rootauth.Owner
	full                fullLedgers
	settings            config.Serve
	log                 *slog.Logger
	files               *fsys.Fenced
	budget              *capacity.Budget
	host                *runner.Host
	launcher            *launch.Launcher
	sessions            *registry.Registry
	hub                 *hub.Hub
	server              *server.Server
	idle                idleTimer
	handover            handover
	reserve, endReserve reserve
	errands             chan struct{} // holds a value for each agent that runs outside a session

	stop       context.CancelCauseFunc // says why the host is to drain
	background sync.WaitGroup
}

// Run serves a root until ctx ends, a client asks for a shutdown, or the host
// has been idle for long enough. After a handover it does not return.
func Run(ctx context.Context, opts Options) error {
	dropStartersFiles(opts)
	releaseSignals := func() bool { return false }
	var catching sync.WaitGroup
	defer catching.Wait()
	if opts.CatchSignals != nil {
		catching.Go(func() { releaseSignals = opts.CatchSignals() })
	}
	// A directory with only a config file may become a root, but not if the file is another program's.
	file, configErr := config.Load(opts.Root)
	if configErr != nil {
		if _, err := rootauth.Inspect(opts.Root); errors.Is(err, rootauth.ErrNoRoot) {
			return configErr
		}
	}
	owner, err := rootauth.Acquire(opts.Root)
	if err != nil {
		return err
	}
	defer func() { _ = owner.Release() }() // the exit frees the lock anyway
	if configErr != nil {
		return configErr // only now, so that a root which is owned or refused says that first
	}
	signalled := ctx
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	d := &daemon{owner: owner, stop: stop, errands: make(chan struct{}, maxErrands), settings: settings(file.Serve, opts)}
	d.handover.abort = make(chan struct{})
	defer context.AfterFunc(signalled, d.handover.veto)()
	output := newLogOutput(owner.Path(), opts)
	d.log = slog.New(slog.NewTextHandler(output, nil))
	d.leaveAppImage()
	d.wire()
	catching.Wait()

	if opts.Detached {
		holdForStarter(d.host.Slots)
	}
	renewOwnProgram(owner.Path())
	withSurvivors := d.launcher.Adopt(owner.Epoch())
	await(func(done func()) { d.sessions.Recover(withSurvivors, done) })
	listener, err := owner.Listen()
	if err != nil && len(withSurvivors) > 0 {
		d.files.Fence()
		return err // a drain would cancel their turns, which can wait for a host that works
	}
	if err == nil {
		d.start(ctx, listener, opts.Ready)
		output.detach()
		d.log.Info("serving", "epoch", owner.Epoch(), "version", buildinfo.Version, "pid", os.Getpid())
		err = d.wait(ctx)
	}
	if err != nil {
		output.fence()
	}
	d.drain(context.Cause(ctx), listener)
	if err != nil || signalled.Err() != nil || !d.handover.due(context.Cause(ctx)) {
		return err
	}
	if releaseSignals() {
		return nil
	}
	return d.handOver()
}

// await turns a step that calls back into one that blocks.
func await(step func(done func())) {
	finished := make(chan struct{})
	step(func() { close(finished) })
	<-finished
}

func settings(file config.Serve, opts Options) config.Serve {
	idleExit := time.Duration(0)
	if opts.Detached {
		idleExit = DetachedIdleExit
	}
	return config.Serve{
		IdleExit:   cmp.Or(opts.Flags.IdleExit, file.IdleExit, &idleExit),
		MaxRunning: cmp.Or(opts.Flags.MaxRunning, file.MaxRunning, new(0)),
		MaxHops:    cmp.Or(opts.Flags.MaxHops, file.MaxHops, new(DefaultMaxHops)),
	}
}

func (d *daemon) wire() {
	root, env := d.owner.Path(), journal.RealEnv(d.log)
	d.budget = capacity.New()
	d.budget.ProvideThreads()
	d.full.FS = d.budget.Files(env.FS)
	d.files = &fsys.Fenced{FS: &d.full}
	env.FS = d.files
	d.launcher = launch.New(launch.Options{Root: root, Log: d.log, StartAgent: d.startAgent, AdoptAgent: acp.Adopt})
	d.host = &runner.Host{Env: env, Epoch: d.owner.Epoch(), Launcher: d.launcher, Slots: &runner.Slots{Max: *d.settings.MaxRunning, Budget: d.budget, Env: env}, MakeRoom: d.reserve.spend, MakeRoomToEnd: d.endReserve.spend, TimeZone: recurrence.LocalZone}
	finder := git.NewFinder(d.launcher.Outside)
	d.host.Tracker = workspace.New(finder, root)
	d.reserve.files, d.reserve.path = d.files, filepath.Join(root, "cache", "reserve")
	d.endReserve.files, d.endReserve.path = d.files, filepath.Join(root, "cache", "reserve-end")
	d.sessions = registry.New(registry.Options{Host: d.host, Root: root, Worktrees: worktree.New(root, finder, d.log), Defaults: d.defaults, Busy: d.idle.add, Emptied: debug.FreeOSMemory, Loaders: loaders})
	operations := api.New(d, d.sessions, d)
	d.wireHub(operations)
	under := inherited.Own()
	d.server = server.New(server.Options{
		Accepted: protocol.Accepted{
			RootID: d.owner.RootID(), HostEpoch: d.owner.Epoch(), Version: buildinfo.Version, Nice: under.Nice, NoNewPrivs: under.NoNewPrivs,
			Features: []string{
				protocol.FeatureCore, protocol.FeatureAgents, protocol.FeatureHub, protocol.FeatureSummaries, protocol.FeatureRestart,
				protocol.FeatureConversation, protocol.FeatureRunOptions, protocol.FeatureSurvival, protocol.FeatureTerminals, protocol.FeaturePaging,
				protocol.FeatureBranches, protocol.FeatureWorkspaces, protocol.FeatureScheduling,
				protocol.FeatureTurnFind,
				protocol.FeatureRemoteWorkers,
			},
		},
		Handle: operations.Handle, SpoolDir: root, Busy: d.idle.add, Log: d.log,
	})
}

// loadConfig reads the config file anew, so that a change needs no restart. The error is a refusal, unless the file is not at fault.
func (d *daemon) loadConfig() (*config.Config, error) {
	file, err := config.Load(d.owner.Path())
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.EIO) {
		return nil, errors.Unwrap(err)
	} else if err != nil {
		return nil, protocol.Errorf(protocol.ErrInvalidRequest, "the root's config file must be mended first: %v", err)
	}
	return file, nil
}

func (d *daemon) defaults() (session.Defaults, error) {
	file, err := d.loadConfig()
	if err != nil {
		return session.Defaults{}, err
	}
	return session.Defaults{Cwd: homeDir(), Hooks: file.Hooks}, nil
}

func homeDir() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(home, "/")
}

func (d *daemon) start(ctx context.Context, listener net.Listener, ready func(rootauth.Info)) {
	d.background.Go(func() { d.server.Serve(budgetedListener{listener, d}) })
	info, err := d.owner.Publish(buildinfo.Version)
	if err != nil {
		d.log.Error("writing host.json failed; trying again", "error", err)
	}
	ready(info)
	withdrawn := make(chan struct{})
	d.hub.Start(func(error) { close(withdrawn) })
	d.idle.add(1) // until the audit has found what is due later
	d.background.Go(func() {
		if err := d.launcher.AwaitPredecessors(ctx); err != nil && ctx.Err() == nil {
			d.log.Warn("can't tell whether an earlier host's children are gone", "error", err)
		}
		<-withdrawn // so that no spec of a cancelled job starts
		d.host.Slots.Open()
		d.audit(ctx)
	})
	d.idle.start(*d.settings.IdleExit, func() {
		if d.server.StopIfUnused() {
			d.stop(errIdle)
		}
	})
}

// audit finds the work that a lost cache hides, and clears what a crash left.
func (d *daemon) audit(ctx context.Context) {
	looked := sync.OnceFunc(func() { d.idle.add(-1) })
	for delay := auditAfter; ; delay = time.Second {
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		err := d.sessions.Audit()
		if looked(); err == nil {
			d.launcher.SweepRuns(d.sessions.RunIsOn)
			d.endReserve.fill()
			d.reserve.fill()
			return
		}
	}
}

func (d *daemon) wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case err := <-d.owner.Lost():
		d.files.Fence() // the path may be another root's by now
		d.stop(err)
		return fmt.Errorf("stopped serving %s: %w", d.owner.Path(), err)
	}
}

// closeSessions gives up a handover that waits for the disk if the host is told to stop. That is then a crash.
func (d *daemon) closeSessions(restarting bool) {
	d.handover.mu.Lock()
	how := registry.CloseOptions{KeepAdmitted: restarting, HandOver: restarting && d.handover.successor.adopts()}
	d.handover.mu.Unlock()
	closed := make(chan struct{})
	d.sessions.Close(how, func() { close(closed) })
	var abort chan struct{}
	if how.HandOver {
		abort = d.handover.abort
	}
	select {
	case <-closed:
	case <-abort:
	}
}

// drain ends the turns, or hands them over, while clients are still there to see it, then the connections.
func (d *daemon) drain(why error, listener net.Listener) {
	d.log.Info("draining", "reason", why)
	restarting := d.handover.due(why)
	d.server.SetRestarting(restarting)
	d.host.Slots.Shut(func() {})
	await(d.hub.Close)
	d.closeSessions(restarting)
	if listener != nil {
		_ = listener.Close()
	}
	d.server.Close()
	d.background.Wait()
	d.launcher.Close()
	d.files.Fence() // against a timer that is just firing
}
