package client_test

import (
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestANewerBinaryTakesOverAndAnOlderNeverDoes(t *testing.T) {
	h := hosttest.New(t)
	older := client.Options{Root: h.Root, Binary: h.Binary}
	newer := client.Options{Root: h.Root, Binary: hosttest.BinaryAt(t, "10.0.0")}
	ctx, c := hosttest.Context(t), h.Connect(older)
	session, first := newSession(t, c), c.Host()
	sub := hosttest.Must(c.Subscribe(ctx, session, nil))(t)
	_, gate := runningTurn(t, c, session)
	submit(t, c, session, "echo before")

	for _, passive := range []client.Options{
		{Root: h.Root, Binary: newer.Binary, NoUpdate: true},
		{Root: h.Root, Binary: newer.Binary, NoSpawn: true},
		{Command: []string{newer.Binary, "stdio", "--root", h.Root}, Binary: newer.Binary},
	} {
		if hosttest.Must(h.Connect(passive).Status(ctx))(t).Restarting {
			t.Fatalf("%+v asked for an update", passive)
		}
	}
	updater := h.Connect(newer)
	if status := hosttest.Must(updater.Status(ctx))(t); !status.Restarting || status.HostEpoch != first.HostEpoch {
		t.Fatalf("during the turn: %+v", status)
	}
	submit(t, updater, session, "echo during")
	// This needs a host that starts turns, so it waits for the new one.
	other := newSession(t, c)
	start := background(func() (protocol.Turn, error) {
		return c.StartTurn(ctx, protocol.TurnStartInput{SessionID: other, Content: protocol.Content{Text: "true"}})
	})
	gate.Open()

	for _, want := range []string{"", "before\n", "during\n"} {
		if text, turn := readTurn(t, sub); text != want || turn.Status != protocol.StatusCompleted {
			t.Fatalf("got %q and %+v; want %q", text, turn, want)
		}
	}
	hosttest.Must(start())(t)
	for _, user := range []*client.Client{c, updater, h.Connect(older)} {
		status := hosttest.Must(user.Status(ctx))(t)
		if status.Version != "10.0.0" || status.Restarting || status.HostEpoch == first.HostEpoch || hosttest.Must(user.Update(ctx))(t) {
			t.Fatalf("afterwards: %+v", status)
		}
	}
}
