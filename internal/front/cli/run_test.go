package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// screen is a command that runs on a pseudo-terminal.
type screen struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	drained  chan struct{}

	mu    sync.Mutex
	shown strings.Builder
}

func onScreen(t *testing.T, cmd *exec.Cmd) *screen {
	s := &screen{t: t, cmd: cmd, keyboard: hosttest.Must(pty.Start(cmd))(t), drained: make(chan struct{})}
	go func() {
		_, _ = io.Copy(s, s.keyboard)
		close(s.drained)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		s.keyboard.Close()
		if t.Failed() {
			t.Logf("the screen: %q", s.text())
		}
	})
	return s
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.Write(p)
}

func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.String()
}

func (s *screen) await(text string, times int) {
	s.t.Helper()
	hosttest.Eventually(s.t, text, func() bool { return strings.Count(s.text(), text) >= times })
}

func (s *screen) press(keys string) { hosttest.Must(s.keyboard.WriteString(keys))(s.t) }

func (s *screen) exits(code int) {
	s.t.Helper()
	select {
	case <-s.drained:
	case <-hosttest.Context(s.t).Done():
		s.t.Fatal("the command did not exit")
	}
	if _ = s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("%v, want exit code %d", s.cmd.ProcessState, code)
	}
}

func output(t *testing.T, h *hosttest.Host, args ...string) string {
	t.Helper()
	out, err := h.Command(args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}

const ctrlC = "\x03"

func TestCtrlCTouchesOnlyItsOwnWork(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	first := onScreen(t, h.Command("run", "-s", "s", `trap 'echo last words; exit' TERM; echo ready; while :; do sleep 0.05; done`))
	first.await("ready", 1)
	output(t, h, "submit", "-s", "s", "echo neighbour")
	second := onScreen(t, h.Command("run", "-s", "s", "echo never"))
	second.await("waiting in s behind", 1)

	second.press(ctrlC)
	second.exits(130)
	if got := output(t, h, "status"); !strings.Contains(got, " running ") {
		t.Fatalf("the other's turn was stopped:\n%s", got)
	}
	first.press(ctrlC)
	first.exits(130)
	first.await("last words", 1)
	output(t, h, "wait", "-s", "s")
	if got := output(t, h, "logs", "-s", "s", "-q"); got != "neighbour\n" {
		t.Errorf("the last turn said %q", got)
	}
}

func TestASecondCtrlCLeavesAtOnce(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	gate := hosttest.NewGate(t)
	output(t, h, "session", "create", "s", "--stop-grace", "1h")
	s := onScreen(t, h.Command("run", "-s", "s", "trap '' TERM; "+gate.Script()))
	gate.AwaitReached()
	s.press(ctrlC)
	s.await("press Ctrl-C again", 1)
	s.press(ctrlC)
	s.exits(130)
	gate.Open()
}

// However a signal and the message's admission interleave, nothing is left to run.
func TestASignalRacesWithAdmission(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	ctx, c := hosttest.Context(t), h.Client()
	id := hosttest.Must(c.CreateSession(ctx, protocol.SessionCreateInput{Name: "s"}))(t).SessionID
	work := func() bool { return source.HasWork(hosttest.Must(c.QuerySession(ctx, id))(t).Summary()) }
	for range 10 {
		hosttest.Must(c.PauseQueue(ctx, protocol.QueuePauseInput{SessionID: id}))(t)
		s := onScreen(t, h.Command("run", "-s", "s", "sleep 600"))
		hosttest.Eventually(t, "the message", work)
		_ = s.cmd.Process.Signal(syscall.SIGTERM)
		hosttest.Must(c.ResumeQueue(ctx, protocol.QueueResumeInput{SessionID: id}))(t)
		s.exits(130)
		if work() {
			t.Fatal("the message outlived its run")
		}
	}
}

func startAgent(t *testing.T) *hosttest.Host {
	h := hosttest.Start(t)
	output(t, h, "session", "create", "agent", "-C", t.TempDir(), "--backend", "acp", "--", hosttest.Build(t, scriptedAgent))
	return h
}

func TestPermissionIsAskedOnTheTerminal(t *testing.T) {
	t.Parallel()
	h := startAgent(t)
	release := filepath.Join(t.TempDir(), "release")
	s := onScreen(t, h.Command("run", "-s", "agent", "say begun; await "+release+"; ask One; say |; ask Two; say |; ask Three; say |; ask Four"))
	s.await("begun", 1)
	s.press("y\n") // typed before there is a question, so it answers none
	s.await("y\r\n", 1)
	hosttest.Must(os.Create(release))(t).Close()
	s.await("Allow?", 1)
	s.press("what\n")
	s.await("Allow?", 2)
	s.press("N\n")
	s.await("Allow?", 3)
	s.press("1\n")
	s.await("Allow?", 4)
	output(t, h, "approve", "-s", "agent")
	s.await("settled elsewhere", 1)
	s.await("Allow?", 5)
	s.press(ctrlC)
	s.exits(130)
	if got := strings.ReplaceAll(output(t, h, "logs", "-s", "agent", "-q"), "\n", ""); !strings.HasPrefix(got, "begunno|always|yes|") {
		t.Errorf("the agent heard %q", got)
	}
}

func TestNothingRecordedSteersTheTerminal(t *testing.T) {
	t.Parallel()
	h := startAgent(t)
	const title = "\x1b]0;owned\a\u009b2J\u202e"
	output(t, h, "run", "-s", "shell", "echo '"+title+"'")
	for _, args := range [][]string{
		{"run", "-s", "agent", "--permissions", "deny", "say " + title + "; tool " + title + "; ask " + title},
		{"logs", "-s", "agent"}, {"logs", "-s", "shell"}, {"turns", "shell"}, {"turns", "shell", "--json"},
	} {
		s := onScreen(t, h.Command(args...))
		s.exits(0)
		if text := s.text(); strings.ContainsAny(text, "\x1b\a\u009b\u202e") || !strings.Contains(text, `\u202e`) {
			t.Errorf("%q showed %q", args, text)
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
