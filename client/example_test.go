package client_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// options keeps the examples off the user's own root. An app may use the zero Options.
func options() (opts client.Options, cleanup func()) {
	binary, err := hosttest.FindBinary()
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	opts = client.Options{Root: filepath.Join(dir, "root"), Binary: binary}
	return opts, func() {
		if c, err := client.Connect(context.Background(), client.Options{Root: opts.Root, NoSpawn: true}); err == nil {
			_ = c.Shutdown(context.Background())
			c.Close()
		}
		os.RemoveAll(dir)
	}
}

func Example() {
	opts, cleanup := options()
	defer cleanup()

	ctx := context.Background()
	c, err := client.Connect(ctx, opts)
	if err != nil {
		panic(err)
	}
	defer c.Close()
	turn, err := c.Run(ctx, "hello", "echo hello, host", os.Stdout)
	fmt.Println(turn.Status, err)
	// Output:
	// hello, host
	// completed <nil>
}

func ExampleClient_Subscribe() {
	opts, cleanup := options()
	defer cleanup()

	ctx := context.Background()
	c, err := client.Connect(ctx, opts)
	if err != nil {
		panic(err)
	}
	defer c.Close()
	session, err := c.EnsureSession(ctx, protocol.SessionCreateInput{Name: "build"})
	if err != nil {
		panic(err)
	}
	sub, err := c.Subscribe(ctx, session.SessionID, nil)
	if err != nil {
		panic(err)
	}
	defer sub.Close()
	if _, err := c.Submit(ctx, protocol.SubmitInput{SessionID: session.SessionID, Content: protocol.Content{Text: "echo hi"}}); err != nil {
		panic(err)
	}
	for event, err := range sub.Events(ctx) {
		if err != nil {
			panic(err)
		}
		turn := sub.Snapshot().Turn
		if fmt.Println(event.Type(), turn.Status); turn.Status.Ended() {
			break
		}
	}
	// Output:
	// turn_admitted admitted
	// turn_started running
	// output running
	// turn_ended completed
}
