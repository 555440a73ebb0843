package watch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// The bounds of a transcript. A longer line goes on in the next.
const (
	maxLines      = 5000
	maxLineBytes  = 8 << 10
	maxTotalBytes = 1 << 20
	// maxRemarkLines is how much of a message or a plan the transcript repeats.
	maxRemarkLines = 12
)

// line is a line of a transcript. Its text is as it came, so that an escape
// sequence that two events share is whole by the time it is dropped.
type line struct {
	mark   string // stands before the first row
	text   string
	style  style
	stream string // of output
	key    string // of the tool call that may yet change it
}

// transcript is the end of what a session was given, said and did.
type transcript struct {
	lines     []line
	bytes     int
	open      bool // the last line is output with no line end yet
	epoch     string
	questions map[string]protocol.Interaction // those that are open
}

func (t *transcript) apply(event protocol.Event) {
	if t.epoch != "" && t.epoch != event.HostEpoch {
		t.remark("↻ ", yellow, "a new host took over")
	}
	t.epoch = event.HostEpoch
	switch b := event.Body.(type) {
	case *protocol.TurnAdmitted:
		if len(t.lines) > 0 {
			t.add(line{})
		}
		for _, message := range b.SourceMessages {
			t.remark("› ", bold, messageText(message.Content, message.From))
		}
	case *protocol.SteeringMessage:
		t.remark("» ", cyan, "steered: "+messageText(b.Content, nil))
	case *protocol.Output:
		if b.Stream != protocol.StreamUpdate {
			t.output(b.Stream, string(b.Bytes()))
		}
	case *protocol.OutputDropped:
		t.remark("… ", faint, fmt.Sprintf("%d bytes past the session's limit were not recorded", b.Bytes))
	case *protocol.ToolCall:
		t.toolCall(b)
	case *protocol.Plan:
		t.plan(b)
	case *protocol.AgentUpdate:
		if _, text, ok := b.Notice(); ok {
			t.remark("! ", yellow, text)
		}
	case *protocol.InteractionOpened:
		t.asked(b.Interaction)
	case *protocol.InteractionClosed:
		t.answered(b)
	case *protocol.HookFinished:
		if b.Result != protocol.HookOK {
			t.remark("! ", yellow, fmt.Sprintf("the %s hook %s: %s", b.Phase, b.Name, cmp.Or(b.Message, string(b.Result))))
		}
	case *protocol.TurnEnded:
		t.ended(b.Turn)
	}
}

// skip starts afresh: what follows does not join what is here.
func (t *transcript) skip() {
	*t = transcript{}
	t.remark("… ", faint, "'runtime-host logs' has what came before")
}

func (t *transcript) add(l line) {
	t.lines, t.bytes, t.open = append(t.lines, l), t.bytes+len(l.text), false
	for len(t.lines) > maxLines || t.bytes > maxTotalBytes {
		t.bytes -= len(t.lines[0].text)
		t.lines[0] = line{}
		t.lines = t.lines[1:]
	}
}

func (t *transcript) setText(l *line, text string) {
	t.bytes += len(text) - len(l.text)
	l.text = text
}

// remark adds the start of any text, with a mark in front.
func (t *transcript) remark(mark string, s style, text string) {
	for i, part := range strings.SplitN(strings.TrimSpace(text), "\n", maxRemarkLines+1) {
		if i == maxRemarkLines {
			part = "…"
		}
		t.add(line{mark: mark, text: clip(strings.TrimSuffix(part, "\r")), style: s})
		mark = "  "
	}
}

func (t *transcript) output(stream, text string) {
	s := plain
	if stream == protocol.StreamThought {
		s = faint
	}
	for text != "" {
		if !t.open || t.lines[len(t.lines)-1].stream != stream {
			t.add(line{stream: stream, style: s})
		}
		last := &t.lines[len(t.lines)-1]
		part, _, _ := strings.Cut(utf8cut.Head(text, maxLineBytes-len(last.text)), "\n")
		joined := last.text + strings.Clone(part) // or a line would keep its whole event alive
		// A progress bar draws over itself.
		if at := strings.LastIndexByte(strings.TrimRight(joined, "\r"), '\r'); at >= 0 && last.fromCommand() {
			joined = strings.Clone(joined[at+1:])
		}
		t.setText(last, joined)
		var ended bool
		text, ended = strings.CutPrefix(text[len(part):], "\n")
		t.open = !ended && (text == "" || part != "")
	}
}

func (l line) fromCommand() bool {
	return l.stream == protocol.StreamStdout || l.stream == protocol.StreamStderr
}

// toolLine finds the line of a tool call, or adds it.
func (t *transcript) toolLine(call *protocol.ToolCall) *line {
	key := clip(call.TurnID + "/" + call.ToolCallID)
	for i := range slices.Backward(t.lines) {
		if t.lines[i].key == key {
			return &t.lines[i]
		}
	}
	t.add(line{key: key, text: clip(cmp.Or(call.Title, call.Kind, "a tool call"))})
	return &t.lines[len(t.lines)-1]
}

func (t *transcript) toolCall(call *protocol.ToolCall) {
	l := t.toolLine(call)
	if call.Title != "" {
		t.setText(l, clip(call.Title))
	}
	switch {
	case call.Status == "completed":
		l.mark, l.style = "✓ ", blue
	case call.Status == "failed":
		l.mark, l.style = "✗ ", red
	case call.Status != "" || l.mark == "":
		l.mark, l.style = "• ", blue
	}
}

func (t *transcript) plan(plan *protocol.Plan) {
	var steps []struct{ Content, Status string }
	_ = json.Unmarshal(plan.Entries, &steps) // whatever part fits is enough
	var text strings.Builder
	for _, step := range steps {
		box := "[ ]"
		switch step.Status {
		case "completed":
			box = "[x]"
		case "in_progress":
			box = "[>]"
		}
		fmt.Fprintln(&text, box, step.Content)
	}
	if len(steps) > 0 {
		t.remark("≡ ", faint, text.String())
	}
}

func (t *transcript) asked(question protocol.Interaction) {
	if t.questions == nil {
		t.questions = map[string]protocol.Interaction{}
	}
	t.questions[question.InteractionID] = question
}

// answered is the transcript's only line for a question: an open one has a place of its own.
func (t *transcript) answered(closed *protocol.InteractionClosed) {
	question, answer := t.questions[closed.InteractionID], cmp.Or(closed.OptionID, string(closed.Outcome))
	delete(t.questions, closed.InteractionID)
	for _, option := range question.Options {
		if option.OptionID == closed.OptionID {
			answer = option.Name
		}
	}
	title := toolcall.Of(question).Title
	t.remark("? ", faint, termtext.Excerpt(title, 200)+" → "+answer)
}

func (t *transcript) ended(turn protocol.Turn) {
	mark, s, text := "✓ ", green, string(turn.Status)
	switch turn.Status {
	case protocol.StatusFailed:
		mark, s = "✗ ", red
	case protocol.StatusCancelled:
		mark, s = "■ ", yellow
	}
	if reason := endReason(turn); reason != "" {
		text += " (" + reason + ")"
	}
	// A crash's turn ends when the next host starts, which says nothing of how long it ran.
	if took := turn.EndedAt.Sub(turn.StartedAt); !turn.StartedAt.IsZero() && took >= time.Second && turn.FailureClass != protocol.FailureHostRestarted {
		text += " after " + duration(took)
	}
	if turn.Message != "" {
		text += ": " + turn.Message
	}
	t.remark(mark, s, text)
}

func endReason(turn protocol.Turn) string {
	switch {
	case turn.FailureClass == protocol.FailureExitCode && turn.ExitCode != nil:
		return fmt.Sprint("exit ", *turn.ExitCode)
	case turn.FailureClass == protocol.FailureSignal:
		return turn.Signal
	case turn.StopReason == "end_turn":
		turn.StopReason = ""
	}
	return strings.ReplaceAll(cmp.Or(string(turn.AbortSource), string(turn.FailureClass), turn.StopReason), "_", " ")
}

func messageText(content protocol.Content, from *protocol.Sender) string {
	if from != nil {
		return "mail from " + cmp.Or(from.Name, shortID(from.SessionID))
	}
	text := cmp.Or(content.DisplayText, content.Text)
	if n := len(content.Attachments); n > 0 {
		text = "[" + counted(n, "attachment") + "] " + text
	}
	if n := len(content.Quotes); n > 0 {
		text = "[" + counted(n, "quote") + "] " + text
	}
	return text
}

// rows draws a line, wrapped.
func (l line) rows(width int) []string {
	text := strings.TrimRight(l.text, "\r")
	if l.fromCommand() {
		text = termtext.Plain(text)
	}
	mark := l.mark
	indent := termtext.Width(mark)
	breaks := betweenWords
	if l.fromCommand() {
		breaks = anywhere
	}
	rows := wrap(text, width-indent, breaks)
	for i, text := range rows {
		rows[i] = row(width, span{l.style, mark + text})
		mark = strings.Repeat(" ", indent)
	}
	return rows
}

// lastRows draws the last count rows of lines, at a cost that the rest doesn't add to.
func lastRows(lines []line, width, count int) []string {
	var rows []string
	for i := len(lines) - 1; i >= 0 && len(rows) < count; i-- {
		own := lines[i].rows(width)
		slices.Reverse(own)
		rows = append(rows, own...)
	}
	rows = rows[:min(len(rows), count)]
	slices.Reverse(rows)
	return rows
}

// clip is a copy of as much of s as a line holds.
func clip(s string) string { return strings.Clone(utf8cut.Clip(s, maxLineBytes)) }
