package manual

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
)

// commandTime is long since a page may build the program from nothing.
const commandTime = 8 * time.Minute

// shell is one reader's: it starts in the checkout, has an empty home, and has the scripted agent as Claude.
type shell struct {
	t             *testing.T
	home, private string
	env           []string
	input         io.Writer
	codes         *os.File
	lastCode      int
}

func startShell(t *testing.T, installed bool) *shell {
	s := &shell{t: t, home: hosttest.TempDir(t), private: hosttest.TempDir(t)}
	path := []string{s.private, os.Getenv("PATH")}
	if installed {
		bin := filepath.Join(s.home, "go", "bin")
		must(t, os.MkdirAll(bin, 0o700))
		must(t, os.Symlink(hosttest.Binary(t), filepath.Join(bin, "runtime-host")))
		path = append([]string{bin}, path...)
	}
	// The agent writes files where it runs, so it leaves the project.
	agent := acptest.Command("--ask-mode=default", "--play=next")
	proctest.WriteFile(t, filepath.Join(s.private, "claude-agent-acp"),
		fmt.Sprintf("#!/bin/sh\nexport PROJECT=\"$PWD\"\ncd %s && exec '%s'\n", s.private, strings.Join(agent, "' '")), 0o700)
	s.env = append(toolsEnv(t), "HOME="+s.home, "XDG_STATE_HOME="+s.home+"/.local/state", "PATH="+strings.Join(path, ":"), "TZ=UTC", "TERM=xterm-256color")

	cmd := exec.Command("/bin/sh")
	cmd.Dir, cmd.Env, cmd.SysProcAttr = checkout, s.env, &syscall.SysProcAttr{Setpgid: true}
	s.input = hosttest.Must(cmd.StdinPipe())(t)
	codes, stdout, err := os.Pipe()
	must(t, err)
	defer stdout.Close()
	s.codes, cmd.Stdout = codes, stdout
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		codes.Close()
		s.endHosts()
	})
	return s
}

// toolsEnv keeps Go's caches in spite of the new home, builds as hosttest does so as to share them, and keeps npm off the network.
func toolsEnv(t *testing.T) []string {
	names := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOTOOLCHAIN"}
	values := strings.Split(string(hosttest.Must(exec.Command("go", append([]string{"env"}, names...)...).Output())(t)), "\n")
	env := []string{"CGO_ENABLED=0", "GOFLAGS=-buildvcs=false", "npm_config_offline=true", "npm_config_update_notifier=false"}
	for n, name := range names {
		env = append(env, name+"="+values[n])
	}
	for _, name := range []string{"GORACE", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (s *shell) endHosts() {
	var roots []string
	_ = filepath.WalkDir(s.home, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) == "root.json" {
			roots = append(roots, filepath.Dir(path))
		}
		return nil
	})
	ctx, cancel := context.WithTimeout(context.Background(), hosttest.Patience)
	defer cancel()
	for _, root := range roots {
		if output, err := exec.CommandContext(ctx, hosttest.Binary(s.t), "shutdown", "--root", root).CombinedOutput(); err != nil {
			s.t.Errorf("ending the host of %s: %v\n%s", root, err, output)
		}
	}
}

// tellAgent gives the script for the next prompt, whatever that says.
func (s *shell) tellAgent(steps string) {
	proctest.WriteFile(s.t, filepath.Join(s.private, "next"), steps, 0o600)
}

// run returns a command's stdout and stderr together, as a terminal shows them.
func (s *shell) run(command string) (output string, code int) {
	file := filepath.Join(s.private, "output")
	s.begin(command, "/dev/null", file)
	code = s.await(command)
	return string(hosttest.Must(os.ReadFile(file))(s.t)), code
}

func (s *shell) dir() string {
	output, _ := s.run("pwd")
	return strings.TrimSpace(output)
}

// runOnTerminal types the keys once the command has drawn the cue.
func (s *shell) runOnTerminal(command, cue, keys string) (code int) {
	screen, terminal, err := pty.Open()
	must(s.t, err)
	defer screen.Close()
	defer terminal.Close()
	must(s.t, pty.Setsize(screen, &pty.Winsize{Rows: 30, Cols: 120}))
	cued := make(chan struct{})
	go func() {
		for drawn, from := "", bufio.NewReader(screen); !strings.HasSuffix(drawn, cue); {
			next, _, err := from.ReadRune()
			if err != nil {
				return
			}
			drawn += string(next)
		}
		close(cued)
		_, _ = io.Copy(io.Discard, screen)
	}()
	s.begin(command, terminal.Name(), terminal.Name())
	select {
	case <-cued:
	case <-time.After(hosttest.Patience):
		s.t.Fatalf("%s never showed %q", command, cue)
	}
	hosttest.Must(screen.WriteString(keys))(s.t)
	return s.await(command)
}

func (s *shell) begin(command, from, to string) {
	hosttest.Must(fmt.Fprintf(s.input, "(exit %d); { %s\n} <%s >%s 2>&1; echo $?\n", s.lastCode, command, from, to))(s.t)
}

func (s *shell) await(command string) (code int) {
	must(s.t, s.codes.SetReadDeadline(time.Now().Add(commandTime)))
	if _, err := fmt.Fscanln(s.codes, &s.lastCode); err != nil {
		s.t.Fatalf("the shell did not finish %s: %v", command, err)
	}
	return s.lastCode
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
