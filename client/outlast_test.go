package client_test

import (
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestFeedsCanOutlastAShutdown(t *testing.T) {
	t.Parallel()
	h, ctx := hosttest.Start(t), hosttest.Context(t)
	opts, lost := h.Options(), make(chan bool, 100)
	opts.OutlastShutdown, opts.OnDisconnect = true, func(error) { lost <- true }
	c := h.Connect(opts)
	id := hosttest.Must(c.CreateSession(ctx, protocol.SessionCreateInput{}))(t).SessionID
	chat := hosttest.Must(c.SubscribeConversation(ctx, id, client.ConversationOptions{}))(t)
	list := hosttest.Must(c.SubscribeSessions(ctx))(t)
	ends := make(chan error, 2)
	go func() {
		_, err := chat.Next(ctx)
		ends <- err
	}()
	go func() {
		_, err := list.Next(ctx)
		ends <- err
	}()
	if c.WasShutDown() {
		t.Error("a live host counts as shut down")
	}
	h.Stop()
	<-lost
	if !c.WasShutDown() {
		t.Error("the shutdown counts as a lost connection")
	}
	h.Start() // which fails if a feed has started one
	hosttest.Must(h.Client().Submit(ctx, protocol.SubmitInput{SessionID: id, Content: protocol.Content{Text: "true"}}))(t)
	for range 2 {
		if err := <-ends; err != nil {
			t.Fatal(err)
		}
	}
}
