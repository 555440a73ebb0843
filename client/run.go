package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/protocol"
)

// ErrRetracted means that a message left the queue without starting a turn.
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
// backend. Unless the turn completes, the error is a [*TurnError].
func (c *Client) Run(ctx context.Context, sessionName, text string, out io.Writer) (protocol.Turn, error) {
	// Each caller sees its own result, so one failure need not hold up the next.
	session, err := c.EnsureSession(ctx, protocol.SessionCreateInput{Name: sessionName, OnFailure: protocol.OnFailureContinue})
	if err != nil {
		return protocol.Turn{}, err
	}
	message := protocol.SubmitInput{SessionID: session.SessionID, Content: protocol.Content{Text: text}}
	turn, err := c.RunMessage(ctx, message, func(e protocol.Event) (err error) {
		if output, ok := e.Body.(*protocol.Output); ok && output.Stream != protocol.StreamThought && output.Stream != protocol.StreamUpdate {
			_, err = out.Write(output.Bytes())
		}
		return err
	})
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
	var from *protocol.Transcript
	if message.MessageID == "" {
		message.MessageID = uuid.NewString()
	} else if known, err := c.QueryMessage(ctx, message.SessionID, message.MessageID); err != nil {
		return protocol.Turn{}, err
	} else if known.State != protocol.MessageStateAbsent {
		from = After(0)
	}
	sub, err := c.Subscribe(ctx, message.SessionID, from)
	if err != nil {
		return protocol.Turn{}, err
	}
	defer sub.Close()
	// outcome_unknown is for steering that a dead turn took: that turn is the answer.
	if _, err := c.Submit(ctx, message); err != nil && !wasRecorded(err) {
		return protocol.Turn{}, err
	}
	for taken := false; ; {
		event, err := sub.Next(ctx)
		if err != nil {
			return protocol.Turn{}, err
		}
		switch body := event.Body.(type) {
		case *protocol.TurnAdmitted:
			taken = body.UserMessageID == message.MessageID
		case *protocol.SteeringMessage:
			taken = taken || body.MessageID == message.MessageID
		case *protocol.QueueRetracted:
			if slices.ContainsFunc(body.Retracted, func(e protocol.Entry) bool { return e.MessageID == message.MessageID }) {
				return protocol.Turn{}, ErrRetracted
			}
		}
		if !taken {
			continue
		}
		if each != nil {
			if err := each(event); err != nil {
				return protocol.Turn{}, err
			}
		}
		if ended, ok := event.Body.(*protocol.TurnEnded); ok {
			return ended.Turn, nil
		}
	}
}

func wasRecorded(err error) bool {
	refusal, ok := errors.AsType[*protocol.Error](err)
	return ok && refusal.Recorded != nil && *refusal.Recorded
}

// EnsureSession returns the session with input's name, and creates it from
// input if there is none. Any number of clients may do so at once.
func (c *Client) EnsureSession(ctx context.Context, input protocol.SessionCreateInput) (protocol.Session, error) {
	for pause := (backoff{}); ; {
		snapshot, err := Do(ctx, c, protocol.OpSessionQuery, protocol.SessionQueryInput{Name: input.Name, OmitQueue: true})
		if !errors.Is(err, protocol.ErrNotFound) {
			return snapshot.Session, err
		}
		session, err := c.CreateSession(ctx, input)
		// The name's holder may still be on its way in, or out.
		if !errors.Is(err, protocol.ErrAlreadyExists) || pause.count == 14 {
			return session, err
		}
		if err := pause.wait(ctx, nil); err != nil {
			return session, err
		}
	}
}
