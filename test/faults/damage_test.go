// Package faults_test gives the real host bad disks, bad files and too few descriptors.
package faults_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func segments(t *testing.T, s *shelltest.Session) []string {
	return hosttest.Must(filepath.Glob(s.Dir + "/*.jsonl"))(t)
}

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	check(t, os.WriteFile(path, change(hosttest.Must(os.ReadFile(path))(t)), 0o600))
}

// contents digests a session's segments.
func contents(t *testing.T, s *shelltest.Session) map[string]uint32 {
	sums := map[string]uint32{}
	for _, path := range segments(t, s) {
		sums[path] = crc32.ChecksumIEEE(hosttest.Must(os.ReadFile(path))(t))
	}
	return sums
}

// restart gives the sessions clients of a new host.
func restart(h *hosttest.Host, sessions ...*shelltest.Session) {
	h.Start()
	for _, s := range sessions {
		s.Client = h.Client()
	}
}

// readAll returns the refusal that ends a reading of the whole ledger, if any.
func readAll(t *testing.T, s *shelltest.Session) error {
	for input := (protocol.SessionEventsInput{SessionID: s.ID}); ; {
		page, err := s.Client.ListEvents(hosttest.Context(t), input)
		if err != nil || !page.More {
			return err
		}
		input.AfterSeq += int64(len(page.Events))
	}
}

func TestATornTailIsSavedAsideAndCut(t *testing.T) {
	t.Parallel()
	for name, tail := range map[string]string{"half a line": `{"seq":4,"type":"message_qu`, "zeros": "\x00\x00\x00\x00"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := hosttest.Start(t)
			s := shelltest.New(t, h)
			s.Pause()
			s.Submit("a", "echo a >>runs")
			before := s.Events()
			h.Kill()
			rewrite(t, segments(t, s)[0], func(data []byte) []byte { return append(data, tail...) })
			shelltest.Verify(t, h)

			restart(h, s)
			shelltest.Equal(t, "the ledger", s.Events(), before)
			saved := hosttest.Must(filepath.Glob(s.Dir + "/*.torn"))(t)
			shelltest.Equal(t, "saved files", len(saved), 1)
			shelltest.Equal(t, "what is saved", string(hosttest.Must(os.ReadFile(saved[0]))(t)), tail)
			s.Submit("b", "echo b >>runs")
			s.Resume()
			s.Drain()
			shelltest.Equal(t, "the runs", s.Words("runs"), []string{"a", "b"})
			shelltest.Verify(t, h)
		})
	}
}

// staysDamaged starts a host on a root with one damaged session.
func staysDamaged(t *testing.T, h *hosttest.Host, s *shelltest.Session) {
	before := contents(t, s)
	verify := h.Command("ledger", "verify")
	if out, _ := verify.CombinedOutput(); verify.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), ".jsonl") {
		t.Errorf("ledger verify: %v\n%s", verify.ProcessState, out)
	}
	restart(h, s)
	shelltest.Refused(t, readAll(t, s), protocol.ErrSessionDamaged, ".jsonl", "ledger repair")
	shelltest.New(t, h).Run("true")
	shelltest.Equal(t, "listed sessions", len(shelltest.Do(s, protocol.OpSessionList, protocol.SessionListInput{}).Sessions), 2)
	shelltest.Equal(t, "the damaged files", contents(t, s), before)

	shelltest.Do(s, protocol.OpSessionRemove, protocol.SessionInput{SessionID: s.ID})
	shelltest.Equal(t, "the files after a removal", segments(t, s), nil)
	shelltest.Verify(t, h)
}

func dropCaches(t *testing.T, h *hosttest.Host, s *shelltest.Session) {
	check(t, os.RemoveAll(h.Root+"/cache"), os.RemoveAll(s.Dir+"/cache"))
}

func TestAFlippedBitIsNeverCutOrSkipped(t *testing.T) {
	t.Parallel()
	for place, at := range map[string]func(size int) int{
		"the first line":   func(int) int { return 30 },
		"the middle":       func(size int) int { return size / 2 },
		"the last line":    func(size int) int { return size - 30 },
		"the last newline": func(size int) int { return size - 1 },
	} {
		for _, cached := range []bool{true, false} {
			t.Run(fmt.Sprint(place, ", cached ", cached), func(t *testing.T) {
				t.Parallel()
				h := hosttest.Start(t)
				s := shelltest.New(t, h)
				s.Run("echo one")
				h.Stop()
				rewrite(t, segments(t, s)[0], func(data []byte) []byte {
					data[at(len(data))] ^= 1
					return data
				})
				if !cached {
					dropCaches(t, h, s)
				}
				staysDamaged(t, h, s)
			})
		}
	}
}

func TestAMissingSegmentIsDamage(t *testing.T) {
	t.Parallel()
	source := hosttest.Start(t)
	long := shelltest.New(t, source)
	for len(segments(t, long)) < 3 {
		long.Run("head -c 1000000 /dev/zero") // each byte takes six in the ledger
	}
	source.Stop()
	for i, place := range []string{"first", "middle", "last"} {
		t.Run(place, func(t *testing.T) {
			h := hosttest.New(t)
			h.Start()
			h.Stop()
			s := long.In(t, h)
			check(t, os.CopyFS(s.Dir, os.DirFS(long.Dir)))
			check(t, os.Remove(segments(t, s)[i]))
			staysDamaged(t, h, s)
		})
	}
}

func TestCachesChangeNoAnswer(t *testing.T) {
	t.Parallel()
	eachFile := func(change func([]byte) []byte) func(*testing.T, string, string) {
		return func(t *testing.T, cache, _ string) {
			check(t, filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					rewrite(t, path, change)
				}
				return err
			}))
		}
	}
	flip := func(data []byte) []byte {
		for at := len(data) / 7; at < len(data); at += 500 {
			data[at] ^= 4
		}
		return data
	}
	for name, spoil := range map[string]func(t *testing.T, cache, earlier string){
		"lost":      func(t *testing.T, cache, _ string) { check(t, os.RemoveAll(cache)) },
		"stale":     func(t *testing.T, cache, earlier string) { check(t, os.RemoveAll(cache), os.Rename(earlier, cache)) },
		"cut short": eachFile(func(data []byte) []byte { return data[:len(data)/2] }),
		"flipped":   eachFile(flip),
		"a flipped index": func(t *testing.T, cache, _ string) {
			for _, path := range hosttest.Must(filepath.Glob(cache + "/*"))(t) {
				if strings.Contains(cache, "sessions") && filepath.Base(path) != "checkpoint" {
					rewrite(t, path, flip)
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, copies := hosttest.Start(t, "--max-running", "1"), hosttest.TempDir(t)
			s := shelltest.New(t, h, func(in *protocol.SessionCreateInput) { in.Name = "work" })
			turn := s.Run("true")
			h.Stop()
			caches := []string{h.Root + "/cache", s.Dir + "/cache"}
			for i, cache := range caches {
				check(t, os.CopyFS(fmt.Sprint(copies, "/", i), os.DirFS(cache)))
			}
			restart(h, s)
			s.Pause()
			var answers []protocol.SubmitResult
			for i := range 300 { // enough for the index to have a file
				answers = append(answers, s.Submit(fmt.Sprint("m", i), "true"))
			}
			before := s.Snapshot()
			h.Stop()
			restart(h, s)
			shelltest.New(t, h).Hold("")
			waiting := shelltest.New(t, h)
			waiting.Start("echo ran >>runs")
			h.Kill()
			for i, cache := range caches {
				spoil(t, cache, fmt.Sprint(copies, "/", i))
			}

			restart(h, s)
			hosttest.Eventually(t, "work to go on unasked", func() bool { return len(waiting.Words("runs")) > 0 })
			shelltest.Equal(t, "the snapshot", shelltest.Do(s, protocol.OpSessionQuery, protocol.SessionQueryInput{Name: "work"}), before)
			shelltest.Equal(t, "an old turn", s.Wait(turn.TurnID), turn)
			for i, first := range answers {
				shelltest.Equal(t, "a retry", s.Submit(fmt.Sprint("m", i), "true"), first)
			}
		})
	}
}

func TestAHostWhoseRootGoesStopsAndTouchesNothing(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(t *testing.T, root string){
		"removed": func(t *testing.T, root string) {
			hosttest.Eventually(t, "the removal", func() bool { return os.RemoveAll(root) == nil })
		},
		"replaced": func(t *testing.T, root string) { check(t, os.Rename(root, root+".old"), os.Mkdir(root, 0o700)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := hosttest.Start(t)
			s := shelltest.New(t, h)
			s.Start(proctest.Family() + "while :; do echo more; sleep 0.01; done")
			s.Submit("next", "echo next >>runs")
			pids := proctest.Pids(t, s.Cwd, proctest.FamilySize)
			lose(t, h.Root)

			shelltest.Equal(t, "the exit code", h.Wait(), 1)
			proctest.AwaitGone(t, pids...)
			shelltest.Equal(t, "what is at the root's path", hosttest.Must(filepath.Glob(h.Root+"/*"))(t), nil)
			shelltest.Equal(t, "the runs", s.Words("runs"), nil)
			if !strings.Contains(h.Log(), "stopped serving "+h.Root) {
				t.Error("the log doesn't say why")
			}
		})
	}
}

func TestADeletedSocketAndHostFileComeBackDuringATurn(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s := shelltest.New(t, h)
	turn, gate := s.Hold("")
	check(t, os.Remove(h.Info.Endpoint), os.Remove(h.Root+"/host.json"))
	s.Client = h.Client()
	gate.Open()
	shelltest.Equal(t, "the turn", s.Wait(turn.TurnID).Status, protocol.StatusCompleted)
}
