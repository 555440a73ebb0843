package relay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func (m *machine) send(in protocol.MailSendInput) {
	hosttest.Must(m.SendMail(hosttest.Context(m.t), in))(m.t)
}

func TestMailGoesBothWaysOnceAndInOrder(t *testing.T) {
	t.Parallel()
	g := newGroup(t)
	box, laptop := g.box("box2"), g.laptop("box2")
	laptop.awaitWorker("box2/builder", "")
	const mails = 120
	for i := range mails {
		if i == mails/2 {
			g.loseStore(box)
		}
		laptop.send(protocol.MailSendInput{From: "me", To: "box2/builder", Subject: "né", Body: fmt.Sprint(i), Hop: 7})
	}
	laptop.awaitUnread("box2/builder", 0)
	for n := 0; n < mails; {
		for _, mail := range box.awaitUnread("builder", mails-n) {
			if mail.FromName != "laptop/me" || mail.Subject != "né" || mail.Body != fmt.Sprint(n) || mail.Hop != 7 {
				t.Fatalf("mail %d is %+v", n, mail)
			}
			if n++; box.AckMail(t.Context(), "builder", mail.MailID) != nil {
				t.Fatal("no acknowledgement")
			}
		}
	}

	largest := strings.Repeat("\x01", protocol.MaxMessageBytes)
	box.send(protocol.MailSendInput{From: "builder", To: "laptop/me", Body: largest})
	if mail := laptop.awaitUnread("me", 1)[0]; mail.FromName != "box2/builder" || mail.Body != largest {
		t.Errorf("the answer is from %s, with %d bytes", mail.FromName, len(mail.Body))
	}
}

func TestMailThatIsRefusedComesBack(t *testing.T) {
	t.Parallel()
	g := newGroup(t)
	box, laptop := g.box("box2"), g.laptop("box2")
	laptop.awaitWorker("box2/builder", "")
	laptop.create(protocol.SessionCreateInput{Name: "lead", Access: &protocol.Access{InboundFrom: []string{"me"}}})
	laptop.send(protocol.MailSendInput{From: "lead", To: "box2/builder", Body: "hello"})
	box.awaitUnread("builder", 1)

	box.send(protocol.MailSendInput{From: "builder", To: "laptop/lead", Subject: "question", Body: "may I?"})
	returned := box.awaitUnread("builder", 2)[1]
	wantText(t, returned.Subject+" "+returned.Body, "not delivered", `takes no mail from "box2/builder"`, "question", "may I?")

	// Only what is offered has a voice on the other machine, and no task goes the other way.
	box.create(protocol.SessionCreateInput{Name: "me", Backend: &protocol.Backend{Kind: protocol.BackendExternal}})
	box.send(protocol.MailSendInput{From: "me", To: "laptop/lead", Body: "unasked"})
	wantText(t, box.awaitUnread("me", 1)[0].Subject, "laptop takes mail only from the workers that it uses")
	box.dispatch("back", "laptop/lead", "true")
	wantText(t, box.awaitReport("back", 1).Summary, "laptop offers no worker named lead")
	laptop.awaitUnread("lead", 0)
	if sessions := laptop.run("session", "list"); strings.Contains(sessions, "box2/me") || len(laptop.turns("lead")) > 0 {
		t.Errorf("the coordinator's sessions are:\n%s", sessions)
	}
}

func TestMailIsNotPassedOnToAThirdMachine(t *testing.T) {
	t.Parallel()
	g := newGroup(t)
	box2, box3, laptop := g.box("box2"), g.box("box3"), g.laptop("box2,box3")
	laptop.awaitWorker("box2/builder", "")
	laptop.awaitWorker("box3/builder", "")
	laptop.run("job", "create", "--id", "j", "--as", "box3/builder")
	targets := []string{"box3/builder", "job:j", hosttest.Must(laptop.QuerySessionByName(t.Context(), "box3/builder"))(t).Session.SessionID}
	box2.relay.stop()
	for _, to := range targets {
		box2.create(protocol.SessionCreateInput{
			Name: "laptop/" + to, Backend: &protocol.Backend{Kind: protocol.BackendExternal}, Metadata: protocol.Metadata{"relay.machine": "laptop", "relay.agent": to},
		})
		box2.send(protocol.MailSendInput{From: "builder", To: "laptop/" + to, Body: "pass it on"})
	}
	box2.relay.start()
	for _, returned := range box2.awaitUnread("builder", len(targets)) {
		wantText(t, returned.Subject, "passes no mail on")
	}
	box3.awaitUnread("builder", 0)
}
