// Package acp tests the acp backend from end to end: a real host, and the scripted agent.
package acp

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

type options = protocol.SessionCreateInput

// start uses a build of the agent, since this binary's race detector would slow its bursts tenfold.
func start(t *testing.T, input options, flags ...string) *agenttest.Session {
	t.Helper()
	t.Parallel()
	if input.Backend == nil {
		input.Backend = &protocol.Backend{}
	}
	input.Backend.Kind = protocol.BackendACP
	input.Backend.Command = append([]string{hosttest.Build(t, "internal/testkit/acptest/scripted-agent")}, flags...)
	if input.StopGraceMs == nil {
		input.StopGraceMs = new(hosttest.Patience.Milliseconds())
	}
	return agenttest.Create(t, hosttest.Start(t), input)
}

func read(s *agenttest.Session, name string) string {
	data, _ := os.ReadFile(filepath.Join(s.Cwd, name))
	return string(data)
}

// create makes a file that steers the agent, and returns how to delete it.
func create(s *agenttest.Session, name, text string) (remove func()) {
	path := filepath.Join(s.Cwd, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.T.Fatal(err)
	}
	return func() { os.Remove(path) }
}

// processes counts those that a file names, and those of them that live.
func processes(s *agenttest.Session, pidFile string) (started, alive int) {
	for _, line := range strings.Fields(read(s, pidFile)) {
		if started++; syscall.Kill(hosttest.Must(strconv.Atoi(line))(s.T), 0) == nil {
			alive++
		}
	}
	return started, alive
}

func wantAgents(s *agenttest.Session, started, alive int) {
	s.T.Helper()
	if gotStarted, gotAlive := processes(s, acptest.PIDFile); gotStarted != started || gotAlive != alive {
		s.T.Fatalf("%d agents were started and %d live; want %d and %d", gotStarted, gotAlive, started, alive)
	}
}

// prompted begins a turn, and waits until the agent has read its prompt.
func prompted(s *agenttest.Session, text string) protocol.Turn {
	s.T.Helper()
	count := func() int { return strings.Count(read(s, acptest.InputFile), `"session/prompt"`) }
	before := count()
	turn := s.Begin(text)
	hosttest.Eventually(s.T, "the prompt", func() bool { return count() > before })
	return turn
}

func wantRefusal(t *testing.T, err error, code protocol.Code, words ...string) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
	agenttest.Contains(t, err.Error(), words...)
}
