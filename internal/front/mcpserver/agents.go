package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/runtimehost/runtime-host/protocol"
)

func (a *agent) addAgentTools(s *mcp.Server) {
	addTool(s, "agent_list", reads, "Say who you are, with any rules on whom you may write to, and list the other agents. "+
		"The kind `acp` is a coding agent, `shell` and `exec` run commands, and `external` is a person or a program outside the host. A parked agent wakes when it gets work.", a.listAgents)
	addTool(s, "subagent_start", adds, "Start a subagent: a new agent like you, in your directory or in a git worktree of its own, with an empty conversation. Its first message is a task, whose report comes to you as mail. "+
		"It stays for further mail and tasks until subagent_stop. The number and depth of subagents are limited.", a.startSubagent)
	addTool(s, "subagent_stop", ends, "End one of your subagents and all below it for good, cancelling whatever they are doing. Their history stays for your user to read, and so do their worktrees and branches.", a.stopSubagent)
}

// label is how a model names an agent.
func label(s protocol.Session) string { return cmp.Or(s.Name, s.SessionID) }

// names maps ids to labels.
type names map[string]string

// names never fails, since an id serves as well, and the tool's work may be done already.
func (a *agent) names(ctx context.Context) names {
	sessions, _ := a.host.ListSessions(ctx)
	return namesOf(sessions)
}

func namesOf(sessions []protocol.Session) names {
	known := make(names, len(sessions))
	for _, session := range sessions {
		known[session.SessionID] = label(session)
	}
	return known
}

func (n names) of(id string) string { return cmp.Or(n[id], id) }

func (n names) ofAll(ids []string) []string {
	labels := make([]string, len(ids))
	for i, id := range ids {
		labels[i] = n.of(id)
	}
	return shortenList(labels)
}

type agentView struct {
	Name        string                `json:"name"`
	Kind        protocol.BackendKind  `json:"kind"`
	State       protocol.SessionState `json:"state"`
	Unavailable string                `json:"unavailable,omitzero"`
	Cwd         string                `json:"cwd"`
	Branch      string                `json:"branch,omitzero"` // of its worktree
	Parent      string                `json:"parent,omitzero"`
	Permissions protocol.Permissions  `json:"permissions,omitzero"`
	Access      *protocol.Access      `json:"access,omitzero"`
}

func (a *agent) listAgents(ctx context.Context, in listInput) (any, error) {
	sessions, err := a.host.ListSessions(ctx)
	if err != nil {
		return nil, err
	}
	names := namesOf(sessions)
	view := func(s protocol.Session) agentView {
		v := agentView{Name: label(s), Kind: s.Backend.Kind, State: s.State, Unavailable: shorten(s.Unavailable, lineBytes), Cwd: shorten(s.Cwd, lineBytes), Parent: names.of(s.ParentSessionID)}
		if s.Worktree != nil {
			v.Branch = s.Worktree.Branch
		}
		return v
	}
	at := slices.IndexFunc(sessions, func(s protocol.Session) bool { return s.SessionID == a.id })
	if at < 0 {
		return nil, protocol.Errorf(protocol.ErrNotFound, "your own session has been removed; this server must be started again")
	}
	you := view(sessions[at])
	you.Permissions = sessions[at].Permissions
	if access := sessions[at].Access; access != nil {
		you.Access = &protocol.Access{OutboundTo: shortenList(access.OutboundTo), InboundFrom: shortenList(access.InboundFrom)}
	}
	others := slices.DeleteFunc(sessions, func(s protocol.Session) bool { return s.SessionID == a.id || s.State == protocol.StateAborted })
	return listed(object{"you": you}, "agents", others, in.Skip, func(s protocol.Session) any { return view(s) }), nil
}

type subagentInput struct {
	Message     string               `json:"message" jsonschema:"Its first message. It has not seen your conversation, so include the context and say what to report."`
	Name        string               `json:"name,omitempty" jsonschema:"A name that no other agent has."`
	Permissions protocol.Permissions `json:"permissions,omitempty" jsonschema:"What happens when it needs permission for a tool. By default as for you, and never wider."`
	OutboundTo  []string             `json:"outboundTo,omitempty" jsonschema:"Globs of the names that it may write to. By default as for you, and never wider."`
	InboundFrom []string             `json:"inboundFrom,omitempty" jsonschema:"Globs of the names that it hears from, which must include yours. By default as for you, and never wider."`
	Worktree    bool                 `json:"worktree,omitempty" jsonschema:"Give it a git worktree and a branch of its own, so that its edits don't meet yours. It gets none of your uncommitted changes. Tell it to commit its work, and then merge its branch."`
	Branch      string               `json:"branch,omitempty" jsonschema:"The worktree's branch, which is made unless it exists. By default a new one, named after the subagent."`
	Base        string               `json:"base,omitempty" jsonschema:"The commit, branch or tag at which a new branch begins. By default your HEAD."`
	Copy        []string             `json:"copy,omitempty" jsonschema:"Ignored files to copy to the worktree, such as .env, as patterns of a .gitignore."`
}

// worktree has no setup, since that command would run without anyone's permission.
func (in subagentInput) worktree() *protocol.WorktreeOptions {
	if !in.Worktree && in.Branch == "" && in.Base == "" && len(in.Copy) == 0 {
		return nil
	}
	return &protocol.WorktreeOptions{Branch: in.Branch, Base: in.Base, Copy: orDefault(in.Copy)}
}

func (a *agent) startSubagent(ctx context.Context, in subagentInput) (any, error) {
	if strings.TrimSpace(in.Message) == "" || len(in.Message) > protocol.MaxMessageBytes {
		return nil, protocol.Errorf(protocol.ErrInvalidRequest, "message must say what the subagent is to do, in at most 1 MiB")
	}
	// A cancellation between two steps would leave a subagent that nobody knows of.
	ctx = context.WithoutCancel(ctx)
	spawn := protocol.SessionSpawnInput{Parent: a.id, Name: cmp.Or(in.Name, newID("agent")), Permissions: in.Permissions, Worktree: in.worktree()}
	if spawn.Worktree != nil && !slices.Contains(a.host.Host().Features, protocol.FeatureWorkspaces) {
		return nil, protocol.Errorf(protocol.ErrInvalidRequest, "this host is too old for worktrees; do without one, or ask your user to run `runtime-host restart`")
	}
	if len(in.OutboundTo)+len(in.InboundFrom) > 0 {
		spawn.Access = &protocol.Access{OutboundTo: orDefault(in.OutboundTo), InboundFrom: orDefault(in.InboundFrom)}
	}
	child, err := a.host.SpawnSession(ctx, spawn)
	if err != nil {
		return nil, err
	}
	task, err := a.assign(ctx, child, in.Message)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the subagent could not be given its message: %w", err), a.host.RemoveSession(ctx, child.SessionID))
	}
	result := object{"name": label(child), "jobId": task.JobID, "taskId": task.TaskID}
	if child.Worktree != nil {
		result["worktree"] = child.Worktree
	}
	if child.Backend.Kind == protocol.BackendExternal {
		result["note"] = "You run outside the host, and so does your subagent: nothing has started. Its task waits as mail for a program that uses `runtime-host mcp --as` with its name."
	}
	return result, nil
}

// assign sends a message as a task, so that the sender hears how it went even if the worker says nothing.
func (a *agent) assign(ctx context.Context, worker protocol.Session, message string) (protocol.Task, error) {
	job, err := a.host.CreateJob(ctx, protocol.JobCreateInput{JobID: newID("job"), Coordinator: a.id, Objective: "subagent " + label(worker)})
	if err != nil {
		return protocol.Task{}, err
	}
	task, err := a.host.CreateTask(ctx, protocol.TaskCreateInput{TaskID: newID("task"), JobID: job.JobID, Spec: message})
	if err == nil {
		_, err = a.host.DispatchTask(ctx, protocol.TaskDispatchInput{DispatchID: newID("dispatch"), TaskID: task.TaskID, Worker: worker.SessionID})
	}
	return task, err
}

type stopInput struct {
	Name string `json:"name" jsonschema:"The subagent's name or id."`
}

func (a *agent) stopSubagent(ctx context.Context, in stopInput) (any, error) {
	sessions, err := a.host.ListSessions(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range sessions {
		if s.ParentSessionID == a.id && (label(s) == in.Name || s.SessionID == in.Name) {
			return object{"name": label(s), "state": protocol.StateAborted}, a.killWithSubagents(context.WithoutCancel(ctx), s.SessionID)
		}
	}
	return nil, protocol.Errorf(protocol.ErrNotFound, "you have no subagent %q; agent_list shows each agent's parent", in.Name)
}

// killWithSubagents ends a session before it looks for its subagents, so that it can't start more.
func (a *agent) killWithSubagents(ctx context.Context, sessionID string) error {
	if _, err := a.host.KillSession(ctx, sessionID); err != nil && !errors.Is(err, protocol.ErrNotFound) {
		return err
	}
	sessions, err := a.host.ListSessions(ctx)
	for _, s := range sessions {
		if s.ParentSessionID == sessionID {
			err = errors.Join(err, a.killWithSubagents(ctx, s.SessionID))
		}
	}
	return err
}
