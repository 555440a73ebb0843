package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/runtimehost/runtime-host/protocol"
)

const patience = time.Minute

// binDir holds the built programs.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "bin"); err != nil {
		panic(err)
	}
	build := exec.Command("go", "build", "-o", binDir, "../../cmd/runtime-host")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	code := 1
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "go build: %v\n%s", err, out)
	} else {
		code = m.Run()
	}
	os.RemoveAll(binDir)
	os.Exit(code)
}

// TestScript runs testdata/script/*.txtar; the README there lists the commands.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "../../testdata/script",
		Setup: setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":    scriptExits,
			"await":    scriptAwait,
			"capture":  scriptCapture,
			"killhost": scriptKillHost,
		},
	})
}

func setUpScript(env *testscript.Env) error {
	// $WORK is too long a path for a socket.
	dir, err := os.MkdirTemp("", "rh")
	if err != nil {
		return err
	}
	root := filepath.Join(dir, "root")
	env.Setenv(protocol.EnvRoot, root)
	env.Setenv("HOME", dir)
	env.Setenv("PATH", binDir+string(os.PathListSeparator)+env.Getenv("PATH"))
	env.Defer(func() {
		_ = exec.Command(filepath.Join(binDir, "runtime-host"), "shutdown", "--root", root).Run()
		os.RemoveAll(dir)
	})
	return nil
}

func scriptExits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

func scriptAwait(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: [!] await REGEXP PROGRAM [ARG...]")
	}
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) != neg {
			return
		}
	}
	ts.Fatalf("gave up after %v", patience)
}

func scriptCapture(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: capture VARIABLE REGEXP")
	}
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout has no match for %#q", args[1])
	}
	ts.Setenv(args[0], match[len(match)-1])
}

func scriptKillHost(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) > 0 {
		ts.Fatalf("usage: killhost")
	}
	root := ts.Getenv(protocol.EnvRoot)
	var host struct{ PID int }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(filepath.Join(root, "host.json"))), &host))
	if host.PID <= 0 {
		ts.Fatalf("host.json names no process")
	}
	ts.Check(syscall.Kill(host.PID, syscall.SIGKILL))
}
