package sessioncmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/agentlist"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/ask"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/compose"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/turnview"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// login logs one session's agent in.
type login struct {
	*app.App
	client  *client.Client
	session protocol.Session
}

func sessionLoginCommand(a *app.App) *cobra.Command {
	var chosen string
	cmd := &cobra.Command{
		Use:   "login [SESSION]",
		Short: "List an agent's ways to log in, or log in by one",
		Long: `List the ways to log in that a session's agent offers, or log in by one.

Some run the agent's own login in your terminal. Any other is done by the host,
which keeps it as the session's --auth-method. A live agent is then restarted,
unless that would lose its conversation.`,
		Example: `  runtime-host session login reviewer
  runtime-host session login reviewer --auth-method api-key`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.WantsAgent = true
			return target.ChangeSession(cmd.Context(), a, func(ctx context.Context, c *client.Client, session protocol.Session) error {
				c.Release() // a login takes a person's time
				l := &login{a, c, session}
				methods, err := l.methods(ctx)
				if err != nil {
					return err
				}
				if chosen == "" {
					return l.list(methods)
				}
				var ids []string
				for _, method := range methods {
					if ids = append(ids, method.ID); method.ID == chosen {
						return l.logIn(ctx, method)
					}
				}
				return fmt.Errorf("the agent has no way to log in named %q; choose one of %s", chosen, termtext.Line(strings.Join(ids, ", ")))
			})
		},
	}
	target.Argument(a, cmd)
	cmd.Flags().Var(flagval.NonEmpty(&chosen), "auth-method", "log in by this `METHOD`, from the list")
	a.JSONFlag(cmd)
	return cmd
}

func (l *login) label() string { return format.SessionLabel(l.session) }

// refresh reads the whole session, since a list leaves out its agent's ways to log in.
func (l *login) refresh(ctx context.Context) (protocol.Snapshot, error) {
	snapshot, err := client.Do(ctx, l.client, protocol.OpSessionQuery, lookup.ExactQuery(l.session.SessionID))
	if err == nil {
		l.session = snapshot.Session
	}
	return snapshot, err
}

func (l *login) environment() protocol.Env {
	return agentlist.WithVariables(compose.CallerEnv(l.App), agentlist.OfSession(l.App, l.session))
}

func (l *login) methods(ctx context.Context) ([]protocol.AuthMethod, error) {
	if l.session.Backend.Kind != protocol.BackendACP {
		return nil, fmt.Errorf("only an agent logs in, and the backend of %s is %s; name an agent's session with -s", l.label(), l.session.Backend.Kind)
	}
	if _, err := l.refresh(ctx); err != nil {
		return nil, err
	}
	if agent := l.session.Agent; agent != nil && len(agent.AuthMethods) > 0 {
		return agent.AuthMethods, nil
	}
	probe := protocol.BackendProbeInput{Backend: protocol.Backend{Kind: protocol.BackendACP, Command: l.session.Backend.Command}, Env: l.environment(), Cwd: l.session.Cwd}
	compose.DropBinaryValues(l.App, probe.Env)
	offered, err := client.Do(ctx, l.client, protocol.OpBackendProbe, probe)
	if err == nil && len(offered.AuthMethods) == 0 {
		err = fmt.Errorf("the agent offers no way to log in; use its own command, or give it a key: %s", l.CommandLine("session", "update", l.label(), "--env", "NAME=VALUE"))
	}
	return offered.AuthMethods, err
}

func (l *login) list(methods []protocol.AuthMethod) error {
	if l.JSON {
		return app.PrintJSONLines(l.App, methods)
	}
	table := termtext.NewTable("METHOD", "WHAT IT IS")
	for _, method := range methods {
		table.Row(method.ID, format.AuthMethod(method))
	}
	table.KeepWhole(0)
	defer l.Notef("to log in: %s", l.CommandLine("session", "login", l.label(), "--auth-method", "METHOD"))
	return l.PrintTable(table)
}

func (l *login) logIn(ctx context.Context, method protocol.AuthMethod) (err error) {
	inTerminal := method.Type == protocol.AuthTerminal
	if inTerminal {
		err = l.runInTerminal(method)
	} else {
		_, err = l.client.UpdateSession(ctx, protocol.SessionUpdateInput{SessionID: l.session.SessionID, AuthMethod: &method.ID})
	}
	if err != nil {
		return err
	}
	whyLive, err := l.park(ctx)
	if err == nil && whyLive == "" && !inTerminal {
		err = l.revive(ctx)
	}
	if err != nil {
		return err
	}
	now, err := l.refresh(ctx)
	if err != nil {
		return err
	}
	if now.Queue.PausedBy != "" {
		l.Notef("%s", l.PauseNotice(l.session, now.Queue))
	}
	switch {
	case whyLive != "" && !inTerminal:
		return l.PrintResult(l.session, "%s will log in by %s when its agent asks to; it was not restarted, since %s", l.label(), method.ID, whyLive)
	case whyLive != "":
		l.Notef("the agent was not restarted, since %s; it may keep its old login until it is parked", whyLive)
	}
	return l.PrintResult(l.session, "logged in by %s", method.ID)
}

func (l *login) runInTerminal(method protocol.AuthMethod) error {
	if l.SSH != "" {
		return fmt.Errorf("%s runs in a terminal on the agent's machine; log in to %s, and run this command there without --ssh", termtext.Line(method.ID), l.SSH)
	}
	if err := agentlist.RunLogin(l.App, l.session.Backend.Command, l.session.Cwd, l.environment(), method); err != nil {
		return fmt.Errorf("%w; try again, or another way that '%s' lists", err, l.CommandLine("session", "login", "-s", l.label()))
	}
	return nil
}

// park ends a live agent, which keeps the login that it started with, or says why it must stay.
func (l *login) park(ctx context.Context) (whyLive string, err error) {
	if _, err := l.refresh(ctx); err != nil {
		return "", err
	}
	if agent := l.session.Agent; l.session.Resident && agent != nil && agent.Prompted && !agent.CanResume {
		return "it can't resume its conversation", nil
	}
	if _, err = l.client.ParkSession(ctx, l.session.SessionID); errors.Is(err, protocol.ErrSessionBusy) {
		return "a turn is on", nil
	}
	return "", err
}

// revive starts the agent with a login, and meanwhile shows its log and its questions, where it may name a page to visit.
func (l *login) revive(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	subscription, err := l.client.Subscribe(ctx, l.session.SessionID, nil)
	if err != nil {
		return err
	}
	defer subscription.Close()
	now, view := subscription.Snapshot(), turnview.New(l.App)
	attendant := ask.Attendant{App: l.App, Client: l.client, View: view, AsksLate: true}
	defer attendant.Leave(l.session)
	view.Full = true

	type outcome struct {
		seq int64 // the events up to here belong to the login
		err error
	}
	revived := make(chan outcome, 1)
	go func(id string) {
		_, err := l.client.ReviveSession(ctx, protocol.SessionReviveInput{SessionID: id, Login: true})
		after, _ := client.Do(ctx, l.client, protocol.OpSessionQuery, lookup.ExactQuery(id)) // without it, only last words are missed
		revived <- outcome{after.Seq, err}
	}(l.session.SessionID)

	var end *outcome
	for end == nil || now.Seq < end.seq {
		poll, stop := context.WithTimeout(ctx, ask.PollInterval)
		event, err := subscription.Next(poll)
		stop()
		switch _, isLog := event.Body.(*protocol.AgentLog); {
		case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
			err = attendant.Attend(ctx, now)
		case isLog:
			err = view.Show(event)
		}
		if err != nil {
			return err
		}
		now.Apply(event)
		attendant.Observe(event)
		select {
		case done := <-revived:
			end = &done
		default:
		}
	}
	return end.err
}
