package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
	"github.com/runtimehost/runtime-host/protocol"
)

// age waits until all that was written so far has a stamp that is trusted.
func (r *rig) age() {
	r.sh("touch ~/clock")
	var st unix.Stat_t
	r.must(unix.Stat(r.home+"/clock", &st))
	proctest.Until(r, "the clock to move on", func() bool { return trustedStamp(&st, time.Now()) != 0 })
}

// settle saves those stamps.
func (r *rig) settle() {
	r.age()
	r.turn("echo >> settled")
}

func (r *rig) untracked(words string) {
	r.Helper()
	if _, err := r.RecordBefore(r.Context(), r.w); err == nil || !strings.Contains(err.Error(), words) {
		r.Errorf("got %v, want %q", err, words)
	}
}

func (r *rig) packs() []string {
	packs, _ := filepath.Glob(r.w.Store + "/objects/pack/*")
	return packs
}

func TestNothingOfTheRepositorysRunsOrIsWritten(t *testing.T) {
	r := newRig(t, `echo '*.log' > .gitignore; printf 'a\r\n' > a; touch x.log; `+commitAll+`
		printf '#!/bin/sh\ntouch "$HOME/ran"\n' > ../trap; chmod +x ../trap; mkdir -p .git/hooks
		for hook in post-index-change reference-transaction; do cp ../trap .git/hooks/$hook; done
		echo '* text filter=f diff=f' | tee .gitattributes > ../attributes
		for key in core.fsmonitor filter.f.clean filter.f.smudge diff.f.textconv diff.external; do git config $key ~/trap; git config --global $key ~/trap; done
		git config --global core.attributesFile ~/attributes; git config --global core.hooksPath "$PWD/.git/hooks"`)
	r.w.Env["GIT_INDEX_FILE"], r.w.Env["GIT_OBJECT_DIRECTORY"] = r.w.Dir+"/.git/index", r.w.Dir+"/.git/objects"
	was := r.state()
	turn := r.turn(`printf 'b\r\n' > a`)
	result, err := r.Diff(t.Context(), r.w, turn.Before, turn.After)
	if r.must(err); !strings.HasSuffix(result.Patch, "-a\r\n+b\r\n") || turn.Added != 1 || turn.Removed != 1 {
		t.Errorf("%+v: %q", turn, result.Patch)
	}
	r.undo(turn, false)
	r.is(was)
	r.sh("test ! -e ../ran")
	for path, text := range r.stateOf(r.home + "/root") {
		if text[4:10] != "------" {
			t.Errorf("%s is %s", path, text[:10])
		}
	}
}

func TestEveryIgnoreRuleCountsInASubdirectoryAndInAWorktree(t *testing.T) {
	for _, dir := range []string{"work/sub dir", "linked/sub dir"} {
		r := newRig(t, `mkdir -p 'sub dir/out' other ../.config/git; printf '*.top\nout/\n' > .gitignore; printf '*.own\n!yes.top\n' > 'sub dir/.gitignore'
			touch 'sub dir/forced.top' 'sub dir/out/forced' other/x; git init -q .; git add -f .; `+commitAll+`
			mkdir -p .git/info; echo '*.info' > .git/info/exclude; echo '*.global' > ../.config/git/ignore; git worktree add -q ../linked`)
		r.w.Dir = r.home + "/" + dir
		turn := r.turn("for f in a.top a.own a.info a.global yes.top forced.top out/forced out/new ../other/x; do echo new > $f; done")
		r.lists(turn, "modified forced.top", "modified out/forced", "added yes.top")
		r.undo(turn, false)
		r.must(os.WriteFile(r.home+"/patch", []byte(r.diff(turn).Patch), 0o600))
		if got := r.sh("cat ../other/x out/forced; git apply ~/patch; cat yes.top"); got != "new\nnew\n" {
			t.Errorf("%s: %q", dir, got)
		}
	}
}

func TestAChangeOfRulesBetweenTurnsCounts(t *testing.T) {
	r := newRig(t, "mkdir -p sub/deep; touch sub/deep/f; git init -q .; mkdir -p .git/info; git config core.excludesFile '~/rules'")
	r.w.Dir += "/sub"
	for _, rules := range []string{"~/rules", "../.git/info/exclude", "../.gitignore", ".gitignore", "deep/.gitignore"} {
		r.settle()
		r.sh("echo f > " + rules)
		r.lists(r.turn("echo >> deep/f"))
		r.settle()
		r.sh("rm " + rules)
		r.lists(r.turn("echo >> deep/f"), "modified deep/f")
	}
	r.sh("echo f > .gitignore; git add .gitignore")
	r.settle()
	r.sh("git add -f deep/f")
	r.lists(r.turn("echo >> deep/f"), "modified deep/f")
}

func TestADirectoryThatItsRepositoryIgnoresStandsAlone(t *testing.T) {
	r := newRig(t, "mkdir project; echo '*' > .gitignore; echo '*.o' > project/.gitignore; git init -q .")
	r.w.Dir += "/project"
	r.lists(r.turn("touch a.c a.o"), "added a.c")
}

func TestWhatWasIgnoredIsNotAddedAndWhatBecomesSoIsNotDeleted(t *testing.T) {
	r := newRig(t, `printf '.env\nbuild/\n' > .gitignore; mkdir build notes; echo secret > .env; touch build/old; echo mine | tee a > notes/n`)
	was := r.state()
	turn := r.turn(`printf 'a\nnotes/\n' > .gitignore; echo theirs > notes/n`)
	r.lists(turn, "modified .gitignore", "modified notes/n")
	r.lists(r.turn("echo >> a"))
	r.sh("echo mine > a")
	r.undo(turn, false)
	r.is(was)
}

func TestWhatCannotBeRecordedIsSkippedAndLeftAlone(t *testing.T) {
	r := newRig(t, "git init -q empty; git init -q --bare bare; mkdir later; touch later/f grows; mkfifo pipe; truncate -s 17M shrinks")
	turn := r.turn("touch empty/new; git init -q later; truncate -s 17M grows; : > shrinks; ln -s x .gitmodules; echo > a")
	r.lists(turn, "added a", ".gitmodules: a path that git does not take", "bare: a nested repository", "empty: a nested repository",
		"grows: larger than 16 MiB", "later: a nested repository", "pipe: a socket, pipe or device", "shrinks: larger than 16 MiB")
	want := r.state()
	delete(want, "a")
	if result, err := r.Restore(t.Context(), r.w, r.plan(turn.After, turn.Before, false)); err != nil || len(result.Skipped) != 4 {
		t.Errorf("%+v, %v; want the four that changed to be skipped", result, err)
	}
	r.is(want)
}

func TestWhatIsUnreadableIsSkipped(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	r := newRig(t, "mkdir shut listed; touch shut/f listed/f f")
	r.lists(r.turn("chmod 0 f shut; chmod 400 listed"), "f: not readable", "listed/f: not readable", "shut: not readable")
}

func TestTheHostsRootIsNeverRecorded(t *testing.T) {
	r := newRig(t, "")
	r.w.Dir = r.home
	r.lists(r.turn("touch root/ledger a"), "added a")
	r.w.Dir = r.home + "/root"
	r.untracked("host's root")
}

func TestAnEditIsSeenWhateverItsTime(t *testing.T) {
	r := newRig(t, "echo 0 > a; touch -t 200101010000 a")
	r.settle()
	r.lists(r.during(func() {
		r.sh("echo x > a; touch -t 200101010000 a")
		r.age()
	}), "modified a")
	for n := range 5 {
		r.lists(r.turn(fmt.Sprintf("echo %d > a; touch -t 200101010000 a", n+1)), "modified a")
	}
	r.lists(r.turn("touch a"))

	// A file system's clock moves in steps, within which a file can change again.
	now := time.Unix(1000, 500_000_000)
	for ctime, trusted := range map[time.Time]bool{now: false, now.Add(-9 * time.Millisecond): false, now.Add(-time.Second): true, time.Unix(999, 0): false} {
		if st := (unix.Stat_t{Ctim: unix.NsecToTimespec(ctime.UnixNano())}); (trustedStamp(&st, now) != 0) != trusted {
			t.Errorf("changed %v ago, and trusted: %v", now.Sub(ctime), !trusted)
		}
	}
}

func TestTheDirectoryCanChangeBetweenTurnsOrGo(t *testing.T) {
	r := newRig(t, "mkdir one two; echo 1 > one/a; echo 2 > two/a")
	work := r.w.Dir
	r.w.Dir = work + "/one"
	first := r.turn("echo >> a")
	r.w.Dir = work + "/two"
	second := r.turn("rm -r ../two")
	r.lists(second, "deleted a")
	r.untracked("does not exist")
	r.must(os.Mkdir(r.w.Dir, 0o700))
	r.undo(second, false)
	r.w.Dir = work + "/one"
	if r.undo(first, false); r.sh("cat a ../two/a") != "1\n2\n" {
		t.Error(r.stateOf(work))
	}
}

func TestADirectoryPastALimitIsRefusedOnceAndLeavesNothing(t *testing.T) {
	for words, lower := range map[string]func(*limits){
		"more than 10 files": func(l *limits) { l.entries = 10 },
		"more than 1 MiB":    func(l *limits) { l.bytes = 1 << 20 },
	} {
		r := newRig(t, "mkdir bulk; for n in $(seq 12); do truncate -s 100K bulk/$n; done; echo a > a")
		lower(&r.limits)
		r.untracked(words)
		if r.limits = defaultLimits; r.packs() != nil {
			t.Errorf("left %v", r.packs())
		}
		r.untracked(words)
		lower(&r.limits)
		r.sh("echo bulk > .gitignore")
		r.lists(r.turn("rm a"), "deleted a")
	}
}

// stallAt makes git wait for good after it has done a subcommand, and note its pid.
func (r *rig) stallAt(verb string) {
	script := fmt.Sprintf("#!/bin/sh\nPATH='%s'\ngit \"$@\" || exit\ncase \"$*\" in *%s*) echo $$ > '%s/pids'; exec sleep 300; esac", os.Getenv("PATH"), verb, r.home)
	proctest.WriteFile(r, r.home+"/bin/git", script, 0o700)
	r.w.Env["PATH"] = r.home + "/bin:" + os.Getenv("PATH")
}

func TestARecordThatIsGivenUpLeavesNothing(t *testing.T) {
	r := newRig(t, "echo a > a")
	r.stallAt("fast-import")
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		_, err := r.RecordBefore(ctx, r.w)
		done <- err
	}()
	pids := proctest.Pids(t, r.home, 1)
	cancel()
	if err := proctest.Receive(t, "the end", done); err == nil || r.packs() != nil {
		t.Errorf("%v, and left %v", err, r.packs())
	}
	proctest.AreGone(t, pids...)
	r.limits.time = 100 * time.Millisecond
	r.untracked("takes more than 100ms")
}

func TestAFullStoreKeepsWhatItHas(t *testing.T) {
	r := newRig(t, "echo a > a")
	turn := r.turn("echo b > a")
	r.limits.storeBytes = 1
	r.undo(turn, false)
	r.sh("echo c > a")
	r.untracked("a new session")
}

func TestAStoreHealsAfterACrash(t *testing.T) {
	r := newRig(t, "echo 0 > a")
	was := r.state()
	turns := []protocol.Changes{r.turn("echo 1 > a")}
	for n, harm := range []string{
		"printf torn >> records", "echo 0-9-0 > latest", "rm latest", "echo torn > refused",
		"cd objects/pack; touch tmp_pack_1 pack-0.pack pack-1.keep ../../fast_import_crash_1",
	} {
		r.sh("cd ../root/changes; " + harm)
		turns = append(turns, r.turn(fmt.Sprintf("echo %d > a", n+2)))
	}
	for i := range turns {
		r.undo(turns[len(turns)-1-i], false)
	}
	r.is(was)
	r.sh("cd ../root/changes; test -z \"$(find . -name 'tmp_*' -o -name 'pack-?.*' -o -name '*crash*')\"")

	r.sh("printf X | dd of=../root/changes/records bs=1 seek=20 conv=notrunc")
	if _, err := Diff(t.Context(), r.w.Store, turns[0].Before, turns[0].After); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Error(err)
	}
}

func TestAStoreIsNotMadeForASessionThatIsGone(t *testing.T) {
	r := newRig(t, "")
	r.w.Store = r.home + "/root/gone/changes"
	r.untracked("no such file")
	if size, err := Size(r.w.Store); size != 0 || err != nil {
		t.Error(size, err)
	}
}

func TestManyTurnsLeaveFewPacksAndEachCanBeUndone(t *testing.T) {
	r := newRig(t, "for n in $(seq 300); do echo $n > file$n; done")
	was := r.state()
	var turns []protocol.Changes
	for n := range maxPacks + 2 {
		turns = append(turns, r.during(func() { r.must(os.WriteFile(r.w.Dir+"/file1", fmt.Append(nil, n), 0)) }))
	}
	if size, err := Size(r.w.Store); err != nil || size < 16<<10 || size > 256<<10 {
		t.Errorf("%d bytes in %d files, %v", size, len(r.packs()), err)
	}
	for _, turn := range turns {
		r.lists(turn, "modified file1")
	}
	r.undo(turns[0], true)
	r.is(was)
}

func TestAPatchLeavesOutOnlyTheFilesThatDoNotFit(t *testing.T) {
	r := newRig(t, `echo text > b; printf '\0old' > c`)
	turn := r.turn(`echo one > a; rm b; ln -s a b; printf '\0new' > c; echo last > z`)
	whole := r.diff(turn)
	if f := whole.Files[2]; whole.Truncated || !f.Binary || turn.Added != 3 || turn.Removed != 1 {
		t.Errorf("%+v, %+v", turn, whole)
	}
	// b has two parts, and the first alone would fit.
	b, z := strings.Index(whole.Patch, "diff --git a/b"), strings.Index(whole.Patch, "diff --git a/z")
	p := &patch{limit: strings.LastIndex(whole.Patch, "diff --git a/b") + 30}
	for _, char := range []byte(whole.Patch) {
		_, err := p.Write([]byte{char})
		r.must(err)
	}
	if want := whole.Patch[:b] + whole.Patch[z:]; string(p.text) != want || !p.cut {
		t.Errorf("got %q, want %q", p.text, want)
	}

	large := r.diff(r.turn("yes 'a line of text that is long enough' | head -c 9000000 > big; echo >> z"))
	if !large.Truncated || len(large.Files) != 2 || !strings.HasPrefix(large.Patch, "diff --git a/z") {
		t.Errorf("%v, %.50q", large.Files, large.Patch)
	}
}

func TestAPathThatIsNotTextIsQuoted(t *testing.T) {
	for path, want := range map[string]string{"é \"x\"": "é \"x\"", "caf\xe9\t\"\\\x01": `"caf\351\t\"\\\001"`} {
		if got := shown(path); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRecordsWithoutNewContentsFillTheStoreToo(t *testing.T) {
	r := newRig(t, "mkdir $(seq 100)")
	r.limits.storeBytes = 1000
	r.during(func() {})
	r.sh("chmod 700 *")
	if _, err := r.RecordBefore(r.Context(), r.w); !errors.Is(err, protocol.ErrLimitExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestADirectoryThatComesToLeadElsewhereIsNotCompared(t *testing.T) {
	r := newRig(t, "mkdir ../other; touch ../other/theirs mine")
	before, err := r.RecordBefore(r.Context(), r.w)
	r.must(err)
	r.sh("cd ..; mv work old; ln -s other work")
	if _, err := r.RecordAfter(r.Context(), r.w, before); err == nil || !strings.Contains(err.Error(), "now leads to "+r.home+"/other") {
		t.Errorf("got %v", err)
	}
	r.lists(r.turn("touch new"), "added new")
}

func TestLargeFilesThatAreSlowToCompareShowAsBinary(t *testing.T) {
	r := newRig(t, "seq 60000 > large; echo 1 > small")
	r.limits.counting = 0
	turn := r.turn("sort -r large -o large; echo 2 >> small")
	result := r.diff(turn)
	if f := result.Files; !f[0].Binary || f[1].Binary || turn.Added != 1 || !result.Truncated {
		t.Errorf("%+v, %+v", turn, f)
	}
	if !strings.Contains(result.Patch, "Binary files a/large and b/large differ") || !strings.Contains(result.Patch, "\n+2\n") {
		t.Errorf("the patch is %.500s", result.Patch)
	}
}
