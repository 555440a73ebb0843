package strays_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestAKilledHostLeavesNoProcessAndItsSuccessorNoDirectory(t *testing.T) {
	h := hosttest.Start(t)
	family := proctest.Family()
	running, inGrace := newSession(t, h, forever), newSession(t, h, forever)
	inHook := newSession(t, h, forever, hook("h", protocol.PhaseStart, family+"wait"))
	turn := running.start(family + "wait")
	inGrace.start(family)
	inHook.start("true")
	var pids []int
	for _, s := range []session{inGrace, running, inHook} {
		pids = append(pids, proctest.Pids(t, s.cwd, proctest.FamilySize)...)
	}
	proctest.AwaitGone(t, pids[0])
	h.Kill()
	proctest.AwaitGone(t, pids...)

	h.Start()
	running.on(h).ends(turn, protocol.FailureHostRestarted)
	hosttest.Eventually(t, "the turns' directories to go", func() bool {
		left, err := os.ReadDir(filepath.Join(h.Root, "turns"))
		return err == nil && len(left) == 0
	})
}

func TestAShutdownGivesChildrenTheirGraceAndLeavesNothing(t *testing.T) {
	h := hosttest.Start(t)
	s := newSession(t, h, forever)
	s.start(`trap 'sleep 0.1; echo cleaned > note; exit' TERM; echo $PPID >> pids; echo $$ >> pids; ` + proctest.Hold)
	pids := proctest.Pids(t, s.cwd, 2)
	_ = syscall.Kill(pids[0], syscall.SIGTERM) // a service manager signals the keepers too
	h.Stop()
	proctest.AreGone(t, pids...)
	if note, _ := os.ReadFile(s.cwd + "/note"); string(note) != "cleaned\n" {
		t.Errorf("the handler wrote %q", note)
	}
}

func TestANewHostServesButStartsNothingWhileAnOldKeeperLives(t *testing.T) {
	h := hosttest.Start(t)
	s := newSession(t, h, 0)
	s.ends(s.start("true"), "")
	h.Kill()
	// This lock is all that the new host sees of a keeper whose child is slow to die.
	lock := hosttest.Must(os.Open(filepath.Join(h.Root, "keepers")))(t)
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_SH); err != nil {
		t.Fatal(err)
	}
	h.Start()
	s = s.on(h)
	turn := s.start("test -e release")
	hosttest.Eventually(t, "the host to say why it waits", func() bool { return strings.Contains(h.Log(), "no turn starts until") })
	proctest.Release(t, s.cwd)
	lock.Close()
	s.ends(turn, "")
}

func TestAKeepersDeathFailsOneTurn(t *testing.T) {
	h := hosttest.Start(t)
	neighbour, s := newSession(t, h, 0), newSession(t, h, forever)
	other := neighbour.start(proctest.Family() + proctest.Hold)
	others := proctest.Pids(t, neighbour.cwd, proctest.FamilySize)

	s.ends(s.start(proctest.Family()+"kill -9 $PPID; wait"), protocol.FailureKeeperLost)
	proctest.AreGone(t, proctest.Pids(t, s.cwd, proctest.FamilySize)...)
	if living := proctest.Living(others...); !slices.Equal(living, others) {
		t.Errorf("of the neighbours %v, only %v live", others, living)
	}
	s.ends(s.start("true"), "")
	proctest.Release(t, neighbour.cwd)
	neighbour.ends(other, "")
}

func TestTurnsRunAfterTheBinaryIsDeletedOrReplaced(t *testing.T) {
	h := hosttest.New(t)
	binary := string(hosttest.Must(os.ReadFile(h.Binary))(t))
	h.Binary = filepath.Join(hosttest.TempDir(t), "runtime-host")
	proctest.WriteFile(t, h.Binary, binary, 0o700)
	h.Start()
	if err := os.Remove(h.Binary); err != nil {
		t.Fatal(err)
	}
	// The first turn keeps its keeper busy, so that the second needs a new one.
	first, second := newSession(t, h, 0), newSession(t, h, 0)
	held := first.start("echo $$ > pids; " + proctest.Hold)
	proctest.Pids(t, first.cwd, 1)
	proctest.WriteFile(t, h.Binary, "#!/bin/sh\nexit 1\n", 0o700)
	second.ends(second.start("true"), "")
	proctest.Release(t, first.cwd)
	first.ends(held, "")
}

func TestAHostFromAGUIFindsTheUsersTools(t *testing.T) {
	home := hosttest.TempDir(t)
	proctest.WriteFile(t, home+"/.profile", `echo "Welcome back"; PATH="$HOME/my tools:$PATH"`, 0o600)
	proctest.WriteFile(t, home+"/my tools/tool", "#!/bin/sh\necho \"$ELECTRON_RUN_AS_NODE$CHROME_DESKTOP$XDG_CURRENT_DESKTOP\" >> seen", 0o700)
	h := hosttest.New(t)
	h.Env = []string{"HOME=" + home, "SHELL=/bin/sh", "PATH=/usr/bin:/bin", "TERM=",
		"ELECTRON_RUN_AS_NODE=1", "CHROME_DESKTOP=app.desktop", "XDG_CURRENT_DESKTOP=Unity", "ORIGINAL_XDG_CURRENT_DESKTOP=KDE"}
	h.Start()
	s := newSession(t, h, 0, protocol.Hook{Name: "h", Command: []string{"tool"}})
	s.ends(s.start("tool"), "")
	if seen := proctest.Lines(t, s.cwd+"/seen", 1); !slices.Equal(seen, []string{"KDE", "KDE", "KDE"}) {
		t.Errorf("the hooks and the child saw %q", seen)
	}
}

func TestAStopHookFindsTheTurnsDirectoryAfterACrash(t *testing.T) {
	h := hosttest.Start(t)
	s := newSession(t, h, 0, hook("copy", protocol.PhaseStop, `cat "$RUNTIME_HOST_TURN_DIR/note" - > seen`))
	turn := s.start(`echo noted > "$RUNTIME_HOST_TURN_DIR/note"; echo $$ > pids; ` + proctest.Hold)
	proctest.Pids(t, s.cwd, 1)
	h.Kill()
	h.Start()
	s.on(h).ends(turn, protocol.FailureHostRestarted)
	if seen := proctest.Lines(t, s.cwd+"/seen", 2); seen[0] != "noted" || !strings.Contains(seen[1], `"outcome":"failed"`) {
		t.Errorf("the hook saw %q", seen)
	}
	hosttest.Eventually(t, "the turn's directory to go", func() bool {
		_, err := os.Stat(filepath.Join(h.Root, "turns", turn.RunID))
		return os.IsNotExist(err)
	})
}
