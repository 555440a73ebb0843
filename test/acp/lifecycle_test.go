package acp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestAParkEndsTheProcessesAndKeepsTheConversationAndChoices(t *testing.T) {
	const daemon = "run sleep 1000 >/dev/null 2>&1 & echo $! >tool"
	s := start(t, options{Model: "large"}, "--resume=load")
	s.Do(daemon)
	s.Update(protocol.SessionUpdateInput{Mode: "code"})
	agenttest.Equal(t, "settings", s.Do("settings"), "code/large")
	_, alive := processes(s, "tool")
	agenttest.Equal(t, "tools that outlive their turn", alive, 1)

	s.Park()
	wantAgents(s, 1, 0)
	_, alive = processes(s, "tool")
	agenttest.Equal(t, "tools that outlive the park", alive, 0)
	agenttest.Equal(t, "modes that a parked session lists", len(s.Snapshot().Session.Agent.Modes), 2)

	agenttest.Equal(t, "after the revive", s.Do("recall; settings"), daemon+"|settings"+"code/large")
	agenttest.Equal(t, "replayed updates", len(agenttest.Events[*protocol.AgentUpdate](s)), 0)
	wantAgents(s, 2, 1)
}

func TestAConversationWithoutAPromptStartsAnew(t *testing.T) {
	s := start(t, options{})
	agenttest.Equal(t, "the revive", s.Revive(false), nil)
	s.Park()
	agenttest.Equal(t, "the answer", s.Do("say hi"), "hi")
}

func TestAnIdleAgentIsParkedInTime(t *testing.T) {
	s := start(t, options{IdleTTLMs: new(int64(1))})
	s.Do("say one")
	hosttest.Eventually(t, "the park", func() bool { return s.Snapshot().Session.State == protocol.StateParked })
	agenttest.Equal(t, "the answer", s.Do("recall"), "say one")
}

func TestACrashLeavesNoProcessAndTheConversationGoesOn(t *testing.T) {
	const tool = "run trap '' TERM && echo $$ >tool && exec sleep 1000"
	s := start(t, options{})
	turn := s.Begin(tool)
	hosttest.Eventually(t, "the tool", func() bool { return read(s, "tool") != "" })
	s.Host.Kill()
	hosttest.Eventually(t, "all processes to end", func() bool {
		_, tools := processes(s, "tool")
		_, agents := processes(s, acptest.PIDFile)
		return tools+agents == 0
	})
	s.Host.Start()
	agenttest.Equal(t, "the failure", s.Wait(turn).FailureClass, protocol.FailureHostRestarted)
	agenttest.Equal(t, "the answer", s.Do("recall"), tool)
}

func TestAStopKeepsAWillingAgent(t *testing.T) {
	s := start(t, options{})
	agenttest.Equal(t, "status", s.Stop(prompted(s, "wait")).Status, protocol.StatusCancelled)
	agenttest.Equal(t, "state", s.Snapshot().Session.State, protocol.StateIdle)
	wantAgents(s, 1, 1)
}

func TestAStopEndsAnUnwillingAgent(t *testing.T) {
	s := start(t, options{StopGraceMs: new(int64(20))})
	create(s, "hold-exit", "")
	agenttest.Equal(t, "status", s.Stop(prompted(s, "hang")).Status, protocol.StatusCancelled)
	agenttest.Equal(t, "state", s.Snapshot().Session.State, protocol.StateParked)
	wantAgents(s, 1, 0)
}

func TestAStopDoesNotWaitForAStartThatHangs(t *testing.T) {
	s := start(t, options{})
	release := create(s, "hold-start", "")
	turn := s.Begin("say never")
	hosttest.Eventually(t, "the agent", func() bool { return read(s, acptest.InputFile) != "" })
	agenttest.Equal(t, "status", s.Stop(turn).Status, protocol.StatusCancelled)
	release()
	agenttest.Equal(t, "earlier prompts", s.Do("recall"), "")
}

func TestAFailedStartGivesTheAgentsWordsAndIsTriedAgain(t *testing.T) {
	s := start(t, options{})
	repair := create(s, "fail-start", "run `agent login` first")
	wantRefusal(t, s.Revive(false), protocol.ErrAgentUnavailable, "run `agent login` first")
	agenttest.Contains(t, s.Wait(s.Begin("say hi")).Message, "run `agent login` first")
	repair()
	agenttest.Equal(t, "the answer", s.Do("say hi"), "hi")
}

func TestALostConversationIsReplacedOnlyOnRequest(t *testing.T) {
	s := start(t, options{}, "--resume=none")
	s.Do("say hi")
	agenttest.Equal(t, "the failure", s.Wait(s.Begin("die")).FailureClass, protocol.FailureAgent)
	wantRefusal(t, s.Revive(false), protocol.ErrAgentUnavailable, "ledger transcript", "fresh: true")
	agenttest.Equal(t, "a fresh revive", s.Revive(true), nil)
	agenttest.Equal(t, "earlier prompts", s.Do("recall"), "")
}

func TestAKillBeatsARevive(t *testing.T) {
	s := start(t, options{})
	create(s, "hold-start", "")
	revived := make(chan error)
	go func() { revived <- s.Revive(false) }()
	hosttest.Eventually(t, "the agent", func() bool { return read(s, acptest.InputFile) != "" })
	hosttest.Must(s.Client.KillSession(hosttest.Context(t), s.ID))(t)
	wantRefusal(t, <-revived, protocol.ErrSessionAborted)
	hosttest.Eventually(t, "the agent's end", func() bool { _, alive := processes(s, acptest.PIDFile); return alive == 0 })
}

func TestMCPSecretsReachEveryChildAndNoLedger(t *testing.T) {
	const secret = "open-sesame"
	server := protocol.MCPServer{Name: "tools", Command: "/bin/tools", Env: []protocol.NamedSecret{{Name: "KEY", Value: secret}}}
	s := start(t, options{Backend: &protocol.Backend{MCPServers: []protocol.MCPServer{server}}})
	s.Do("say one")
	s.Host.Restart()
	s.Do("say two")
	agenttest.Equal(t, "children that got it", strings.Count(read(s, acptest.InputFile), secret), 2)
	stored := s.Host.Log()
	for _, path := range hosttest.Must(filepath.Glob(filepath.Join(s.Host.Root, "sessions", s.ID, "*.jsonl")))(t) {
		stored += string(hosttest.Must(os.ReadFile(path))(t))
	}
	agenttest.Contains(t, stored, "/bin/tools")
	agenttest.Equal(t, "copies in the ledger and the log", strings.Count(stored, secret), 0)
}
