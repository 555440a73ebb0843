package acp

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

const stopCancelled = "cancelled"

// turn is one prompt. It implements [backend.Work].
type turn struct {
	agent  *agent
	job    backend.Job
	report backend.TurnReporter

	// These belong to the agent's goroutine.
	outcome *backend.Outcome // nil if the agent was lost first
	halves  map[string][]byte

	mu        sync.Mutex
	prompted  bool        // written by the agent's goroutine alone
	stop      *time.Timer // set by Stop
	closed    bool
	refused   bool                // the latest answer gave no permission
	questions map[string]question // by interaction id
}

// work returns when the agent has answered the prompt, or is lost.
func (t *turn) work() *backend.Outcome {
	var result struct {
		StopReason string `json:"stopReason"`
	}
	err := t.agent.choose(t.job.Session)
	if err == nil {
		var response *message
		if !t.prompt(func(m *message) { response = m }) {
			return &backend.Outcome{StopReason: stopCancelled}
		}
		t.agent.replay = live
		if t.agent.offers.Meta.Steering.Supported {
			t.report.Steerable()
		}
		err = t.agent.explain("the agent failed", t.agent.await(&response, &result))
	}
	var outcome backend.Outcome
	switch {
	case errors.Is(err, errLost):
		return nil
	case err != nil:
		outcome = failure(t.agent.withoutSecrets(err.Error()))
	case result.StopReason == stopCancelled:
		outcome = t.cancelled()
	}
	outcome.StopReason = utf8cut.Clip(result.StopReason, 200)
	return &outcome
}

// prompt holds the lock while it sends, so that a cancellation can't overtake it.
func (t *turn) prompt(then func(*message)) bool {
	blocks := promptBlocks(t.job.Content, t.job.Session.Cwd)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.prompted = t.stop == nil; t.prompted {
		t.agent.conn.request("session/prompt", object{"sessionId": t.agent.conversation, "prompt": blocks}, then)
	}
	return t.prompted
}

// promptBlocks ends each quote with an empty line, since some agents join the blocks with nothing between.
func promptBlocks(content protocol.Content, cwd string) []object {
	var blocks []object
	for _, quote := range content.Quotes {
		text := "> " + strings.ReplaceAll(strings.TrimSuffix(quote.Text, "\n"), "\n", "\n> ") + "\n\n"
		blocks = append(blocks, object{"type": "text", "text": text})
	}
	if content.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": content.Text})
	}
	for _, attachment := range content.Attachments {
		path := filepath.Join(cwd, attachment.Ref.RelativePath)
		link := object{
			"type": "resource_link",
			"uri":  (&url.URL{Scheme: "file", Path: path}).String(),
			"name": cmp.Or(attachment.Name, filepath.Base(path)),
			"size": attachment.Bytes,
		}
		if attachment.MimeType != "" {
			link["mimeType"] = attachment.MimeType
		}
		blocks = append(blocks, link)
	}
	return blocks
}

// Steer implements [backend.Work].
func (t *turn) Steer(content protocol.Content) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed || t.stop != nil {
		go t.report.Steered(false)
		return
	}
	t.agent.conn.request("_session/steering", object{
		"sessionId": t.agent.conversation,
		"prompt":    promptBlocks(content, t.job.Session.Cwd),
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
	t.cancelQuestions()
}

// cancelled is the outcome of a prompt that the agent has cancelled.
func (t *turn) cancelled() backend.Outcome {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.stop != nil:
		return backend.Outcome{}
	case t.refused:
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
	t.cancelQuestions()
}

func (t *turn) finish(outcome backend.Outcome) {
	t.close()
	for stream := range t.halves {
		t.report.Output(stream, []byte("\ufffd"))
	}
	t.report.Done(outcome)
}
