package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

const (
	repositoryFiles = 50_000
	filesPerTurn    = 10
	turnsOnDisk     = 100
)

// sourceFile has 25 files to a folder, three folders deep.
func sourceFile(n int) string {
	return fmt.Sprintf("part%d/package%d/unit%d/file%d.txt", n/2500, n/250%10, n/25%10, n%25)
}

// repository has one commit of files of about a kilobyte, which don't compress well.
func repository(env []string) string {
	dir := scratch()
	for n := range repositoryFiles {
		var text []byte
		for range 30 {
			text = fmt.Appendf(text, "%016x %016x\n", rand.Uint64(), rand.Uint64())
		}
		check(os.MkdirAll(filepath.Dir(dir+"/"+sourceFile(n)), 0o755))
		check(os.WriteFile(dir+"/"+sourceFile(n), text, 0o644))
	}
	check(os.WriteFile(dir+"/.gitignore", []byte("*.o\nbuild/\n.env\n"), 0o644))
	time.Sleep(time.Second) // or else git status reads the files that are as young as its index
	run(env, "git", "-C", dir, "init", "-q")
	run(env, "git", "-C", dir, "-c", "core.bigFileThreshold=1", "add", ".") // into one pack
	run(env, "git", "-C", dir, "-c", "user.name=n", "-c", "user.email=n@example.org", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "-qm", "first")
	return dir
}

func diskUsage(dir string) (bytes float64) {
	must(fmt.Sscan(string(must(exec.Command("du", "-sk", dir).Output())), &bytes))
	return bytes * 1024
}

func tracking() {
	h := serve(scratch())
	env := plainEnv(h.root)
	dir := repository(env)
	tracked := h.createWith(protocol.SessionCreateInput{Cwd: dir, TrackChanges: true})
	untracked := h.createWith(protocol.SessionCreateInput{Cwd: dir})
	h.turn(tracked, "true")

	var changedBytes float64
	edit := func(sessionID string, files []int) float64 {
		var command strings.Builder
		for _, n := range files {
			fmt.Fprintf(&command, "echo %x >> %s;", rand.Uint64(), sourceFile(n))
			changedBytes += float64(must(os.Stat(dir + "/" + sourceFile(n))).Size())
		}
		var turn protocol.Turn
		took := timed(func() {
			turn = call(h.wire, protocol.OpTurnWait, protocol.TurnInput{SessionID: sessionID, TurnID: h.submit(sessionID, command.String()).TurnID})
		})
		if sessionID == tracked && (turn.Changes == nil || turn.Changes.Files != filesPerTurn) {
			panic(fmt.Sprintf("%+v: %+v", turn, turn.Changes))
		}
		return took
	}
	anyFiles := func() []int { return rand.Perm(repositoryFiles)[:filesPerTurn] }

	used := diskUsage(h.root)
	for range turnsOnDisk {
		edit(tracked, anyFiles())
	}
	used, allowed := diskUsage(h.root)-used, 3*changedBytes+5<<20
	mebibytes := func(bytes float64) string { return fmt.Sprintf("%.2f MiB", bytes/(1<<20)) }
	row("the disk that 100 tracked turns add", "3× the changed files plus 5 MiB", []float64{used}, []float64{allowed}, mebibytes, atMost(1, "×"))

	got := interleave(*rounds*2, func() float64 {
		files := anyFiles()
		return edit(tracked, files) - edit(untracked, files)
	}, func() float64 { return timed(func() { run(env, "git", "-C", dir, "status") }) })
	row("what tracking adds to a turn, on 50,000 files", "git status", got[0], got[1], millis, atMost(3, "×"))
}
