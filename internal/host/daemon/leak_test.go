package daemon_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/host/daemon"
	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
)

func TestMain(m *testing.M) {
	acptest.Main()
	goleak.VerifyTestMain(m)
}

// The host and its clients run in this process, so that their goroutines can be seen.
func TestAHostAtRestHoldsNothingOfItsWork(t *testing.T) {
	root, ready, ended := hosttest.TempDir(t), make(chan struct{}), make(chan error, 1)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	time.AfterFunc(time.Hour, func() {}).Stop() // a first timer has the runtime open its poller, for good
	before := proctest.Descriptors()
	go func() {
		ended <- daemon.Run(ctx, daemon.Options{Root: root, Ready: func(rootauth.Info) { close(ready) }})
	}()
	proctest.Receive(t, "the host to serve", ready)
	bystander := connect(t, root)
	for _, name := range []string{"sender", "reader"} {
		create(t, bystander, protocol.SessionCreateInput{Name: name, Backend: &protocol.Backend{Kind: protocol.BackendExternal}})
	}
	hosttest.Must(bystander.SendMail(ctx, protocol.MailSendInput{From: "sender", To: "reader", Body: "opens the hub's log"}))(t)
	serving, goroutines := proctest.Descriptors(), goleak.IgnoreCurrent()

	for round := range 8 {
		work(t, root, round)
	}
	hosttest.Eventually(t, "the work's descriptors to be closed", func() bool { return proctest.Descriptors() <= serving })
	hosttest.Eventually(t, "the work's goroutines to end", func() bool { return goleak.Find(goroutines) == nil })

	stop()
	if err := errors.Join(bystander.Close(), proctest.Receive(t, "the host to end", ended)); err != nil {
		t.Fatal(err)
	}
	hosttest.Eventually(t, "the host's descriptors to be closed", func() bool { return proctest.Descriptors() <= before })
}

func connect(t *testing.T, root string) *client.Client {
	return hosttest.Must(client.Connect(hosttest.Context(t), client.Options{Root: root, NoSpawn: true}))(t)
}

func create(t *testing.T, c *client.Client, input protocol.SessionCreateInput) string {
	input.Cwd, input.StopGraceMs = hosttest.TempDir(t), new(int64(10))
	return hosttest.Must(c.CreateSession(hosttest.Context(t), input))(t).SessionID
}

// work uses every kind of child and of subscription, and leaves without closing the latter.
func work(t *testing.T, root string, round int) {
	ctx, c := hosttest.Context(t), connect(t, root)
	defer c.Close()
	shell, agent, broken := fmt.Sprint("shell", round), fmt.Sprint("agent", round), fmt.Sprint("broken", round)
	shellID := create(t, c, protocol.SessionCreateInput{Name: shell, Hooks: []protocol.Hook{{Name: "hook", Command: []string{"true"}}}})
	agentID := create(t, c, protocol.SessionCreateInput{Name: agent, Backend: &protocol.Backend{Kind: protocol.BackendACP, Command: acptest.Command()}})
	create(t, c, protocol.SessionCreateInput{Name: broken, Backend: &protocol.Backend{Kind: protocol.BackendExec, Command: []string{"/no/such/program"}}})
	hosttest.Must(c.Subscribe(ctx, shellID, client.After(0)))(t)
	hosttest.Must(c.SubscribeSessions(ctx))(t)
	hosttest.Must(c.SubscribeMail(ctx, "reader"))(t)

	hosttest.Must(c.Run(ctx, shell, "seq 100000; sleep 1000 &", io.Discard))(t)
	hosttest.Must(c.Run(ctx, agent, "burst 100", io.Discard))(t)
	hosttest.Must(c.ParkSession(ctx, agentID))(t)
	if turn, _ := c.Run(ctx, broken, "text", io.Discard); turn.FailureClass != protocol.FailureSpawn {
		t.Fatalf("a missing program's turn ended as %+v", turn)
	}
	hosttest.Must(c.SendMail(ctx, protocol.MailSendInput{From: shell, To: "reader", Body: "done"}))(t)
	turn := hosttest.Must(c.StartTurn(ctx, protocol.TurnStartInput{SessionID: shellID, Content: protocol.Content{Text: "sleep 1000"}}))(t)
	if round%2 == 0 {
		hosttest.Must(c.StopTurn(ctx, protocol.TurnStopInput{SessionID: shellID, TurnID: turn.TurnID, RunID: turn.RunID}))(t)
	} else if err := c.RemoveSession(ctx, shellID); err != nil {
		t.Fatal(err)
	}
}
