package core_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestMaxRunningStartsTheOldestFirst(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t, "--max-running", "1")
	first := shelltest.New(t, h)
	var sessions []*shelltest.Session
	for range 4 {
		sessions = append(sessions, shelltest.New(t, h, func(in *protocol.SessionCreateInput) { in.Cwd = first.Cwd }))
	}
	_, gate := first.Hold("")
	for _, i := range []int{2, 0, 3, 1} {
		shelltest.Equal(t, "the status", sessions[i].Start(fmt.Sprint("echo ", i, " >>runs")).Status, protocol.StatusAdmitted)
	}
	shelltest.Equal(t, "running turns", shelltest.Do(first, protocol.OpHostStatus, protocol.Empty{}).RunningTurns, 1)
	gate.Open()
	sessions[1].Drain()
	shelltest.Equal(t, "the order", first.Words("runs"), []string{"2", "0", "3", "1"})
}

func TestACrashEndsTheStartedTurnOnceAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t, "--max-running", "1")
	started, admitted := shelltest.New(t, h), shelltest.New(t, h)
	turn, _ := started.Hold("")
	started.Submit("next", "echo next >>runs")
	admitted.Start("echo admitted >>runs")
	h.Kill()
	h.Start()
	hosttest.Eventually(t, "work to go on with no request", func() bool { return len(admitted.Words("runs")) > 0 })
	h.Restart()
	shelltest.Equal(t, "the failure", started.Wait(turn.TurnID).FailureClass, protocol.FailureHostRestarted)
	shelltest.Equal(t, "ended turns", len(shelltest.Bodies[*protocol.TurnEnded](started.Events())), 1)
	shelltest.Equal(t, "the pause", started.Snapshot().Queue.PausedBy, protocol.PausedByFailure)
	started.Resume()
	started.Drain()
	shelltest.Equal(t, "the runs", slices.Concat(started.Words("runs"), admitted.Words("runs")), []string{"next", "admitted"})
}

func TestAShutdownCancelsTurnsKeepsQueuesAndTellsSubscribers(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"SIGTERM": syscall.SIGTERM, "SIGINT": syscall.SIGINT, "host.shutdown": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := hosttest.Start(t)
			s, w := shelltest.New(t, h), h.Wire()
			turn, _ := s.Hold("")
			s.Submit("next", "true")
			subscribe(t, w, s)
			if signal != 0 {
				h.Signal(signal)
			} else {
				hosttest.Must(call(h.Wire(), name, nil))(t)
			}
			events, reason := rest(w)
			shelltest.Equal(t, "the reason", reason, protocol.ClosedHostDraining)
			shelltest.Equal(t, "the exit code", h.Wait(), 0)
			shelltest.Equal(t, "what is left of the host", hosttest.Must(filepath.Glob(h.Root+"/host.*"))(t), nil)

			h.Start()
			s.Client = h.Client()
			ended := s.Wait(turn.TurnID)
			shelltest.Equal(t, "the source", ended.AbortSource, protocol.AbortHostShutdown)
			shelltest.Equal(t, "what the subscriber saw", shelltest.Bodies[*protocol.TurnEnded](events), []*protocol.TurnEnded{{Turn: ended}})
			shelltest.Equal(t, "the queue", shelltest.MessageIDs(s.Snapshot().Queue.Followup), []string{"next"})
		})
	}
}

// startIdling tries again with more time if the host exits before the first connection comes.
func startIdling(t *testing.T, idle time.Duration) (*hosttest.Host, *client.Client, time.Duration) {
	t.Helper()
	h := hosttest.Start(t, "--idle-exit", idle.String())
	options := h.Options()
	options.NoSpawn = true
	first, err := client.Connect(hosttest.Context(t), options)
	if err != nil && idle < hosttest.Patience/4 {
		return startIdling(t, 2*idle)
	}
	return h, hosttest.Must(first, err)(t), idle
}

func TestIdleExitWaitsForConnectionsAndTurns(t *testing.T) {
	t.Parallel()
	h, first, idle := startIdling(t, time.Second)
	stays := func(why string) {
		t.Helper()
		if time.Sleep(idle * 3 / 2); !h.Status().Live { // only time can show that nothing happens
			t.Fatalf("the host exited in spite of %s", why)
		}
	}
	s := shelltest.New(t, h)
	first.Close()
	stays("a connection")
	_, gate := s.Hold("echo done >runs")
	s.Client.Close()
	stays("a turn")
	gate.Open()
	shelltest.Equal(t, "the exit code", h.Wait(), 0)
	shelltest.Equal(t, "the runs", s.Words("runs"), []string{"done"})
}

func TestASecondHostExitsAndLeavesTheFirstAlone(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	second := h.Command("serve")
	_ = second.Run()
	shelltest.Equal(t, "the exit code", second.ProcessState.ExitCode(), 3)
	shelltest.Equal(t, "the epoch", h.Wire().Accepted.HostEpoch, h.Info.HostEpoch)
}

func TestAnIdleSessionHoldsNoDescriptor(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	plain, watched, paused := shelltest.New(t, h), shelltest.New(t, h), shelltest.New(t, h)
	subscribe(t, h.Wire(), watched)
	paused.Pause()
	paused.Submit("m", "true")
	for _, s := range []*shelltest.Session{plain, watched, paused} {
		s.Run("echo x")
	}
	for _, s := range []*shelltest.Session{plain, watched, paused} {
		s.AwaitRest(h)
		s.Run("echo y")
	}
}

func TestADetachedHostsLogIsBounded(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t)
	h.Start()
	h.Stop()
	log, old := filepath.Join(h.Root, "host.log"), strings.Repeat("x", 1<<20-10)
	proctest.WriteFile(t, log, old, 0o600)
	proctest.WriteFile(t, log+".1", "older", 0o600)
	epoch := h.Connect(h.Options()).Host().HostEpoch
	hosttest.Eventually(t, "the host to log its epoch", func() bool { return strings.Contains(h.Log(), epoch) })
	if size := len(hosttest.Must(os.ReadFile(log))(t)); size > 4096 || string(hosttest.Must(os.ReadFile(log+".1"))(t)) != old {
		t.Fatalf("host.log has %d bytes, or host.log.1 is not the one before", size)
	}
}
