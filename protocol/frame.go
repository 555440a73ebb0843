package protocol

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

// Frame is the body of one frame: a msgpack map with a "kind".
type Frame interface {
	// FrameKind is the frame's "kind" field.
	FrameKind() string
}

var (
	clientFrames = []Frame{(*Hello)(nil), (*Request)(nil)}
	hostFrames   = []Frame{
		(*EventFrame)(nil), (*Response)(nil), (*Accepted)(nil), (*Incompatible)(nil),
		(*SummaryFrame)(nil), (*ClosedFrame)(nil), (*MailFrame)(nil), (*TerminalFrame)(nil), (*ErrorFrame)(nil),
	}
)

// ClientFrames returns a nil pointer of each kind of frame that a client sends.
func ClientFrames() []Frame { return slices.Clone(clientFrames) }

// HostFrames returns a nil pointer of each kind of frame that a host sends.
func HostFrames() []Frame { return slices.Clone(hostFrames) }

// Hello is a client's first frame.
type Hello struct {
	ProtocolMin int    `json:"protocolMin"`
	ProtocolMax int    `json:"protocolMax"`
	ClientName  string `json:"clientName,omitzero"`
}

// Accepted answers a Hello that the host can serve.
type Accepted struct {
	RootID           string   `json:"rootId"`
	HostEpoch        string   `json:"hostEpoch"`
	ConnectionID     string   `json:"connectionId"`
	SelectedProtocol int      `json:"selectedProtocol"`
	Version          string   `json:"version"`
	Features         []string `json:"features"`
	// Nice and NoNewPrivs are what the host was started under, and passes to every job.
	Nice       int  `json:"nice,omitzero"`
	NoNewPrivs bool `json:"noNewPrivs,omitzero"`
}

// Incompatible answers a Hello that it can't. The host then closes the connection.
type Incompatible struct {
	ProtocolMin int `json:"protocolMin"`
	ProtocolMax int `json:"protocolMax"`
}

// Request asks for an operation. Fields of type any are [Raw] once decoded.
type Request struct {
	RequestID any    `json:"requestId"` // a string or an integer
	Operation string `json:"operation"`
	Input     any    `json:"input,omitzero"`
}

// Response answers a Request. Fields of type any are [Raw] once decoded.
type Response struct {
	RequestID any    `json:"requestId"`
	OK        bool   `json:"ok"`
	Result    any    `json:"result,omitzero"`
	Error     *Error `json:"error,omitzero"`
}

// EventFrame carries one event of a subscription.
type EventFrame struct {
	SubscriptionID string `json:"subscriptionId"`
	SessionID      string `json:"sessionId"`
	Event          Event  `json:"event"`
}

// SummaryFrame carries a change to host.subscribe. A removed session has no Summary.
type SummaryFrame struct {
	SubscriptionID string   `json:"subscriptionId"`
	SessionID      string   `json:"sessionId"`
	Summary        *Summary `json:"summary,omitzero"`
}

// ClosedFrame is the last frame of a subscription that the host ended.
type ClosedFrame struct {
	SubscriptionID string      `json:"subscriptionId"`
	Reason         CloseReason `json:"reason"`
	Message        string      `json:"message,omitzero"`
	// Restarting accompanies host_draining if another host takes over.
	Restarting bool `json:"restarting,omitzero"`
}

// CloseReason says why the host ended a subscription.
type CloseReason string

// The reasons.
const (
	ClosedSessionRemoved CloseReason = "session_removed"
	ClosedHostDraining   CloseReason = "host_draining"
	ClosedSessionDamaged CloseReason = "session_damaged" // it met damage in the ledger
	ClosedTerminalEnded  CloseReason = "terminal_ended"  // the processes on the terminal are gone
)

// Values lists the reasons.
func (CloseReason) Values() []CloseReason {
	return []CloseReason{ClosedSessionRemoved, ClosedHostDraining, ClosedSessionDamaged, ClosedTerminalEnded}
}

// ErrorFrame reports an invalid frame. The host then closes the connection.
type ErrorFrame struct {
	Error Error `json:"error"`
}

// FrameKind implements [Frame].
func (*Hello) FrameKind() string { return "hello" }

// FrameKind implements [Frame].
func (*Accepted) FrameKind() string { return "accepted" }

// FrameKind implements [Frame].
func (*Incompatible) FrameKind() string { return "incompatible" }

// FrameKind implements [Frame].
func (*Request) FrameKind() string { return "request" }

// FrameKind implements [Frame].
func (*Response) FrameKind() string { return "response" }

// FrameKind implements [Frame].
func (*EventFrame) FrameKind() string { return "subscription.session_event" }

// FrameKind implements [Frame].
func (*SummaryFrame) FrameKind() string { return "subscription.session_summary" }

// FrameKind implements [Frame].
func (*ClosedFrame) FrameKind() string { return "subscription.closed" }

// FrameKind implements [Frame].
func (*ErrorFrame) FrameKind() string { return "error" }

// AppendFrame appends a frame's body, without its length. A json.RawMessage
// anywhere in it is sent as the value that it spells.
func AppendFrame(dst []byte, frame Frame) ([]byte, error) {
	buf, err := wire.AppendMsgpack(dst, "kind", frame.FrameKind(), frame)
	if size := len(buf) - len(dst); err == nil && size > MaxFrameBytes {
		err = Errorf(ErrLimitExceeded, "the %s would take %d bytes, and the limit of a frame is 16 MiB; ask for or send less at a time", frame.FrameKind(), size)
	}
	if err != nil {
		return dst, err
	}
	return buf, nil
}

// DecodeClientFrame decodes a [*Hello] or a [*Request], trusting nothing in
// body. A Request's fields share body's memory. The error is an invalid_frame.
func DecodeClientFrame(body []byte) (Frame, error) {
	frame, err := decodeClientFrame(body)
	if err != nil {
		return nil, Errorf(ErrInvalidFrame, "%v", err)
	}
	return frame, nil
}

func decodeClientFrame(body []byte) (Frame, error) {
	if _, err := codec.Scan(body); err != nil {
		return nil, err
	}
	frame, kind, err := decodeFrame(body, clientFrames)
	switch f := frame.(type) {
	case nil:
		if err == nil {
			err = fmt.Errorf("the kind %q is unknown; a client sends hello, then request", codec.Clip(kind))
		}
	case *Request:
		if id, _ := f.RequestID.(Raw); !id.isRequestID() {
			err = errors.New("a request needs a requestId: an integer, or a string of at most 1,024 bytes")
		}
	}
	return frame, err
}

// DecodeHostFrame decodes a frame from a host; one of an unknown kind is nil,
// with no error. A Response's fields share body's memory.
func DecodeHostFrame(body []byte) (Frame, error) {
	frame, _, err := decodeFrame(body, hostFrames)
	return frame, err
}

func decodeFrame(body []byte, known []Frame) (Frame, string, error) {
	var head struct {
		Kind string `json:"kind"`
	}
	if err := wire.Decode(body, &head); err != nil {
		return nil, "", err.In("frame")
	}
	if head.Kind == "" {
		return nil, "", errors.New("the frame has no kind")
	}
	for _, model := range known {
		if model.FrameKind() == head.Kind {
			frame := reflect.New(reflect.TypeOf(model).Elem()).Interface().(Frame)
			if err := wire.Decode(body, frame); err != nil {
				return nil, head.Kind, err.In(head.Kind)
			}
			return frame, head.Kind, nil
		}
	}
	return nil, head.Kind, nil
}
