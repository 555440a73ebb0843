package journal

import (
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/stack"
	"github.com/runtimehost/runtime-host/storage"
)

// Env is everything that durable code takes from the world. With a simulated
// one, the host's core runs on a single goroutine and replays from a seed.
type Env struct {
	FS  fsys.FS
	Log *slog.Logger
	Now func() time.Time
	// NewID mints a UUID.
	NewID func() string
	// Go runs a task later, never within the call.
	Go func(func())
	// After runs a task once some time has passed on a monotonic clock.
	After func(time.Duration, func()) (cancel func())
	// Yield, if set, is called with no lock held while a batch is in flight,
	// so that a simulation can run other steps there.
	Yield func()

	// Thresholds that a simulation lowers. Zero is the default.
	SegmentBytes     int64
	CheckpointEvents int
}

// RealEnv is the real world.
func RealEnv(log *slog.Logger) *Env {
	return &Env{
		FS:    fsys.OS,
		Log:   log,
		Now:   func() time.Time { return time.Now().UTC().Truncate(time.Microsecond) },
		NewID: uuid.NewString,
		Go:    func(task func()) { go runOnGrownStack(task) },
		After: func(d time.Duration, task func()) func() {
			timer := time.AfterFunc(d, task)
			return func() { timer.Stop() }
		},
	}
}

func runOnGrownStack(task func()) {
	stack.Grow()
	task()
}

// Dir names the log at a path.
func (e *Env) Dir(path string) storage.Dir {
	return storage.Dir{Path: path, SegmentBytes: e.SegmentBytes, FS: e.FS}
}
