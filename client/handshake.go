package client

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/transport"
)

// greet shakes hands, and closes the link if that fails.
func greet(ctx context.Context, l link, opts *Options) (*conn, error) {
	frames := transport.NewReader(l, protocol.MaxFrameBytes)
	stop := context.AfterFunc(ctx, func() { l.Close() })
	host, err := handshake(l, frames, opts.Name)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	c := &conn{
		link: l, host: *host, writing: make(chan struct{}, 1), done: make(chan struct{}),
		pending: map[int64]*exchange{}, feeds: map[string]*feed{},
	}
	c.room = sync.NewCond(&c.mu)
	if opts.OnConnect != nil {
		opts.OnConnect(c.host)
	}
	go c.read(frames, opts.OnDisconnect)
	return c, nil
}

func handshake(l link, frames *transport.Reader, name string) (*protocol.Accepted, error) {
	hello, err := protocol.AppendFrame(nil, &protocol.Hello{ProtocolMin: protocol.Version, ProtocolMax: protocol.Version, ClientName: name})
	if err != nil {
		return nil, err
	}
	_ = transport.WriteFrame(l, hello) // if this fails, the read says better why
	for {
		body, err := frames.Next()
		if errors.Is(err, transport.ErrLength) {
			return nil, fmt.Errorf("the answer is not a host's (%w); nothing else, such as a shell's start-up file, may print to that stream", err)
		} else if err != nil {
			return nil, disconnected(err)
		}
		frame, err := protocol.DecodeHostFrame(body)
		if err != nil {
			return nil, fmt.Errorf("the answer is not a host's: %w", err)
		}
		switch f := frame.(type) {
		case *protocol.Accepted:
			return f, nil
		case *protocol.Incompatible:
			return nil, fmt.Errorf("%w: it speaks %d to %d, and this client speaks %d; update the older of the two", ErrIncompatible, f.ProtocolMin, f.ProtocolMax, protocol.Version)
		case *protocol.ErrorFrame:
			return nil, &f.Error
		}
	}
}
