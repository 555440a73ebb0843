package hold

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/transport"
)

type bridgeKey struct{}

// OfDial returns the hold for a client.Dial: that of the [Bridge] that called it, or else one that holds nothing.
func OfDial(ctx context.Context, root string) *Hold {
	if h, ok := ctx.Value(bridgeKey{}).(*Hold); ok {
		h.root = root
		return h
	}
	return New(root, false)
}

// Bridge carries another client's bytes from in to a host, and back to out, until the host hangs up or ctx ends.
// It holds a new host on that client's behalf, for which dial must pass its context to client.Dial.
// A read of in may still be under way when it returns.
func Bridge(ctx context.Context, dial func(context.Context) (*net.UnixConn, error), in io.Reader, out io.Writer) error {
	h := &Hold{brief: true, times: bridgeTimes}
	socket, err := dial(context.WithValue(ctx, bridgeKey{}, h))
	if err != nil {
		return err
	}
	defer h.Close()
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	var toHost io.Writer = socket
	if h.held() {
		calls := &bridgedCalls{hold: h, open: map[string][]func(){}}
		toHost = io.MultiWriter(&frameTap{hold: h, each: calls.sent}, socket)
		out = io.MultiWriter(&frameTap{hold: h, each: calls.answered}, out)
	}
	go func() {
		// Only half is closed: the host still answers what it has received.
		_, _ = io.Copy(toHost, in)
		_ = socket.CloseWrite()
	}()
	if _, err = io.Copy(out, socket); ctx.Err() != nil {
		return ctx.Err()
	} else if errors.Is(err, syscall.ECONNRESET) {
		return nil // the host hung up, which its client sees by itself
	}
	return err
}

// bridgedCalls tells a hold of the calls that pass a bridge.
type bridgedCalls struct {
	hold *Hold
	mu   sync.Mutex
	open map[string][]func() // by request id, which a client may use twice
}

func (b *bridgedCalls) sent(body []byte) {
	frame, _ := protocol.DecodeClientFrame(body) // the host says what is wrong with it
	if request, ok := frame.(*protocol.Request); ok {
		b.mu.Lock()
		defer b.mu.Unlock()
		id, _ := request.RequestID.(protocol.Raw)
		b.open[string(id)] = append(b.open[string(id)], b.hold.Begin(EffectOf(request.Operation)))
	}
}

func (b *bridgedCalls) answered(body []byte) {
	frame, _ := protocol.DecodeHostFrame(body)
	if response, ok := frame.(*protocol.Response); ok {
		b.mu.Lock()
		defer b.mu.Unlock()
		id, _ := response.RequestID.(protocol.Raw)
		if ends := b.open[string(id)]; len(ends) > 0 {
			b.open[string(id)] = ends[1:]
			ends[0]()
		}
	}
}

// frameTap finds the frames in a stream for as long as the host is held.
type frameTap struct {
	hold    *Hold
	each    func(body []byte)
	partial []byte
	over    bool
}

func (t *frameTap) Write(p []byte) (int, error) {
	if t.over = t.over || !t.hold.held(); t.over {
		t.partial = nil
		return len(p), nil
	}
	for t.partial = append(t.partial, p...); len(t.partial) >= transport.HeaderSize; {
		size, err := transport.BodySize(t.partial, protocol.MaxFrameBytes)
		end := transport.HeaderSize + size
		if t.over = err != nil; t.over || len(t.partial) < end {
			break
		}
		t.each(t.partial[transport.HeaderSize:end])
		t.partial = t.partial[end:]
	}
	return len(p), nil
}
