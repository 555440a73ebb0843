package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/internal/hold"
	"github.com/runtimehost/runtime-host/protocol"
)

const (
	// maxLosses stops a request that brings down every host that it reaches.
	maxLosses = 30
	// storageRetries rides out a passing fault. A full disk is for the caller to hear of.
	storageRetries = 2
)

// Do performs any operation. It fills in what the input leaves empty: the
// mutation's id, its epoch, and a message's placement (next_turn).
//
// If the connection breaks, Do reconnects and retries, and the mutation applies
// once. If it gives up, or ctx ends, the mutation may have been applied: to be
// able to ask or to try again, choose its id yourself. An epoch that you give
// is kept, so outcome_unknown is then yours to handle. A terminal's input is never retried.
func Do[I, R any](ctx context.Context, c *Client, op protocol.Op[I, R], input I) (R, error) {
	if id := op.ID(&input); id != nil && *id == "" {
		*id = uuid.NewString()
	}
	if submit, ok := any(&input).(*protocol.SubmitInput); ok && submit.Placement == "" {
		submit.Placement = protocol.NextTurn
	}
	r := request{operation: op.Name, input: &input, policy: startAlways}
	if mutation, ok := any(&input).(protocol.Mutator); ok && *mutation.Epoch() == "" {
		r.setEpoch = func(epoch string) { *mutation.Epoch() = epoch }
	}
	var result R
	err := c.perform(ctx, &r, &result)
	return result, err
}

// Call is [Do] for an operation's name and JSON, which may be empty. It fills in
// the id and the epoch. An operation that this package doesn't know is sent as
// it is, and at most once.
func (c *Client) Call(ctx context.Context, operation string, input json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if input = bytes.TrimSpace(bytes.TrimPrefix(input, []byte("\ufeff"))); len(input) > 0 {
		if err := json.Unmarshal(input, &fields); input[0] != '{' {
			return nil, protocol.Errorf(protocol.ErrInvalidRequest, `the input must be a JSON object, such as {"name":"build"}`)
		} else if err != nil {
			return nil, protocol.Errorf(protocol.ErrInvalidRequest, "the input is not valid JSON: %v", err)
		}
	} else {
		fields = map[string]json.RawMessage{}
	}
	absent := func(name string) bool { return fields[name] == nil || string(fields[name]) == "null" }
	set := func(name, value string) { fields[name], _ = json.Marshal(value) }
	op, known := protocol.LookupOperation(operation)
	r := request{operation: operation, input: fields, policy: startAlways, unknown: !known}
	if op.IDField != "" && absent(op.IDField) {
		set(op.IDField, uuid.NewString())
	}
	if known && op.Mutates() && absent("originHostEpoch") {
		r.setEpoch = func(epoch string) { set("originHostEpoch", epoch) }
	}
	// The host's answer to a bad frame is to hang up, on other calls too.
	frame, err := protocol.AppendFrame(nil, &protocol.Request{RequestID: 0, Operation: operation, Input: fields})
	if err == nil {
		_, err = protocol.DecodeClientFrame(frame)
	}
	if err != nil {
		return nil, err
	}
	var result json.RawMessage
	err = c.perform(ctx, &r, &result)
	return result, err
}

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
