package acp

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/protocol"
)

// A snapshot holds all the open questions, and must fit a frame.
const (
	maxQuestions     = 1024
	maxQuestionBytes = 1 << 20
	maxOpenBytes     = 4 << 20
)

// question is a request for permission that waits for its answer.
type question struct {
	requestID json.RawMessage
	options   []protocol.InteractionOption
	bytes     int
	withdrawn bool
}

// permissionOutcome takes an empty optionID for a cancellation.
func permissionOutcome(optionID string) object {
	if optionID == "" {
		return object{"outcome": object{"outcome": "cancelled"}}
	}
	return object{"outcome": object{"outcome": "selected", "optionId": optionID}}
}

func (t *turn) ask(m *message) {
	var options []protocol.InteractionOption
	decode(m.Params.Options, &options)
	options = slices.DeleteFunc(options, func(o protocol.InteractionOption) bool { return o.OptionID == "" })
	if len(options) == 0 {
		t.agent.conn.refuse(m.ID, codeInvalidParams, "a request for permission needs at least one option with an optionId")
		return
	}
	toolCall, whole := fit(m.Params.ToolCall, maxQuestionBytes)
	if len(toolCall) == 0 || toolCall[0] != '{' {
		toolCall = json.RawMessage("{}")
	}
	id := uuid.NewString()
	if !t.admit(id, question{requestID: m.ID, options: options, bytes: len(toolCall) + len(m.Params.Options)}) {
		return
	}
	if !whole {
		t.agent.spill(m.Params.ToolCall)
	}
	t.report.Ask(protocol.Interaction{InteractionID: id, TurnID: t.job.TurnID, Kind: protocol.InteractionPermission, ToolCall: toolCall, Options: options})
}

// admit opens a question, or else answers it.
func (t *turn) admit(id string, q question) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	size := q.bytes
	for _, open := range t.questions {
		size += open.bytes
	}
	switch {
	case t.closed || t.stop != nil:
		t.agent.conn.respond(q.requestID, permissionOutcome(""))
		return false
	case len(t.questions) >= maxQuestions || size > maxOpenBytes:
		t.agent.conn.refuse(q.requestID, codeInvalidParams, "the open requests for permission would pass 1,024 or 4 MiB; ask again once some are answered")
		return false
	case t.questions == nil:
		t.questions = map[string]question{}
	}
	t.questions[id] = q
	return true
}

// withdraw reports the question that a request opened, if it is still open.
func (t *turn) withdraw(requestID json.RawMessage) {
	var found string
	t.mu.Lock()
	for id, q := range t.questions {
		if bytes.Equal(q.requestID, requestID) {
			found, q.withdrawn = id, true
			t.questions[id] = q
		}
	}
	t.mu.Unlock()
	if found != "" {
		t.report.Withdraw(found)
	}
}

// Answer implements [backend.Work].
func (t *turn) Answer(interactionID, optionID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if q, open := t.questions[interactionID]; open {
		delete(t.questions, interactionID)
		t.refused = !q.withdrawn && !slices.ContainsFunc(q.options, func(o protocol.InteractionOption) bool {
			return o.OptionID == optionID && o.Kind != protocol.OptionRejectOnce && o.Kind != protocol.OptionRejectAlways
		})
		t.agent.conn.respond(q.requestID, permissionOutcome(optionID))
	}
}

func (t *turn) cancelQuestions() {
	for _, q := range t.questions {
		t.agent.conn.respond(q.requestID, permissionOutcome(""))
	}
	t.questions = nil
}
