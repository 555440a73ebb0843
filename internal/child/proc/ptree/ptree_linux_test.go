package ptree

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
)

func TestParseStat(t *testing.T) {
	const rest = " 7 8 9 0 -1 4194304 82 0 0 0 0 0 0 0 20 0 "
	for stat, want := range map[string]Process{
		"42 (sh) S" + rest + "1 0 12345 100\n":         {ID{42, 12345}, 7, 8, 9, false},
		"42 (a) Z 1 (\n) R" + rest + "1 0 12345 100\n": {ID{42, 12345}, 7, 8, 9, false},
		"42 (sh) Z" + rest + "1 0 12345 0\n":           {ID{42, 12345}, 7, 8, 9, true},
		"42 (threads) Z" + rest + "3 0 12345 0\n":      {ID{42, 12345}, 7, 8, 9, false},
		"42 (cut) S 7 8": {},
		"":               {},
	} {
		if got, ok := parseStat(42, []byte(stat)); got != want || ok != (want != Process{}) {
			t.Errorf("%q: got %+v, want %+v", stat, got, want)
		}
	}
}

func TestAChildIsFoundBothWaysAndSignalledOnlyAsItself(t *testing.T) {
	cmd := exec.Command("sleep", "300")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Process.Kill() }()
	child, _ := lookUp(cmd.Process.Pid)
	for _, childrenOf := range []func(int) []Process{childLister(), scannedChildren()} {
		if got := childrenOf(os.Getpid()); !slices.Equal(got, []Process{child}) {
			t.Errorf("children %+v, want %+v", got, child)
		}
	}
	earlier := child
	earlier.Start--
	if err := earlier.Signal(syscall.SIGKILL); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("signalling an earlier holder of the pid: %v", err)
	}
	if err := child.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err == nil || err.Error() != "signal: terminated" {
		t.Errorf("the child ended with %v", err)
	}
}
