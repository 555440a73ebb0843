//go:build realagents && linux

package agents

import (
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestWokenByACard(t *testing.T) {
	forEachAgent(t, func(t *testing.T, r *rig) {
		s := r.create(t, protocol.SessionCreateInput{Name: "reader", HubTools: true, Permissions: protocol.PermissionsAllow})
		hosttest.Must(s.Client.CreateSession(hosttest.Context(t), protocol.SessionCreateInput{Name: "person", Backend: &protocol.Backend{Kind: protocol.BackendExternal}}))(t)
		unread := func(agent string) []protocol.Mail {
			return hosttest.Must(s.Client.CheckMail(hosttest.Context(t), protocol.MailCheckInput{Agent: agent}))(t).Messages
		}
		// The first card starts a conversation, and the second resumes it in a new process.
		for _, body := range []string{"the word is héron", "now it is egret"} {
			agenttest.Equal(t, "the state before the mail", s.Snapshot().Session.State, protocol.StateParked)
			hosttest.Must(s.Client.SendMail(hosttest.Context(t), protocol.MailSendInput{From: "person", To: "reader", Body: body}))(t)
			agenttest.Contains(t, s.Reply(*s.Snapshot().Turn), "the tool said", body, "person")
			agenttest.Equal(t, "unacknowledged mails", len(unread("reader")), 0)
			s.Do(`[[call mail_send {"to":"person","body":"noted"}]]`)
			s.Park()
		}
		answers := unread("person")
		agenttest.Equal(t, "answers", len(answers), 2)
		agenttest.Equal(t, "the sender", answers[0].From, s.ID)
	})
}
