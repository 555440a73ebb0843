package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
)

func TestTheJobSurvivesTheCrash(t *testing.T) {
	dir := hosttest.TempDir(t)
	cmd := exec.Command(hosttest.Build(t, "examples/coordinator"), "-binary", hosttest.Binary(t))
	cmd.Env = append(os.Environ(), "TMPDIR="+dir)
	out, err := cmd.CombinedOutput()
	// There are 25,997 primes below 300,000.
	want := regexp.MustCompile(`(?s)SIGKILL to the host.*sum +<- worker-\d completed: 25997\n7 tasks completed; \d+ reports, each announced once\n$`)
	if err != nil || !want.Match(out) {
		t.Fatalf("%v\n%s", err, out)
	}
	if left := hosttest.Must(os.ReadDir(dir))(t); len(left) > 0 {
		t.Errorf("the example left %v", left)
	}
}
