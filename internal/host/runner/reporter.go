package runner

import (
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
	partial       partials
	cap           outputCap
	cursor        *cursor
	// capMark is a position past the cap that a spool_read may have once the tail lies after it.
	capMark   *protocol.SpoolPosition
	afterDone func()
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

// alreadyRecorded counts a report of output, and returns how much of its start to drop.
func (t *turnReporter) alreadyRecorded(size int) (recorded int) {
	if t.cursor != nil && t.cursor.ofAgent {
		t.r.locked(func() { recorded = t.cursor.nextReport(size) })
	}
	return recorded
}

func (t *turnReporter) Output(stream string, p []byte) {
	for piece := range slices.Chunk(p[t.alreadyRecorded(len(p)):], inboxBytes/4) {
		t.reportWhenRoom(func() {
			t.output(session.Chunk{Stream: stream}, t.partial.whole(stream, piece))
			if c := t.cursor; c != nil && !c.ofAgent {
				for _, half := range t.partial {
					c.hold(half)
				}
			}
		})
	}
}

func (t *turnReporter) Say(chunk backend.Chunk, text string) {
	for text = text[t.alreadyRecorded(len(text)):]; text != ""; {
		piece := utf8cut.Head(text, inboxBytes/4)
		t.reportWhenRoom(func() { t.output(session.Chunk(chunk), []byte(piece)) })
		text = text[len(piece):]
	}
}

func (t *turnReporter) output(chunk session.Chunk, data []byte) {
	c, within := t.cursor, t.cap.admit(chunk, data)
	t.add(chunk, within, func(n int) { c.at.Kept += int64(n) })
	over := len(data) - len(within)
	if over > 0 && !t.cap.reported {
		t.cap.reported = true
		t.r.post(session.Capped{RunID: t.runID}, 0)
	}
	if over == 0 || c == nil {
		return
	}
	c.advance(chunk.Stream, over)
	// A command's position stays behind its tail, so that the next host has that too.
	if c.at.Dropped += int64(over); !c.ofAgent && c.unrecorded() > spoolReadBytes {
		if t.capMark != nil {
			t.r.post(spoolRead(*t.capMark), 0)
		}
		t.capMark = c.position()
	}
}

// add reports output. If that is spooled, count hears of each piece before its position is taken.
func (t *turnReporter) add(chunk session.Chunk, data []byte, count func(n int)) {
	for len(data) > 0 && !t.r.closing.sealed {
		piece := data
		if t.cursor != nil {
			piece = utf8cut.Head(data, session.OutputEventBytes)
			t.cursor.advance(chunk.Stream, len(piece))
			count(len(piece))
		}
		t.r.inbox.addOutput(t.runID, chunk, piece, t.cursor.position())
		t.r.wakeForReports()
		data = data[len(piece):]
	}
}

// addTail reports what was dropped past the cap, and the end of that.
func (t *turnReporter) addTail() {
	c, count := t.cursor, func(int) {}
	switch {
	case c == nil:
	case c.ofAgent: // its lines are not read again, so the next host can only count what it lacks
		c.inLine, c.at.Dropped, count = false, int64(t.cap.tailBytes), func(n int) { c.at.Dropped -= int64(n) }
	default:
		c.at.Dropped = 0
		for _, kept := range t.cap.tail {
			c.advance(kept.chunk.Stream, -len(kept.data))
		}
	}
	if t.cap.dropped > 0 {
		t.r.post(c.positioned(session.Record{RunID: t.runID, Body: &protocol.OutputDropped{TurnID: t.turnID, Bytes: t.cap.dropped}}), 0)
	}
	for _, kept := range t.cap.tail {
		t.add(kept.chunk, kept.data, count)
	}
}

func (t *turnReporter) Record(body protocol.EventBody) {
	t.reportWhenRoom(func() {
		if report := t.cursor.once(session.Record{RunID: t.runID, Body: body}); report != nil {
			t.r.post(report, sizeOf(body))
		}
	})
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

func (t *turnReporter) Ask(question protocol.Interaction, replyTo string) {
	question.TurnID = t.turnID
	t.Record(&protocol.InteractionOpened{Interaction: question, ReplyTo: replyTo})
}

func (t *turnReporter) Steerable() {
	t.report(func() { t.r.post(session.Steerable{RunID: t.runID}, 0) })
}

func (t *turnReporter) Steered(taken bool) {
	t.report(func() { t.r.post(t.cursor.positioned(session.Steered{RunID: t.runID, Taken: taken}), 0) })
}

func (t *turnReporter) Terminal(terminal backend.Terminal) {
	t.report(func() {
		t.r.processes.terminal = terminal
		t.r.answerTerminalWaiters()
	})
}

func (t *turnReporter) Done(outcome backend.Outcome) {
	t.report(func() {
		t.done = true
		for _, half := range t.partial {
			t.output(session.Chunk{Stream: half.stream}, half.data)
		}
		t.addTail()
		c := t.cursor
		if c != nil {
			c.at.Kept, c.at.Dropped = 0, 0
		}
		t.r.post(c.positioned(session.Done{RunID: t.runID, Outcome: session.Outcome(outcome)}), 0)
		if t.afterDone != nil {
			t.afterDone()
		} else if c != nil && !c.ofAgent {
			t.r.releaseChild(c.at.Child)
		}
		t.r.sealIfQuiet()
	})
}

func (t *turnReporter) Displaced() {
	t.report(func() {
		t.done, t.r.processes.report = true, nil
		t.r.post(session.Displaced{RunID: t.runID}, 0)
		if t.afterDone != nil {
			t.afterDone()
		}
		t.r.sealIfQuiet()
	})
}
