package storage

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/fsnotify/fsnotify"
)

// pollInterval applies only where the system has no watch to give.
const pollInterval = 200 * time.Millisecond

// Follow passes each line from a position on to visit, and then each new one,
// until ctx ends, visit fails, or the log is damaged or removed.
func (d Dir) Follow(ctx context.Context, from Position, visit func(Record) error) error {
	reader := d.NewReader(from)
	defer reader.Close()
	// The watch comes before the first read, so that no line falls between them.
	wait, stop := d.watch()
	defer stop()
	for ctx.Err() == nil {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			wait(ctx)
			continue
		}
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// watch returns a function that waits until the directory may have changed.
func (d Dir) watch() (wait func(context.Context), stop func()) {
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		if err = watcher.Add(d.Path); err != nil {
			_ = watcher.Close()
		}
	}
	if err != nil {
		return func(ctx context.Context) {
			select {
			case <-ctx.Done():
			case <-time.After(pollInterval):
			}
		}, func() {}
	}
	return func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-watcher.Events:
		case <-watcher.Errors: //nolint:errcheck // an overflow, which means changes too
		}
	}, func() { _ = watcher.Close() }
}
