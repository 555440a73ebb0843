// Package turnview prints the events of turns as they come.
package turnview

import (
	"cmp"
	"fmt"
	"os"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
)

// View shows what turns say and do: their output on the stream that it
// came from, an agent's answer on stdout, and all else as remarks on stderr.
type View struct {
	stdout, stderr stream
	// Raw passes a command's bytes even to a terminal. An agent's text never is.
	Raw bool
	// Quiet leaves out the remarks that only inform.
	Quiet bool

	inAnswer  bool // stdout last got an agent's text
	toolCalls map[string]string
	questions map[string]protocol.Interaction
}

type stream struct {
	file     *os.File
	terminal bool
	midLine  bool
}

func (s *stream) write(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	s.midLine = data[len(data)-1] != '\n'
	_, err := s.file.Write(data)
	return err
}

// New returns a view on the command's stdout and stderr.
func New(a *app.App) *View {
	return &View{
		stdout:    stream{file: a.Stdout, terminal: app.IsTerminal(a.Stdout)},
		stderr:    stream{file: a.Stderr, terminal: app.IsTerminal(a.Stderr)},
		toolCalls: map[string]string{},
		questions: map[string]protocol.Interaction{},
	}
}

// Show prints an event. It returns an error only if output could not be written.
func (v *View) Show(event protocol.Event) error {
	switch b := event.Body.(type) {
	case *protocol.Output:
		return v.output(b)
	case *protocol.OutputDropped:
		v.Warn("%d bytes of output are left out here, since the turn passed its session's limit (--max-output)", b.Bytes)
	case *protocol.SteeringMessage:
		v.Inform("steered: %s", format.Content(b.Content))
	case *protocol.ToolCall:
		v.toolCall(b)
	case *protocol.AgentUpdate:
		if severity, text, ok := b.Notice(); ok && (!v.Quiet || severity == "error") {
			v.Line(fmt.Sprintf("[%.20s] %s", cmp.Or(severity, "notice"), termtext.Excerpt(text, 1000)))
		}
	case *protocol.InteractionOpened:
		v.questions[b.Interaction.InteractionID] = b.Interaction
	case *protocol.InteractionClosed:
		v.answered(b)
	case *protocol.HookFinished:
		if b.Result != protocol.HookOK {
			v.Inform("the %s hook %s: %s", b.Phase, b.Name, cmp.Or(b.Message, string(b.Result)))
		}
	case *protocol.TurnEnded:
		clear(v.toolCalls)
		return v.EndAnswer()
	}
	return nil
}

func (v *View) output(o *protocol.Output) error {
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
	case to.terminal && !v.Raw:
		data = []byte(termtext.Plain(string(data)))
	}
	return to.write(data)
}

// EndAnswer ends an agent's line, which agents leave open before a tool call and at the end.
func (v *View) EndAnswer() error {
	open := v.inAnswer && v.stdout.midLine
	if v.inAnswer = false; open {
		return v.stdout.write([]byte{'\n'})
	}
	return nil
}

// toolCall shows a call when its title is new, and when it fails.
func (v *View) toolCall(call *protocol.ToolCall) {
	_ = v.EndAnswer() // the next output meets the same error
	shown := v.toolCalls[call.ToolCallID]
	title := cmp.Or(call.Title, shown, call.Kind, call.ToolCallID)
	v.toolCalls[call.ToolCallID] = title
	switch {
	case v.Quiet:
	case call.Status == "failed":
		v.Line("[tool failed] " + termtext.Excerpt(title, 200))
	case title != shown:
		v.Line("[tool] " + termtext.Excerpt(title, 200))
	}
}

func (v *View) answered(closed *protocol.InteractionClosed) {
	question := v.questions[closed.InteractionID]
	delete(v.questions, closed.InteractionID)
	answer := cmp.Or(closed.OptionID, string(closed.Outcome))
	for _, option := range question.Options {
		if option.OptionID == closed.OptionID {
			answer = option.Name
		}
	}
	if title := toolcall.Of(question).Title; !v.Quiet {
		v.Line(fmt.Sprintf("[permission] %s: %s", termtext.Excerpt(title, 200), answer))
	}
}

// Inform prints a remark, unless the view is quiet.
func (v *View) Inform(format string, args ...any) {
	if !v.Quiet {
		v.Warn(format, args...)
	}
}

// Warn prints a remark, even if the view is quiet.
func (v *View) Warn(format string, args ...any) {
	v.Line("runtime-host: " + fmt.Sprintf(format, args...))
}

// Line prints any text as a line of its own on stderr.
func (v *View) Line(text string) {
	v.FreshLine()
	_ = v.stderr.write([]byte(termtext.Line(text) + "\n")) // nowhere is left to report this
}

// OnTerminal reports whether remarks go to a terminal.
func (v *View) OnTerminal() bool { return v.stderr.terminal }

// Prompt prints trusted text on stderr, and leaves the line open for an answer.
func (v *View) Prompt(text string) { _ = v.stderr.write([]byte(text)) }

// NoteEcho records where the terminal's echo of typed input, which is not empty, left the cursor.
func (v *View) NoteEcho(typed []byte) { v.stderr.midLine = typed[len(typed)-1] != '\n' }

// FreshLine ends a line that output left open, so that a remark starts its own.
func (v *View) FreshLine() {
	shared := v.stdout.terminal && v.stderr.terminal
	if v.stderr.midLine || shared && v.stdout.midLine {
		_ = v.stderr.write([]byte{'\n'})
		v.stdout.midLine = v.stdout.midLine && !shared
	}
}
