package hubcmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/health"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

const (
	// pagePause lets short tasks share a request.
	pagePause = 15 * time.Millisecond
	// progressEvery is how often progress gets a line of its own, where none can be redrawn.
	progressEvery = 10 * time.Second
)

func jobOutputCommand(a *app.App) *cobra.Command {
	var quiet bool
	cmd := &cobra.Command{
		Use:   "output JOB",
		Short: "Print the output of a 'job run' again",
		Long: `Print all that 'job run' has printed for a job, follow it to its end, and exit
as that would. Ctrl-C leaves the job running. The output is kept until 'hub prune'.`,
		Example: "  runtime-host job output 3f2a9c1e > results.txt",
		Args:    app.Arguments("JOB"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withHubToWait(a, cmd, func(ctx context.Context, h *hubClient) error {
			if err := h.requirePools(ctx); err != nil {
				return err
			}
			id, err := h.jobID(ctx, args[0])
			if err != nil {
				return err
			}
			return newJobFollower(h, id, quiet).follow(ctx, "")
		})
	}
	hubFlags(a, cmd)
	quietFlag(cmd, &quiet)
	return cmd
}

func quietFlag(cmd *cobra.Command, quiet *bool) {
	cmd.Flags().BoolVarP(quiet, "quiet", "q", false, "leave out the progress")
}

// jobFollower prints a job's output as its tasks end.
type jobFollower struct {
	*hubClient
	jobID string
	quiet bool

	stdout *bufio.Writer
	// An agent's answer is given a last line break. On a screen, progress is not drawn over a line that has none.
	answerOpen, lineOpen bool
	drawn                bool
	saidProgress         time.Time
	capped               int
}

func newJobFollower(h *hubClient, jobID string, quiet bool) *jobFollower {
	return &jobFollower{hubClient: h, jobID: jobID, quiet: quiet, stdout: bufio.NewWriter(h.app.Stdout), saidProgress: time.Now()}
}

func (f *jobFollower) follow(ctx context.Context, announcement string) error {
	if announcement != "" && !f.quiet {
		f.app.Notef("%s", announcement)
	}
	defer health.NoteWait(f.app, health.Target{JobID: f.jobID})()
	loans := &workerLoans{client: f.Client, ends: map[string]chan struct{}{}}
	defer loans.close()
	in, said, patience := protocol.JobOutputInput{JobID: f.jobID}, map[string]bool{}, time.Second
	for ; ; in.WaitMs = patience.Milliseconds() {
		page, err := f.ReadJobOutput(ctx, in)
		if f.eraseProgress(); errors.Is(err, protocol.ErrHostDraining) {
			return fmt.Errorf("the host was shut down; the next one goes on with the job: %s", f.app.CommandLine("job", "output", turntext.ShortID(f.jobID)))
		} else if err != nil {
			return err
		}
		if err := f.print(page.Parts); err != nil {
			return err
		}
		if in.Cursor = page.Cursor; page.Done {
			return f.conclude(page.Job)
		}
		if len(page.Parts) > 0 {
			patience = time.Second
		} else if in.WaitMs > 0 {
			// A failure here is met again by the next read.
			if whole, err := f.QueryJob(ctx, f.jobID); err == nil {
				_ = f.noteObstacles(ctx, whole, said, func(worker protocol.Snapshot) { loans.offer(ctx, worker) })
			}
			if f.app.EnclosingSession() == "" { // or a worker may be waiting for this turn's slot
				patience = min(2*patience, progressEvery)
			}
		}
		if f.showProgress(page.Job); len(page.Parts) > 0 && page.Parts[len(page.Parts)-1].End != nil {
			time.Sleep(pagePause)
		}
	}
}

func (f *jobFollower) print(parts []protocol.OutputPart) error {
	for _, part := range parts {
		if part.End != nil && part.End.Capped {
			f.capped++
		}
		if f.app.JSON {
			if err := f.app.PrintJSON(part); err != nil {
				return err
			}
			continue
		}
		for _, chunk := range part.Chunks {
			f.printChunk(chunk)
		}
		if part.End != nil {
			f.printEnd(*part.End)
		}
	}
	return f.stdout.Flush() // which also has the error of any write before
}

func (f *jobFollower) printChunk(chunk protocol.OutputChunk) {
	data, onScreen := chunk.Bytes(), app.IsTerminal(f.app.Stdout)
	if len(data) == 0 {
		return
	}
	open := data[len(data)-1] != '\n'
	switch chunk.Stream {
	case protocol.StreamStderr:
		_ = f.stdout.Flush()
		_, _ = f.app.Stderr.Write(data)
		f.lineOpen = open
		return
	case protocol.StreamMessage:
		if f.answerOpen = open; onScreen {
			data = []byte(termtext.Text(string(data)))
		}
	}
	if _, _ = f.stdout.Write(data); onScreen {
		f.lineOpen = open
	}
}

func (f *jobFollower) printEnd(end protocol.AttemptEnd) {
	if f.answerOpen {
		f.printChunk(protocol.OutputChunk{Stream: protocol.StreamMessage, Text: "\n"})
	}
	if end.Outcome != protocol.ReportCompleted {
		f.note("failed (%s): %s", cmp.Or(end.Reason, "as its worker reports"), end.Title)
	}
	if end.Capped {
		f.note("printed more than a turn keeps, so some is missing: %s", end.Title)
	}
}

func (f *jobFollower) note(format string, args ...any) {
	if _ = f.stdout.Flush(); f.lineOpen {
		fmt.Fprintln(f.app.Stderr)
		f.lineOpen = false
	}
	f.app.Notef(format, args...)
}

func (f *jobFollower) showProgress(job protocol.Job) {
	n := job.Counts
	line := fmt.Sprintf("%d of %d done, %d failed, %d running", n.Completed+n.Failed, taskTotal(job), n.Failed, n.Dispatched)
	switch {
	case f.quiet:
	case app.IsTerminal(f.app.Stderr):
		if f.drawn = !f.lineOpen; f.drawn {
			fmt.Fprint(f.app.Stderr, line+"\r")
		}
	case time.Since(f.saidProgress) >= progressEvery:
		f.saidProgress = time.Now()
		f.note("%s", line)
	}
}

func (f *jobFollower) eraseProgress() {
	if f.drawn {
		fmt.Fprint(f.app.Stderr, "\x1b[K")
		f.drawn = false
	}
}

func (f *jobFollower) conclude(job protocol.Job) error {
	if job.Status == protocol.JobCompleted && f.capped == 0 {
		if !f.quiet {
			f.note("%s", jobHeading(job))
		}
		return nil
	}
	if f.lineOpen {
		fmt.Fprintln(f.app.Stderr)
	}
	if job.Status == protocol.JobCompleted {
		return fmt.Errorf("the output of %s is not whole; have such commands write to files", termtext.Count(f.capped, "task"))
	}
	return errors.New(jobHeading(job))
}
