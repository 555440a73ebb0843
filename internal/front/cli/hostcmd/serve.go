package hostcmd

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/host/config"
	"github.com/runtimehost/runtime-host/internal/host/daemon"
	"github.com/runtimehost/runtime-host/internal/inherited"
	"github.com/runtimehost/runtime-host/rootauth"
)

func serveCommand(a *app.App) *cobra.Command {
	var opts daemon.Options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a host in the foreground",
		Long: `Run a host in the foreground. Other commands start one when they need it, so
this is for a service manager, or for watching the log.

It prints host.json as one line when it is ready. SIGTERM or Ctrl-C cancels the
turns, keeps the queues and exits 0. It exits 3 if another host owns the root.
The root's config.toml can set defaults for the flags.`,
		Example: "  runtime-host serve --max-running 4",
	}
	flags := cmd.Flags()
	flags.Var(flagval.Func(func(s string) error {
		d, err := config.ParseDuration(s)
		opts.Flags.IdleExit = &d
		return err
	}), "idle-exit", "exit after this `TIME` with no connection and no turn, such as 10m (0 is never)")
	maxRunning := flags.Int("max-running", 0, "run at most `N` turns at once (0 is any number)")
	maxHops := flags.Int("max-hops", daemon.DefaultMaxHops, "wake no agent for mail that is more than `N` replies deep")
	flags.BoolVar(&opts.Detached, "detached", false, "as started on demand: log to host.log in the root, and exit after 10 idle minutes")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *maxRunning < 0 || *maxHops < 0 {
			return app.Usagef("--max-running and --max-hops can't be negative")
		}
		if flags.Changed("max-running") {
			opts.Flags.MaxRunning = maxRunning
		}
		if flags.Changed("max-hops") {
			opts.Flags.MaxHops = maxHops
		}
		if opts.Root, err = a.RootDir(); err != nil {
			return err
		}
		if opts.Detached && a.EnclosingSession() != "" {
			if err := leaveToOutsiders(opts.Root); err != nil {
				return err
			}
		}
		opts.Ready = func(info rootauth.Info) { _ = a.PrintJSON(info) } // the starter may have gone
		return serve(cmd, opts)
	}
	return cmd
}

func serve(cmd *cobra.Command, opts daemon.Options) error {
	ctx, end := context.WithCancelCause(cmd.Context())
	defer end(nil)
	opts.CatchSignals = func() (release func() bool) { return catchSignals(ctx, end) }
	err := daemon.Run(ctx, opts)
	if errors.Is(err, rootauth.ErrOwned) {
		return app.WithExit(app.ExitOwned, err)
	}
	return inherited.ExplainRefusal(opts.Root, err)
}

// catchSignals has those that ask a program to go call end instead, until release.
func catchSignals(ctx context.Context, end context.CancelCauseFunc) (release func() (came bool)) {
	ends := []os.Signal{syscall.SIGTERM, syscall.SIGINT}
	if !signal.Ignored(syscall.SIGHUP) {
		ends = append(ends, syscall.SIGHUP)
	}
	signalled, stop := signal.NotifyContext(ctx, ends...)
	context.AfterFunc(signalled, func() { end(context.Cause(signalled)) })
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, ends...)
	// A closed stdout, or a limit on a file's size, is to fail a write and no more.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGXFSZ)
	return func() bool {
		stop()
		signal.Stop(caught) // which waits for a signal that is on its way
		return len(caught) > 0
	}
}
