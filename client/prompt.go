package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// PromptOptions say which agent [Client.Prompt] means.
type PromptOptions struct {
	// Agent is a name from [Client.ListBackends], and Command a program and its arguments.
	// Either is what a missing session is created with, and what an existing one must have.
	Agent   string
	Command []string
	// Session has the other options of a session that is created, such as Cwd and Permissions.
	// An existing one must have that Cwd. Its Name and Backend are not used.
	Session protocol.SessionCreateInput
	// OnPause is that of [RunOptions].
	OnPause func(protocol.PausedBy, protocol.Entry) error
}

// Prompt is [Client.Run] for an agent: the text never reaches a shell. The error is not_found
// for a session that doesn't exist, unless opts say what to create it with, and a
// [*SessionMismatchError] for one that is no agent's, was killed, or differs from opts.
func (c *Client) Prompt(ctx context.Context, sessionName, text string, out io.Writer, opts PromptOptions) (protocol.Turn, error) {
	session, err := c.agentSession(ctx, sessionName, opts)
	if err != nil {
		return protocol.Turn{}, err
	}
	return c.runIn(ctx, session, text, RunOptions{OnEvent: copyOutput(out), OnPause: opts.OnPause})
}

func (c *Client) agentSession(ctx context.Context, name string, opts PromptOptions) (protocol.Session, error) {
	if opts.Agent != "" && len(opts.Command) > 0 {
		return protocol.Session{}, protocol.Errorf(protocol.ErrInvalidRequest, "both Agent and Command are set; give one of them")
	}
	session, err := c.sessionNamed(ctx, name)
	missing, command := errors.Is(err, protocol.ErrNotFound), opts.Command
	switch {
	case err != nil && !missing:
		return session, err
	case !missing && session.Backend.Kind != protocol.BackendACP:
		return session, &SessionMismatchError{session, "backend", fmt.Sprintf("has the backend %s, and is no agent's", session.Backend.Kind)}
	case opts.Agent != "":
		agent, err := c.agentNamed(ctx, opts.Agent, opts.Session.Env)
		if err != nil {
			return session, err
		}
		// A session that exists may have a PATH of its own.
		if command = agent.Command; missing && !agent.Installed {
			return session, notInstalled(agent)
		}
	case len(command) > 0:
	case missing:
		return session, protocol.Errorf(protocol.ErrNotFound, "no session is named %q; check the name, or give an Agent or a Command to create it", name)
	default:
		return session, checkMatch(session, protocol.SessionCreateInput{Cwd: opts.Session.Cwd})
	}
	input := opts.Session
	input.Name, input.Backend = name, &protocol.Backend{Kind: protocol.BackendACP, Command: command}
	input.OnFailure = cmp.Or(input.OnFailure, protocol.OnFailureContinue)
	return c.EnsureSessionStrict(ctx, input)
}

func (c *Client) agentNamed(ctx context.Context, name string, env protocol.Env) (protocol.KnownAgent, error) {
	agents, err := c.ListBackends(ctx, protocol.BackendListInput{Env: env})
	if err != nil {
		return protocol.KnownAgent{}, err
	}
	var names []string
	for _, agent := range agents {
		if strings.EqualFold(agent.Name, name) {
			return agent, nil
		}
		names = append(names, agent.Name)
	}
	return protocol.KnownAgent{}, protocol.Errorf(protocol.ErrNotFound, "no agent is named %q; give one of %s, or a Command", name, strings.Join(names, ", "))
}

func notInstalled(agent protocol.KnownAgent) error {
	if agent.Install == "" {
		return protocol.Errorf(protocol.ErrNotFound, "the agent %s is not installed; put its program on PATH", agent.Name)
	}
	return protocol.Errorf(protocol.ErrNotFound, "the agent %s is not installed; run `%s`", agent.Name, agent.Install)
}
