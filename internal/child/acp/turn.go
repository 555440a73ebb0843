package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

const (
	stopCancelled = "cancelled"
	// stopError is no stop reason of the protocol, but some agents send it.
	stopError = "error"
)

// turn is one prompt. It implements [backend.Work].
type turn struct {
	agent  *agent
	job    backend.Job
	report backend.TurnReporter

	// These belong to the agent's goroutine.
	outcome *backend.Outcome // nil if the agent was lost first
	// heard is true once the agent has said or done something for the prompt.
	heard bool
	cost  *protocol.Cost
	// counted sums the usage in the chunks, for an agent that has none in its result.
	counted *protocol.TokenUsage

	// refused is true if the latest answer gave no permission.
	refused atomic.Bool

	mu       sync.Mutex
	prompted bool        // written by the agent's goroutine alone
	stop     *time.Timer // set by Stop
	closed   bool
}

type promptResult struct {
	StopReason string               `json:"stopReason"`
	Usage      *protocol.TokenUsage `json:"usage"`
	Meta       json.RawMessage      `json:"_meta"`
}

// work returns when the agent has answered the prompt, or is lost.
func (t *turn) work() *backend.Outcome {
	a := t.agent
	var result promptResult
	var refusal error
	err := a.explain("the agent failed", a.withLogin(t.job.Session.AuthMethod, func() error {
		if t.heard && refusal != nil {
			return refusal // it has begun on the prompt, and would do that part twice
		}
		refusal = t.attempt(&result)
		return refusal
	}))
	var outcome backend.Outcome
	switch {
	case errors.Is(err, errLost):
		return nil
	case err != nil:
		outcome = failure(a.secrets.Replace(err.Error()))
		outcome.AuthRequired = needsLogin(err)
	case result.StopReason == stopCancelled:
		outcome = t.cancelled()
	case result.StopReason == stopError:
		outcome = failure("the agent stopped with an error; its last words, or its log in `runtime-host logs`, may say which")
	}
	if result.Usage = cmp.Or(result.Usage, t.counted); result.Usage != nil && result.Usage.Meta != nil {
		result.Usage.Meta = smallPointer(*result.Usage.Meta)
	}
	outcome.StopReason, outcome.Usage, outcome.CostSoFar, outcome.Meta = utf8cut.Clip(result.StopReason, 200), result.Usage, t.cost, smallPointer(result.Meta)
	return &outcome
}

func (t *turn) attempt(result *promptResult) error {
	if err := t.agent.choose(t.job.Session); err != nil {
		return err
	}
	var response *message
	if !t.prompt(func(m *message) { response = m }) {
		result.StopReason = stopCancelled
		return nil
	}
	t.heard, t.agent.replay = false, live
	if t.agent.offers.meta.Steering.Supported {
		t.report.Steerable()
	}
	return t.agent.await(&response, result)
}

// prompt holds the lock while it sends, so that a cancellation can't overtake it.
func (t *turn) prompt(then func(*message)) bool {
	blocks := promptBlocks(t.job.Content, t.job, t.agent.offers.capabilities.Prompt)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stop != nil {
		return false
	}
	t.prompted = true
	t.agent.conn.request("session/prompt", object{"sessionId": t.agent.conversation, "prompt": blocks}, then)
	return true
}

// Steer implements [backend.Work].
func (t *turn) Steer(content protocol.Content) {
	go func() { t.steer(promptBlocks(content, t.job, t.agent.offers.capabilities.Prompt)) }() // it reads files
}

func (t *turn) steer(blocks []object) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed || t.stop != nil {
		go t.report.Steered(false)
		return
	}
	t.agent.conn.request("_session/steering", object{
		"sessionId": t.agent.conversation,
		"prompt":    blocks,
		// Otherwise an agent that has just finished starts a turn of its own, which nothing ends.
		"_meta": object{"steering": object{"idleBehavior": "promptRequired"}},
	}, func(response *message) {
		var result struct {
			Outcome string `json:"outcome"`
		}
		decode(response.Result, &result)
		t.report.Steered(result.Outcome == "injected")
	})
}

// Stop implements [backend.Work].
func (t *turn) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed || t.stop != nil {
		return
	}
	grace := protocol.Millis(t.job.Session.StopGraceMs)
	t.stop = time.AfterFunc(grace, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if !t.closed {
			t.agent.child.terminate(fmt.Sprintf("the agent had not ended its prompt %v after the stop, and was ended", grace))
		}
	})
	if t.prompted {
		t.agent.conn.notify("session/cancel", object{"sessionId": t.agent.conversation})
	}
	t.agent.cancelInteractions(t)
}

// cancelled is the outcome of a prompt that the agent has cancelled.
func (t *turn) cancelled() backend.Outcome {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.stop != nil:
		return backend.Outcome{}
	case t.refused.Load():
		return failure("the agent gave up when permission was refused; tell it what to do instead")
	}
	return failure("the agent cancelled the prompt, though nobody had asked it to")
}

// close makes the turn's methods do nothing from here on.
func (t *turn) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed = true; t.stop != nil {
		t.stop.Stop()
	}
	t.agent.cancelInteractions(t)
}

func (t *turn) finish(outcome backend.Outcome) {
	t.close()
	t.report.Done(outcome)
}
