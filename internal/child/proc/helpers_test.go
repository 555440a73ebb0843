package proc

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
)

// forever is a grace that no test outlasts.
const forever = time.Hour

func TestMain(m *testing.M) {
	if dir := os.Getenv(hostDirVariable); dir != "" {
		actAsHost(dir)
	}
	goleak.VerifyTestMain(m)
}

func newPool(t testing.TB) *Pool {
	pool := NewPool(filepath.Join(t.TempDir(), "keepers"), nil)
	t.Cleanup(pool.Close)
	return pool
}

func shell(dir, script string) Spec {
	return Spec{Command: []string{"sh", "-c", script}, Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH")}, Grace: 20 * time.Millisecond}
}

func start(t *testing.T, pool *Pool, spec Spec) *Process {
	t.Helper()
	child, err := pool.Start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		child.Kill()
		child.Wait()
		child.discard()
	})
	return child
}

func wait(t *testing.T, child *Process) Exit {
	t.Helper()
	proctest.Receive(t, "the processes to go", child.Gone())
	return child.Wait()
}

// output runs a child that must succeed, and returns its stdout.
func output(t *testing.T, pool *Pool, spec Spec) string {
	t.Helper()
	child := start(t, pool, spec)
	out, _ := io.ReadAll(child.Stdout)
	if stderr, exit := child.Stderr.Tail(500), wait(t, child); exit != (Exit{}) {
		t.Fatalf("%q %v: %s", spec.Command, exit, stderr)
	}
	return string(out)
}

// nextKeeper returns the pid of the keeper that takes the next child.
func nextKeeper(t *testing.T, pool *Pool) int {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(output(t, pool, shell("/", "echo $PPID"))))
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

// openPoller precedes a count of descriptors, since the poller has some of its own.
func openPoller(t *testing.T) {
	pool := NewPool(filepath.Join(t.TempDir(), "keepers"), nil)
	defer pool.Close()
	output(t, pool, shell("/", "true"))
}
