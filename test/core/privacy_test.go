package core_test

import (
	"encoding/json"
	"fmt"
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

// filesWith lists the root's files that hold a text.
func filesWith(h *hosttest.Host, text string) (paths []string) {
	_ = filepath.WalkDir(h.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
				paths = append(paths, path)
			}
		}
		return nil
	})
	return paths
}

func TestSecretsSurviveACrashShowNowhereAndGoWhenUnneeded(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s := shelltest.New(t, h, func(in *protocol.SessionCreateInput) { in.Env = protocol.Env{"KEY": "hush-session"} })
	s.Pause()
	submit := func(id string) string {
		input := s.Message(id, "echo $KEY >>runs")
		input.Env = protocol.Env{"KEY": "hush-" + id}
		return shelltest.Do(s, protocol.OpSubmit, input).EntryID
	}
	submit("run")
	retracted := submit("retracted")
	s.Submit("plain", "echo $KEY >>runs")
	_, err := call(h.Wire(), "session.create", fields{"env": fields{"KEY": "hush-\x00"}})
	shown := hosttest.Must(json.Marshal([]any{s.Events(), s.Snapshot(), shelltest.Refused(t, err, protocol.ErrInvalidRequest)}))(t)
	h.Restart() // which writes the caches
	h.Kill()
	h.Start()
	if text := string(shown) + h.Log(); strings.Contains(text, "hush") {
		t.Fatalf("a secret shows in %s", text)
	}
	shelltest.Equal(t, "the files with secrets", filesWith(h, "hush"), hosttest.Must(filepath.Glob(s.Dir+"/secrets/*"))(t))

	s.Client = h.Client()
	shelltest.Do(s, protocol.OpQueueRetract, protocol.QueueRetractInput{SessionID: s.ID, EntryIDs: []string{retracted}})
	s.Resume()
	s.Drain()
	shelltest.Equal(t, "what the children got", s.Words("runs"), []string{"hush-run", "hush-session"})
	hosttest.Eventually(t, "the messages' secrets to go", func() bool { return len(filesWith(h, "hush-r")) == 0 })
	shelltest.Equal(t, "files with the session's", len(filesWith(h, "hush-session")), 1)
	shelltest.Do(s, protocol.OpSessionRemove, protocol.SessionInput{SessionID: s.ID})
	shelltest.Equal(t, "after the removal", filesWith(h, "hush"), nil)
}

func TestNothingIsOpenToOthersUnderAnOpenUmask(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t)
	wrapper := filepath.Join(hosttest.TempDir(t), "open-umask")
	proctest.WriteFile(t, wrapper, fmt.Sprintf("#!/bin/sh\numask 0\nexec '%s' \"$@\"\n", h.Binary), 0o700)
	h.Binary = wrapper
	h.Start()
	s := shelltest.New(t, h, func(in *protocol.SessionCreateInput) { in.Env = protocol.Env{"PATH": os.Getenv("PATH")} })
	shelltest.Equal(t, "a child's umask", strings.Trim(s.Output(s.Run("umask").TurnID), "0\n"), "")
	shelltest.Do(s, protocol.OpSessionRemove, protocol.SessionInput{SessionID: shelltest.New(t, h).ID})
	h.Stop()
	s.Client = h.Connect(h.Options()) // a detached host, which has a log
	s.Hold("")

	var seen strings.Builder
	_ = filepath.Walk(h.Root, func(path string, info fs.FileInfo, err error) error {
		if seen.WriteString(path + "\n"); err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return nil
	})
	for _, kind := range []string{"host.sock", "host.json", ".jsonl", "/secrets/", "/checkpoint", "/removed/", "/turns/"} {
		if !strings.Contains(seen.String(), kind) {
			t.Errorf("no %s was there to be checked", kind)
		}
	}
}
