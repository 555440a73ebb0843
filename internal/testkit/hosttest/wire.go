package hosttest

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/transport"
)

// Wire is one connection that sends exactly what it is given: no ids, no epochs, no retries.
type Wire struct {
	Conn *net.UnixConn
	// Accepted is the host's answer to the hello.
	Accepted protocol.Accepted

	t      testing.TB
	frames *transport.Reader
	lastID int64
	passed []protocol.Frame // by Await, and kept for Next
}

// Dial connects to the live host and says nothing.
func (h *Host) Dial() *Wire {
	h.t.Helper()
	conn := Must(client.Dial(Context(h.t), client.Options{Root: h.Root, NoSpawn: true}))(h.t)
	h.t.Cleanup(func() { conn.Close() })
	return &Wire{Conn: conn, t: h.t, frames: transport.NewReader(conn, protocol.MaxFrameBytes)}
}

// Wire connects to the live host and shakes hands.
func (h *Host) Wire() *Wire {
	h.t.Helper()
	w := h.Dial()
	w.Send(&protocol.Hello{ProtocolMin: protocol.Version, ProtocolMax: protocol.Version})
	frame := w.Next()
	accepted, ok := frame.(*protocol.Accepted)
	if !ok {
		h.t.Fatalf("the answer to hello is %#v", frame)
	}
	w.Accepted = *accepted
	return w
}

// Origin is this connection's epoch, for a mutation's input.
func (w *Wire) Origin() protocol.Origin {
	return protocol.Origin{OriginHostEpoch: w.Accepted.HostEpoch}
}

// Send writes one frame.
func (w *Wire) Send(frame protocol.Frame) {
	w.t.Helper()
	_ = w.Conn.SetWriteDeadline(time.Now().Add(Patience))
	if err := transport.WriteFrame(w.Conn, Must(protocol.AppendFrame(nil, frame))(w.t)); err != nil {
		w.t.Fatal(err)
	}
}

// Request sends a request without waiting, and returns its id. The input is a
// protocol type, a map, a string of JSON, or nil.
func (w *Wire) Request(operation string, input any) int64 {
	w.t.Helper()
	if text, ok := input.(string); ok {
		input = json.RawMessage(text)
	}
	w.lastID++
	w.Send(&protocol.Request{RequestID: w.lastID, Operation: operation, Input: input})
	return w.lastID
}

// Await waits for a request's response and decodes it into result, unless that
// is nil. It returns the host's refusal. Other frames are kept for Next.
func (w *Wire) Await(id int64, result any) error {
	w.t.Helper()
	for i := 0; ; i++ {
		if i == len(w.passed) {
			frame := w.read()
			if frame == nil {
				w.t.Fatalf("the host hung up without answering request %d", id)
			}
			w.passed = append(w.passed, frame)
		}
		var got int64
		response, ok := w.passed[i].(*protocol.Response)
		if !ok || response.RequestID.(protocol.Raw).Decode(&got) != nil || got != id {
			continue
		}
		w.passed = append(w.passed[:i], w.passed[i+1:]...)
		if !response.OK {
			return response.Error
		}
		if result != nil {
			if err := response.Result.(protocol.Raw).Decode(result); err != nil {
				w.t.Fatal(err)
			}
		}
		return nil
	}
}

// Call is Request and Await, typed.
func Call[I, R any](w *Wire, op protocol.Op[I, R], input I) (R, error) {
	w.t.Helper()
	var result R
	err := w.Await(w.Request(op.Name, &input), &result)
	return result, err
}

// Next returns the next frame, or nil once the host has hung up.
func (w *Wire) Next() protocol.Frame {
	w.t.Helper()
	if len(w.passed) == 0 {
		return w.read()
	}
	frame := w.passed[0]
	w.passed = w.passed[1:]
	return frame
}

func (w *Wire) read() protocol.Frame {
	w.t.Helper()
	_ = w.Conn.SetReadDeadline(time.Now().Add(Patience))
	body, err := w.frames.Next()
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		return nil
	}
	frame := Must(protocol.DecodeHostFrame(Must(body, err)(w.t)))(w.t)
	if frame == nil {
		w.t.Fatalf("the host sent a frame of an unknown kind: %q", body)
	}
	return frame
}
