package client_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

func scriptedAgent(t *testing.T) *protocol.Backend {
	return &protocol.Backend{Kind: protocol.BackendACP, Command: []string{hosttest.Build(t, "internal/testkit/acptest/scripted-agent")}}
}

// refusal is an error's code or the field that differs, and then its message.
func refusal[T any](_ T, err error) string {
	if mismatch, ok := errors.AsType[*client.SessionMismatchError](err); ok {
		return mismatch.Field + ": " + err.Error()
	} else if refused, ok := errors.AsType[*protocol.Error](err); ok {
		return string(refused.Code) + ": " + refused.Message
	}
	return fmt.Sprint(err)
}

func TestAPromptNeverReachesAShell(t *testing.T) {
	h, ctx, dir := hosttest.Start(t), hosttest.Context(t), hosttest.TempDir(t)
	c, command := h.Client(), scriptedAgent(t).Command
	config := fmt.Sprintf("[agents.mine]\ncommand = [%q]\n[agents.absent]\ncommand = [\"no-such-program\"]\n", command[0])
	if err := os.WriteFile(filepath.Join(h.Root, "config.toml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	hosttest.Must(c.CreateSession(ctx, protocol.SessionCreateInput{Name: "shell"}))(t)
	var out strings.Builder
	create := client.PromptOptions{Agent: "Mine", Session: protocol.SessionCreateInput{Cwd: dir}}
	turn := hosttest.Must(c.Prompt(ctx, "chat", "message a One; message a .; message b Two.\n; message c Three.", &out, create))(t)
	hosttest.Must(c.Prompt(ctx, "chat", "say  Four.", &out, client.PromptOptions{}))(t)
	hosttest.Must(c.Prompt(ctx, "chat", "say  Five.", &out, client.PromptOptions{Command: command}))(t)
	agenttest.Equal(t, "the answers", out.String(), "One.\nTwo.\nThree. Four. Five.")

	refused := func(name string, opts client.PromptOptions, want string) {
		t.Helper()
		agenttest.Contains(t, refusal(c.Prompt(ctx, name, "true", io.Discard, opts)), want)
	}
	refused("caht", client.PromptOptions{}, `not_found: no session is named "caht"`)
	refused("shell", client.PromptOptions{}, `backend: the session "shell" has the backend shell, and is no agent's`)
	refused("shell", create, "is no agent's")
	refused("new", client.PromptOptions{Agent: "mien"}, `not_found: no agent is named "mien"; give one of `)
	refused("new", client.PromptOptions{Agent: "absent"}, "not_found: the agent absent is not installed")
	refused("new", client.PromptOptions{Agent: "mine", Command: command}, "invalid_request: both")
	refused("chat", client.PromptOptions{Agent: "absent"}, `not acp ["no-such-program"]`)
	refused("chat", client.PromptOptions{Session: protocol.SessionCreateInput{Cwd: "/"}}, "cwd: ")
	hosttest.Must(c.KillSession(ctx, turn.SessionID))(t)
	refused("chat", client.PromptOptions{}, `state: the session "chat" was killed`)
	agenttest.Equal(t, "the sessions", len(hosttest.Must(c.ListSessions(ctx))(t)), 2)
}

func TestOnlyAStrictEnsureMindsAnotherSession(t *testing.T) {
	c, ctx, dir := hosttest.Start(t).Client(), hosttest.Context(t), hosttest.TempDir(t)
	input := protocol.SessionCreateInput{Name: "work", Cwd: dir + "/", Backend: &protocol.Backend{Kind: protocol.BackendShell}}
	id := hosttest.Must(c.EnsureSessionStrict(ctx, input))(t).SessionID
	check := func(input protocol.SessionCreateInput, want string) {
		t.Helper()
		input.Name = "work"
		agenttest.Contains(t, refusal(c.EnsureSessionStrict(ctx, input)), want)
		agenttest.Equal(t, "the session", hosttest.Must(c.EnsureSession(ctx, input))(t).SessionID, id)
	}
	check(protocol.SessionCreateInput{Cwd: dir}, "<nil>")
	check(protocol.SessionCreateInput{Cwd: "/"}, "cwd: ")
	check(protocol.SessionCreateInput{Backend: &protocol.Backend{Kind: protocol.BackendShell, Steerable: true}}, `backend: the session "work" has the backend shell, not shell (steerable)`)
	hosttest.Must(c.KillSession(ctx, id))(t)
	check(input, "state: ")
}

func TestARunHearsOfEachPause(t *testing.T) {
	c, ctx := hosttest.Start(t).Client(), hosttest.Context(t)
	session, gate, giveUp := newSession(t, c), hosttest.NewGate(t), errors.New("give up")
	submit(t, c, session, gate.Script()+"; exit 1")
	hosttest.Must(c.PauseQueue(ctx, protocol.QueuePauseInput{SessionID: session}))(t)
	mine := message(session, "true")
	mine.MessageID = "mine"
	var heard []string
	opts := client.RunOptions{OnPause: func(by protocol.PausedBy, entry protocol.Entry) error {
		if heard = append(heard, string(by)+" "+entry.MessageID); len(heard) == 2 {
			return giveUp
		}
		submit(t, c, session, "true") // an event within the same pause
		_, err := c.ResumeQueue(ctx, protocol.QueueResumeInput{SessionID: session})
		gate.Open()
		return err
	}}
	if _, err := c.RunMessageWith(ctx, mine, opts); !errors.Is(err, giveUp) {
		t.Fatal(err)
	}
	agenttest.Equal(t, "the turn, once sent again", hosttest.Must(c.RunMessageWith(ctx, mine, opts))(t).Status, protocol.StatusCompleted)
	agenttest.Equal(t, "the pauses", strings.Join(heard, ", "), "user mine, failure mine, failure mine")
}

func TestAFeedFromAnyMomentEndsAsTheWholeFoldDoes(t *testing.T) {
	h, ctx := hosttest.Start(t), hosttest.Context(t)
	s := agenttest.Create(t, h, protocol.SessionCreateInput{Backend: scriptedAgent(t), Questions: true})
	c := s.Client
	var feeds []*client.ConversationFeed
	follow := func(opts client.ConversationOptions) {
		feeds = append(feeds, hosttest.Must(c.SubscribeConversation(ctx, s.ID, opts))(t))
	}
	follow(client.ConversationOptions{Limits: conversation.Limits{Turns: 2}})
	whole, events := conversation.New(s.ID, conversation.Limits{}), hosttest.Must(c.Subscribe(ctx, s.ID, client.After(0)))(t)
	followUntil := func(eventType string) {
		for event, err := range events.Events(ctx) {
			whole.Apply(hosttest.Must(event, err)(t))
			if follow(client.ConversationOptions{PageTurns: 1}); event.Body.EventType() == eventType {
				return
			}
		}
	}
	answer := func(optionID string) {
		input := protocol.InteractionAnswerInput{SessionID: s.ID, InteractionID: events.Snapshot().OpenInteractions()[0].InteractionID, OptionID: optionID}
		if err := c.AnswerInteraction(ctx, input); err != nil {
			t.Fatal(err)
		}
	}
	s.Begin("message a Hello; grow 9; edit a.txt; end; say late; form")
	followUntil("interaction_opened")
	answer("yes")
	followUntil("late_interaction_opened")
	s.Begin("say second")
	followUntil("turn_ended")
	answer("decline")
	followUntil("agent_update")
	last := s.Begin("grow 9; wait")
	followUntil("tool_progress")
	hosttest.Must(c.StopTurn(ctx, protocol.TurnStopInput{SessionID: s.ID, TurnID: last.TurnID}))(t)
	followUntil("turn_ended")

	want := string(hosttest.Must(json.Marshal(whole.Turns()))(t))
	agenttest.Contains(t, want, `"approval":"allowed"`, `"late":true`, `"outcome":"answered","optionId":"decline"`, `"status":"cancelled"`)
	submit(t, c, s.ID, "say the end") // so that even the last feed has an event to stop at
	for at, feed := range feeds {
		for update, err := range feed.Updates(ctx) {
			if hosttest.Must(update, err)(t).Event.Seq > whole.Seq() {
				break
			}
		}
		for feed.More() {
			if err := feed.LoadEarlier(ctx); err != nil {
				t.Fatal(err)
			}
		}
		agenttest.Equal(t, fmt.Sprint("feed ", at), string(hosttest.Must(json.Marshal(feed.Turns()[:3]))(t)), want)
		feed.Close()
	}
}

func TestBlobsProbesAndDetails(t *testing.T) {
	c, ctx := hosttest.Start(t).Client(), hosttest.Context(t)
	id := hosttest.Must(c.CreateSession(ctx, protocol.SessionCreateInput{Metadata: protocol.Metadata{"tag": "x"}}))(t).SessionID
	blob := hosttest.Must(c.PutBlob(ctx, id, []byte("\xff\x00")))(t)
	agenttest.Equal(t, "the blob", string(hosttest.Must(c.GetBlob(ctx, id, blob.BlobID))(t)), "\xff\x00")
	agenttest.Equal(t, "the agent", hosttest.Must(c.ProbeBackend(ctx, protocol.BackendProbeInput{Backend: *scriptedAgent(t), Cwd: hosttest.TempDir(t)}))(t).Name, "scripted-agent")
	for details, want := range map[bool]string{true: "x", false: ""} {
		feed := hosttest.Must(c.SubscribeSessionsWith(ctx, protocol.HostSubscribeInput{Details: details}))(t)
		agenttest.Equal(t, "the tag", feed.Sessions()[0].Session.Metadata["tag"], want)
	}
}
