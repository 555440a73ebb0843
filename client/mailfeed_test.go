package client_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestMailFlowsAcrossACrashAndAtTheReadersPace(t *testing.T) {
	h, ctx := hosttest.New(t), hosttest.Context(t)
	c := h.Connect(h.Options())
	for _, name := range []string{"writer", "reader"} {
		hosttest.Must(c.CreateSession(ctx, protocol.SessionCreateInput{Name: name, Backend: &protocol.Backend{Kind: protocol.BackendExternal}}))(t)
	}
	send := func(id string, size int) {
		t.Helper()
		hosttest.Must(c.SendMail(ctx, protocol.MailSendInput{MailID: id, From: "writer", To: "reader", Body: strings.Repeat("x", size)}))(t)
	}
	send("early", 1)
	feed := hosttest.Must(c.SubscribeMail(ctx, "reader"))(t)
	expect := func(id string) {
		t.Helper()
		if got := hosttest.Must(feed.Next(ctx))(t).MailID; got != id {
			t.Fatalf("got %s, want %s", got, id)
		}
	}
	expect("early")
	send("unread", 1)
	expect("unread")
	if err := c.AckMail(ctx, "reader", "early"); err != nil {
		t.Fatal(err)
	}
	h.Kill()
	expect("unread")

	// More than the feed holds, and none of it acknowledged.
	for i := range 7 {
		send(fmt.Sprint("large-", i), 1<<20)
	}
	for i := range 7 {
		expect(fmt.Sprint("large-", i))
	}

	full := hosttest.Must(c.SubscribeMail(ctx, "reader"))(t)
	full.Close()
	if _, err := full.Next(ctx); !errors.Is(err, client.ErrClosed) {
		t.Fatal(err)
	}
	hosttest.Eventually(t, "a closed feed's connection to end", func() bool { return hosttest.Must(c.Status(ctx))(t).Connections == 2 })
	if err := c.Shutdown(ctx); err != nil {
		t.Fatal(err)
	}
	if _, err := feed.Next(ctx); !errors.Is(err, protocol.ErrHostDraining) || h.Status().Live {
		t.Fatalf("after a shutdown: %v, %+v", err, h.Status())
	}
}
