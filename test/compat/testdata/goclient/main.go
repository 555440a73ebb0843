// Goclient is compiled inside a release, on that release's client. client.mjs does the same.
//
//	goclient drive AGENT    works the host, and prints what it sees
//	goclient read SESSION   follows a session from its first event, and prints its output and its folded state
//	goclient refuse SESSION has an agent ask a question, refuses it, and prints the turn's output and status
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

var ctx = context.Background()

func main() {
	log.SetFlags(0)
	c := must(client.Connect(ctx, client.Options{NoSpawn: true}))
	map[string]func(*client.Client, string){"drive": drive, "read": read, "refuse": refuse}[os.Args[1]](c, os.Args[2])
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func drive(c *client.Client, program string) {
	must(c.Run(ctx, "go", "echo hello", os.Stdout))

	shell := must(c.QuerySessionByName(ctx, "go")).Session.SessionID
	must(c.PauseQueue(ctx, protocol.QueuePauseInput{SessionID: shell}))
	must(c.Submit(ctx, protocol.SubmitInput{SessionID: shell, Content: protocol.Content{Text: "never"}}))
	fmt.Println("retracted:", must(c.RetractEntries(ctx, protocol.QueueRetractInput{SessionID: shell})).Retracted[0].Content.Text)

	backend := &protocol.Backend{Kind: protocol.BackendACP, Command: []string{program}}
	agent := must(c.CreateSession(ctx, protocol.SessionCreateInput{Cwd: must(os.Getwd()), Backend: backend})).SessionID
	must(c.RunMessage(ctx, protocol.SubmitInput{SessionID: agent, Content: protocol.Content{Text: "ask"}}, func(event protocol.Event) error {
		switch body := event.Body.(type) {
		case *protocol.InteractionOpened:
			return c.AnswerInteraction(ctx, protocol.InteractionAnswerInput{SessionID: agent, InteractionID: body.Interaction.InteractionID, OptionID: "yes"})
		case *protocol.Output:
			if body.Stream == protocol.StreamMessage {
				fmt.Println("answered:", body.Text)
			}
		}
		return nil
	}))

	feed := must(c.SubscribeMail(ctx, "go"))
	must(c.SendMail(ctx, protocol.MailSendInput{From: agent, To: "go", Body: "news"}))
	fmt.Println("mail:", must(feed.Next(ctx)).Body)

	_, err := c.QueryTurn(ctx, shell, "absent")
	fmt.Println("refused:", string(protocol.AsError(err).Code))
}

func refuse(c *client.Client, id string) {
	turn := must(c.RunMessage(ctx, protocol.SubmitInput{SessionID: id, Content: protocol.Content{Text: "grow 9; form"}}, func(event protocol.Event) error {
		switch body := event.Body.(type) {
		case *protocol.InteractionOpened:
			option, _ := body.Interaction.Option(protocol.OptionRejectOnce)
			return c.AnswerInteraction(ctx, protocol.InteractionAnswerInput{SessionID: id, InteractionID: body.Interaction.InteractionID, OptionID: option.OptionID})
		case *protocol.Output:
			os.Stdout.Write(body.Bytes())
		}
		return nil
	}))
	fmt.Println("", turn.Status)
}

func read(c *client.Client, id string) {
	must(c.SubscribeSessions(ctx))
	last := must(c.QuerySession(ctx, id)).Seq
	events := must(c.Subscribe(ctx, id, client.After(0)))
	var folded protocol.Snapshot
	count := 0
	for ; events.Seq() < last; count++ {
		event := must(events.Next(ctx))
		folded.Apply(event)
		if output, ok := event.Body.(*protocol.Output); ok {
			os.Stdout.Write(output.Bytes())
		}
	}
	fmt.Printf("\n%d events, %s\n", count, folded.Session.State)
}
