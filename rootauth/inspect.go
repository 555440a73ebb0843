package rootauth

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Status is what the files and the lock say of a root.
type Status struct {
	RootID string
	Format int
	// Live is true while a process holds the lock: a host, or a repair.
	Live bool
	// Host is host.json, if there is one. Without Live it is what a host that
	// did not end cleanly left behind.
	Host *Info
	// Endpoint is the live host's socket. It is empty until that host accepts.
	Endpoint string
}

// Inspect describes the root at path. It writes nothing, so it works on a
// read-only copy. The error is [ErrNoRoot] if none has been made there, and
// [ErrRefused] if this version can't use what is there.
func Inspect(path string) (Status, error) {
	stat, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Status{}, noRoot(path)
	case err != nil:
		return Status{}, err
	case !stat.IsDir():
		return Status{}, checkDirectory(path)
	}
	var status Status
	// Where no lock can be taken, no host can live.
	status.Live, _ = isLocked(path)
	if status.Host = readInfo(path, infoFile); status.Host == nil && !status.Live {
		status.Host = readInfo(path, lastInfoFile)
	}
	if status.Live && status.Host != nil && isSocketOf(stat, status.Host.Endpoint) {
		status.Endpoint = status.Host.Endpoint
	}
	id, err := readIdentity(path)
	status.RootID, status.Format = id.RootID, id.Format
	if status.Live && id.Format == 0 {
		return status, nil // the host is about to write root.json, or to put it back
	}
	return status, err
}

func readInfo(path, name string) *Info {
	var info Info
	data, err := os.ReadFile(filepath.Join(path, name))
	if err != nil || json.Unmarshal(data, &info) != nil || info.HostEpoch == "" {
		return nil
	}
	return &info
}

// isSocketOf keeps the host.json in a copy of a root from leading to the original's host.
func isSocketOf(root fs.FileInfo, endpoint string) bool {
	if filepath.Base(endpoint) == shortName(root) {
		return true
	}
	dir, err := os.Stat(filepath.Dir(endpoint))
	return err == nil && os.SameFile(dir, root)
}

// AwaitHost waits while the root is locked and has no host.json. The result
// has an Endpoint, or else isn't Live: whoever held the lock has let go.
func AwaitHost(ctx context.Context, path string) (Status, error) {
	var events <-chan fsnotify.Event
	var failures <-chan error
	for round := 0; ; round++ {
		status, err := Inspect(path)
		if err != nil || status.Endpoint != "" || !status.Live {
			return status, err
		}
		if round == 0 {
			if watcher, err := fsnotify.NewWatcher(); err == nil {
				defer func() { go watcher.Close() }() // closing takes milliseconds
				_ = watcher.Add(path)
				events, failures = watcher.Events, watcher.Errors
			}
			continue // the file may have come before the watch
		}
		select {
		case <-ctx.Done():
			return status, ctx.Err()
		case <-events:
		case <-failures: //nolint:errcheck // drained, and the poll covers for it
		case <-time.After(lockPoll): // a lock's end raises no event
		}
	}
}

const lockPoll = 50 * time.Millisecond

// AwaitRelease waits until the host that holds the root now has let go of it.
// It returns at once if there is none, or no root.
func AwaitRelease(ctx context.Context, path string) error {
	first := readInfo(path, infoFile)
	for pause := time.Millisecond; ; pause = min(pause+pause/2, lockPoll) {
		if held, err := isLocked(path); !held {
			return ignoreMissing(err)
		}
		// A successor may have taken the lock between two looks.
		if now := readInfo(path, infoFile); first != nil && now != nil && now.HostEpoch != first.HostEpoch {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
