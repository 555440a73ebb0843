package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/runtimehost/runtime-host/internal/hold"
	"github.com/runtimehost/runtime-host/protocol"
)

const (
	// maxLosses stops a request that brings down every host that it reaches.
	maxLosses = 30
	// storageRetries rides out a passing fault. A full disk is for the caller to hear of.
	storageRetries = 2
)

// request is one call, across all its tries.
type request struct {
	operation string
	input     any
	setEpoch  func(string) // nil if the input has none, or has the caller's
	unknown   bool         // to this package
	feed      *feed
	policy    startPolicy

	// origin is the epoch of the first host that may have acted on the request.
	origin string
}

// endsHost marks the operations that are meant for one host, and never for its successor.
func (r *request) endsHost() bool {
	return r.operation == protocol.OpHostShutdown.Name || r.operation == protocol.OpHostRestart.Name
}

// repeatable is false for what a host can't tell from its retry.
func (r *request) repeatable() bool {
	return !r.unknown && r.operation != protocol.OpTerminalInput.Name
}

func (r *request) waitsAtHost() bool {
	switch r.operation {
	case protocol.OpTurnWait.Name, protocol.OpJobWait.Name:
		return true
	}
	switch input := r.input.(type) {
	case *protocol.MailCheckInput:
		return input.WaitMs > 0
	case *protocol.ChannelReadInput:
		return input.WaitMs > 0
	case *protocol.JobOutputInput:
		return input.WaitMs > 0
	}
	return false
}

func (c *Client) perform(ctx context.Context, r *request, result any) error {
	effect := hold.EffectOf(r.operation)
	if r.waitsAtHost() {
		effect = hold.NeedsWork
		select {
		case c.waits <- struct{}{}:
			defer func() { <-c.waits }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer c.hold.Begin(effect)()
	raw, err := c.retry(ctx, r)
	if err != nil {
		return err
	}
	if err := raw.Decode(result); err != nil {
		return fmt.Errorf("the host's answer to %s can't be read: %w", r.operation, err)
	}
	return nil
}

// retry sends the request until it has an answer that stands.
func (c *Client) retry(ctx context.Context, r *request) (protocol.Raw, error) {
	shutdown := r.operation == protocol.OpHostShutdown.Name
	if shutdown && !c.opts.remote() {
		r.policy = startNever
	}
	var losses, refusals backoff
	for storageFailures := 0; ; {
		conn, err := c.connection(ctx, r.policy)
		switch {
		case shutdown && errors.Is(err, protocol.ErrHostDraining),
			err == nil && r.endsHost() && r.origin != "" && r.origin != conn.host.HostEpoch:
			return emptyResult(), nil // the host that was meant is gone
		case err != nil:
			return nil, err
		}
		earlier := r.origin
		if r.origin == "" {
			r.origin = conn.host.HostEpoch
		}
		if r.setEpoch != nil {
			r.setEpoch(r.origin)
		}
		sent := time.Now()
		raw, err := conn.roundTrip(ctx, r.operation, inputFor(&conn.host, r.input), r.feed)
		refusal, _ := errors.AsType[*protocol.Error](err)

		switch {
		case err == nil:
			if shutdown {
				conn.expectEnd(false)
			} else if r.operation == protocol.OpHostRestart.Name {
				conn.expectEnd(true)
			}
			return raw, nil

		case errors.Is(err, errNotSent), errors.Is(err, ErrDisconnected):
			if errors.Is(err, errNotSent) {
				r.origin, err = earlier, disconnected(err)
			} else if !r.repeatable() || r.endsHost() && c.opts.remote() {
				return nil, fmt.Errorf("%w; %s may or may not have been carried out", err, r.operation)
			} else if !shutdown {
				r.policy = conn.resumePolicy()
			} else if conn.handsOver() {
				r.origin = "" // the successor has the turns that were to be cancelled
			}
			if time.Since(sent) > time.Second {
				losses.count = 0
			}
			if losses.count == maxLosses {
				return nil, fmt.Errorf("%w, %d times in a row during %s; the host's log may say why", err, maxLosses, r.operation)
			}
			err = losses.wait(ctx, c.life.Done())

		case refusal == nil:
			return nil, err

		case refusal.Code == protocol.ErrOutcomeUnknown && refusal.Recorded != nil && !*refusal.Recorded &&
			r.setEpoch != nil && r.origin != conn.host.HostEpoch:
			r.origin, err = "", nil // no host has it, and the old one never will

		case refusal.Code == protocol.ErrHostDraining && shutdown && !refusal.Restarting:
			return emptyResult(), nil

		case refusal.Code == protocol.ErrHostDraining && refusal.Restarting:
			// A handover can fail, and then this same host serves again.
			if r.origin = earlier; !shutdown {
				r.policy = conn.resumePolicy()
			}
			err = refusals.wait(ctx, conn.done)

		case refusal.Code == protocol.ErrStorageFailed && r.repeatable() && storageFailures < storageRetries:
			storageFailures++
			refusals.count = max(refusals.count, 6)
			err = refusals.wait(ctx, conn.done)
		}
		if err != nil {
			return nil, err
		}
	}
}

func emptyResult() protocol.Raw { return protocol.Raw{0x80} }

func (c *conn) expectEnd(restarting bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.draining || !restarting { // a shutdown overrules a handover
		c.noteDraining(restarting)
	}
}

func (c *conn) handsOver() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.restarting
}
