package server

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
)

// staysAt waits for a count of requests, and then has another client show that the server is not merely slow.
func (r *rig) staysAt(handled int64) {
	r.t.Helper()
	eventually(r.t, "the requests to be read", func() bool { return r.handled.Load() >= handled })
	other := r.greeted()
	defer other.Close()
	for range 20 {
		other.ask(1, "fill", 1)
		other.wantFill(1)
	}
	if got := r.handled.Load() - 20; got != handled {
		r.t.Fatalf("%d requests were read, want %d", got, handled)
	}
}

func TestReadingStopsAtTheLimitInFlightAndGoesOnWhenTheInputEnds(t *testing.T) {
	r := newRig(t)
	p := r.greeted()
	p.ask(protocol.MaxInFlight+5, "wait", nil)
	p.ask(1, "fill", 3)
	r.staysAt(protocol.MaxInFlight)
	_ = p.CloseWrite()
	p.wantFill(3)
	p.wantEnd()
}

func TestReadingStopsWhileLargeAnswersAreUnread(t *testing.T) {
	r := newRig(t, func(s *Server) { s.spools.maxMemory = 0 })
	p := r.greeted()
	p.ask(10, "fill", 2*maxBacklog)
	r.staysAt(2) // one is being written, and one is the backlog
	for range 10 {
		p.wantFill(2 * maxBacklog)
	}
}

func TestTheRequestsOfAPeerThatHasGoneAreCarriedOut(t *testing.T) {
	r := newRig(t)
	p := r.greeted()
	p.ask(1, "feed", nil)
	p.ask(10, "fill", 2*maxBacklog)
	p.Close()
	eventually(t, "every request", func() bool { return r.handled.Load() == 11 })
}

func TestAFullSpoolClosesTheStalledAndServesTheRest(t *testing.T) {
	r := newRig(t, func(s *Server) { s.spools.maxMemory, s.spools.maxDisk = 0, 7<<20 })
	stalled, slow, prompt := r.greeted(), r.greeted(), r.greeted()
	stalled.ask(1, "fill", 6<<20)
	eventually(t, "the answer to be spooled", func() bool {
		r.spools.mu.Lock()
		defer r.spools.mu.Unlock()
		return r.spools.disk > 5<<20
	})
	slow.ask(1, "feed", nil)
	next[*protocol.Response](slow)

	prompt.ask(1, "fill", 4<<20)
	prompt.wantFill(4 << 20)
	if _, err := stalled.frames.Next(); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the stalled peer: %v", err)
	}
	for want := range 20_000 {
		if got := next[*protocol.SummaryFrame](slow).SessionID; got != fmt.Sprint(want) {
			t.Fatalf("the slow subscriber got %s for %d", got, want)
		}
	}
}

func TestSubscriptionsAreLimitedEachAndTogether(t *testing.T) {
	r := newRig(t)
	open := func() (opened int) {
		for p := r.greeted(); opened <= protocol.MaxSubscriptions; opened += strictFeeds {
			p.ask(strictFeeds, "idle", nil)
			for i := range strictFeeds {
				if response := next[*protocol.Response](p); !response.OK && errors.Is(response.Error, protocol.ErrLimitExceeded) {
					return opened + i
				}
			}
		}
		return opened
	}
	for total := 0; total < busyFeeds; total += protocol.MaxSubscriptions {
		if opened := open(); opened != protocol.MaxSubscriptions {
			t.Fatalf("%d were opened", opened)
		}
	}
	if opened := open(); opened != strictFeeds {
		t.Errorf("%d were opened on a busy host", opened)
	}
}
