package acp

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/runtimehost/runtime-host/internal/buildinfo"
	"github.com/runtimehost/runtime-host/protocol"
)

const protocolVersion = 1

// offers is the result of initialize.
type offers struct {
	ProtocolVersion int `json:"protocolVersion"`
	Info            struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"agentInfo"`
	Capabilities struct {
		Load    bool            `json:"loadSession"`
		MCP     map[string]bool `json:"mcpCapabilities"`
		Session struct {
			Resume any `json:"resume"`
		} `json:"sessionCapabilities"`
	} `json:"agentCapabilities"`
	AuthMethods []authMethod `json:"authMethods"`
	Meta        struct {
		Steering struct {
			Supported bool `json:"supported"`
		} `json:"steering"`
	} `json:"_meta"`
}

func (o *offers) resumes() bool {
	return o.Capabilities.Session.Resume != nil && o.Capabilities.Session.Resume != false
}

// open starts a conversation, or goes on with the spec's.
func (a *agent) open() error {
	err := a.call("initialize", object{
		"protocolVersion": protocolVersion,
		"clientInfo":      object{"name": "runtime-host", "version": buildinfo.Version},
		"clientCapabilities": object{
			// The agent uses its own tools for files and commands, under its keeper.
			"fs": object{"readTextFile": false, "writeTextFile": false}, "terminal": false,
			// Without this, agents put their warnings into the answer.
			"session": object{"notices": object{}},
		},
	}, &a.offers)
	if err != nil {
		return a.explain("the agent refused to start", err)
	}
	if version := a.offers.ProtocolVersion; version != protocolVersion {
		return fmt.Errorf("the agent speaks version %d of the Agent Client Protocol, and this host speaks version %d; use a release of the agent that does too", version, protocolVersion)
	}
	servers, err := mcpServers(a.spec.MCPServers, a.offers.Capabilities.MCP)
	if err != nil {
		return err
	}
	params := object{"cwd": a.spec.Session.Cwd, "mcpServers": servers}
	if a.spec.Resume == "" {
		err = a.create(params)
	} else {
		err = a.resume(params)
	}
	if err != nil {
		return err
	}
	// A choice that the agent refuses fails the prompt, not the start, so that clients get to see what it offers.
	if err := a.choose(a.spec.Session); errors.Is(err, errLost) {
		return err
	}
	return nil
}

func (a *agent) create(params object) error {
	var result struct {
		SessionID string `json:"sessionId"`
		offered
	}
	if err := a.call("session/new", params, &result); err != nil {
		return a.explain("the agent could not start a conversation", err)
	}
	if result.SessionID == "" || len(result.SessionID) > wordsBytes {
		return errors.New("the agent answered session/new without a usable sessionId; check that its command speaks the Agent Client Protocol")
	}
	a.conversation = result.SessionID
	a.settings.take(result.offered)
	return nil
}

// resume prefers session/resume, since session/load first replays the whole history.
func (a *agent) resume(params object) error {
	resumes, loads := a.offers.resumes(), a.offers.Capabilities.Load
	if !resumes && !loads {
		return errors.New("this agent can't resume a conversation, and its last one ended with its process; " + startAfresh)
	}
	a.conversation, params["sessionId"] = a.spec.Resume, a.spec.Resume
	var result offered
	var err error
	a.replay = replaying
	if resumes {
		err = a.call("session/resume", params, &result)
		a.replay = live
	}
	if !resumes || loads && hasCode(err, codeMethodNotFound) {
		a.replay = replaying
		err = a.call("session/load", params, &result)
		a.replay = replayed
	}
	if err != nil && !errors.Is(err, errLost) && !hasCode(err, codeLoginNeeded) {
		return fmt.Errorf("the agent could not resume its conversation: %w; if that stays so, %s", err, startAfresh)
	}
	if err != nil {
		return a.explain("", err)
	}
	if a.settings.take(result); a.replay == replayed {
		a.outwaitReplay()
	}
	return nil
}

// outwaitReplay waits for a silence. Nothing else marks the end of a replay that
// runs on past the response, and after a prompt it would pass for the answer.
func (a *agent) outwaitReplay() {
	const silence, longest = 200 * time.Millisecond, 5 * time.Second
	for start := time.Now(); time.Since(start) < longest; {
		select {
		case m, ok := <-a.conn.inbox:
			if !ok {
				return
			}
			a.handle(m)
		case <-time.After(silence):
			return
		}
	}
}

// mcpServers writes the lists that the protocol requires even when they are empty.
func mcpServers(servers []protocol.MCPServer, transports map[string]bool) ([]object, error) {
	pairs := func(secrets []protocol.NamedSecret) []object {
		list := []object{}
		for _, secret := range secrets {
			list = append(list, object{"name": secret.Name, "value": secret.Value})
		}
		return list
	}
	list := []object{}
	for _, server := range servers {
		entry := object{"name": server.Name}
		if server.Meta != nil {
			entry["_meta"] = server.Meta
		}
		if transport := cmp.Or(server.Type, "http"); server.URL == "" {
			entry["command"], entry["args"], entry["env"] = server.Command, append([]string{}, server.Args...), pairs(server.Env)
		} else if transports[transport] {
			entry["type"], entry["url"], entry["headers"] = transport, server.URL, pairs(server.Headers)
		} else {
			return nil, fmt.Errorf("the agent takes no MCP server of the type %q, which %q is; create the session with a command for that server, or without it", transport, server.Name)
		}
		list = append(list, entry)
	}
	return list, nil
}
