package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
)

// With these set, the test binary is a host that runs one script.
const (
	hostDirVariable    = "PROC_TEST_DIR"
	hostScriptVariable = "PROC_TEST_SCRIPT"
	hostQuirkVariable  = "PROC_TEST_QUIRK"
)

func actAsHost(dir string) {
	pool := NewPool(dir+"/keepers", nil)
	quirk := os.Getenv(hostQuirkVariable)
	switch quirk {
	case "deleted":
		_ = os.Remove(dir + "/host")
	case "blocked":
		runtime.LockOSThread()
		blockSignals()
		signal.Ignore(syscall.SIGPIPE, syscall.SIGTERM)
	case "exec":
		_ = os.Setenv(hostQuirkVariable, "")
	}
	spec := shell(dir, os.Getenv(hostScriptVariable))
	if quirk != "impatient" {
		spec.Grace = forever
	}
	child, err := pool.Start(context.Background(), spec)
	if err != nil {
		fmt.Println(err)
		syscall.Exit(1)
	}
	if quirk == "exec" {
		child.Exit()
		_ = os.Setenv(hostScriptVariable, "for p in $(cat pids); do kill -0 $p 2>/dev/null && echo $p lives; done; echo next")
		_ = syscall.Exec(os.Args[0], os.Args, os.Environ())
	}
	_, _ = io.Copy(os.Stdout, child.Stdout)
	child.Wait()
	pool.Close()
	syscall.Exit(0)
}

// host returns a host that a shell starts after the commands in setup.
func host(t *testing.T, dir, setup, quirk, script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), proctest.Patience)
	t.Cleanup(cancel)
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", setup+"\n"+`exec "$@"`, "sh", binary)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), hostDirVariable+"="+dir, hostScriptVariable+"="+script, hostQuirkVariable+"="+quirk)
	return cmd
}

func hostSays(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if got := strings.Join(strings.Fields(string(out)), " "); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestAKilledHostTakesAllWithItAtOnce(t *testing.T) {
	for name, then := range map[string]string{
		"running":          "echo $PPID >> pids; wait",
		"during the grace": "echo $PPID >> pids",
		"keeper stopped":   "kill -STOP $PPID; echo $PPID >> pids; wait",
	} {
		t.Run(name, func(t *testing.T) {
			if name == "keeper stopped" {
				proctest.NeedsLinux(t)
			}
			dir := t.TempDir()
			cmd := host(t, dir, "", "", proctest.Family()+then)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			pids := proctest.Pids(t, dir, proctest.FamilySize+1)
			if name == "during the grace" {
				proctest.AwaitGone(t, pids[:3]...)
			}
			_ = cmd.Process.Kill()
			_ = cmd.Wait()

			next := NewPool(dir+"/keepers", nil)
			defer next.Close()
			ctx, cancel := context.WithTimeout(t.Context(), proctest.Patience)
			defer cancel()
			if err := next.AwaitPredecessors(ctx); err != nil {
				t.Fatal(err)
			}
			proctest.AreGone(t, pids[:proctest.FamilySize]...)
			proctest.AwaitGone(t, pids...)
		})
	}
}

func TestNoChildStartsBesideAPredecessors(t *testing.T) {
	old := newPool(t)
	_, _, pids := startFamily(t, old, "wait", forever)
	next := NewPool(old.dir, nil)
	defer next.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := next.Start(ctx, shell("/", "true")); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("beside a living keeper: %v", err)
	}
	go old.Close()
	output(t, next, shell("/", "true"))
	proctest.AreGone(t, pids...)
}

func TestAHostThatExecsIsItsOwnSuccessor(t *testing.T) {
	hostSays(t, host(t, t.TempDir(), "", "exec", proctest.Family()), "next")
}

func TestKeepersStartAfterTheBinaryIsDeleted(t *testing.T) {
	hostSays(t, host(t, t.TempDir(), `cp "$1" host; set -- "$PWD/host"`, "deleted", "[ -e host ] || echo works"), "works")
}

func TestAChildInheritsTheUmaskAndTheFirstLimitOnFiles(t *testing.T) {
	hostSays(t, host(t, t.TempDir(), "umask 027; ulimit -Sn 200", "", "umask; ulimit -Sn"), "0027 200")
}

func TestAChildInheritsNoDescriptorAndNoSignalSetting(t *testing.T) {
	proctest.NeedsLinux(t)
	hostSays(t, host(t, t.TempDir(), "exec 3</dev/null 7</dev/null 9</dev/null", "", "ls /proc/$$/fd; true"), "0 1 2")
	hostSays(t, host(t, t.TempDir(), "trap '' HUP INT QUIT TSTP TTOU USR1 40", "blocked", "exec grep -E 'Sig(Blk|Ign)' /proc/self/status"),
		"SigBlk: 0000000000000000 SigIgn: 0000000000000000")
}

func TestAnotherUsersProcessHoldsUpNothing(t *testing.T) {
	if os.Getuid() != 0 || exec.Command("setpriv", "--bounding-set=-kill", "--reuid=65534", "true").Run() != nil {
		t.Skip("needs root and setpriv, to be a host that may not signal its own child")
	}
	dir := t.TempDir()
	script := `setpriv --reuid=65534 sh -c 'echo $$; exec sleep 300' > pids & until [ -s pids ]; do sleep 0.01; done; echo done`
	hostSays(t, host(t, dir, `set -- setpriv --bounding-set=-kill "$1"`, "impatient", script), "done")
	left := proctest.Living(proctest.Pids(t, dir, 1)...)
	if len(left) != 1 {
		t.Fatal("the process was within the host's reach, so this shows nothing")
	}
	_ = syscall.Kill(left[0], syscall.SIGKILL)
	if open, err := new(gate).try(dir + "/keepers"); !open {
		t.Errorf("the next host would wait: %v", err)
	}
}
