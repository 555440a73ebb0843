package watch_test

import (
	"bytes"
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestMain(m *testing.M) {
	acptest.Main()
	os.Exit(m.Run())
}

// What a terminal sends for keys. Escape has its unambiguous form, which no following key can join.
const (
	enter, tab, esc, backspace = "\r", "\t", "\x1b[27u", "\x7f"
	up, down, right, left      = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
	home, end, del             = "\x1b[H", "\x1b[F", "\x1b[3~"
	pageUp, pageDown           = "\x1b[5~", "\x1b[6~"
	shiftUp, shiftDown         = "\x1b[1;2A", "\x1b[1;2B"
)

func ctrl(letter byte) string { return string([]byte{letter & 0x1f}) }

func paste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// terminal is the built binary in a pseudo-terminal, seen through an emulator.
type terminal struct {
	t      testing.TB
	cmd    *exec.Cmd
	pty    *os.File
	exited chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	written  bytes.Buffer
}

func open(t testing.TB, cmd *exec.Cmd, width, height int, env ...string) *terminal {
	t.Helper()
	cmd.Env = slices.Concat(cmd.Environ(), []string{"TERM=xterm-256color", "NO_COLOR="}, env)
	file := hosttest.Must(pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))(t)
	term := &terminal{t: t, cmd: cmd, pty: file, exited: make(chan struct{}), emulator: vt.NewEmulator(width, height)}
	go func() { _, _ = io.Copy(io.Discard, term.emulator) }() // its answers to queries
	go func() {
		defer close(term.exited)
		_, _ = io.Copy(term, file)
		_ = cmd.Wait()
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-term.exited
		_ = file.Close()
		_ = term.emulator.InputPipe().(io.Closer).Close()
	})
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.written.Write(p)
	return term.emulator.Write(p)
}

func (term *terminal) press(keys ...string) {
	term.t.Helper()
	hosttest.Must(term.pty.WriteString(strings.Join(keys, "")))(term.t)
}

func (term *terminal) resize(width, height int) {
	term.t.Helper()
	term.mu.Lock()
	term.emulator.Resize(width, height)
	term.mu.Unlock()
	if err := pty.Setsize(term.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		term.t.Fatal(err)
	}
}

func (term *terminal) screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.String()
}

// raw is every byte that the program has written.
func (term *terminal) raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.written.String()
}

// see waits for a screen that matches every pattern, and none that begins with "!".
func (term *terminal) see(patterns ...string) {
	term.t.Helper()
	for deadline := time.Now().Add(hosttest.Patience); ; time.Sleep(5 * time.Millisecond) {
		screen := term.screen()
		missing := slices.IndexFunc(patterns, func(pattern string) bool {
			pattern, unwanted := strings.CutPrefix(pattern, "!")
			return regexp.MustCompile("(?m)"+pattern).MatchString(screen) == unwanted
		})
		if missing < 0 {
			return
		}
		if time.Now().After(deadline) {
			term.t.Fatalf("the screen does not fit %q:\n%s", patterns[missing], screen)
		}
	}
}

// colour is that of the first character of a text on the screen.
func (term *terminal) colour(text string) color.Color {
	term.mu.Lock()
	defer term.mu.Unlock()
	for y, row := range strings.Split(term.emulator.String(), "\n") {
		if before, _, found := strings.Cut(row, text); found {
			return term.emulator.CellAt(len([]rune(before)), y).Style.Fg
		}
	}
	return nil
}

func (term *terminal) exitCode() int {
	term.t.Helper()
	select {
	case <-term.exited:
	case <-time.After(hosttest.Patience):
		term.t.Fatalf("still running:\n%s", term.screen())
	}
	return term.cmd.ProcessState.ExitCode()
}

// rig is a host, and a second client that sets scenes and checks what keys did.
type rig struct {
	*hosttest.Host
	t testing.TB
	c *client.Client
}

func newRig(t testing.TB) *rig {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	h := hosttest.Start(t)
	return &rig{h, t, h.Client()}
}

func (r *rig) watch(args ...string) *terminal {
	r.t.Helper()
	return open(r.t, r.Command(append([]string{"watch"}, args...)...), 80, 24)
}

func (r *rig) create(name string, backend protocol.Backend) string {
	r.t.Helper()
	in := protocol.SessionCreateInput{Name: name, Backend: &backend, Cwd: hosttest.TempDir(r.t), Questions: backend.Kind == protocol.BackendACP}
	return hosttest.Must(r.c.CreateSession(hosttest.Context(r.t), in))(r.t).SessionID
}

func (r *rig) shell(name string) string {
	return r.create(name, protocol.Backend{Kind: protocol.BackendShell})
}

func (r *rig) agent(name string) string {
	return r.create(name, protocol.Backend{Kind: protocol.BackendACP, Command: acptest.Command("--steerable")})
}

func (r *rig) submit(sessionID string, texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		hosttest.Must(r.c.Submit(hosttest.Context(r.t), protocol.SubmitInput{SessionID: sessionID, Content: protocol.Content{Text: text}}))(r.t)
	}
}

func (r *rig) snapshot(sessionID string) protocol.Snapshot {
	r.t.Helper()
	return hosttest.Must(r.c.QuerySession(hosttest.Context(r.t), sessionID))(r.t)
}

func (r *rig) update(in protocol.SessionUpdateInput) {
	r.t.Helper()
	hosttest.Must(r.c.UpdateSession(hosttest.Context(r.t), in))(r.t)
}

// answer answers a session's oldest question as another client.
func (r *rig) answer(sessionID, optionID string) {
	r.t.Helper()
	in := protocol.InteractionAnswerInput{SessionID: sessionID, InteractionID: r.snapshot(sessionID).OpenInteractions()[0].InteractionID, OptionID: optionID}
	if err := r.c.AnswerInteraction(hosttest.Context(r.t), in); err != nil {
		r.t.Fatal(err)
	}
}

// prompt submits a script under a short name, so that its words are not on the screen before the agent says them.
func (r *rig) prompt(sessionID, script string) {
	r.t.Helper()
	hosttest.Must(r.c.Submit(hosttest.Context(r.t), protocol.SubmitInput{SessionID: sessionID, Content: protocol.Content{Text: script, DisplayText: "go"}}))(r.t)
}

// update is the step of a script that sends an update with these fields.
func update(fields string) string { return "update {" + fields + "}; " }

// awaitQueue waits until the host's follow-ups are these.
func (r *rig) awaitQueue(sessionID string, want ...string) {
	r.t.Helper()
	hosttest.Eventually(r.t, "the queue "+strings.Join(want, ", "), func() bool {
		return slices.EqualFunc(r.snapshot(sessionID).Queue.Followup, want, func(e protocol.Entry, text string) bool { return e.Content.Text == text })
	})
}

func (r *rig) awaitEnd(sessionID string) {
	r.t.Helper()
	hosttest.Must(r.c.WaitTurn(hosttest.Context(r.t), sessionID, r.snapshot(sessionID).Turn.TurnID))(r.t)
}

func (r *rig) createThousand() {
	var creators sync.WaitGroup
	for i := range 20 {
		creators.Go(func() {
			for j := range 50 {
				if _, err := r.c.CreateSession(r.t.Context(), protocol.SessionCreateInput{Name: fmt.Sprintf("s%03d", i*50+j)}); err != nil {
					r.t.Error(err)
				}
			}
		})
	}
	creators.Wait()
}
