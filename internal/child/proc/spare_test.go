package proc

import (
	"io"
	"syscall"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
)

func TestTheNextChildGetsPipesThatWereMadeAhead(t *testing.T) {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil || limit.Cur < ampleDescriptors {
		t.Skip("no spares are kept under this limit on open files")
	}
	var pipes sparePipes
	defer pipes.discard()
	var ahead []outputPipe
	pipes.refill()
	proctest.Until(t, "two spares", func() bool {
		pipes.mu.Lock()
		defer pipes.mu.Unlock()
		ahead = pipes.held
		return len(ahead) == 2
	})
	pool := newPool(t)
	spec := shell("/", "cat; echo err >&2")
	spec.Stdin = true
	child, err := newProcess(spec, launchOptions{confirmStart: true}, &pipes)
	if err != nil {
		t.Fatal(err)
	}
	if err := pool.assign(child); err != nil {
		t.Fatal(err)
	}
	child.Stdin.Send(0, []byte("in"), nil)
	child.Stdin.Close()
	out, _ := io.ReadAll(child.Stdout)
	if stderr := child.Stderr.Tail(10); string(out) != "in" || stderr != "err" || wait(t, child) != (Exit{}) {
		t.Errorf("stdout %q, stderr %q, and it %v", out, stderr, child.Wait())
	}
	if child.Stdout.file != ahead[0].ours || child.Stderr.file != ahead[1].ours {
		t.Error("the child got new pipes")
	}
}
