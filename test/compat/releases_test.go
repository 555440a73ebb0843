//go:build compat

// Package compat_test holds today's code to each release: its roots, its clients and its names.
package compat_test

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
)

var releases = []*release{
	{version: "0.1.0", commit: "ea87e948fe3c60275af5bcc7852d93850d232bbd", format: 1, agentPackage: "internal/acp/acptest/scripted-agent"},
}

type release struct {
	version, commit string
	format          int
	agentPackage    string

	dir string // its source and its programs, once they are built
}

// today is the top of this checkout.
var today, _ = filepath.Abs("../..")

const typescriptDir = "clients/typescript"

func eachRelease(t *testing.T, test func(*testing.T, *release)) {
	for _, r := range releases {
		t.Run(r.version, func(t *testing.T) {
			r.build(t)
			test(t, r)
		})
	}
}

func (r *release) binary() string { return filepath.Join(r.dir, "bin", "runtime-host") }
func (r *release) agent() string  { return filepath.Join(r.dir, "bin", "scripted-agent") }

// start serves a new root with the release's host.
func (r *release) start(t *testing.T) *hosttest.Host {
	h := hosttest.New(t)
	h.Binary = r.binary()
	if h.Start(); h.Info.Version != r.version {
		t.Fatalf("commit %s has version %s", r.commit, h.Info.Version)
	}
	return h
}

// command runs one of the release's commands on a root, whichever host serves that.
func (r *release) command(t *testing.T, h *hosttest.Host, args ...string) *exec.Cmd {
	return inRoot(t, h, r.binary(), args...)
}

// clients returns the programs in testdata, each on one of the release's client libraries.
func (r *release) clients(t *testing.T, h *hosttest.Host, args ...string) map[string]*exec.Cmd {
	script := filepath.Join(today, "test/compat/testdata/client.mjs")
	return map[string]*exec.Cmd{
		"Go":         inRoot(t, h, filepath.Join(r.dir, "bin", "goclient"), args...),
		"TypeScript": inRoot(t, h, "node", append([]string{script, filepath.Join(r.dir, typescriptDir)}, args...)...),
	}
}

func inRoot(t *testing.T, h *hosttest.Host, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(hosttest.Context(t), program, args...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = h.Command().Env, filepath.Dir(h.Root), hosttest.Patience
	return cmd
}

func (r *release) build(t *testing.T) {
	if r.dir != "" {
		return
	}
	dir := filepath.Join(today, ".tools", "release-"+r.commit)
	if _, err := os.Stat(dir); err != nil {
		r.unpack(t, dir)
	}
	run(t, dir, "cp", "-R", filepath.Join(today, "test/compat/testdata/goclient"), ".")
	run(t, dir, "env", "CGO_ENABLED=0", "go", "build", "-buildvcs=false", "-o", "bin/", "./cmd/runtime-host", "./"+r.agentPackage, "./goclient")
	r.dir = dir
}

// unpack makes dir whole or not at all, since later runs trust it.
func (r *release) unpack(t *testing.T, dir string) {
	if exec.Command("git", "-C", today, "cat-file", "-e", r.commit).Run() != nil {
		t.Fatalf("this checkout lacks release %s, commit %s; use a git clone, and if it is shallow run `git fetch --unshallow`", r.version, r.commit)
	}
	staged := dir + ".new"
	run(t, today, "rm", "-rf", staged)
	run(t, today, "mkdir", "-p", staged)
	run(t, today, "git", "archive", "-o", filepath.Join(staged, "source.tar"), r.commit)
	run(t, staged, "tar", "-xf", "source.tar")
	run(t, filepath.Join(staged, typescriptDir), "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	run(t, filepath.Join(staged, typescriptDir), "npm", "run", "build")
	run(t, today, "mv", staged, dir)
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return output(t, cmd)
}

// output returns the stdout of a command, which must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(cmd.Args, " "), err, cmp.Or(stderr.String(), string(stdout)))
	}
	return string(stdout)
}
