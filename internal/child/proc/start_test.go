package proc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
)

func TestExit(t *testing.T) {
	pool := newPool(t)
	for script, want := range map[string]Exit{
		"true":          {},
		"cat":           {}, // reads end-of-file
		"exit 137":      {Code: 137},
		"kill -KILL $$": {Code: -1, Signal: "SIGKILL"},
		"kill 0":        {Code: -1, Signal: "SIGTERM"},
		"kill -INT $$":  {Code: -1, Signal: "SIGINT"},
		"kill -HUP $$":  {Code: -1, Signal: "SIGHUP"},
		"kill -PIPE $$": {Code: -1, Signal: "SIGPIPE"},

		"kill -TERM $PPID; kill -INT $PPID; sleep 0.05": {},
	} {
		if got := wait(t, start(t, pool, shell("/", script))); got != want {
			t.Errorf("%s: %v, want: %v", script, got, want)
		}
	}
}

func TestArgumentsAndEnvironmentArriveWhole(t *testing.T) {
	pool := newPool(t)
	for _, size := range []int{0, 16<<10 - 100, 100 << 10} {
		big := strings.Repeat("x", size)
		spec := shell("/", `printf '[%s]' "$@" "$A" "$B" "$C" "$RUNTIME_HOST_KEEPER$GOGC"`)
		spec.Command = append(spec.Command, "sh", "", "two words\n", big)
		spec.Env = append(spec.Env, "A="+big, "B=é=1", "C="+big)
		if got, want := output(t, pool, spec), fmt.Sprintf("[][two words\n][%s][%s][é=1][%s][]", big, big, big); got != want {
			t.Errorf("size %d: got %d bytes, want %d: %.60q", size, len(got), len(want), got)
		}
	}
}

func TestLookupUsesTheChildsPathAndDirectory(t *testing.T) {
	pool, dir := newPool(t), filepath.Join(t.TempDir(), "a dir")
	proctest.WriteFile(t, dir+"/plain/tool", "#!/bin/sh\necho plain", 0o600)
	proctest.WriteFile(t, dir+"/folder/tool/x", "", 0o600)
	proctest.WriteFile(t, dir+"/bin/tool", "#!/bin/sh\necho bin", 0o700)
	proctest.WriteFile(t, dir+"/tool", "#!/bin/sh\necho cwd", 0o700)
	for _, c := range []struct{ path, program, want string }{
		{dir + "/bin", "tool", "bin\n"},
		{"plain:folder:bin:.", "tool", "bin\n"},
		{"missing::bin", "tool", "cwd\n"},
		{"/usr/bin", "bin/tool", "bin\n"},
	} {
		if got := output(t, pool, Spec{Command: []string{c.program}, Dir: dir, Env: []string{"PATH=" + c.path}}); got != c.want {
			t.Errorf("%s on %s: got %q, want %q", c.program, c.path, got, c.want)
		}
	}
	if got := output(t, pool, Spec{Command: []string{"echo", "default"}, Dir: dir}); got != "default\n" {
		t.Errorf("with no PATH: %q", got)
	}
}

func TestAFailedStartSaysWhy(t *testing.T) {
	pool, dir := newPool(t), t.TempDir()
	proctest.WriteFile(t, dir+"/plain", "#!/bin/sh\n", 0o600)
	proctest.WriteFile(t, dir+"/crlf", "#!/bin/sh\r\ntrue\r\n", 0o700)
	proctest.WriteFile(t, dir+"/bare", "true\n", 0o700)
	output(t, pool, shell("/", "true"))
	before := proctest.Descriptors()
	for _, c := range []struct {
		dir     string
		command []string
		want    string
	}{
		{dir, nil, "command is empty"},
		{dir, []string{"sh"}, "can't start sh: not found on the PATH"},
		{dir, []string{"./nothing"}, "can't start ./nothing: no such file"},
		{dir, []string{"plain"}, "chmod +x"},
		{dir, []string{"./plain"}, "chmod +x"},
		{dir, []string{"crlf"}, "CRLF"},
		{dir, []string{"bare"}, "must start with a #! line"},
		{dir, []string{dir}, "it is a directory"},
		{dir, []string{"/bin/sh", "a\x00b"}, "NUL"},
		{dir, []string{"/bin/sh", strings.Repeat("x", 3<<20)}, "shorten the arguments"},
		{dir + "/gone", []string{"/bin/sh"}, "working directory " + dir + "/gone does not exist"},
		{dir + "/gone", []string{"bare"}, "does not exist"},
		{dir + "/plain", []string{"/bin/sh"}, "is not a directory"},
	} {
		_, err := pool.Start(t.Context(), Spec{Command: c.command, Dir: c.dir, Env: []string{"PATH=."}, Stdin: true})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q in %s: got %v, want %q", c.command, c.dir, err, c.want)
		}
	}
	proctest.Until(t, "all descriptors to be closed", func() bool { return proctest.Descriptors() <= before })
	output(t, pool, shell("/", "true"))
}

func TestOutOfDescriptorsFailsCleanlyAndPasses(t *testing.T) {
	proctest.NeedsLinux(t)
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	openPoller(t)
	pool, failures := newPool(t), 0
	for spare := 0; ; spare++ {
		before := proctest.Descriptors()
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: uint64(spare), Max: limit.Max})
		child, err := pool.Start(t.Context(), shell("/", "true"))
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
		if err == nil {
			child.Wait()
			child.discard()
			break
		}
		if failures++; !strings.Contains(err.Error(), "ulimit -n") || proctest.Descriptors() > before {
			t.Fatalf("limit %d: %v, and %d descriptors from %d", spare, err, proctest.Descriptors(), before)
		}
	}
	if failures == 0 {
		t.Error("no start failed")
	}
}

func TestAResidentChildConverses(t *testing.T) {
	spec := shell("/", `while read line; do echo "<$line>"; done; echo bye >&2`)
	spec.Stdin = true
	child := start(t, newPool(t), spec)
	lines := bufio.NewReader(child.Stdout)
	for _, word := range []string{"one", "two"} {
		fmt.Fprintln(child.Stdin, word)
		if got, _ := lines.ReadString('\n'); got != "<"+word+">\n" {
			t.Fatalf("got %q for %s", got, word)
		}
	}
	child.Stdin.Close()
	if stderr, exit := child.Stderr.Tail(100), wait(t, child); stderr != "bye" || exit != (Exit{}) {
		t.Errorf("%v, with %q", exit, stderr)
	}
}

func TestOutputOutlastsItsWriters(t *testing.T) {
	child := start(t, newPool(t), shell("/", "head -c 12000 /dev/zero; printf 'xé end\n' >&2"))
	wait(t, child)
	if out, err := io.ReadAll(child.Stdout); len(out) != 12000 || err != nil {
		t.Errorf("read %d bytes, %v", len(out), err)
	}
	if got := child.Stderr.Tail(6); got != "…end" {
		t.Errorf("tail %q", got)
	}
}

func TestAStrangerHoldingThePipesHoldsUpNothing(t *testing.T) {
	proctest.NeedsLinux(t)
	dir := t.TempDir()
	spec := shell(dir, proctest.Hold+"echo last")
	spec.Stdin = true
	child := start(t, newPool(t), spec)
	var held [3]*os.File
	for fd, mode := range []int{os.O_RDONLY, os.O_WRONLY, os.O_WRONLY} {
		file, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/%d", child.Pid(), fd), mode, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		held[fd] = file
	}
	var pipes sync.WaitGroup
	var stdout []byte
	var writeErr error
	pipes.Go(func() { stdout, _ = io.ReadAll(child.Stdout) })
	pipes.Go(func() { _, writeErr = child.Stdin.Write(make([]byte, 1<<20)) })
	// The stranger refills stderr after every read.
	_, _ = held[2].WriteString("more")
	pipes.Go(func() { child.Stderr.Drain(func([]byte) { _, _ = held[2].WriteString("more") }) })
	proctest.Release(t, dir)
	done := make(chan struct{})
	go func() { pipes.Wait(); close(done) }()
	proctest.Receive(t, "the pipes to end", done)
	if string(stdout) != "last\n" || !errors.Is(writeErr, syscall.EPIPE) {
		t.Errorf("stdout %q, write error %v", stdout, writeErr)
	}
}
