package client_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func awaitQueued(t *testing.T, c *client.Client, session string, count int) {
	t.Helper()
	hosttest.Eventually(t, "the messages are queued", func() bool {
		return len(hosttest.Must(c.QuerySession(hosttest.Context(t), session))(t).Queue.Followup) == count
	})
}

func TestConcurrentRunsAreSentEachEventOnce(t *testing.T) {
	h, ctx := hosttest.Start(t), hosttest.Context(t)
	direct, wire := h.Client(), filepath.Join(hosttest.TempDir(t), "wire")
	c := h.Connect(client.Options{Command: []string{"sh", "-c", `"$0" stdio --root "$1" | tee "$2"`, h.Binary, h.Root, wire}})
	session := hosttest.Must(direct.CreateSession(ctx, protocol.SessionCreateInput{Name: "shared"}))(t).SessionID
	_, gate := runningTurn(t, direct, session)
	var runs []func() (string, error)
	for n := range 30 {
		runs = append(runs, background(func() (string, error) {
			var out strings.Builder
			_, err := c.Run(ctx, "shared", fmt.Sprintf("printf 'number-%%s' %d", n), &out)
			return out.String(), err
		}))
	}
	awaitQueued(t, direct, session, len(runs))
	gate.Open()
	for n, run := range runs {
		if got := hosttest.Must(run())(t); got != fmt.Sprint("number-", n) {
			t.Errorf("run %d printed %q", n, got)
		}
	}
	hosttest.Must(c.Status(ctx))(t) // tee has written all that came before its answer
	sent := hosttest.Must(os.ReadFile(wire))(t)
	for n := 10; n < len(runs); n++ {
		if count := bytes.Count(sent, fmt.Append(nil, "number-", n)); count != 1 {
			t.Errorf("the output of run %d was sent %d times", n, count)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestAStalledRunHoldsUpNoOtherAndLosesNothing(t *testing.T) {
	const lines = 1_500_000 // several times what is held for it
	for _, shutDown := range []bool{false, true} {
		h, ctx := hosttest.Start(t), hosttest.Context(t)
		c := h.Client()
		stalled, goOn := make(chan struct{}), make(chan struct{})
		var got, want, second bytes.Buffer
		first := background(func() (protocol.Turn, error) {
			return c.Run(ctx, "shared", fmt.Sprintf("seq -f %%.0f %d", lines), writerFunc(func(data []byte) (int, error) {
				if got.Len() == 0 {
					close(stalled)
					<-goOn
				}
				return got.Write(data)
			}))
		})
		<-stalled
		if hosttest.Must(c.Run(ctx, "shared", "echo second", &second))(t); second.String() != "second\n" {
			t.Fatalf("the second run printed %.40q", second.String())
		}
		if shutDown {
			if err := c.Shutdown(ctx); err != nil {
				t.Fatal(err)
			}
		}
		close(goOn)
		for n := 1; n <= lines; n++ {
			fmt.Fprintln(&want, n)
		}
		_, err := first()
		if shutDown && (!errors.Is(err, protocol.ErrHostDraining) || h.Status().Live) {
			t.Errorf("after a shutdown: %v, %+v", err, h.Status())
		} else if !shutDown && (err != nil || !bytes.Equal(got.Bytes(), want.Bytes())) {
			t.Errorf("%d of %d bytes, %v", got.Len(), want.Len(), err)
		}
	}
}

func TestRunsThatWaitTogetherEndApart(t *testing.T) {
	h, ctx := hosttest.Start(t), hosttest.Context(t)
	c := h.Client()
	session := newSession(t, c)
	_, gate := runningTurn(t, c, session)
	told := make(chan protocol.Entry, 10)
	start := func(ctx context.Context, text string, queued int) func() (protocol.Turn, error) {
		defer awaitQueued(t, c, session, queued)
		return background(func() (protocol.Turn, error) {
			return c.RunMessageWith(ctx, message(session, text), client.RunOptions{OnPause: func(_ protocol.PausedBy, entry protocol.Entry) error {
				told <- entry
				return nil
			}})
		})
	}
	leaving, leave := context.WithCancel(ctx)
	opener, retracted := start(leaving, "true", 1), start(ctx, "echo never", 2)
	leave()
	if _, err := opener(); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	hosttest.Must(c.PauseQueue(ctx, protocol.QueuePauseInput{SessionID: session}))(t)
	entry := <-told
	late := start(ctx, "exit 7", 3)
	if got := (<-told).Content.Text; entry.Content.Text != "echo never" || got != "exit 7" {
		t.Fatalf("told of %q and %q", entry.Content.Text, got)
	}
	hosttest.Must(c.RetractEntries(ctx, protocol.QueueRetractInput{SessionID: session, EntryIDs: []string{entry.EntryID}}))(t)
	if _, err := retracted(); !errors.Is(err, client.ErrRetracted) {
		t.Fatal(err)
	}
	hosttest.Must(c.ResumeQueue(ctx, protocol.QueueResumeInput{SessionID: session}))(t)
	gate.Open()
	if turn := hosttest.Must(late())(t); *turn.ExitCode != 7 || len(told) > 0 {
		t.Fatalf("%+v, and told %d times more", turn, len(told))
	}
}

func TestRunsOfOneNewMessageAllSeeItsTurn(t *testing.T) {
	h, ctx := hosttest.Start(t), hosttest.Context(t)
	clients := []*client.Client{h.Client(), h.Client(), h.Client(), h.Client()}
	session := hosttest.Must(clients[0].CreateSession(ctx, protocol.SessionCreateInput{}))(t).SessionID
	for round := range 60 {
		message := protocol.SubmitInput{SessionID: session, MessageID: fmt.Sprint("m", round), Content: protocol.Content{Text: "true"}}
		var runs []func() (protocol.Turn, error)
		for n, c := range clients {
			runs = append(runs, background(func() (protocol.Turn, error) {
				for range n * (round % 6) { // so that some look just before the first one's message is on disk
					_, _ = c.Status(ctx)
				}
				return c.RunMessage(ctx, message, nil)
			}))
		}
		for _, run := range runs {
			if turn := hosttest.Must(run())(t); turn.Status != protocol.StatusCompleted {
				t.Fatalf("round %d: %+v", round, turn)
			}
		}
	}
}
