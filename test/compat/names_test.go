//go:build compat

package compat_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
)

func TestGoExportsOnlyGrow(t *testing.T) {
	apidiff := os.Getenv("APIDIFF")
	if apidiff == "" {
		t.Fatal("APIDIFF is not set; run `make test-compat`")
	}
	eachRelease(t, func(t *testing.T, r *release) {
		for _, pkg := range []string{"./client", "./protocol", "./protocol/conversation", "./rootauth", "./server", "./storage", "./transport"} {
			if _, err := os.Stat(filepath.Join(r.dir, pkg)); err != nil && pkg == "./protocol/conversation" {
				continue // the first release has none
			}
			released := filepath.Join(t.TempDir(), "exports")
			run(t, r.dir, apidiff, "-w", released, pkg)
			// It exits with 0 whatever it finds.
			if changes := run(t, today, apidiff, "-incompatible", released, pkg); changes != "" {
				t.Errorf("%s:\n%s", pkg, changes)
			}
		}
	})
}

// wantKept requires each of a release's facts of today too. The sample shows that they were read at all.
func wantKept(t *testing.T, released, now []string, sample string) {
	t.Helper()
	if !slices.Contains(released, sample) {
		t.Fatalf("%q is not among the release's %d facts", sample, len(released))
	}
	for _, fact := range released {
		if !slices.Contains(now, fact) {
			t.Errorf("no longer so: %s", fact)
		}
	}
}

func TestTypeScriptExportsOnlyGrow(t *testing.T) {
	facts := func(t *testing.T, top string) []string {
		return strings.Split(run(t, ".", "node", "testdata/exports.mjs", filepath.Join(top, typescriptDir)), "\n")
	}
	eachRelease(t, func(t *testing.T, r *release) {
		wantKept(t, facts(t, r.dir), facts(t, today), "runtime-host.Client.run(argument 2): string")
	})
}

var (
	listedCommand = regexp.MustCompile(`(?m)^  ([a-z][\w-]*) +[A-Z]`)
	listedFlag    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  `)
)

// commandFacts reads the help of a command and of all below it. The name of a flag's value stands for its type.
func commandFacts(t *testing.T, binary string, words ...string) []string {
	name := strings.Join(append([]string{"runtime-host"}, words...), " ")
	_, help, _ := strings.Cut(run(t, ".", binary, append(slices.Clone(words), "--help")...), "Usage:\n")
	commands, flags, _ := strings.Cut(help, "\nFlags:\n")
	facts := []string{name}
	for _, flag := range listedFlag.FindAllStringSubmatch(flags, -1) {
		if facts = append(facts, name+" "+flag[2]+flag[3]); flag[1] != "" {
			facts = append(facts, name+" "+flag[1]+" is "+flag[2])
		}
	}
	for _, command := range listedCommand.FindAllStringSubmatch(commands, -1) {
		if command[1] != "runtime-host" { // a usage line or an example
			facts = append(facts, commandFacts(t, binary, append(slices.Clone(words), command[1])...)...)
		}
	}
	return facts
}

func TestCommandsAndFlagsOnlyGrow(t *testing.T) {
	eachRelease(t, func(t *testing.T, r *release) {
		wantKept(t, commandFacts(t, r.binary()), commandFacts(t, hosttest.Binary(t)), "runtime-host session create --cwd DIR")
	})
}
