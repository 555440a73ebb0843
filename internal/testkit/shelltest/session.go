// Package shelltest drives shell sessions of a real host, for the end-to-end tests.
package shelltest

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// Session has a client and a working directory of its own. Its methods fail the test on a refusal.
type Session struct {
	ID, Cwd string
	// Dir is the session's place in the root.
	Dir    string
	Client *client.Client

	t testing.TB
}

// New creates a session. Each option may change the input.
func New(t testing.TB, h *hosttest.Host, options ...func(*protocol.SessionCreateInput)) *Session {
	t.Helper()
	input := protocol.SessionCreateInput{Cwd: hosttest.TempDir(t)}
	for _, option := range options {
		option(&input)
	}
	c := h.Client()
	id := hosttest.Must(c.CreateSession(hosttest.Context(t), input))(t).SessionID
	return &Session{ID: id, Cwd: input.Cwd, Dir: filepath.Join(h.Root, "sessions", id), Client: c, t: t}
}

// In returns the session as another test finds it in another root, with no client yet.
func (s *Session) In(t testing.TB, h *hosttest.Host) *Session {
	return &Session{ID: s.ID, Cwd: s.Cwd, Dir: filepath.Join(h.Root, "sessions", s.ID), t: t}
}

// Steerable is an option of New.
func Steerable(in *protocol.SessionCreateInput) {
	in.Backend = &protocol.Backend{Kind: protocol.BackendShell, Steerable: true}
}

// Do performs an operation with the session's client.
func Do[I, R any](s *Session, op protocol.Op[I, R], input I) R {
	s.t.Helper()
	return hosttest.Must(client.Do(hosttest.Context(s.t), s.Client, op, input))(s.t)
}

// Message is the input of a follow-up.
func (s *Session) Message(id, text string) protocol.SubmitInput {
	return protocol.SubmitInput{SessionID: s.ID, MessageID: id, Content: protocol.Content{Text: text}, Placement: protocol.NextTurn}
}

// Submit sends a follow-up.
func (s *Session) Submit(id, text string) protocol.SubmitResult {
	s.t.Helper()
	return Do(s, protocol.OpSubmit, s.Message(id, text))
}

// Start starts a turn.
func (s *Session) Start(text string) protocol.Turn {
	s.t.Helper()
	return Do(s, protocol.OpTurnStart, protocol.TurnStartInput{SessionID: s.ID, TurnID: rand.Text(), Content: protocol.Content{Text: text}}).Turn
}

// Wait returns a turn once it has ended.
func (s *Session) Wait(turnID string) protocol.Turn {
	s.t.Helper()
	return Do(s, protocol.OpTurnWait, protocol.TurnInput{SessionID: s.ID, TurnID: turnID})
}

// Run runs a turn, which must complete.
func (s *Session) Run(text string) protocol.Turn {
	s.t.Helper()
	turn := s.Wait(s.Start(text).TurnID)
	if turn.Status != protocol.StatusCompleted {
		s.t.Fatalf("%q ended as %+v", text, turn)
	}
	return turn
}

// Hold starts a turn, and returns once it waits at the gate. It then runs the rest.
func (s *Session) Hold(rest string) (protocol.Turn, hosttest.Gate) {
	s.t.Helper()
	gate := hosttest.NewGate(s.t)
	turn := s.Start(gate.Script() + "\n" + rest)
	gate.AwaitReached()
	return turn, gate
}

// Pause pauses the queue.
func (s *Session) Pause() {
	s.t.Helper()
	Do(s, protocol.OpQueuePause, protocol.QueuePauseInput{SessionID: s.ID})
}

// Resume resumes the queue.
func (s *Session) Resume() {
	s.t.Helper()
	Do(s, protocol.OpQueueResume, protocol.QueueResumeInput{SessionID: s.ID})
}

// Snapshot is session.query.
func (s *Session) Snapshot() protocol.Snapshot {
	s.t.Helper()
	return Do(s, protocol.OpSessionQuery, protocol.SessionQueryInput{SessionID: s.ID})
}

// Where is the state of a message.
func (s *Session) Where(messageID string) protocol.MessageState {
	s.t.Helper()
	return Do(s, protocol.OpMessageQuery, protocol.MessageQueryInput{SessionID: s.ID, MessageID: messageID}).State
}

// Drain waits until no turn is on and no message waits.
func (s *Session) Drain() {
	s.t.Helper()
	hosttest.Eventually(s.t, "the queue to drain", func() bool {
		snapshot := s.Snapshot()
		return snapshot.Queue.Len() == 0 && snapshot.Session.State == protocol.StateIdle
	})
}

// Events returns the whole ledger.
func (s *Session) Events() (events []protocol.Event) {
	s.t.Helper()
	for more := true; more; {
		page := Do(s, protocol.OpSessionEvents, protocol.SessionEventsInput{SessionID: s.ID, AfterSeq: int64(len(events))})
		events, more = append(events, page.Events...), page.More
	}
	return events
}

// Output returns all that a turn printed.
func (s *Session) Output(turnID string) string {
	s.t.Helper()
	var text strings.Builder
	for _, output := range Bodies[*protocol.Output](s.Events()) {
		if output.TurnID == turnID {
			text.Write(output.Bytes())
		}
	}
	return text.String()
}

// Words returns the words of a file in the working directory; none if it is missing.
func (s *Session) Words(name string) []string {
	data, _ := os.ReadFile(filepath.Join(s.Cwd, name))
	return strings.Fields(string(data))
}

// Bodies picks the events of one type.
func Bodies[B protocol.EventBody](events []protocol.Event) (bodies []B) {
	for _, event := range events {
		if body, ok := event.Body.(B); ok {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// MessageIDs lists the messages of some entries.
func MessageIDs(entries []protocol.Entry) (ids []string) {
	for _, entry := range entries {
		ids = append(ids, entry.MessageID)
	}
	return ids
}

// Equal ends the test unless two values are alike. A nil list is an empty one.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%.4000s", what, diff)
	}
}

// Refused ends the test unless err has the code, and a message with all the words.
func Refused(t testing.TB, err error, code protocol.Code, words ...string) protocol.Error {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
	for _, word := range words {
		if !strings.Contains(protocol.AsError(err).Message, word) {
			t.Fatalf("%v does not mention %q", err, word)
		}
	}
	return *protocol.AsError(err)
}

// Err drops a call's result.
func Err[T any](_ T, err error) error { return err }
