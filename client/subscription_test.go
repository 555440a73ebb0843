package client_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// readTurn reads to the next turn's end, checks that no event is missing or
// repeated, and returns the output.
func readTurn(t *testing.T, sub *client.Subscription) (string, protocol.Turn) {
	t.Helper()
	var text strings.Builder
	seq := sub.Seq()
	for event, err := range sub.Events(hosttest.Context(t)) {
		if seq++; err != nil || event.Seq != seq {
			t.Fatalf("got event %d, %v; want %d", event.Seq, err, seq)
		}
		switch body := event.Body.(type) {
		case *protocol.Output:
			text.Write(body.Bytes())
		case *protocol.TurnEnded:
			return text.String(), body.Turn
		}
	}
	panic("the events ended without an error")
}

func TestASubscriptionResumesAcrossACrash(t *testing.T) {
	for _, remote := range []bool{false, true} {
		h, ctx := hosttest.New(t), hosttest.Context(t)
		opts := h.Options()
		if remote {
			opts.Command = []string{h.Binary, "stdio", "--root", h.Root}
		}
		c := h.Connect(opts)
		session := newSession(t, c)
		sub := hosttest.Must(c.Subscribe(ctx, session, client.After(0)))(t)
		submit(t, c, session, "while echo line; do sleep 0.01; done")
		submit(t, c, session, "echo next")
		for range 10 {
			hosttest.Must(sub.Next(ctx))(t)
		}
		h.Kill()
		if _, turn := readTurn(t, sub); turn.FailureClass != protocol.FailureHostRestarted {
			t.Fatalf("%+v", turn)
		}
		hosttest.Must(c.ResumeQueue(ctx, protocol.QueueResumeInput{SessionID: session}))(t)
		if text, _ := readTurn(t, sub); text != "next\n" {
			t.Fatalf("got %q", text)
		}
		if got, want := sub.Snapshot(), hosttest.Must(c.QuerySession(ctx, session))(t); !reflect.DeepEqual(got, want) {
			t.Fatalf("the fold is\n%+v\nand the host has\n%+v", got, want)
		}
	}
}

func TestASlowReaderHoldsUpNothingAndMissesNothing(t *testing.T) {
	h, ctx := hosttest.Start(t), hosttest.Context(t)
	c := h.Client()
	session := newSession(t, c)
	slow, quick := hosttest.Must(c.Subscribe(ctx, session, nil))(t), hosttest.Must(c.Subscribe(ctx, session, nil))(t)
	const lines = 14_000
	submit(t, c, session, fmt.Sprintf(`awk 'BEGIN { for (i = 0; i < %d; i++) printf "%%0999d\n", i }'`, lines))
	want, _ := readTurn(t, quick)
	if held := slow.Buffered(); len(want) != lines*1000 || int64(held) > (quick.Seq()-slow.Seq())*3/4 {
		t.Fatalf("of %d bytes in %d events, the slow reader holds %d", len(want), quick.Seq()-slow.Seq(), held)
	}
	if got, _ := readTurn(t, slow); got != want {
		t.Fatalf("the slow reader got %d other bytes", len(got))
	}
}

func TestHowASubscriptionEnds(t *testing.T) {
	h, ctx := hosttest.Start(t), hosttest.Context(t)
	c := h.Client()
	session := newSession(t, c)
	closed, removed := hosttest.Must(c.Subscribe(ctx, session, nil))(t), hosttest.Must(c.Subscribe(ctx, session, nil))(t)
	over, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := removed.Next(over); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	next := background(func() (protocol.Event, error) { return closed.Next(ctx) })
	closed.Close()
	if _, err := next(); !errors.Is(err, client.ErrClosed) {
		t.Fatal(err)
	}
	if err := c.RemoveSession(ctx, session); err != nil {
		t.Fatal(err)
	}
	var last error
	for _, last = range removed.Events(ctx) {
		continue
	}
	if _, again := c.Subscribe(ctx, session, nil); !errors.Is(last, protocol.ErrNotFound) || !errors.Is(again, protocol.ErrNotFound) {
		t.Fatalf("got %v and %v", last, again)
	}
}

func TestTheSessionListStaysCurrent(t *testing.T) {
	h, ctx := hosttest.Start(t), hosttest.Context(t)
	c := h.Client()
	first := newSession(t, c)
	list := hosttest.Must(c.SubscribeSessions(ctx))(t)
	until := func(want ...string) (reset bool) {
		t.Helper()
		for {
			var got []string
			for _, summary := range list.Sessions() {
				got = append(got, summary.Session.SessionID)
			}
			if reflect.DeepEqual(got, want) {
				return reset
			}
			reset = hosttest.Must(list.Next(ctx))(t).Reset || reset
		}
	}
	second := newSession(t, c)
	until(first, second)
	h.Kill()
	h.Start()
	if err := c.RemoveSession(ctx, first); err != nil {
		t.Fatal(err)
	}
	if !until(second) {
		t.Error("no reset after the reconnect")
	}
	if err := c.RemoveSession(ctx, second); err != nil {
		t.Fatal(err)
	}
	until()
}
