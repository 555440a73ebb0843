package hubcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/agentlist"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/compose"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/settings"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/shellwords"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// requestBytes is about how much text goes into one request for new tasks.
const requestBytes = 1 << 20

// batch is the job that 'job run' makes.
type batch struct {
	*app.App
	parallel       int
	cwd, agentName string
	settings       settings.Settings
	timeoutMs      *int64
	quiet          bool

	jobID  string
	worker protocol.SessionCreateInput // but for its id and name
	tasks  []protocol.NewTask
}

func jobRunCommand(a *app.App) *cobra.Command {
	b := &batch{App: a}
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the commands on stdin, several at a time",
		Long: `Read commands from stdin, one a line, and then run each once, with your
directory, environment and umask. With --agent each line is a prompt.

As each ends, all that it printed is passed on. Progress and the lines that
failed go to stderr, and if any did, the exit code is 1.

Ctrl-C cancels the job. If the terminal is closed instead, the job goes on, and
'job output' prints what this would have. Its workers go when it ends.`,
		Example: `  runtime-host job run -j 4 < commands.txt
  seq -f './simulate --seed %g' 50 | runtime-host job run > results.txt
  runtime-host job run -j 2 --agent opencode --permissions allow < prompts.txt`,
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("track-changes") {
			return app.Usagef("--track-changes is no use here, since the record would go with the workers; leave it out")
		}
		if err := b.prepare(cmd.Context()); err != nil {
			return err
		}
		if len(b.tasks) == 0 {
			a.Notef("stdin has no lines, so there is nothing to run")
			return nil
		}
		return withHubToWait(a, cmd, b.run)
	}
	hubFlags(a, cmd)
	flags := cmd.Flags()
	flags.IntVarP(&b.parallel, "jobs", "j", runtime.NumCPU(), "run `N` at a time")
	flags.Lookup("jobs").DefValue = "one a processor"
	flagval.Directory(cmd, &b.cwd, "run in `DIR`")
	flagval.Millis(cmd, &b.timeoutMs, "timeout", "fail a line that runs for longer than this `TIME`")
	agentlist.Flag(a, cmd, &b.agentName, "give each line to the coding agent `NAME` (see 'runtime-host agents')")
	flagval.Choice(cmd, &b.worker.Permissions, "permissions", "the `ANSWER` to the agent's requests: ask, allow or deny")
	b.settings.AddFlags(cmd)
	_ = flags.MarkHidden("track-changes")
	quietFlag(cmd, &b.quiet)
	return cmd
}

// prepare does all that needs no host, so that bad input leaves nothing behind.
func (b *batch) prepare(ctx context.Context) (err error) {
	w := &b.worker
	switch {
	case b.parallel < 1 || b.parallel > protocol.MaxJobWorkers:
		return app.Usagef("-j is %d; give a number from 1 to 1,000", b.parallel)
	case b.agentName == "" && (b.settings.ForAgent() || w.Permissions != ""):
		return app.Usagef("--permissions, --mode, --model, --config, --auth-method and --questions are for an agent; add --agent")
	}
	if w.Cwd, err = b.Directory(b.cwd); err != nil {
		return err
	}
	w.Backend, w.Env, w.OnFailure = &protocol.Backend{Kind: protocol.BackendShell}, compose.CallerEnv(b.App), protocol.OnFailureContinue
	if b.timeoutMs != nil {
		w.TurnTimeoutMs = *b.timeoutMs
	}
	var preamble string
	if b.agentName != "" {
		err = b.useAgent(ctx)
	} else if preamble = compose.EscapeBinaryValues(w.Env); !utf8.ValidString(w.Cwd) {
		preamble += "cd " + shellwords.Quote(w.Cwd) + " || exit; "
		for delete(w.Env, "PWD"); !utf8.ValidString(w.Cwd); {
			w.Cwd = filepath.Dir(w.Cwd)
		}
	}
	if err != nil {
		return err
	}
	compose.DropBinaryValues(b.App, w.Env)
	if app.IsTerminal(b.Stdin) {
		b.Notef("type one task a line, and then Ctrl-D")
	}
	b.tasks, err = readTasks(b.Stdin, w.Backend.Kind, preamble)
	return err
}

func (b *batch) useAgent(ctx context.Context) error {
	agent, err := agentlist.Find(ctx, b.App, b.agentName)
	if err != nil {
		return err
	}
	if err := agent.RequireInstalled(); err != nil {
		return app.WithExit(app.ExitCannotStart, err)
	}
	b.worker.Backend = &protocol.Backend{Kind: protocol.BackendACP, Command: agent.Command}
	b.worker.Env = agentlist.WithVariables(b.worker.Env, agent)
	return app.RequireUTF8(b.worker.Cwd)
}

// run starts the job and follows it. Its output can block, so that has a goroutine, and signals are always heard.
func (b *batch) run(ctx context.Context, h *hubClient) error {
	if err := h.requirePools(ctx); err != nil {
		return err
	}
	if err := b.settings.CheckHost(ctx, b.App, h.Client); err != nil {
		return err
	}
	if err := b.settings.Create(b.App, h.Client, &b.worker); err != nil {
		return err
	}
	b.jobID = uuid.NewString()

	interrupted, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	// A closed pipe must be an error, so that the job can be cancelled. A closed terminal must not leave half a job.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	hangUps := make(chan os.Signal, 1)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(hangUps, syscall.SIGHUP)
	}
	// Signals that come together are one request. A later one ends this process at once.
	context.AfterFunc(interrupted, func() { time.AfterFunc(time.Second, stop) })
	if err := b.start(ctx, h, interrupted.Err); err != nil && interrupted.Err() == nil {
		return errors.Join(err, b.cancel(ctx, h))
	}
	followed := make(chan error, 1)
	if interrupted.Err() == nil {
		go func() { followed <- newJobFollower(h, b.jobID, b.quiet).follow(interrupted, b.announcement()) }()
	}

	code := app.ExitCancelled
	select {
	case <-hangUps:
		return app.ExitStatus(app.ExitBySignal + int(syscall.SIGHUP))
	case <-interrupted.Done():
	case err := <-followed:
		switch {
		case interrupted.Err() != nil:
		case !errors.Is(err, syscall.EPIPE):
			return err
		case len(hangUps) > 0: // the reader went with the terminal
			return app.ExitStatus(app.ExitBySignal + int(syscall.SIGHUP))
		default:
			code = app.ExitBySignal + int(syscall.SIGPIPE)
		}
	}
	if err := b.cancel(ctx, h); err != nil {
		return err
	}
	return app.ExitStatus(code)
}

func (b *batch) announcement() string {
	return fmt.Sprintf("job %s: %s, %d at a time", turntext.ShortID(b.jobID), termtext.Count(len(b.tasks), "task"), min(b.parallel, len(b.tasks)))
}

// start makes the job before its workers, so that cancelling it clears up whatever was made. No task runs before the last step.
func (b *batch) start(ctx context.Context, h *hubClient, interrupted func() error) error {
	name, sessions := "job-"+turntext.ShortID(b.jobID), make([]string, 1+min(b.parallel, len(b.tasks)))
	for i := range sessions {
		sessions[i] = uuid.NewString()
	}
	coordinator, workers := sessions[0], sessions[1:]
	_, err := h.CreateSession(ctx, protocol.SessionCreateInput{SessionID: coordinator, Name: name, Backend: &protocol.Backend{Kind: protocol.BackendExternal}})
	if err != nil {
		return err
	}
	_, err = h.CreateJob(ctx, protocol.JobCreateInput{
		JobID: b.jobID, Coordinator: coordinator, Objective: b.tasks[0].Title,
		MaxAttempts: 1, Umask: compose.CallerUmask(b.App), KeepOutput: true, Temporary: &sessions,
	})
	if err != nil {
		_ = h.RemoveSession(ctx, coordinator) // the first error is the one to tell
		return err
	}
	for rest := b.tasks; len(rest) > 0; {
		n := 0
		for size := 0; n < len(rest) && size < requestBytes; n++ {
			size += len(rest[n].Spec) + len(rest[n].Title)
		}
		if err := h.CreateTasks(ctx, protocol.JobTasksCreateInput{JobID: b.jobID, Tasks: rest[:n]}); err != nil {
			return err
		}
		rest = rest[n:]
	}
	for i, id := range workers {
		worker := b.worker
		worker.SessionID, worker.Name = id, fmt.Sprintf("%s-%d", name, i+1)
		if _, err := h.CreateSession(ctx, worker); err != nil {
			return err
		}
		if err := interrupted(); err != nil {
			return err
		}
	}
	return h.UpdateJob(ctx, protocol.JobUpdateInput{JobID: b.jobID, Workers: workers})
}

// cancel returns once the job's workers are gone. The job may have completed, or not exist.
func (b *batch) cancel(ctx context.Context, h *hubClient) error {
	err := h.CancelJob(ctx, protocol.JobCancelInput{JobID: b.jobID})
	if errors.Is(err, protocol.ErrNotFound) {
		return nil
	} else if err != nil && !errors.Is(err, protocol.ErrOperationConflict) {
		return fmt.Errorf("the job could not be cancelled: %w; to try again: %s", err, b.CommandLine("job", "cancel", turntext.ShortID(b.jobID)))
	}
	for in := (protocol.JobOutputInput{JobID: b.jobID, Cursor: protocol.JobOutputEnd, WaitMs: time.Minute.Milliseconds()}); ; {
		if page, err := h.ReadJobOutput(ctx, in); err != nil || page.Done {
			return err
		}
	}
}
