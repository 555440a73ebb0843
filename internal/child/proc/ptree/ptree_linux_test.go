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
	const middle, late = " 9 0 -1 4194304 82 0 0 0 0 0 0 0 20 0 ", " 0 12345 100 0 0 0 0 0 0 0 0 0 "
	const rest, plain, jobControl = " 7 8" + middle, late + "0 0\n", late + "3670020 0\n"
	for stat, want := range map[string]Process{
		"42 (sh) S" + rest + "1" + plain:               {ID{42, 12345}, 7, 8, 9, false, false},
		"42 (a) Z 1 (\n) R" + rest + "1" + plain:       {ID{42, 12345}, 7, 8, 9, false, false},
		"42 (sh) Z" + rest + "1" + plain:               {ID{42, 12345}, 7, 8, 9, true, false},
		"42 (threads) Z" + rest + "3" + plain:          {ID{42, 12345}, 7, 8, 9, false, false},
		"42 (bash) S 7 42" + middle + "1" + jobControl: {ID{42, 12345}, 7, 42, 9, false, true},
		"42 (bash) S 7 42" + middle + "1" + plain:      {ID{42, 12345}, 7, 42, 9, false, false},
		"42 (bash) S" + rest + "1" + jobControl:        {ID{42, 12345}, 7, 8, 9, false, false},
		"42 (tmux) S 7 42" + middle + "1" + jobControl: {ID{42, 12345}, 7, 42, 9, false, false},
		"42 (cut) S 7 8":                               {},
		"":                                             {},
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
