package terminal_test

import (
	"os/exec"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
)

// The grace is longer than the test may take, so only SIGHUP can end the shell.
func TestAStopEndsAnInteractiveShellOnceItsJobHasCleanedUp(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"sh", "bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			h, ctx := hosttest.Start(t), hosttest.Context(t)
			s := shelltest.New(t, h, func(in *protocol.SessionCreateInput) { in.StopGraceMs = new(int64(3_600_000)) })
			turn := startOnTerminal(s, "touch .zshrc; export HOME=$PWD; exec "+shell+" -i")
			job := `sh -c 'trap "sleep 0.3; echo cleaned-$((1+1)); exit" TERM; echo ready-$((1+1)); while :; do sleep 1; done'` + "\r"
			if err := s.Client.WriteTerminal(ctx, s.ID, turn, []byte(job)); err != nil {
				t.Fatal(err)
			}
			await(t, func() string { return s.Output(turn) }, "ready-2")
			ended := shelltest.Do(s, protocol.OpTurnStop, protocol.TurnStopInput{SessionID: s.ID, TurnID: turn})
			shelltest.Equal(t, "the status", ended.Status, protocol.StatusCancelled)
			await(t, func() string { return s.Output(turn) }, "cleaned-2")
		})
	}
}
