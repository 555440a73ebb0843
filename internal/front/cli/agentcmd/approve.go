package agentcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/ask"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/turnview"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func approveCommand(a *app.App) *cobra.Command {
	return decideCommand(a, "approve", "Grant an agent's request for permission", protocol.OptionAllowOnce, protocol.OptionAllowAlways)
}

func denyCommand(a *app.App) *cobra.Command {
	return decideCommand(a, "deny", "Refuse an agent's request for permission", protocol.OptionRejectOnce, protocol.OptionRejectAlways)
}

func decideCommand(a *app.App, name, short, onceKind, alwaysKind string) *cobra.Command {
	var always bool
	var optionID string
	cmd := &cobra.Command{
		Use:   name + " [ID]",
		Short: short,
		Long: short + `: the one with an ID, in whichever
session it is, or else the session's only one. 'status' lists them.`,
		Example: fmt.Sprintf("  runtime-host %[1]s 3f9a\n  runtime-host %[1]s -s reviewer --always", name),
		Args:    app.Arguments("[ID]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			c, question, err := reachQuestion(ctx, a, args, protocol.InteractionPermission)
			if err != nil {
				return err
			}
			defer c.Close()
			approves := onceKind == protocol.OptionAllowOnce
			if approves && question.Kind == protocol.InteractionQuestion {
				return fmt.Errorf("this is a question, not a request for permission; to answer it: %s", commandFor(a, "answer", question))
			}
			ask.Show(a, turnview.New(a), question.Session, question.Interaction)
			if approves && !always && optionID == "" && len(question.OptionsOfKind(onceKind)) > 1 {
				return errSeveralAnswers(a, question)
			}
			kinds := []string{onceKind, alwaysKind}
			if always {
				kinds = kinds[1:]
			} else if optionID == "" {
				kinds = kinds[:1]
			}
			at := slices.IndexFunc(question.Options, func(o protocol.InteractionOption) bool {
				return slices.Contains(kinds, o.Kind) && cmp.Or(optionID, o.OptionID) == o.OptionID
			})
			if at < 0 {
				return fmt.Errorf("the agent offers no such way to %s; choose with --option among %s", name, format.Options(question.Interaction))
			}
			answer := protocol.InteractionAnswerInput{SessionID: question.Session.SessionID,
				InteractionID: question.InteractionID, OptionID: question.Options[at].OptionID}
			if err := c.AnswerInteraction(ctx, answer); err != nil {
				return err
			}
			return a.PrintResult(answer, "%s: %s", question.Subject(), question.Options[at].Name)
		},
	}
	target.Flag(a, cmd)
	a.JSONFlag(cmd)
	cmd.Flags().BoolVar(&always, "always", false, "have the agent remember the answer, if it offers that")
	cmd.Flags().StringVar(&optionID, "option", "", "choose among the agent's options, by its `ID` (see 'session show')")
	return cmd
}

// commandFor spells a command that answers a request.
func commandFor(a *app.App, command string, question lookup.Question, more ...string) string {
	return a.CommandLine(append([]string{command, turntext.ShortID(question.InteractionID)}, more...)...)
}

func errSeveralAnswers(a *app.App, question lookup.Question) error {
	text := "the agent offers several answers, so choose one:"
	for _, option := range question.OptionsOfKind(protocol.OptionAllowOnce) {
		text += "\n  " + termtext.Line(termtext.Excerpt(option.Name, 200)+": "+commandFor(a, "approve", question, "--option", option.OptionID))
	}
	return errors.New(text)
}

// spoolPatience is how long a new host gets to come upon what an agent asked while there was none.
const spoolPatience = 2 * time.Second

// reachQuestion is [findQuestion] with a host that can take the answer.
func reachQuestion(ctx context.Context, a *app.App, args []string, kind string) (*client.Client, lookup.Question, error) {
	c, started, err := source.ClientToAnswer(ctx, a)
	if err != nil {
		return nil, lookup.Question{}, fmt.Errorf("nothing can be answered: %w", err)
	}
	for since := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		question, err := findQuestion(ctx, a, source.Host{Client: c}, args, kind)
		if err == nil {
			return c, question, nil
		}
		if !started || time.Since(since) > spoolPatience {
			_ = c.Close()
			return nil, question, err
		}
	}
}

// findQuestion finds the request with the id in args, or else the only one. One of another kind counts only if there is none of this.
func findQuestion(ctx context.Context, a *app.App, src source.Source, args []string, kind string) (lookup.Question, error) {
	sessions, err := askingSessions(ctx, a, src, args)
	if err != nil {
		return lookup.Question{}, err
	}
	questions, err := lookup.Questions(ctx, src, sessions)
	if err != nil {
		return lookup.Question{}, err
	}
	if ofKind := slices.DeleteFunc(slices.Clone(questions), func(q lookup.Question) bool { return q.Kind != kind }); len(args) == 0 && len(ofKind) > 0 {
		questions = ofKind
	}
	advice := fmt.Sprintf("'%s' lists all that are open", a.CommandLine("status"))
	switch {
	case len(args) == 1:
		question, err := lookup.ByPrefix(questions, func(q lookup.Question) string { return q.InteractionID }, "open request", args[0])
		if errors.Is(err, protocol.ErrNotFound) {
			err = fmt.Errorf("%w, so it may have been answered; %s", err, advice)
		}
		return question, err
	case len(questions) == 0:
		return lookup.Question{}, fmt.Errorf("no agent asks for permission or an answer in %s; %s", cmp.Or(a.Session, "this directory"), advice)
	case len(questions) > 1:
		return lookup.Question{}, fmt.Errorf("%d requests are open, so give the id of one; %s", len(questions), advice)
	}
	return questions[0], nil
}

// askingSessions lists where to look for a request. Never by default in the
// enclosing turn's session: that would be an agent answering itself.
func askingSessions(ctx context.Context, a *app.App, src source.Source, args []string) ([]protocol.Session, error) {
	switch {
	case a.Session != "":
		session, err := lookup.Session(ctx, a, src, a.Session)
		return []protocol.Session{session}, err
	case len(args) == 1: // an id names a request in any session
		summaries, err := src.Summaries(ctx)
		return lookup.SessionsOf(lookup.Asking(summaries)), err
	}
	sessions, err := target.DirectorySessions(ctx, a, src)
	if err == nil && len(sessions) == 0 {
		if above := target.SessionAbove(ctx, a, src); above != "" {
			return nil, lookup.NotFound("%s", above)
		}
	}
	return sessions, err
}
