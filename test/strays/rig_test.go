// Package strays_test checks, against the built binary, what children are given and that none is left behind.
package strays_test

import (
	"crypto/rand"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// forever is a grace or a budget, in milliseconds, that no test outlasts.
const forever int64 = 3_600_000

// session is a shell session with a directory of its own.
type session struct {
	t       *testing.T
	c       *client.Client
	id, cwd string
}

func newSession(t *testing.T, h *hosttest.Host, graceMs int64, hooks ...protocol.Hook) session {
	t.Helper()
	c, cwd := h.Client(), hosttest.TempDir(t)
	input := protocol.SessionCreateInput{Cwd: cwd, StopGraceMs: &graceMs, Hooks: hooks, HookBudgetMs: new(forever)}
	return session{t, c, hosttest.Must(c.CreateSession(hosttest.Context(t), input))(t).SessionID, cwd}
}

func (s session) start(text string) protocol.Turn {
	s.t.Helper()
	input := protocol.TurnStartInput{SessionID: s.id, TurnID: rand.Text(), Content: protocol.Content{Text: text}}
	return hosttest.Must(s.c.StartTurn(hosttest.Context(s.t), input))(s.t)
}

// ends waits for the turn, which must fail in that way, or complete if the way is empty.
func (s session) ends(turn protocol.Turn, failure protocol.FailureClass) {
	s.t.Helper()
	got := hosttest.Must(s.c.WaitTurn(hosttest.Context(s.t), s.id, turn.TurnID))(s.t)
	if got.FailureClass != failure || failure == "" && got.Status != protocol.StatusCompleted {
		s.t.Fatalf("the turn ended as %s, %q: %s; want the failure %q", got.Status, got.FailureClass, got.Message, failure)
	}
}

// on returns the session with a client of the host that lives now.
func (s session) on(h *hosttest.Host) session {
	s.c = h.Client()
	return s
}

func hook(name string, phase protocol.HookPhase, script string) protocol.Hook {
	return protocol.Hook{Name: name, On: []protocol.HookPhase{phase}, Command: []string{"sh", "-c", script}}
}
