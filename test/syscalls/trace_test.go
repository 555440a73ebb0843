//go:build syscalls && linux

package syscalls_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
)

// With -D the host stays the test's child. Each sync is held back, so that
// whatever doesn't wait for one overtakes it.
const strace = `strace -D -f -y -s 65536 -e signal=none -e inject=fsync,fdatasync:delay_enter=30ms ` +
	`-e trace=openat,mkdirat,/^rename,write,writev,pwrite64,sendto,sendmsg,fsync,fdatasync,execve`

// startTraced starts a host under strace. The function stops it and returns its trace.
func startTraced(t *testing.T) (*hosttest.Host, func() trace) {
	if _, err := exec.LookPath("strace"); err != nil {
		t.Fatal("strace is missing; install it")
	}
	h, dir := hosttest.New(t), hosttest.TempDir(t)
	wrapper, output := filepath.Join(dir, "traced"), filepath.Join(dir, "trace")
	proctest.WriteFile(t, wrapper, fmt.Sprintf("#!/bin/sh\nexec %s -o '%s' '%s' \"$@\"\n", strace, output, h.Binary), 0o700)
	h.Binary = wrapper
	h.Start()
	return h, func() trace {
		h.Stop()
		var text []byte
		exited := regexp.MustCompile(fmt.Sprintf(`(?m)^%d +\+\+\+ exited`, h.Info.PID))
		hosttest.Eventually(t, "strace to record the host's exit", func() bool {
			text, _ = os.ReadFile(output)
			return exited.Match(text)
		})
		return parse(string(text))
	}
}

// call is one system call. strace holds a thread while it prints the call's
// start, and again at its end, so the numbers of those lines order all threads' calls.
type call struct {
	text         string
	began, ended int
}

// trace has the calls in the order in which they began.
type trace []call

var resumed = regexp.MustCompile(`^<\.\.\. \w+ resumed>`)

func parse(text string) (calls trace) {
	unfinished := map[string]int{} // by thread
	for number, line := range strings.Split(text, "\n") {
		thread, line, _ := strings.Cut(line, " ")
		line = strings.TrimSpace(line)
		if start, ok := strings.CutSuffix(line, " <unfinished ...>"); ok {
			unfinished[thread] = len(calls)
			calls = append(calls, call{start, number, math.MaxInt})
		} else if prefix := resumed.FindString(line); prefix == "" {
			calls = append(calls, call{line, number, number})
		} else if i, ok := unfinished[thread]; ok {
			calls[i].text += line[len(prefix):]
			calls[i].ended = number
			delete(unfinished, thread)
		}
	}
	return calls
}

// step describes some calls.
type step struct {
	name    string
	pattern *regexp.Regexp
	words   []string
}

func (s step) matches(c call) bool {
	return s.pattern.MatchString(c.text) && !slices.ContainsFunc(s.words, func(word string) bool { return !strings.Contains(c.text, word) })
}

func (s step) String() string { return strings.TrimSpace(s.name + " " + strings.Join(s.words, ", ")) }

// on describes calls on a path, in which * stands for part of one name. The form has %s for the path.
func on(verb, form, path string, words ...string) step {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(path), `\*`, `[^/<>"]*`)
	return step{verb + " " + path, regexp.MustCompile(fmt.Sprintf(form, pattern)), words}
}

func mkdir(path string) step  { return on("mkdir", `^mkdirat\(.*"%s".*\) += 0`, path) }
func create(path string) step { return on("create", `^openat\(.*"%s".*O_CREAT.*\) += \d`, path) }
func rename(to string) step   { return on("rename to", `^rename\w*\(.*".*".*"%s".*\) += 0`, to) }
func sync(path string) step   { return on("sync", `^f(data)?sync\(\d+<%s>\) += 0`, path) }

func write(path string, words ...string) step {
	return on("write to", `^(write|writev|pwrite64)\(\d+<%s>`, path, words...)
}

// send is a write to a socket or a pipe: of a client, a keeper or a child.
func send(words ...string) step {
	return step{"send", regexp.MustCompile(`^(write|writev|sendto|sendmsg)\(\d+<(socket|pipe):`), words}
}

func execute(words ...string) step { return step{"execute", regexp.MustCompile(`^execve\(`), words} }

// before requires that the steps happen one after another, and have ended before the effect first begins.
func (calls trace) before(t *testing.T, effect step, steps ...step) {
	t.Helper()
	first := slices.IndexFunc(calls, effect.matches)
	if first < 0 {
		t.Errorf("the trace has no %q", effect)
		return
	}
	previous, after := "the start", -1
	for _, s := range steps {
		i := slices.IndexFunc(calls, func(c call) bool { return c.began > after && c.ended < calls[first].began && s.matches(c) })
		if i < 0 {
			t.Errorf("no %q\nbetween %q\nand %q", s, previous, effect)
			return
		}
		previous, after = s.String(), calls[i].ended
	}
}
