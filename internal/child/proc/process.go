package proc

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/proc/keeper"
	"github.com/runtimehost/runtime-host/internal/child/proc/wire"
	"github.com/runtimehost/runtime-host/protocol"
	"golang.org/x/sys/unix"
)

// Spec describes a child.
type Spec struct {
	// Command is the program and its arguments. A program without a slash is
	// looked up on Env's PATH; relative paths start from Dir.
	Command []string
	// Dir is the working directory, an absolute path.
	Dir string
	// Env is the whole environment, as NAME=value.
	Env []string
	// Stdin gives the child a pipe to read. Otherwise it reads end-of-file.
	Stdin bool
	// Grace is the time from SIGTERM to SIGKILL for what the child leaves behind when it exits.
	Grace time.Duration
	// Umask, if set, replaces the host's.
	Umask *int
	// MergeStreams makes stderr the pipe that stdout is.
	MergeStreams bool
	// Spooling, if set, has the keeper hold the child's streams from its start.
	Spooling *Spooling
	// Terminal, which needs Spooling, stands in for all three.
	Terminal *protocol.TerminalSize
	// Limit, if set, is when a child with Spooling is killed, from its start, even if the host dies at once.
	Limit time.Duration
	// Memo is for a [Starter] to keep for the next host.
	Memo any
}

// Starter starts children. A [Pool] is one.
type Starter interface {
	Start(context.Context, Spec) (*Process, error)
	Launch(context.Context, Spec) (*Process, error)
}

// Errors of an [Exit].
var (
	ErrKeeperLost = errors.New("the keeper process died")
	ErrAbandoned  = errors.New("the process belongs to another user and can't be ended; end it as that user")
	ErrExpired    = errors.New("the processes were ended while no host lived")
)

// Exit is how a child ended.
type Exit struct {
	// Code is the exit status, or -1 if there is a Signal or an Err.
	Code int
	// Signal names the signal that killed the child, such as SIGKILL.
	Signal string
	// Err is [ErrKeeperLost], [ErrAbandoned], [ErrExpired], or why the child did not start.
	Err error
}

// String completes a sentence that starts with the child's name.
func (e Exit) String() string {
	switch {
	case e.Err != nil:
		return "failed: " + e.Err.Error()
	case e.Signal != "":
		return "was killed by " + e.Signal
	}
	return fmt.Sprintf("exited with code %d", e.Code)
}

func exitOf(waitStatus uint32) Exit {
	status := syscall.WaitStatus(waitStatus)
	if !status.Signaled() {
		return Exit{Code: status.ExitStatus()}
	}
	name := unix.SignalName(status.Signal())
	if name == "" {
		name = fmt.Sprintf("SIG%d", int(status.Signal()))
	}
	return Exit{Code: -1, Signal: name}
}

// Process is a child with all its descendants. Its methods are safe for concurrent use.
type Process struct {
	// Stdin may be nil unless the Spec asked for it. Once the processes are gone, what waits in it fails.
	Stdin          *Input
	Stdout, Stderr *Output
	// Terminal is of use only if the Spec had one.
	Terminal *Terminal

	spec    Spec
	program string
	theirs  []int // the child's ends of the pipes, kept until a keeper surely has them
	unsent  error // why the request didn't reach its keeper

	started      chan struct{} // nil unless the keeper is to confirm
	exited, gone chan struct{}
	pid          int
	exit         Exit

	// These are a spooled child's. All but the first two are set when it is gone.
	files    spoolFiles
	remote   *remote
	endedAt  time.Time
	lost     int64
	keysLost bool

	unrecorded atomic.Bool
	paused     chan struct{}

	mu       sync.Mutex
	keeper   *link
	run      uint64
	killAt   time.Time // set once an end has been ordered
	pausing  bool
	deadline deadline
	marks    wire.Keys
}

func newProcess(spec Spec, opts launchOptions, pipes *sparePipes) (*Process, error) {
	program, err := spec.resolve()
	if err != nil {
		return nil, err
	}
	p := &Process{spec: spec, program: program, exited: make(chan struct{}), gone: make(chan struct{}), paused: make(chan struct{})}
	if opts.confirmStart {
		p.started = make(chan struct{})
	}
	ours := p.files[keeper.StdoutFile:]
	if err = p.openStreams(ours, pipes); err == nil && spec.Spooling != nil {
		err = p.files.create(*spec.Spooling)
	}
	if err != nil {
		p.closeFiles()
		p.closeTheirs()
		return nil, fmt.Errorf("can't start %s: %w", spec.Command[0], withAdvice(err))
	}
	if spec.Spooling == nil {
		if p.Stdout, p.Stderr = newOutput(ours[0]), newOutput(ours[1]); spec.Stdin {
			p.Stdin = &Input{pipe: ours[2]}
		}
		p.files = spoolFiles{}
	}
	return p, nil
}

// Pid is the child's process id, for logs: it is not safe to signal.
func (p *Process) Pid() int { return p.pid }

// Exited is closed when the child itself has ended. The end of its descendants has then begun.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Gone is closed when the child and all its descendants have ended. It doesn't
// wait for their output to be read.
func (p *Process) Gone() <-chan struct{} { return p.gone }

// Exit waits for the child itself to end.
func (p *Process) Exit() Exit {
	<-p.exited
	return p.exit
}

// Wait waits until all the processes are gone, and returns how the child ended.
func (p *Process) Wait() Exit {
	<-p.gone
	return p.exit
}

// Terminate sends SIGTERM to all the processes, and SIGKILL after grace. It
// doesn't block. A later call can only bring the SIGKILL forward.
func (p *Process) Terminate(grace time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := time.Now().Add(grace); p.remote != nil {
		p.remote.end(grace)
	} else if p.keeper != nil && (p.killAt.IsZero() || at.Before(p.killAt)) {
		p.killAt = at
		p.keeper.order(p.run, grace)
	}
}

// Kill sends SIGKILL to all the processes. It doesn't block.
func (p *Process) Kill() { p.Terminate(0) }

// attach notes the child's keeper, and repeats any order that a dead one got.
func (p *Process) attach(k *link, run uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keeper, p.run = k, run
	if !p.killAt.IsZero() {
		k.order(run, time.Until(p.killAt))
	}
	if p.pausing {
		k.pause(run)
	}
}

func (p *Process) resumeKeeper() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.keeper != nil {
		p.keeper.signal(syscall.SIGCONT)
	}
}

func (p *Process) markStarted(pid int) {
	p.pid = pid
	if p.closeTheirs(); p.spec.Spooling == nil {
		close(p.started)
	}
}

// markExited keeps the first account of the child's end.
func (p *Process) markExited(exit Exit) {
	select {
	case <-p.exited:
	default:
		p.exit = exit
		close(p.exited)
	}
}

func (p *Process) finish(exit Exit) {
	p.mu.Lock()
	p.keeper = nil
	p.mu.Unlock()
	p.markExited(exit)
	if p.remote == nil && p.spec.Spooling == nil {
		p.Stdout.finish()
		p.Stderr.finish()
	}
	p.closeTheirs()
	if p.closeFiles(); p.Stdin != nil {
		p.Stdin.finish()
	}
	close(p.gone)
}
