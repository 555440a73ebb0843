package proc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// idleTime is how long a keeper waits for another child.
	idleTime = 2 * time.Second
	// maxGarbage retires a keeper after a hundred runs or two. Go's collector
	// lets a heap grow by a megabyte at least, so a new keeper is much smaller.
	maxGarbage = 512 << 10
	// closeTime is how long Close waits for processes that have had SIGKILL.
	closeTime = 2 * time.Second
	// confirmPause is how often a keeper that has not confirmed a start is woken.
	confirmPause = 100 * time.Millisecond
)

// ErrClosed is the answer of a pool that has been closed.
var ErrClosed = errors.New("the host is shutting down")

// Pool starts children under keepers. It has no process or timer while unused.
type Pool struct {
	dir   string
	log   *slog.Logger
	image *image
	gate  gate
	pipes sparePipes // kept for as long as a keeper is idle

	mu      sync.Mutex
	all     map[*link]struct{}
	spooled map[*remote]struct{}
	idle    []*link // the longest idle first
	retire  *time.Timer
	closed  bool
	keepers sync.WaitGroup
}

// NewPool returns a pool whose keepers lock dir, which is made on first use in
// a parent that must exist. Only one pool at a time may use it. log may be nil.
func NewPool(dir string, log *slog.Logger) *Pool {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return &Pool{dir: dir, log: log, image: ownImage(), all: map[*link]struct{}{}, spooled: map[*remote]struct{}{}}
}

// Start starts a child, and returns once it runs. Its error is fit to show to
// a user. ctx bounds only the wait for an earlier host's keepers.
//
// The caller must read Stdout and Stderr to their end, or close them.
func (p *Pool) Start(ctx context.Context, spec Spec) (*Process, error) {
	child, err := p.launch(ctx, spec, launchOptions{confirmStart: true})
	if err != nil {
		return nil, err
	}
	// A quick child can stop its keeper before that has confirmed the start.
	nudge := time.NewTicker(confirmPause)
	defer nudge.Stop()
	for {
		select {
		case <-nudge.C:
			child.resumeKeeper()
			continue
		case <-child.started:
		case <-child.gone:
			// A child that killed its keeper at once did start.
			if err := child.exit.Err; child.pid == 0 && !errors.Is(err, ErrKeeperLost) || spec.Spooling != nil && !child.Spooled() {
				child.discard()
				return nil, err
			}
		}
		return child, nil
	}
}

// Launch is Start without the wait for the keeper's confirmation, which saves a wake-up.
// A failure to start may then come as the [Exit]'s Err, and Pid may be 0.
func (p *Pool) Launch(ctx context.Context, spec Spec) (*Process, error) {
	if spec.Spooling != nil {
		return p.Start(ctx, spec)
	}
	return p.launch(ctx, spec, launchOptions{confirmStart: spec.Stdin})
}

type launchOptions struct {
	// confirmStart has the keeper report as soon as the child runs.
	confirmStart bool
}

func (p *Pool) launch(ctx context.Context, spec Spec, opts launchOptions) (*Process, error) {
	if err := p.AwaitPredecessors(ctx); err != nil {
		return nil, err
	}
	child, err := newProcess(spec, opts, &p.pipes)
	if err != nil {
		return nil, err
	}
	if err := p.assign(child); err != nil {
		child.finish(Exit{Code: -1, Err: err})
		child.discard()
		return nil, err
	}
	return child, nil
}

// assign hands the child to a keeper, whose link sees to it from then on.
func (p *Pool) assign(child *Process) error {
	for {
		k, err := p.take()
		if err != nil {
			return err
		}
		if k.begin(child) {
			return nil
		}
		if k.runs == 0 {
			return fmt.Errorf("can't start a keeper process: it ended at once: %w", withAdvice(syscall.EAGAIN))
		}
	}
}

// take returns the keeper that was used last, or else a new one.
func (p *Pool) take() (*link, error) {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, ErrClosed
	}
	if last := len(p.idle) - 1; last >= 0 {
		k := p.idle[last]
		p.idle = slices.Delete(p.idle, last, last+1)
		p.mu.Unlock()
		return k, nil
	}
	p.keepers.Add(1)
	p.mu.Unlock()

	k, err := startKeeper(p)
	if err != nil {
		p.keepers.Done()
		return nil, fmt.Errorf("can't start a keeper process: %w", withAdvice(err))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all[k] = struct{}{}
	go k.watch()
	if p.closed {
		k.dismiss()
		return nil, ErrClosed
	}
	return k, nil
}

// release takes back a keeper whose run is over.
func (p *Pool) release(k *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	if k.garbage > maxGarbage {
		k.dismiss()
		return
	}
	k.idleSince = time.Now()
	p.idle = append(p.idle, k)
	p.pipes.refill()
	if p.retire == nil {
		p.retire = time.AfterFunc(idleTime, p.retireIdle)
	}
}

func (p *Pool) retireIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retire = nil
	for len(p.idle) > 0 {
		if left := idleTime - time.Since(p.idle[0].idleSince); left > 0 {
			p.retire = time.AfterFunc(left, p.retireIdle)
			return
		}
		p.idle[0].dismiss()
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	p.pipes.discard()
}

// forget drops a keeper that has ended.
func (p *Pool) forget(k *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.all, k)
	p.idle = slices.DeleteFunc(p.idle, func(idle *link) bool { return idle == k })
}

// Close kills every child that has not been handed over, and ends the keepers. It waits for them, though not
// for long: the keeper of a process that is stuck in the kernel stays with it.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed, p.idle = true, nil
	p.pipes.discard()
	if p.retire != nil {
		p.retire.Stop()
	}
	for k := range p.all {
		k.dismiss()
	}
	spooled := slices.Collect(maps.Keys(p.spooled))
	p.mu.Unlock()

	ended := make(chan struct{})
	go func() {
		for _, r := range spooled {
			r.child.Kill()
		}
		for _, r := range spooled {
			r.child.Wait()
		}
		p.keepers.Wait()
		p.image.close()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(closeTime):
		p.log.Warn("some processes have not ended after SIGKILL; the next host will wait for them")
	}
}

func (p *Pool) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}

// MakeDir makes a directory that only its owner can use, whatever the umask.
// It may exist already. Its parent must, so that a deleted root stays deleted.
func MakeDir(path string) error {
	if err := os.Mkdir(path, 0o700); err != nil {
		if errors.Is(err, os.ErrExist) {
			return nil
		}
		return err
	}
	return os.Chmod(path, 0o700)
}
