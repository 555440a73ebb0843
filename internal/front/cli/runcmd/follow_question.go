package runcmd

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
)

// promptPollInterval paces the looks at the terminal. A blocked read could not
// be withdrawn, and would take what is typed for the next question or the shell.
const promptPollInterval = 30 * time.Millisecond

// maxDetailLines is how much of a tool's input a question shows.
const maxDetailLines = 40

// attendToQuestions deals with the agent's oldest request for permission.
func (f *follower) attendToQuestions(ctx context.Context) error {
	if f.prompt != nil {
		return f.readAnswer(ctx)
	}
	if len(f.now.Interactions) == 0 || f.now.Interactions[0].InteractionID == f.handled || f.withdrawing.Load() {
		return nil
	}
	question := f.now.Interactions[0]
	f.handled = question.InteractionID
	ours := f.showOutput && question.TurnID == f.turnID
	if _, automatic := policyOption(question, f.now.Session.Permissions); automatic {
		return nil // the host's own answer follows
	}
	if option, automatic := policyOption(question, f.permissions); automatic && ours {
		return f.answer(ctx, question, option)
	}
	_ = f.view.EndAnswer() // the next output meets the same error
	f.showRequest(question)
	if !ours || f.permissions == protocol.PermissionsAllow || f.permissions == protocol.PermissionsDeny ||
		!app.IsTerminal(f.Stdin) || !f.view.OnTerminal() {
		f.sayHowToAnswer(question)
		return nil
	}
	f.prompt = &question
	f.ask()
	return nil
}

// policyOption is the one-time option that a policy chooses.
func policyOption(question protocol.Interaction, policy protocol.Permissions) (protocol.InteractionOption, bool) {
	switch policy {
	case protocol.PermissionsAllow:
		return question.Option(protocol.OptionAllowOnce)
	case protocol.PermissionsDeny:
		return question.Option(protocol.OptionRejectOnce)
	}
	return protocol.InteractionOption{}, false
}

func (f *follower) showRequest(question protocol.Interaction) {
	call := toolcall.Of(question)
	title, detail := call.Title, call.Input()
	f.view.Line("The agent asks for permission: " + termtext.Excerpt(title, 1000))
	if detail == "" {
		return
	}
	lines := strings.SplitN(detail, "\n", maxDetailLines+1)
	cut := len(lines) > maxDetailLines
	for _, line := range lines[:min(len(lines), maxDetailLines)] {
		shown := termtext.Excerpt(line, 1000)
		cut = cut || shown != termtext.Line(line)
		f.view.Line("  | " + shown)
	}
	if cut {
		f.view.Line("  That is not all of it; for the rest: " + f.inSession("session", "show"))
	}
}

func (f *follower) sayHowToAnswer(question protocol.Interaction) {
	f.view.Line("Answer from another terminal, with one of:")
	f.view.Line("  " + f.inSession("approve", format.ShortID(question.InteractionID)))
	f.view.Line("  " + f.inSession("deny", format.ShortID(question.InteractionID)))
}

func (f *follower) ask() {
	// Only what is typed after a question shows may answer it.
	_ = discardTyped(int(f.Stdin.Fd()))
	for i, option := range f.prompt.Options {
		f.view.Line(fmt.Sprintf("  %d) %s (%s)", i+1, termtext.Excerpt(option.Name, 200), option.Kind))
	}
	f.view.Prompt("Allow? [y, n or a number] ")
}

func (f *follower) readAnswer(ctx context.Context) error {
	fd := int(f.Stdin.Fd())
	var readable unix.FdSet
	readable.Set(fd)
	if n, err := unix.Select(fd+1, &readable, nil, nil, &unix.Timeval{}); err != nil || n == 0 {
		return nil
	}
	line := make([]byte, 4096)
	n, err := f.Stdin.Read(line)
	question := *f.prompt
	if err != nil {
		f.prompt = nil
		f.sayHowToAnswer(question)
		return nil
	}
	f.view.NoteEcho(line[:n])
	option, ok := typedOption(question, strings.ToLower(strings.TrimSpace(string(line[:n]))))
	if !ok {
		f.ask()
		return nil
	}
	f.prompt = nil
	return f.answer(ctx, question, option)
}

func typedOption(question protocol.Interaction, typed string) (protocol.InteractionOption, bool) {
	switch n, err := strconv.Atoi(typed); {
	case typed == "y" || typed == "yes":
		return question.Option(protocol.OptionAllowOnce)
	case typed == "n" || typed == "no":
		return question.Option(protocol.OptionRejectOnce)
	case err == nil && 1 <= n && n <= len(question.Options):
		return question.Options[n-1], true
	}
	return protocol.InteractionOption{}, false
}

func (f *follower) answer(ctx context.Context, question protocol.Interaction, option protocol.InteractionOption) error {
	err := f.client.AnswerInteraction(ctx, protocol.InteractionAnswerInput{
		SessionID: f.now.Session.SessionID, InteractionID: question.InteractionID, OptionID: option.OptionID})
	if errors.Is(err, protocol.ErrAlreadyResolved) {
		f.view.Warn("the question was settled elsewhere before this answer came")
		return nil
	}
	if err != nil {
		return f.explainLoss(err)
	}
	return nil
}

// closePrompt withdraws a question that was settled by someone else.
func (f *follower) closePrompt(interactionID string) {
	if f.prompt == nil || f.prompt.InteractionID != interactionID {
		return
	}
	f.prompt = nil
	_ = discardTyped(int(f.Stdin.Fd()))
	if !f.withdrawing.Load() {
		f.view.Warn("the question was settled elsewhere")
	}
}
