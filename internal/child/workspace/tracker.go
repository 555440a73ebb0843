// Package workspace records the files of a directory, tells what differs between two records, and puts files back.
//
// A store is a git directory with no branch:
//
//	objects/pack/  the files' contents, and for each turn two commits of only the paths that it changed
//	records        every record, appended; see records.go
//	latest         the name of the latest, whose stamps spare the next one from reading unchanged files
//	refused        why the directory was last too large, so that each turn need not find that out again
//
// The last two are caches. Nothing is locked or rewritten, so a crash leaves only litter, which the next write sweeps up.
//
// Git stores contents, makes patches and judges what is ignored. The user's files are read and written here, so no
// filter, attribute or hook can apply. Git's own index would not do: it has one permission bit, no folders and
// times in seconds, and each of its trees costs a whole folder's names for one changed file.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/internal/child/git"
	"github.com/runtimehost/runtime-host/internal/shortage"
	"github.com/runtimehost/runtime-host/protocol"
)

// maxAtWork bounds the stores that are being written at once, and so memory, descriptors and threads.
const maxAtWork = 4

// Tracker is the real [backend.Tracker].
type Tracker struct {
	finder *git.Finder
	root   string
	limits limits
	// afterWrite follows each step of a restore. Tests crash in it.
	afterWrite func()

	atWork  chan struct{}
	walkers chan struct{} // the goroutines that walks may add to their own

	mu   sync.Mutex
	busy map[string]chan struct{} // by store; closed when it is free
}

var _ backend.Tracker = (*Tracker)(nil)

// New returns a tracker that never records the host's root. It starts nothing and reads nothing.
func New(finder *git.Finder, root string) *Tracker {
	return &Tracker{
		finder: finder, root: root, limits: defaultLimits, afterWrite: func() {}, busy: map[string]chan struct{}{},
		atWork: make(chan struct{}, maxAtWork), walkers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)-1),
	}
}

// Check implements [backend.Tracker].
func (t *Tracker) Check(ctx context.Context, env protocol.Env) error {
	_, err := t.finder.Find(ctx, env)
	return err
}

// withStore gives work the store to itself. It is called again after a shortage of descriptors or memory.
func (t *Tracker) withStore(ctx context.Context, w backend.Workspace, work func(*store) error) error {
	g, err := t.finder.Find(ctx, w.Env)
	if err != nil {
		return err
	}
	release, err := t.claim(ctx, w.Store)
	if err != nil {
		return err
	}
	defer release()
	select {
	case t.atWork <- struct{}{}:
		defer func() { <-t.atWork }()
	case <-ctx.Done():
		return ctx.Err()
	}
	try := func() error {
		if err = work(newStore(w.Store, g)); shortage.Of(err) == protocol.WaitDisk {
			return nil // that may last, and the caller can go on without
		}
		return err
	}
	_ = shortage.Outwait(ctx, try(), nil, try) // err has the last try's
	if _, refused := errors.AsType[*protocol.Error](err); !refused && shortage.Of(err) == protocol.WaitDisk {
		return fmt.Errorf("%w; free some space", err)
	}
	return err
}

func (t *Tracker) claim(ctx context.Context, store string) (release func(), err error) {
	for {
		t.mu.Lock()
		free, taken := t.busy[store]
		if !taken {
			free = make(chan struct{})
			t.busy[store] = free
			t.mu.Unlock()
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.busy, store)
				close(free)
			}, nil
		}
		t.mu.Unlock()
		select {
		case <-free:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
