// Package agenttest drives one acp session of a real host, whether its agent is scripted or real.
package agenttest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// Session is a session and a client of its host. Its methods fail T on any error.
type Session struct {
	T       *testing.T
	Host    *hosttest.Host
	Client  *client.Client
	ID, Cwd string
}

// Create makes a session, in a new directory unless the input names one.
func Create(t *testing.T, host *hosttest.Host, input protocol.SessionCreateInput) *Session {
	t.Helper()
	if input.Cwd == "" {
		input.Cwd = hosttest.TempDir(t)
	}
	c := host.Client()
	created := hosttest.Must(c.CreateSession(hosttest.Context(t), input))(t)
	return &Session{T: t, Host: host, Client: c, ID: created.SessionID, Cwd: created.Cwd}
}

// In returns the same session for a subtest.
func (s Session) In(t *testing.T) *Session {
	s.T = t
	return &s
}

// Begin starts a turn.
func (s *Session) Begin(text string) protocol.Turn {
	s.T.Helper()
	input := protocol.TurnStartInput{SessionID: s.ID, TurnID: uuid.NewString(), Content: protocol.Content{Text: text}}
	return hosttest.Must(s.Client.StartTurn(hosttest.Context(s.T), input))(s.T)
}

// Wait returns a turn once it has ended.
func (s *Session) Wait(turn protocol.Turn) protocol.Turn {
	s.T.Helper()
	return hosttest.Must(s.Client.WaitTurn(hosttest.Context(s.T), s.ID, turn.TurnID))(s.T)
}

// Reply waits for a turn, which must complete, and returns the agent's answer.
func (s *Session) Reply(turn protocol.Turn) string {
	s.T.Helper()
	if ended := s.Wait(turn); ended.Status != protocol.StatusCompleted {
		s.T.Fatalf("the turn ended as %+v", ended)
	}
	return s.Output(turn, protocol.StreamMessage)
}

// Do is Begin and Reply.
func (s *Session) Do(text string) string {
	s.T.Helper()
	return s.Reply(s.Begin(text))
}

// Stop cancels a turn, and returns it ended.
func (s *Session) Stop(turn protocol.Turn) protocol.Turn {
	s.T.Helper()
	input := protocol.TurnStopInput{SessionID: s.ID, TurnID: turn.TurnID, RunID: turn.RunID}
	return hosttest.Must(s.Client.StopTurn(hosttest.Context(s.T), input))(s.T)
}

// Park returns once the agent is gone.
func (s *Session) Park() {
	s.T.Helper()
	hosttest.Must(s.Client.ParkSession(hosttest.Context(s.T), s.ID))(s.T)
}

// Revive returns the host's refusal, if any.
func (s *Session) Revive(fresh bool) error {
	_, err := s.Client.ReviveSession(hosttest.Context(s.T), protocol.SessionReviveInput{SessionID: s.ID, Fresh: fresh})
	return err
}

// Update changes the options that the input names.
func (s *Session) Update(input protocol.SessionUpdateInput) {
	s.T.Helper()
	input.SessionID = s.ID
	hosttest.Must(s.Client.UpdateSession(hosttest.Context(s.T), input))(s.T)
}

// Snapshot is the session as it is now.
func (s *Session) Snapshot() protocol.Snapshot {
	s.T.Helper()
	return hosttest.Must(s.Client.QuerySession(hosttest.Context(s.T), s.ID))(s.T)
}

// Question waits until the running turn asks for permission.
func (s *Session) Question() protocol.Interaction {
	s.T.Helper()
	var now protocol.Snapshot
	hosttest.Eventually(s.T, "a request for permission", func() bool {
		now = s.Snapshot()
		return len(now.Interactions) > 0 || now.Turn != nil && now.Turn.Status.Ended()
	})
	if now.Turn.Status != protocol.StatusWaitingForUser {
		s.T.Fatalf("the turn is %+v, and said %q", *now.Turn, s.Output(*now.Turn, protocol.StreamMessage))
	}
	return now.Interactions[0]
}

// Answer chooses a question's option of a kind from a new connection, and returns the host's refusal, if any.
func (s *Session) Answer(question protocol.Interaction, kind string) error {
	s.T.Helper()
	option, ok := question.Option(kind)
	if !ok {
		s.T.Fatalf("no option is %s among %+v", kind, question.Options)
	}
	other := s.Host.Client()
	defer other.Close()
	input := protocol.InteractionAnswerInput{SessionID: s.ID, InteractionID: question.InteractionID, OptionID: option.OptionID}
	return other.AnswerInteraction(hosttest.Context(s.T), input)
}

// Events returns the bodies of the ledger's events of one type.
func Events[B protocol.EventBody](s *Session) (bodies []B) {
	s.T.Helper()
	for input := (protocol.SessionEventsInput{SessionID: s.ID}); ; {
		page := hosttest.Must(s.Client.ListEvents(hosttest.Context(s.T), input))(s.T)
		for _, event := range page.Events {
			if body, ok := event.Body.(B); ok {
				bodies = append(bodies, body)
			}
			input.AfterSeq = event.Seq
		}
		if !page.More {
			return bodies
		}
	}
}

// Output is what a turn has said on a stream so far.
func (s *Session) Output(turn protocol.Turn, stream string) string {
	s.T.Helper()
	var text strings.Builder
	for _, output := range Events[*protocol.Output](s) {
		if output.TurnID == turn.TurnID && output.Stream == stream {
			text.Write(output.Bytes())
		}
	}
	return text.String()
}

// Has reports whether a file is in the session's directory.
func (s *Session) Has(name string) bool {
	_, err := os.Stat(filepath.Join(s.Cwd, name))
	return err == nil
}

// Equal fails the test unless got is want.
func Equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %.500s, want %.500s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// Contains fails the test unless the text has all the words.
func Contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%.2000q lacks %q", text, word)
		}
	}
}
