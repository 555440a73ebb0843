package ask

import (
	"context"
	"errors"
	"slices"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/turnview"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// Attendant deals with a session's requests for a command that follows its events. It never waits for the person.
type Attendant struct {
	App    *app.App
	Client *client.Client
	View   *turnview.View
	// TurnID is the command's own turn. Its requests are asked, and those of any other only announced.
	TurnID string
	// Policy answers that turn's requests for permission.
	Policy protocol.Permissions
	// AsksLate has the requests from between turns asked too.
	AsksLate bool

	dialog  *dialog
	handled map[string]bool // the open requests that were answered, asked or announced
}

// Prompting reports whether a request is on the terminal, so that Attend is due every [PollInterval].
func (t *Attendant) Prompting() bool { return t.dialog != nil }

// Attend answers, asks or announces what is open.
func (t *Attendant) Attend(ctx context.Context, now protocol.Snapshot) error {
	if err := t.stepDialog(ctx, now.Session); err != nil {
		return err
	}
	for i, request := range now.OpenInteractions() {
		_, hostAnswers := policyOption(request, now.Session.Permissions)
		if hostAnswers || t.handled[request.InteractionID] {
			continue
		}
		late := i < len(now.LateInteractions)
		own := !late && request.TurnID == t.TurnID
		option, automatic := policyOption(request, t.Policy)
		if automatic = automatic && own; t.dialog != nil && !automatic {
			continue
		}
		if t.handled == nil {
			t.handled = map[string]bool{}
		}
		if t.handled[request.InteractionID] = true; automatic {
			return errors.Join(t.send(ctx, protocol.InteractionAnswerInput{
				SessionID: now.Session.SessionID, InteractionID: request.InteractionID, OptionID: option.OptionID}), t.Attend(ctx, now))
		}
		Show(t.App, t.View, now.Session, request)
		if (own || late && t.AsksLate) && t.App.Interactive() {
			t.dialog = newDialog(t.App, t.View, now.Session.SessionID, request)
		} else {
			t.sayHowToAnswer(now.Session, request)
		}
	}
	return nil
}

func (t *Attendant) stepDialog(ctx context.Context, session protocol.Session) error {
	d := t.dialog
	if d == nil {
		return nil
	}
	switch done, err := d.step(); {
	case err != nil:
		t.Leave(session)
	case done:
		t.dialog = nil
		return t.send(ctx, d.answer)
	}
	return nil
}

// Observe withdraws a prompt whose request an event closes. It reports whether it did.
func (t *Attendant) Observe(event protocol.Event) (withdrew bool) {
	var id string
	switch b := event.Body.(type) {
	case *protocol.InteractionClosed:
		id = b.InteractionID
	case *protocol.LateInteractionClosed:
		id = b.InteractionID
	default:
		return false
	}
	if delete(t.handled, id); t.dialog == nil || t.dialog.request.InteractionID != id {
		return false
	}
	t.dialog.discard()
	t.dialog = nil
	return true
}

// Leave gives up the prompt, if there is one, and says how else to answer it.
func (t *Attendant) Leave(session protocol.Session) {
	if d := t.dialog; d != nil {
		t.dialog = nil
		d.discard()
		t.sayHowToAnswer(session, d.request)
	}
}

// policyOption is the one-time option that a policy chooses. No policy answers a question.
func policyOption(request protocol.Interaction, policy protocol.Permissions) (protocol.InteractionOption, bool) {
	switch {
	case request.Kind == protocol.InteractionQuestion:
	case policy == protocol.PermissionsAllow:
		return plainYes(request)
	case policy == protocol.PermissionsDeny:
		return request.Option(protocol.OptionRejectOnce)
	}
	return protocol.InteractionOption{}, false
}

func (t *Attendant) send(ctx context.Context, answer protocol.InteractionAnswerInput) error {
	err := t.Client.AnswerInteraction(ctx, answer)
	if errors.Is(err, protocol.ErrAlreadyResolved) {
		t.View.Warn("the question was settled elsewhere before this answer came")
		return nil
	}
	return err
}

func (t *Attendant) sayHowToAnswer(session protocol.Session, request protocol.Interaction) {
	line := func(command string, more ...string) string {
		return "  " + t.App.CommandLine(slices.Concat([]string{command, turntext.ShortID(request.InteractionID)}, more, []string{"-s", format.SessionLabel(session)})...)
	}
	t.View.Line("Answer from another terminal, with one of:")
	switch allowing := request.OptionsOfKind(protocol.OptionAllowOnce); {
	case request.Kind == protocol.InteractionQuestion:
		t.View.Line(line("answer"))
		t.View.Line(line("answer", "--decline"))
		return
	case len(allowing) > 1:
		for _, option := range allowing {
			t.View.Line("  To choose " + termtext.Excerpt(option.Name, 200) + ":")
			t.View.Line("  " + line("approve", "--option", option.OptionID))
		}
	default:
		t.View.Line(line("approve"))
	}
	t.View.Line(line("deny"))
}
