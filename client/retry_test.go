package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
	"github.com/runtimehost/runtime-host/transport"
)

// script is a host that gives the listed answers in turn, for the moments at
// which a real one can't be made to fail. Its epochs are e1, e2, … An answer is
// "ok", "crash", "drop" (the link, not the host), "silence", "unknown",
// "recorded", or an error code; one that ends in "+crash" does both.
type script struct {
	mu      sync.Mutex
	answers []string
	epoch   int
	seen    []seenRequest
}

type seenRequest struct {
	Host      string `json:"host"`
	Origin    string `json:"originHostEpoch,omitzero"`
	MessageID string `json:"messageId,omitzero"`
	Placement string `json:"placement,omitzero"`
}

func scripted(t *testing.T, answers ...string) (*script, *client.Client) {
	root := hosttest.TempDir(t)
	owner := hosttest.Must(rootauth.Acquire(root))(t)
	t.Cleanup(func() { _ = owner.Release() })
	listener, s := hosttest.Must(owner.Listen())(t), &script{answers: answers, epoch: 1}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.serve(conn)
		}
	}()
	c := hosttest.Must(client.Connect(hosttest.Context(t), client.Options{Root: root, NoSpawn: true}))(t)
	t.Cleanup(func() { c.Close() })
	return s, c
}

func (s *script) serve(conn net.Conn) {
	defer conn.Close()
	send := func(frame protocol.Frame) {
		body, _ := protocol.AppendFrame(nil, frame)
		_ = transport.WriteFrame(conn, body)
	}
	epoch := fmt.Sprint("e", s.epoch)
	for frames := transport.NewReader(conn, protocol.MaxFrameBytes); ; {
		body, err := frames.Next()
		if err != nil {
			return
		}
		frame, _ := protocol.DecodeClientFrame(body)
		request, ok := frame.(*protocol.Request)
		if !ok {
			_ = transport.WriteFrame(conn, []byte("\x81\xa4kind\xa6future"))
			send(&protocol.Accepted{HostEpoch: epoch})
			continue
		}
		seen, answer := seenRequest{Host: epoch}, "silence"
		_ = request.Input.(protocol.Raw).Decode(&seen)
		s.mu.Lock()
		if s.seen = append(s.seen, seen); len(s.answers) > 0 {
			answer, s.answers = s.answers[0], s.answers[1:]
		}
		s.mu.Unlock()
		switch word := strings.TrimSuffix(answer, "+crash"); word {
		case "crash", "drop", "silence":
		case "ok":
			send(&protocol.Response{RequestID: request.RequestID, OK: true, Result: protocol.Empty{}})
		case "unknown", "recorded":
			send(&protocol.Response{RequestID: request.RequestID, Error: &protocol.Error{Code: protocol.ErrOutcomeUnknown, Recorded: new(word == "recorded")}})
		default:
			send(&protocol.Response{RequestID: request.RequestID, Error: &protocol.Error{Code: protocol.Code(word), Restarting: true}})
		}
		if strings.HasSuffix(answer, "crash") {
			s.epoch++
			return
		} else if answer == "drop" {
			return
		}
	}
}

// tries lists each request as "its origin>the host that got it".
func (s *script) tries() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var tries []string
	for _, r := range s.seen {
		tries = append(tries, r.Origin+">"+r.Host)
	}
	return strings.Join(tries, " ")
}

func TestRetriesFollowTheEpochTable(t *testing.T) {
	for _, c := range []struct {
		answers, given, tries string
		want                  error
	}{
		{"drop ok", "", "e1>e1 e1>e1", nil},
		{"crash ok", "", "e1>e1 e1>e2", nil},
		{"crash crash unknown ok", "", "e1>e1 e1>e2 e1>e3 e3>e3", nil},
		{"crash unknown crash recorded", "", "e1>e1 e1>e2 e2>e2 e2>e3", protocol.ErrOutcomeUnknown},
		{"unknown", "old", "old>e1", protocol.ErrOutcomeUnknown},
		{"host_draining+crash ok", "", "e1>e1 e2>e2", nil},
		{"crash host_draining+crash ok", "", "e1>e1 e1>e2 e1>e3", nil},
		{"storage_failed crash ok", "", "e1>e1 e1>e1 e1>e2", nil},
		{"storage_failed storage_failed storage_failed", "", "e1>e1 e1>e1 e1>e1", protocol.ErrStorageFailed},
		{"operation_conflict", "", "e1>e1", protocol.ErrOperationConflict},
	} {
		t.Run(c.answers, func(t *testing.T) {
			for _, raw := range []bool{false, true} {
				s, conn := scripted(t, strings.Fields(c.answers)...)
				input := protocol.SubmitInput{Origin: protocol.Origin{OriginHostEpoch: c.given}}
				var err error
				if raw {
					_, err = conn.Call(hosttest.Context(t), protocol.OpSubmit.Name, hosttest.Must(json.Marshal(input.Origin))(t))
				} else {
					_, err = conn.Submit(hosttest.Context(t), input)
				}
				if got := s.tries(); !errors.Is(err, c.want) || got != c.tries {
					t.Fatalf("raw %v: got %v after %s; want %v after %s", raw, err, got, c.want, c.tries)
				}
				first := s.seen[0]
				if first.MessageID == "" || !raw && first.Placement != "next_turn" ||
					slices.ContainsFunc(s.seen, func(r seenRequest) bool { return r.MessageID != first.MessageID }) {
					t.Fatalf("raw %v: %+v", raw, s.seen)
				}
			}
		})
	}
}

func TestWhatIsNeverSentToASuccessor(t *testing.T) {
	ctx := hosttest.Context(t)
	for name, c := range map[string]struct {
		call func(*client.Client) error
		want error
	}{
		"shutdown": {func(c *client.Client) error { return c.Shutdown(ctx) }, nil},
		"restart":  {func(c *client.Client) error { return c.Restart(ctx, protocol.HostRestartInput{}) }, nil},
		"an unknown operation": {func(c *client.Client) error {
			_, err := c.Call(ctx, "future.thing", []byte(`{"originHostEpoch":"e1"}`))
			return err
		}, client.ErrDisconnected},
	} {
		s, conn := scripted(t, "crash", "ok")
		if err := c.call(conn); !errors.Is(err, c.want) || s.tries() != "e1>e1" {
			t.Errorf("%s: %v after %s", name, err, s.tries())
		}
	}
}

func TestBadJSONIsRefusedBeforeItIsSent(t *testing.T) {
	s, c := scripted(t, "ok")
	deep := `{"a":` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + "}"
	for input, want := range map[string]error{"[]": protocol.ErrInvalidRequest, "null": protocol.ErrInvalidRequest, "{a}": protocol.ErrInvalidRequest, deep: protocol.ErrInvalidFrame} {
		if _, err := c.Call(hosttest.Context(t), "host.status", []byte(input)); !errors.Is(err, want) {
			t.Errorf("%s: %v", input, err)
		}
	}
	if _, err := c.Call(hosttest.Context(t), "host.status", []byte("\ufeff {}\r\n")); err != nil || s.tries() != ">e1" {
		t.Errorf("a saved file: %v after %s", err, s.tries())
	}
}

func TestAStalledHostHoldsNoCallerPastItsContext(t *testing.T) {
	s, c := scripted(t)
	s.mu.Lock() // the host stops reading after one request
	defer s.mu.Unlock()
	for _, size := range []int{1, 8 << 20} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := c.Submit(ctx, protocol.SubmitInput{Content: protocol.Content{Text: strings.Repeat("x", size)}})
		if cancel(); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

func TestCloseEndsAWaitingCall(t *testing.T) {
	s, c := scripted(t)
	result := background(func() (protocol.HostStatus, error) { return c.Status(hosttest.Context(t)) })
	hosttest.Eventually(t, "the request", func() bool { return s.tries() != "" })
	c.Close()
	if _, err := result(); !errors.Is(err, client.ErrClosed) {
		t.Errorf("the waiting call: %v", err)
	}
	if _, err := c.Status(t.Context()); !errors.Is(err, client.ErrClosed) {
		t.Errorf("a later call: %v", err)
	}
}
