// Package hub tests mail, channels, tasks and subagents on a real host.
package hub

import (
	"errors"
	"testing"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// rig is a host and one plain connection, which retries nothing.
type rig struct {
	*hosttest.Host
	t    testing.TB
	wire *hosttest.Wire
}

func start(t testing.TB, args ...string) *rig {
	h := hosttest.Start(t, args...)
	return &rig{h, t, h.Wire()}
}

// again starts the next host, after a Kill or a Stop.
func (r *rig) again() {
	r.Start()
	r.wire = r.Wire()
}

// try fills in an id and the epoch, if they are missing.
func try[I, R any](r *rig, op protocol.Op[I, R], in I) (R, error) {
	if id := op.ID(&in); id != nil && *id == "" {
		*id = uuid.NewString()
	}
	if m, ok := any(&in).(protocol.Mutator); ok && *m.Epoch() == "" {
		*m.Epoch() = r.wire.Accepted.HostEpoch
	}
	return hosttest.Call(r.wire, op, in)
}

func do[I, R any](r *rig, op protocol.Op[I, R], in I) R {
	r.t.Helper()
	return hosttest.Must(try(r, op, in))(r.t)
}

func refused[I, R any](r *rig, code protocol.Code, op protocol.Op[I, R], in I) protocol.Error {
	r.t.Helper()
	_, err := try(r, op, in)
	if !errors.Is(err, code) {
		r.t.Fatalf("%s got %v, want %s", op.Name, err, code)
	}
	return *protocol.AsError(err)
}

func (r *rig) agent(name string, kind protocol.BackendKind, command ...string) string {
	in := protocol.SessionCreateInput{Name: name, Backend: &protocol.Backend{Kind: kind, Command: command}, OnFailure: protocol.OnFailureContinue}
	return do(r, protocol.OpSessionCreate, in).SessionID
}

func (r *rig) person(name string) string { return r.agent(name, protocol.BackendExternal) }

func (r *rig) send(from, to, body string) string {
	r.t.Helper()
	return do(r, protocol.OpMailSend, protocol.MailSendInput{From: from, To: to, Body: body}).MailID
}

func (r *rig) unread(agent string) []protocol.Mail {
	r.t.Helper()
	return do(r, protocol.OpMailCheck, protocol.MailCheckInput{Agent: agent}).Messages
}

// take waits for an agent's only mail, and acknowledges it.
func (r *rig) take(agent string) protocol.Mail {
	r.t.Helper()
	mails := do(r, protocol.OpMailCheck, protocol.MailCheckInput{Agent: agent, WaitMs: hosttest.Patience.Milliseconds()}).Messages
	if len(mails) != 1 {
		r.t.Fatalf("%s has the mails %+v, want one", agent, mails)
	}
	do(r, protocol.OpMailAck, protocol.MailAckInput{Agent: agent, MailIDs: []string{mails[0].MailID}})
	return mails[0]
}

func (r *rig) pause(sessionID string) {
	do(r, protocol.OpQueuePause, protocol.QueuePauseInput{SessionID: sessionID})
}

func (r *rig) queue(sessionID string) []protocol.Entry {
	return do(r, protocol.OpSessionQuery, protocol.SessionQueryInput{SessionID: sessionID}).Queue.Followup
}

func (r *rig) remove(sessionID string) {
	do(r, protocol.OpSessionRemove, protocol.SessionInput{SessionID: sessionID})
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
