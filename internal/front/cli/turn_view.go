package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
)

// turnView shows what turns say and do: their output on the stream that it
// came from, an agent's answer on stdout, and all else as remarks on stderr.
type turnView struct {
	stdout, stderr viewStream
	// raw passes a command's bytes even to a terminal. An agent's text never is.
	raw bool
	// quiet leaves out the remarks that only inform.
	quiet bool

	inAnswer  bool // stdout last got an agent's text
	toolCalls map[string]string
	questions map[string]protocol.Interaction
}

type viewStream struct {
	file     *os.File
	terminal bool
	midLine  bool
}

func (s *viewStream) write(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	s.midLine = data[len(data)-1] != '\n'
	_, err := s.file.Write(data)
	return err
}

func (a *app) newTurnView() *turnView {
	return &turnView{
		stdout:    viewStream{file: a.stdout, terminal: isTerminal(a.stdout)},
		stderr:    viewStream{file: a.stderr, terminal: isTerminal(a.stderr)},
		toolCalls: map[string]string{},
		questions: map[string]protocol.Interaction{},
	}
}

// show returns an error only if output could not be written.
func (v *turnView) show(event protocol.Event) error {
	switch b := event.Body.(type) {
	case *protocol.Output:
		return v.output(b)
	case *protocol.OutputDropped:
		v.warn("%d bytes of output are left out here, since the turn passed its session's limit (--max-output)", b.Bytes)
	case *protocol.SteeringMessage:
		v.inform("steered: %s", contentExcerpt(b.Content))
	case *protocol.ToolCall:
		v.toolCall(b)
	case *protocol.AgentUpdate:
		if severity, text, ok := b.Notice(); ok && (!v.quiet || severity == "error") {
			v.line(fmt.Sprintf("[%.20s] %s", cmp.Or(severity, "notice"), termtext.Excerpt(text, 1000)))
		}
	case *protocol.InteractionOpened:
		v.questions[b.Interaction.InteractionID] = b.Interaction
	case *protocol.InteractionClosed:
		v.answered(b)
	case *protocol.HookFinished:
		if b.Result != protocol.HookOK {
			v.inform("the %s hook %s: %s", b.Phase, b.Name, cmp.Or(b.Message, string(b.Result)))
		}
	case *protocol.TurnEnded:
		clear(v.toolCalls)
		return v.endAnswer()
	}
	return nil
}

func (v *turnView) output(o *protocol.Output) error {
	to, data := &v.stdout, o.Bytes()
	switch o.Stream {
	case protocol.StreamStdout:
	case protocol.StreamStderr:
		to = &v.stderr
	case protocol.StreamMessage:
		v.inAnswer = true
	default:
		return nil
	}
	switch {
	case to.terminal && v.inAnswer:
		data = []byte(termtext.Text(string(data)))
	case to.terminal && !v.raw:
		data = []byte(termtext.Plain(string(data)))
	}
	return to.write(data)
}

// endAnswer ends an agent's line, which agents leave open before a tool call and at the end.
func (v *turnView) endAnswer() error {
	open := v.inAnswer && v.stdout.midLine
	if v.inAnswer = false; open {
		return v.stdout.write([]byte{'\n'})
	}
	return nil
}

// toolCall shows a call when its title is new, and when it fails.
func (v *turnView) toolCall(call *protocol.ToolCall) {
	_ = v.endAnswer() // the next output meets the same error
	shown := v.toolCalls[call.ToolCallID]
	title := cmp.Or(call.Title, shown, call.Kind, call.ToolCallID)
	v.toolCalls[call.ToolCallID] = title
	switch {
	case v.quiet:
	case call.Status == "failed":
		v.line("[tool failed] " + termtext.Excerpt(title, 200))
	case title != shown:
		v.line("[tool] " + termtext.Excerpt(title, 200))
	}
}

func (v *turnView) answered(closed *protocol.InteractionClosed) {
	question := v.questions[closed.InteractionID]
	delete(v.questions, closed.InteractionID)
	answer := cmp.Or(closed.OptionID, string(closed.Outcome))
	for _, option := range question.Options {
		if option.OptionID == closed.OptionID {
			answer = option.Name
		}
	}
	if title := toolcall.Of(question).Title; !v.quiet {
		v.line(fmt.Sprintf("[permission] %s: %s", termtext.Excerpt(title, 200), answer))
	}
}

func (v *turnView) inform(format string, args ...any) {
	if !v.quiet {
		v.warn(format, args...)
	}
}

func (v *turnView) warn(format string, args ...any) {
	v.line("runtime-host: " + fmt.Sprintf(format, args...))
}

// line prints any text as a line of its own on stderr.
func (v *turnView) line(text string) {
	v.freshLine()
	_ = v.stderr.write([]byte(termtext.Line(text) + "\n")) // nowhere is left to report this
}

func (v *turnView) freshLine() {
	shared := v.stdout.terminal && v.stderr.terminal
	if v.stderr.midLine || shared && v.stdout.midLine {
		_ = v.stderr.write([]byte{'\n'})
		v.stdout.midLine = v.stdout.midLine && !shared
	}
}
