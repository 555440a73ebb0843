// Package proctest has what tests of real processes share.
package proctest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/proc/ptree"
)

// Patience is how long a test waits for what should come at once.
const Patience = time.Minute

// Hold is shell text that waits until [Release].
const Hold = "until [ -e release ]; do sleep 0.02; done\n"

// FamilySize is the number of pids that [Family] notes.
const FamilySize = 5

// Family is shell text that notes, in the file pids, the shell and descendants
// that are hard to end: one in the background, one that is stopped, a daemon that
// ignores SIGTERM, and one that does so with an empty environment. All hold the
// pipes. It goes on once they are ready.
func Family() string {
	setsid := "setsid"
	if runtime.GOOS == "darwin" {
		setsid = `perl -MPOSIX -e 'setsid; exec @ARGV'`
	}
	return `echo $$ >> pids
sleep 300 & echo $! >> pids
sleep 300 & kill -STOP $!; echo $! >> pids
(` + setsid + ` sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 300' &)
(env -i /bin/sh -c 'trap "" TERM; echo $$ >> pids; exec /bin/sleep 300' &)
until [ $(wc -l < pids) -ge 5 ]; do sleep 0.01; done
`
}

// Release ends every [Hold] that runs in dir.
func Release(t testing.TB, dir string) {
	t.Helper()
	WriteFile(t, filepath.Join(dir, "release"), "", 0o600)
}

// WriteFile writes a file, which may be run at once, and makes its directory.
func WriteFile(t testing.TB, path, text string, mode os.FileMode) {
	t.Helper()
	// A fork during the write would hold the file open, and running it would fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}

// Until waits for a condition.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Receive waits for a value, or for the channel to be closed.
func Receive[T any](t testing.TB, what string, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(Patience):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

// Lines waits until a file has n whole lines or more, and returns them.
func Lines(t testing.TB, path string, n int) (lines []string) {
	t.Helper()
	Until(t, fmt.Sprintf("%d lines in %s", n, path), func() bool {
		text, _ := os.ReadFile(path)
		lines = strings.Split(string(text), "\n")
		lines = lines[:len(lines)-1]
		return len(lines) >= n
	})
	return lines
}

// Pids waits until the file pids in dir has n lines, and returns them.
func Pids(t testing.TB, dir string, n int) (pids []int) {
	t.Helper()
	for _, line := range Lines(t, filepath.Join(dir, "pids"), n) {
		pid, err := strconv.Atoi(line)
		if err != nil {
			t.Fatal(err)
		}
		pids = append(pids, pid)
	}
	return pids
}

// Living returns those of the processes that still run. A zombie doesn't.
func Living(pids ...int) (living []int) {
	for _, pid := range pids {
		var state string
		if runtime.GOOS == "linux" {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			_, state, _ = strings.Cut(string(status), "State:")
		} else {
			out, _ := exec.Command("ps", "-o", "state=", "-p", strconv.Itoa(pid)).Output()
			state = string(out)
		}
		if state = strings.TrimSpace(state); state != "" && state[0] != 'Z' && state[0] != 'X' {
			living = append(living, pid)
		}
	}
	return living
}

// AreGone fails the test if any of the processes runs now.
func AreGone(t testing.TB, pids ...int) {
	t.Helper()
	if living := Living(pids...); living != nil {
		t.Fatalf("of the processes %v, %v still run", pids, living)
	}
}

// AwaitGone waits until none of the processes runs.
func AwaitGone(t testing.TB, pids ...int) {
	t.Helper()
	Until(t, fmt.Sprintf("the processes %v to end", pids), func() bool { return Living(pids...) == nil })
}

// Descriptors counts this process's open descriptors.
func Descriptors() int { return len(ptree.Numbers("/dev/fd")) }

// NeedsLinux skips a test that reads /proc or relies on a subreaper.
func NeedsLinux(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
}
