package rootauth

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// With arguments of its own, the test binary plays a host that hands over twice.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "play-host" {
		os.Exit(m.Run())
	}
	path, stage := os.Args[2], os.Args[3]
	step := func(words string) {
		fmt.Println(words)
		must(os.Stdin.Read(make([]byte, 1)))
	}
	step("started " + stage)
	o := must(Acquire(path))
	if err := o.Exec(path+"/no such program", []string{"x"}); !errors.Is(err, os.ErrNotExist) {
		panic(err)
	}
	if len(stage) < 3 {
		check(o.Exec(must(os.Executable()), []string{os.Args[0], "play-host", path, stage + "I"}))
	}
	// This child outlives the host, and must have neither the lock nor its variable.
	child := exec.Command("/bin/sh", "-c", "echo child \"$"+envLockFD+"\"; read line")
	child.Stdin, child.Stdout = os.Stdin, os.Stdout
	check(child.Run())
}

func TestExecKeepsTheLockAndChildrenDoNot(t *testing.T) {
	path := newPath(t)
	host := exec.Command(must(os.Executable()), "play-host", path, "I")
	host.Stderr = os.Stderr
	in, out := must(host.StdinPipe()), bufio.NewReader(must(host.StdoutPipe()))
	defer in.Close()
	check(host.Start())
	defer host.Wait()         //nolint:errcheck // it is killed
	defer host.Process.Kill() //nolint:errcheck // it may be dead already
	for i, want := range []string{"started I", "started II", "started III", "child"} {
		if got := strings.TrimSpace(must(out.ReadString('\n'))); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if i > 0 && !must(isLocked(path)) {
			t.Fatalf("the root is free at %q", want)
		}
		if want != "child" {
			must(in.Write([]byte{'\n'}))
		}
	}
	check(host.Process.Kill())
	eventually(t, "the lock to end with the host", func() bool { return !must(isLocked(path)) })
}

func TestAStrayLockVariableGrantsNothing(t *testing.T) {
	path := newPath(t)
	serve(t, path)
	dir := must(os.Open(path))
	defer dir.Close()
	for _, value := range []string{"", "x", "1", "999", fmt.Sprint(dir.Fd())} {
		t.Setenv(envLockFD, value)
		if _, err := Acquire(path); !errors.Is(err, ErrOwned) {
			t.Errorf("with %q: %v", value, err)
		}
	}
}
