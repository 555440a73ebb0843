package client

import (
	"context"
	"slices"
	"sync"

	"github.com/runtimehost/runtime-host/protocol"
)

// runFeed is one message's part of a sharedFeed.
type runFeed struct {
	shared    *sharedFeed
	messageID string
	ready     chan struct{}

	// These are guarded by client.runsMu.
	items     []runItem
	bytes     int
	toldPause int
	// own takes over, after the items, from a sharedFeed that the run has fallen far behind.
	own *Subscription
}

// runItem is an event of the message's turn, a pause that holds the message up, or the error that ends the run.
type runItem struct {
	event    protocol.Event
	size     int
	pausedBy protocol.PausedBy
	entry    protocol.Entry
	err      error
}

func (f *runFeed) mutex() *sync.Mutex { return &f.shared.client.runsMu }

func (f *runFeed) open(ctx context.Context) (*runFeed, error) {
	err := ctx.Err()
	select {
	case <-f.shared.opened:
		f.mutex().Lock()
		if f.shared.conn == nil {
			err = f.shared.err
		}
		f.mutex().Unlock()
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *runFeed) add(item runItem) {
	f.items, f.bytes = append(f.items, item), f.bytes+item.size
	select {
	case f.ready <- struct{}{}:
	default:
	}
}

func (f *runFeed) next(ctx context.Context) runItem {
	for ctx.Err() == nil {
		if f.shared.client.life.Err() != nil {
			return runItem{err: ErrClosed}
		}
		f.mutex().Lock()
		if len(f.items) > 0 {
			item := f.items[0]
			f.items[0] = runItem{}
			f.items, f.bytes = f.items[1:], f.bytes-item.size
			f.mutex().Unlock()
			return item
		}
		own := f.own
		f.mutex().Unlock()
		if own != nil {
			event, err := own.Next(ctx)
			return runItem{event: event, err: err}
		}
		select {
		case <-f.ready:
		case <-ctx.Done():
		}
	}
	return runItem{err: ctx.Err()}
}

func (f *runFeed) close() {
	f.mutex().Lock()
	defer f.mutex().Unlock()
	s, isThis := f.shared, func(other *runFeed) bool { return other == f }
	if f.own != nil {
		f.own.Close()
		return
	}
	s.taken = slices.DeleteFunc(s.taken, isThis)
	if s.waiting[f.messageID] = slices.DeleteFunc(s.waiting[f.messageID], isThis); len(s.waiting[f.messageID]) == 0 {
		delete(s.waiting, f.messageID)
	}
	s.release()
}
