package runner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// turnReporter turns what a backend says of a turn into reports.
type turnReporter struct {
	r             *Runner
	runID, turnID string
	done          bool
	// partial holds, by stream, the start of a character whose rest is yet to come.
	partial map[string][]byte
	cap     outputCap
}

// report runs a task under the runner's lock, unless the turn is done.
func (t *turnReporter) report(task func()) {
	t.r.locked(func() {
		if !t.done {
			task()
		}
	})
}

// reportWhenRoom is report for what may be large: it first waits while the inbox is full.
func (t *turnReporter) reportWhenRoom(task func()) {
	t.r.locked(func() {
		if t.r.awaitRoom(); !t.done {
			task()
		}
	})
}

func (t *turnReporter) Output(stream string, p []byte) {
	for piece := range slices.Chunk(p, inboxBytes/4) {
		t.reportWhenRoom(func() {
			if start := t.partial[stream]; start != nil {
				piece = append(start, piece...)
				delete(t.partial, stream)
			}
			whole := len(utf8cut.TrimPartialEnd(piece))
			if whole < len(piece) {
				if t.partial == nil {
					t.partial = map[string][]byte{}
				}
				t.partial[stream] = slices.Clone(piece[whole:])
			}
			t.output(session.Chunk{Stream: stream}, piece[:whole])
		})
	}
}

func (t *turnReporter) Say(chunk backend.Chunk, text string) {
	for text != "" {
		piece := utf8cut.Head(text, inboxBytes/4)
		t.reportWhenRoom(func() { t.output(session.Chunk(chunk), []byte(piece)) })
		text = text[len(piece):]
	}
}

func (t *turnReporter) output(chunk session.Chunk, data []byte) {
	if data = t.cap.admit(chunk, data); len(data) > 0 {
		t.r.inbox.addOutput(t.runID, chunk, data)
		t.r.wakeForReports()
	}
}

func (t *turnReporter) Record(body protocol.EventBody) {
	t.reportWhenRoom(func() { t.r.post(session.Record{RunID: t.runID, Body: body}, sizeOf(body)) })
}

func sizeOf(body protocol.EventBody) int {
	switch b := body.(type) {
	case *protocol.ToolCall:
		return len(b.Title) + len(b.Content) + len(b.Locations) + len(b.RawInput) + len(b.RawOutput) + len(b.Meta)
	case *protocol.ToolProgress:
		size := 0
		for _, edit := range b.Edits {
			size += len(edit.Path) + len(edit.Text) + len(edit.Value)
		}
		return size
	case *protocol.AgentNotification:
		return len(b.Params)
	case *protocol.Plan:
		return len(b.Entries)
	case *protocol.AgentUpdate:
		return len(b.Update)
	case *protocol.InteractionOpened:
		return len(b.Interaction.ToolCall) + len(b.Interaction.Schema)
	}
	return 0
}

func (t *turnReporter) Ask(question protocol.Interaction) {
	question.TurnID = t.turnID
	t.Record(&protocol.InteractionOpened{Interaction: question})
}

func (t *turnReporter) Steerable() {
	t.report(func() { t.r.post(session.Steerable{RunID: t.runID}, 0) })
}

func (t *turnReporter) Steered(taken bool) {
	t.report(func() { t.r.post(session.Steered{RunID: t.runID, Taken: taken}, 0) })
}

func (t *turnReporter) Done(outcome backend.Outcome) {
	t.report(func() {
		t.done = true
		for _, stream := range slices.Sorted(maps.Keys(t.partial)) {
			t.output(session.Chunk{Stream: stream}, t.partial[stream])
		}
		if t.cap.dropped > 0 {
			t.r.post(session.Record{RunID: t.runID, Body: &protocol.OutputDropped{TurnID: t.turnID, Bytes: t.cap.dropped}}, 0)
		}
		for _, kept := range t.cap.tail {
			t.r.inbox.addOutput(t.runID, kept.chunk, kept.data)
		}
		t.r.post(session.Done{RunID: t.runID, Outcome: session.Outcome(outcome)}, 0)
	})
}

func (t *turnReporter) Displaced() {
	t.report(func() {
		t.done, t.r.processes.report = true, nil
		t.r.post(session.Displaced{RunID: t.runID}, 0)
	})
}

// agentReporter turns what a backend says of an agent's life into reports.
type agentReporter struct {
	r *Runner
	// resume is the conversation that the agent was asked to go on with.
	resume string
	ready  bool
}

func (a *agentReporter) Ready(info protocol.AgentInfo) {
	a.r.locked(func() {
		a.ready = true
		a.r.post(session.AgentReady{Info: info, Resumed: a.resume == info.ConversationID}, 0)
	})
}

func (a *agentReporter) Changed(info protocol.AgentInfo) {
	a.postWhenRoom(session.AgentChanged{Info: info}, 0)
}

func (a *agentReporter) Record(body protocol.EventBody) {
	a.postWhenRoom(session.Record{Body: body}, sizeOf(body))
}

func (a *agentReporter) Log(log protocol.AgentLog) {
	a.postWhenRoom(session.Logged{Log: log}, len(log.Text))
}

func (a *agentReporter) AskLate(question protocol.Interaction) {
	a.postWhenRoom(session.AskedLate{Interaction: question}, len(question.ToolCall)+len(question.Schema))
}

func (a *agentReporter) Withdraw(interactionID string) {
	a.postWhenRoom(session.Withdrawn{InteractionID: interactionID}, 0)
}

func (a *agentReporter) LateCalls(open int) { a.postWhenRoom(session.LateCalls{Open: open}, 0) }

func (a *agentReporter) postWhenRoom(report session.Report, size int) {
	a.r.locked(func() {
		a.r.awaitRoom()
		a.r.post(report, size)
	})
}

func (a *agentReporter) Gone(why backend.Departure) {
	a.r.locked(func() {
		a.r.post(session.AgentGone{WasReady: a.ready, Reason: cmp.Or(why.Reason, "the agent ended without saying why"), AuthRequired: why.AuthRequired}, 0)
	})
}
