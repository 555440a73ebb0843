package client

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/runtimehost/runtime-host/internal/hold"
	"github.com/runtimehost/runtime-host/rootauth"
)

// exitOwned is how a host says that another won the root.
const exitOwned = 3

// spawn starts a detached host and waits until it accepts. The endpoint is
// empty if another host won.
func spawn(ctx context.Context, opts *Options, h *hold.Hold) (endpoint string, err error) {
	program, err := findBinary(opts.Binary)
	if err != nil {
		// `go run` and updates delete a running program, which Linux can still start.
		if self, _ := os.Executable(); runtime.GOOS != "linux" || self != opts.Binary {
			return "", fmt.Errorf("%w: %w; install runtime-host, or give its path as Options.Binary", ErrStartFailed, err)
		}
		program = "/proc/self/exe"
	}
	said, out, err := os.Pipe()
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrStartFailed, err)
	}
	cmd := &exec.Cmd{
		Path: program, Args: []string{program, "serve", "--root", opts.Root, "--detached"},
		Dir: "/", Stdout: out, Stderr: out, ExtraFiles: closeInherited(),
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if filepath.IsAbs(opts.Binary) {
		cmd.Args[0] = opts.Binary
	}
	if stdin := h.Stdin(); stdin != nil {
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	err = cmd.Start()
	out.Close()
	if err != nil {
		said.Close()
		return "", fmt.Errorf("%w: %w", ErrStartFailed, err)
	}
	outcome := make(chan started, 1)
	go attend(cmd, said, opts.Root, outcome)
	select {
	case <-ctx.Done():
		return "", ctx.Err() // the host is left to start: others may be waiting for it
	case s := <-outcome:
		return s.endpoint, s.err
	}
}

type started struct {
	endpoint string
	err      error
}

// attend reports how a host's start went, and stays to reap it.
func attend(cmd *exec.Cmd, said *os.File, root string, outcome chan<- started) {
	var words tail
	ready := false
	for lines := bufio.NewScanner(said); !ready && lines.Scan(); {
		var info rootauth.Info
		if ready = json.Unmarshal(lines.Bytes(), &info) == nil && info.Endpoint != ""; ready {
			outcome <- started{endpoint: info.Endpoint}
		} else {
			fmt.Fprintln(&words, lines.Text())
		}
	}
	_, _ = io.Copy(&words, said)
	said.Close()
	_ = cmd.Wait()
	switch message := strings.TrimPrefix(words.String(), "runtime-host: "); {
	case ready:
	// A host that was killed as it started has crashed like any other, and is started again.
	case cmd.ProcessState.ExitCode() == exitOwned, wasKilled(cmd.ProcessState) && message == "" && isRoot(root):
		outcome <- started{}
	case message != "":
		outcome <- started{err: fmt.Errorf("%w: %s", ErrStartFailed, message)}
	default:
		outcome <- started{err: fmt.Errorf("%w: %s ended (%v) without a word; %s may say why", ErrStartFailed, cmd.Args[0], cmd.ProcessState, filepath.Join(root, "host.log"))}
	}
}

func wasKilled(state *os.ProcessState) bool {
	if state == nil {
		return false
	}
	status, _ := state.Sys().(syscall.WaitStatus)
	return status.Signaled() && status.Signal() == syscall.SIGKILL
}

// isRoot tells a host's death from that of a binary that the system won't run
// at all, as macOS kills one whose signature is bad.
func isRoot(path string) bool {
	_, err := rootauth.Inspect(path)
	return err == nil
}

// findBinary returns an absolute path, since the host starts in another directory.
func findBinary(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// closeInherited returns ExtraFiles that close what this process inherited. A
// host that kept, say, a shell's `3>&1` would hold that pipe open for its whole life.
func closeInherited() []*os.File {
	table, err := os.Open("/dev/fd")
	if err != nil {
		return nil
	}
	defer table.Close()
	names, _ := table.Readdirnames(-1)
	const forkDescriptors = 8
	highest := 2
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			highest = max(highest, fd)
		}
	}
	// The fork needs a few numbers above these and below the limit. The host itself closes any that are left.
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil && limit.Cur < uint64(highest)+forkDescriptors {
		highest = max(2, int(limit.Cur)-forkDescriptors)
	}
	return make([]*os.File, highest-2)
}

// tail keeps the end of what a process said.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const keep = 4 << 10
	if t.text = append(t.text, p...); len(t.text) > keep {
		t.text = append(t.text[:0], t.text[len(t.text)-keep:]...)
	}
	return len(p), nil
}

func (t *tail) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(t.text), "")) }
