package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/protocol"
)

// ErrRetracted means that a message left the queue without starting a turn.
// If the host retracted it for its OnlyAfter, the error wraps this and names the reason.
var ErrRetracted = errors.New("the message was retracted before it ran")

// TurnError is a turn that failed or was cancelled.
type TurnError struct{ Turn protocol.Turn }

func (e *TurnError) Error() string {
	switch t := e.Turn; {
	case t.Status == protocol.StatusCancelled:
		return fmt.Sprintf("the turn was cancelled (%s)", t.AbortSource)
	case t.Message != "":
		return "the turn failed: " + t.Message
	case t.ExitCode != nil:
		return fmt.Sprintf("the turn failed with exit code %d", *t.ExitCode)
	case t.Signal != "":
		return "the turn was ended by " + t.Signal
	default:
		return fmt.Sprintf("the turn failed (%s)", t.FailureClass)
	}
}

// Run sends text to the session of that name, and copies what its turn prints
// or answers to out. A session that doesn't exist is made, with the shell
// backend, so for an agent use [Client.Prompt]. Unless the turn completes, the
// error is a [*TurnError].
func (c *Client) Run(ctx context.Context, sessionName, text string, out io.Writer) (protocol.Turn, error) {
	// Each caller sees its own result, so one failure need not hold up the next.
	session, err := c.EnsureSession(ctx, protocol.SessionCreateInput{Name: sessionName, OnFailure: protocol.OnFailureContinue})
	if err != nil {
		return protocol.Turn{}, err
	}
	return c.runIn(ctx, session, text, RunOptions{OnEvent: copyOutput(out)})
}

// copyOutput starts each of an agent's messages on a new line.
func copyOutput(out io.Writer) func(protocol.Event) error {
	var last *protocol.Output
	return func(e protocol.Event) error {
		output, ok := e.Body.(*protocol.Output)
		if !ok || output.Stream == protocol.StreamThought || output.Stream == protocol.StreamUpdate {
			return nil
		}
		data := output.Bytes()
		if last != nil && last.AgentMessageID != output.AgentMessageID && !strings.HasSuffix(last.Text, "\n") {
			data = append([]byte{'\n'}, data...)
		}
		last = output
		_, err := out.Write(data)
		return err
	}
}

func (c *Client) runIn(ctx context.Context, session protocol.Session, text string, opts RunOptions) (protocol.Turn, error) {
	turn, err := c.RunMessageWith(ctx, protocol.SubmitInput{SessionID: session.SessionID, Content: protocol.Content{Text: text}}, opts)
	if err == nil && turn.Status != protocol.StatusCompleted {
		err = &TurnError{turn}
	}
	return turn, err
}

// RunMessage submits a message, waits for the turn that takes it, and calls
// each with the session's events from then to that turn's end. It returns the
// ended turn, whatever its outcome. If ctx ends or each fails, the message and
// its turn are left to go on.
//
// With the id of a message that was sent before, it replays that message's turn.
func (c *Client) RunMessage(ctx context.Context, message protocol.SubmitInput, each func(protocol.Event) error) (protocol.Turn, error) {
	return c.RunMessageWith(ctx, message, RunOptions{OnEvent: each})
}

// RunOptions are the callbacks of [Client.RunMessageWith]. An error from either ends the wait, and not the message.
type RunOptions struct {
	// OnEvent gets the events of the message's turn.
	OnEvent func(protocol.Event) error
	// OnPause is told, once for each pause, that the message waits in a paused queue. It may resume the queue or retract the entry.
	OnPause func(protocol.PausedBy, protocol.Entry) error
}

// RunMessageWith is [Client.RunMessage] with more callbacks.
func (c *Client) RunMessageWith(ctx context.Context, message protocol.SubmitInput, opts RunOptions) (protocol.Turn, error) {
	if message.MessageID == "" {
		message.MessageID = uuid.NewString()
		return c.runLending(ctx, message, protocol.MessageQueryResult{}, opts)
	}
	known, err := c.QueryMessage(ctx, message.SessionID, message.MessageID)
	if err != nil {
		return protocol.Turn{}, err
	}
	return c.runLending(ctx, message, known, opts)
}

// listenFor follows a message in its last known state, which is empty for an id that nobody else can have.
func (c *Client) listenFor(ctx context.Context, message protocol.SubmitInput, state protocol.MessageState) (*runFeed, error) {
	feed, err := c.followMessage(ctx, message.SessionID, message.MessageID, state == "" || state == protocol.MessageStateAbsent)
	if err != nil || state != protocol.MessageStateAbsent {
		return feed, err
	}
	// Another caller may have sent it before the feed began.
	now, err := c.QueryMessage(ctx, message.SessionID, message.MessageID)
	if err == nil && now.State == protocol.MessageStateAbsent {
		return feed, nil
	}
	if feed.close(); err != nil {
		return nil, err
	}
	return c.listenFor(ctx, message, now.State)
}

func (c *Client) runMessage(ctx context.Context, message protocol.SubmitInput, state protocol.MessageState, opts RunOptions) (protocol.Turn, error) {
	feed, err := c.listenFor(ctx, message, state)
	if err != nil {
		return protocol.Turn{}, err
	}
	defer feed.close()
	// outcome_unknown is for steering that a dead turn took: that turn is the answer.
	if _, err := c.Submit(ctx, message); err != nil && !wasRecorded(err) {
		return protocol.Turn{}, err
	}
	for {
		item := feed.next(ctx)
		switch err = item.err; {
		case err != nil:
		case item.pausedBy != "" && opts.OnPause != nil:
			err = opts.OnPause(item.pausedBy, item.entry)
		case item.pausedBy == "" && opts.OnEvent != nil:
			err = opts.OnEvent(item.event)
		}
		if err != nil {
			return protocol.Turn{}, err
		}
		if ended, ok := item.event.Body.(*protocol.TurnEnded); ok {
			return ended.Turn, nil
		}
	}
}

func retractedFor(reason protocol.RetractReason) error {
	if reason == "" {
		return ErrRetracted
	}
	return fmt.Errorf("%w (%s)", ErrRetracted, reason)
}

func wasRecorded(err error) bool {
	refusal, ok := errors.AsType[*protocol.Error](err)
	return ok && refusal.Recorded != nil && *refusal.Recorded
}
