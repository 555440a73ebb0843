package ledger

import (
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// PassageKind says what a [Passage] is.
type PassageKind int

// The kinds of passage.
const (
	Asked   PassageKind = iota // the message that started a turn
	Steered                    // a message that was handed to a running turn
	Said                       // a piece of output
	Dropped                    // output past the session's limit
	Ended                      // the turn's end
)

// Passage is one step of a transcript: what a backend was given, or what it said.
type Passage struct {
	Kind PassageKind
	storage.Position
	At     time.Time
	TurnID string

	// Set for a message.
	MessageID string
	Content   protocol.Content
	From      *protocol.Sender

	// Set for output. Text is cut between characters, and need not be UTF-8.
	Stream, Text string
	DroppedBytes int64

	// Set for a turn's end.
	Turn protocol.Turn
}

// Transcript passes a session's transcript to visit, in order.
func (l Log) Transcript(visit func(Passage) error) (End, error) {
	return l.Read(func(line Line) error {
		e, err := line.Event()
		if err != nil {
			return err
		}
		p := Passage{Position: line.Position, At: e.At}
		switch b := e.Body.(type) {
		case *protocol.TurnAdmitted:
			for _, source := range b.SourceMessages {
				p.Kind, p.TurnID, p.MessageID, p.Content, p.From = Asked, b.TurnID, source.MessageID, source.Content, source.From
				if err := visit(p); err != nil {
					return err
				}
			}
			return nil
		case *protocol.SteeringMessage:
			p.Kind, p.TurnID, p.MessageID, p.Content = Steered, b.TurnID, b.MessageID, b.Content
		case *protocol.Output:
			if !InTranscript(b.Stream) {
				return nil
			}
			p.Kind, p.TurnID, p.Stream, p.Text = Said, b.TurnID, b.Stream, textOf(b)
		case *protocol.OutputDropped:
			p.Kind, p.TurnID, p.DroppedBytes = Dropped, b.TurnID, b.Bytes
		case *protocol.TurnEnded:
			p.Kind, p.TurnID, p.Turn = Ended, b.TurnID, b.Turn
		default:
			return nil
		}
		return visit(p)
	})
}

// InTranscript reports whether a transcript shows a stream. It leaves out an agent's thoughts and raw updates.
func InTranscript(stream string) bool {
	return stream == protocol.StreamStdout || stream == protocol.StreamStderr || stream == protocol.StreamMessage
}

func textOf(o *protocol.Output) string {
	if o.Base64 == "" {
		return o.Text
	}
	return string(o.Bytes())
}

// MessageText is all that a backend was given of a message, as lines.
func MessageText(c protocol.Content) string {
	var lines []string
	for _, quote := range c.Quotes {
		lines = append(lines, "> "+strings.ReplaceAll(quote.Text, "\n", "\n> "))
	}
	if c.Text != "" {
		lines = append(lines, c.Text)
	}
	for _, attachment := range c.Attachments {
		lines = append(lines, "[attachment] "+attachment.Ref.RelativePath)
	}
	return strings.Join(lines, "\n")
}
