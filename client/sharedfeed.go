package client

import (
	"context"
	"slices"

	"github.com/runtimehost/runtime-host/protocol"
)

// sharedFeed is one subscription for all the runs that wait on a session. With one
// each, every run would be sent the events of every other. It never waits for a run.
type sharedFeed struct {
	client    *Client
	sessionID string
	stop      context.CancelFunc
	opened    chan struct{} // closed once the subscription is open, or has failed

	// These are guarded by client.runsMu.
	conn    *conn // that it was opened on
	err     error
	members int
	waiting map[string][]*runFeed // by the id of a message that no turn has taken
	taken   []*runFeed            // by the turn that is on
	pauses  int                   // how many have begun
	paused  bool
}

// followMessage returns once all that becomes of a message will be seen: if it is not new, from the ledger's start. It must be closed.
func (c *Client) followMessage(ctx context.Context, sessionID, messageID string, isNew bool) (*runFeed, error) {
	c.runsMu.Lock()
	s := c.runs[sessionID]
	switch {
	case !isNew:
		s = c.newSharedFeed(sessionID, After(0))
	// One whose connection has ended may be about to fail, by a shutdown that came before this run.
	case s == nil || s.err != nil || s.conn != nil && s.conn.ended():
		s = c.newSharedFeed(sessionID, nil)
		c.runs[sessionID] = s
	}
	f := s.join(messageID)
	c.runsMu.Unlock()
	return f.open(ctx)
}

func (c *Client) newSharedFeed(sessionID string, from *protocol.Transcript) *sharedFeed {
	s := &sharedFeed{client: c, sessionID: sessionID, opened: make(chan struct{}), waiting: map[string][]*runFeed{}}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	go s.read(ctx, from)
	return s
}

func (s *sharedFeed) join(messageID string) *runFeed {
	f := &runFeed{shared: s, messageID: messageID, ready: make(chan struct{}, 1)}
	s.members++
	s.waiting[messageID] = append(s.waiting[messageID], f)
	return f
}

func (s *sharedFeed) read(ctx context.Context, from *protocol.Transcript) {
	mu := &s.client.runsMu
	sub, err := s.client.subscribe(ctx, s.sessionID, from, false)
	mu.Lock()
	defer mu.Unlock()
	if s.err = err; err == nil {
		defer sub.Close()
		s.conn = sub.stream.feed.conn
	}
	close(s.opened)
	for s.err == nil {
		mu.Unlock()
		event, err := sub.Next(ctx)
		mu.Lock()
		if s.err = err; err == nil {
			s.route(sub, event)
			s.tellPause(sub, event)
		}
	}
	for _, runs := range s.waiting {
		s.taken = append(s.taken, runs...)
	}
	for _, f := range s.taken {
		f.add(runItem{err: s.err})
	}
}

func (s *sharedFeed) route(sub *Subscription, event protocol.Event) {
	take := func(messageID string) []*runFeed {
		defer delete(s.waiting, messageID)
		return s.waiting[messageID]
	}
	switch body := event.Body.(type) {
	case *protocol.TurnAdmitted:
		s.taken = take(body.UserMessageID)
	case *protocol.SteeringMessage:
		s.taken = append(s.taken, take(body.MessageID)...)
	case *protocol.QueueRetracted:
		for _, entry := range body.Retracted {
			for _, f := range take(entry.MessageID) {
				f.add(runItem{err: retractedFor(body.Reason)})
			}
		}
	}
	_, ended := event.Body.(*protocol.TurnEnded)
	s.taken = slices.DeleteFunc(s.taken, func(f *runFeed) bool {
		if f.add(runItem{event: event, size: sub.stream.feed.lastSize}); f.bytes > feedBytes && !ended {
			f.own = sub.branch()
			s.release()
		}
		return ended || f.own != nil
	})
}

// tellPause tells each run, once for each pause, that its message waits in a paused queue.
func (s *sharedFeed) tellPause(sub *Subscription, event protocol.Event) {
	if sub.seq < sub.snapshot.Seq {
		return
	}
	queue := &sub.snapshot.Queue
	wasPaused := s.paused
	if s.paused = queue.PausedBy != ""; !s.paused {
		return
	}
	entries := queue.Followup
	switch body := event.Body.(type) {
	case *protocol.QueueReordered: // steering may have become a follow-up
	case *protocol.MessageQueued:
		if last := len(entries) - 1; wasPaused && last >= 0 && entries[last].MessageID == body.MessageID {
			entries = entries[last:]
		}
	default:
		if wasPaused {
			return
		}
	}
	if !wasPaused {
		s.pauses++
	}
	for _, entry := range entries {
		for _, f := range s.waiting[entry.MessageID] {
			if f.toldPause != s.pauses {
				f.toldPause = s.pauses
				f.add(runItem{pausedBy: queue.PausedBy, entry: entry})
			}
		}
	}
}

// release counts a run out, and ends the feed with the last.
func (s *sharedFeed) release() {
	if s.members--; s.members > 0 {
		return
	}
	s.stop()
	if s.client.runs[s.sessionID] == s {
		delete(s.client.runs, s.sessionID)
	}
}
