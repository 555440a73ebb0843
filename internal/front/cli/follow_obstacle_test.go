package cli

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestALimitIsBlamedOnlyOnceItIsReached(t *testing.T) {
	for status, blamed := range map[protocol.HostStatus]bool{
		{}:                               false,
		{RunningTurns: 3}:                false,
		{RunningTurns: 1, MaxRunning: 2}: false,
		{RunningTurns: 2, MaxRunning: 2}: true,
	} {
		if got := awaitedOfHost(status); (got != "") != blamed {
			t.Errorf("%+v: %q", status, got)
		}
	}
}

func TestRunSaysThatItWaitsForTheLastHostsProcesses(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	h.Kill()
	// A keeper holds this lock for as long as it lives.
	keepers := filepath.Join(h.Root, "keepers")
	if err := os.MkdirAll(keepers, 0o700); err != nil {
		t.Fatal(err)
	}
	lock := hosttest.Must(os.Open(keepers))(t)
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_SH); err != nil {
		t.Fatal(err)
	}
	h.Start()

	s := onScreen(t, h.Command("run", "-s", "late", "echo $((40+2))"))
	s.await("waiting for the host to start the turn", 1)
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_UN); err != nil {
		t.Fatal(err)
	}
	s.await("42", 1)
	s.exits(0)
}
