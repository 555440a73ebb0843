//go:build compat

package compat_test

import (
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// wholeConversation returns a session named "renamed" that has used all that the feature
// "conversation" added. It has said "marker", and a late request is still open.
func wholeConversation(t *testing.T, h *hosttest.Host) *agenttest.Session {
	ctx, program := hosttest.Context(t), hosttest.Build(t, "internal/testkit/acptest/scripted-agent")
	s := agenttest.Create(t, h, protocol.SessionCreateInput{
		Backend: &protocol.Backend{Kind: protocol.BackendACP, Command: []string{program, "--attachments"}},
		Name:    "first", Questions: true, Config: protocol.Config{"effort": []byte(`"high"`)}, Title: "A title", Metadata: protocol.Metadata{"tag": "x"},
	})
	s.Update(protocol.SessionUpdateInput{Name: "renamed", Archived: new(true), Env: protocol.Env{"KEY": "rotated"}})
	blob := hosttest.Must(s.Client.PutBlob(ctx, s.ID, []byte("png")))(t)
	image := protocol.Attachment{Kind: "image", Name: "a b.png", MimeType: "image/png", Bytes: blob.Bytes, Ref: protocol.AttachmentRef{Kind: protocol.RefBlob, RelativePath: blob.BlobID}}
	hosttest.Must(s.Client.RunMessage(ctx, protocol.SubmitInput{SessionID: s.ID, Content: protocol.Content{Text: "say seen", Attachments: []protocol.Attachment{image}}}, nil))(t)

	turn := s.Begin(`log starting; update {"sessionUpdate":"usage_update","used":1,"size":2}; raw {"jsonrpc":"2.0","method":"_vendor/ping"}; ` +
		`grow 9; form; message a marker; end {"usage":{"totalTokens":3,"inputTokens":2,"outputTokens":1}}; say late; grow 9; ask Clean up`)
	answer := protocol.InteractionAnswerInput{SessionID: s.ID, InteractionID: s.Question().InteractionID, OptionID: protocol.OptionAccept, Content: &protocol.FormContent{"port": []byte("80")}}
	if err := s.Client.AnswerInteraction(ctx, answer); err != nil {
		t.Fatal(err)
	}
	s.Reply(turn)
	hosttest.Eventually(t, "the late request", func() bool { return len(s.Snapshot().LateInteractions) > 0 })
	agenttest.Equal(t, "a call has progress", len(agenttest.Events[*protocol.ToolProgress](s)) > 0, true)
	return s
}

func TestReleasesDriveAWholeConversation(t *testing.T) {
	const declined = `{"action":"decline"}`
	eachRelease(t, func(t *testing.T, r *release) {
		h := hosttest.Start(t)
		s := wholeConversation(t, h)
		agenttest.Contains(t, output(t, r.command(t, h, "run", "-s", "renamed", "grow 9; config")), "high/")
		for language, cmd := range r.clients(t, h, "refuse", s.ID) {
			agenttest.Equal(t, language, output(t, cmd), declined+" completed\n")
		}

		turn := s.Begin("form")
		s.Question()
		output(t, r.command(t, h, "deny", "-s", "renamed"))
		agenttest.Equal(t, "what the agent heard", s.Reply(turn), declined)
		agenttest.Equal(t, "the late requests, which a release doesn't see", len(s.Snapshot().LateInteractions), 1)

		output(t, r.command(t, h, "session", "update", "renamed", "--model", "large"))
		agenttest.Equal(t, "the title, after a release's update", s.Snapshot().Session.Title, "A title")
		agenttest.Contains(t, output(t, r.command(t, h, "session", "ls")), "renamed")
		h.Stop()
		output(t, r.command(t, h, "ledger", "verify"))
		agenttest.Contains(t, output(t, r.command(t, h, "ledger", "transcript", s.ID)), "marker", declined)
	})
}
