package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
)

func init() {
	register(taskAgents, "approve", func(a *app) *cobra.Command {
		return answerCommand(a, "approve", "Grant an agent's request for permission", protocol.OptionAllowOnce, protocol.OptionAllowAlways)
	})
	register(taskAgents, "deny", func(a *app) *cobra.Command {
		return answerCommand(a, "deny", "Refuse an agent's request for permission", protocol.OptionRejectOnce, protocol.OptionRejectAlways)
	})
}

// openQuestion is a request for permission, and the session that it is in.
type openQuestion struct {
	protocol.Interaction
	session protocol.Session
}

func answerCommand(a *app, name, short, onceKind, alwaysKind string) *cobra.Command {
	var always bool
	var optionID string
	cmd := &cobra.Command{
		Use:   name + " [ID]",
		Short: short,
		Long: short + `: the one with an ID, in whichever
session it is, or else the session's only one. 'status' lists them.`,
		Example: fmt.Sprintf("  runtime-host %[1]s 3f9a\n  runtime-host %[1]s -s reviewer --always", name),
		Args:    arguments("[ID]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			c, err := a.connectIfLive(ctx)
			if err != nil {
				return fmt.Errorf("nothing can be answered: %w", err)
			}
			defer c.Close()
			question, err := a.findQuestion(ctx, hostSource{c}, args)
			if err != nil {
				return err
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
				return fmt.Errorf("the agent offers no such way to %s; choose with --option among %s", name, optionList(question.Interaction))
			}
			answer := protocol.InteractionAnswerInput{SessionID: question.session.SessionID,
				InteractionID: question.InteractionID, OptionID: question.Options[at].OptionID}
			if err := c.AnswerInteraction(ctx, answer); err != nil {
				return err
			}
			title := toolcall.Of(question.Interaction).Title
			return a.printResult(answer, "%s: %s", title, question.Options[at].Name)
		},
	}
	a.sessionFlag(cmd)
	a.jsonFlag(cmd)
	cmd.Flags().BoolVar(&always, "always", false, "have the agent remember the answer, if it offers that")
	cmd.Flags().StringVar(&optionID, "option", "", "choose among the agent's options, by its `ID` (see 'session show')")
	return cmd
}

func optionList(question protocol.Interaction) string {
	var options []string
	for _, option := range question.Options {
		options = append(options, fmt.Sprintf("%s (%s)", option.OptionID, option.Kind))
	}
	return strings.Join(options, ", ")
}

func (a *app) findQuestion(ctx context.Context, src source, args []string) (openQuestion, error) {
	sessions, err := a.askingSessions(ctx, src, len(args) == 1)
	if err != nil {
		return openQuestion{}, err
	}
	questions, err := openQuestions(ctx, src, sessions)
	if err != nil {
		return openQuestion{}, err
	}
	wayOut := fmt.Sprintf("'%s' lists all that are open", a.commandLine("status"))
	switch {
	case len(args) == 1:
		question, err := pick(questions, func(q openQuestion) string { return q.InteractionID }, "open request", args[0])
		if errors.Is(err, protocol.ErrNotFound) {
			err = fmt.Errorf("%w, so it may have been answered; %s", err, wayOut)
		}
		return question, err
	case len(questions) == 0:
		return openQuestion{}, fmt.Errorf("no agent asks for permission in %s; %s", cmp.Or(a.session, "this directory"), wayOut)
	case len(questions) > 1:
		return openQuestion{}, fmt.Errorf("%d requests are open, so give the id of one; %s", len(questions), wayOut)
	}
	return questions[0], nil
}

// askingSessions lists where to look for a request. Never by default in the
// enclosing turn's session: that would be an agent answering itself.
func (a *app) askingSessions(ctx context.Context, src source, anywhere bool) ([]protocol.Session, error) {
	switch {
	case a.session != "":
		session, err := a.lookUp(ctx, src, a.session)
		return []protocol.Session{session}, err
	case anywhere:
		summaries, err := src.summaries(ctx)
		return waitingForUser(summaries), err
	}
	return a.directorySessions(ctx, src)
}

func waitingForUser(summaries []protocol.Summary) (sessions []protocol.Session) {
	for _, summary := range summaries {
		if summary.Turn != nil && summary.Turn.Status == protocol.StatusWaitingForUser {
			sessions = append(sessions, summary.Session)
		}
	}
	return sessions
}

func openQuestions(ctx context.Context, src source, sessions []protocol.Session) (questions []openQuestion, err error) {
	for _, session := range sessions {
		snapshot, err := src.snapshot(ctx, exactly(session.SessionID))
		if err != nil && !errors.Is(err, protocol.ErrNotFound) {
			return nil, err
		}
		for _, interaction := range snapshot.Interactions {
			questions = append(questions, openQuestion{interaction, session})
		}
	}
	return questions, nil
}
