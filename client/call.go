package client

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/protocol"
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
