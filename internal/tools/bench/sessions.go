package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/registry/catalogfile"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// writeCrowd gives a root sessions that have each run a turn, and their catalog. It syncs nothing, which makes it quick.
func writeCrowd(root string, count int) {
	var records [][]byte
	for n := range count {
		id, live := uuid.NewString(), new(session.Live)
		step := session.Step{State: new(session.State), Live: live, Now: time.Now().UTC().Truncate(time.Microsecond), Epoch: uuid.NewString(), NewID: uuid.NewString}
		step.Mutation = &protocol.Mutation{ID: id, Operation: protocol.OpSessionCreate.Name}
		step.Create(&protocol.SessionCreateInput{SessionID: id, Name: fmt.Sprint("session ", n)}, session.Beginning{Defaults: session.Defaults{Cwd: "/"}}, "")
		step.Mutation = &protocol.Mutation{ID: uuid.NewString(), Operation: protocol.OpSubmit.Name}
		check(step.Submit(session.Message{ID: step.Mutation.ID, Content: protocol.Content{Text: "true"}, Placement: protocol.NextTurn}))
		live.Slot = step.State.RunID()
		step.Advance(true)
		session.Done{RunID: live.Slot, Outcome: session.Outcome{ExitCode: new(0)}}.Decide(&step)
		var batch storage.Batch
		for _, e := range step.Events {
			check(batch.Add(e.AppendJSON))
		}
		end := batch.Records(storage.Start(), false)[len(step.Events)-1].Next
		records = append(records, must(json.Marshal(catalogfile.Record{Summary: step.State.Summary(), End: end, HasWork: step.State.HasWork()})))
		dir := storage.Dir{Path: filepath.Join(root, "sessions", id), FS: unsynced{fsys.OS}}
		check(os.MkdirAll(dir.Path, 0o700))
		check(dir.Create(&batch))
	}
	check(catalogfile.In(fsys.OS, root).Replace(slices.Values(records)))
}

type (
	unsynced     struct{ fsys.FS }
	unsyncedFile struct{ fsys.File }
)

func (u unsynced) Open(path string, flag int) (fsys.File, error) {
	file, err := u.FS.Open(path, flag)
	return unsyncedFile{file}, err
}

func (unsynced) SyncDir(string) error { return nil }
func (unsyncedFile) Sync() error      { return nil }

func catalogPath(root string) string { return catalogfile.In(fsys.OS, root).Path() }

// bytesOfTurn counts all that the host writes for a turn, up to the catalog's hearing of it.
func (h *host) bytesOfTurn() float64 {
	id := h.create("")
	turn := func() float64 {
		turnID := h.submit(id, "true").TurnID
		call(h.wire, protocol.OpTurnWait, protocol.TurnInput{SessionID: id, TurnID: turnID})
		poll(func() bool {
			time.Sleep(500 * time.Millisecond) // the file is long
			saved, _ := os.ReadFile(catalogPath(h.root))
			return bytes.Contains(saved, []byte(turnID))
		})
		return sum(fmt.Sprintf("/proc/%d/io", h.Process.Pid), "wchar")
	}
	before := turn() // the first comes with the writes of a start
	return turn() - before
}

func listTime(root string) float64 {
	return timed(func() { run(plainEnv("/"), *binary, "session", "list", "--root", root) })
}

func manySessions() {
	if !hasProc("30,000 sessions") {
		return
	}
	root := scratch()
	startTime(root)
	writeCrowd(root, 30_000)
	h := serve(root)
	run(plainEnv("/"), *binary, "status", "--root", root)
	live := listTime(root)
	amount("the host's peak for `status` and `session list` at 30,000 sessions (RSS)", sum(fmt.Sprintf("/proc/%d/status", h.Process.Pid), "VmHWM")/1024, " MiB", atMost(64, " MiB"))

	empty, ofEmpty := serve(scratch()), make(chan float64)
	go func() { ofEmpty <- empty.bytesOfTurn() }() // both mostly wait
	row("bytes written for one turn at 30,000 sessions", "the empty root", []float64{h.bytesOfTurn()}, []float64{<-ofEmpty},
		func(bytes float64) string { return fmt.Sprintf("%.1f kB", bytes/1000) }, atMost(2, "×"))
	h.end(syscall.SIGTERM)
	row("`session list` with no host, at 30,000 sessions", "a live host", []float64{listTime(root)}, []float64{live}, millis, atMost(3, "×"))
}

func listLong() {
	h, source := serve(scratch()), logFile()
	id := h.create("long")
	for range 1<<30/logBytes + 1 {
		h.turn(id, fmt.Sprintf("cat %q", source))
	}
	h.end(syscall.SIGTERM)
	root, catalog := h.root, catalogPath(h.root)
	got := interleave(*rounds*3, func() float64 {
		defer serve(root).end(syscall.SIGTERM)
		listTime(root) // the first waits for the audit
		return listTime(root)
	}, func() float64 { return listTime(root) }, func() float64 {
		check(os.Rename(catalog, catalog+".away"))
		defer func() { check(os.Rename(catalog+".away", catalog)) }()
		return listTime(root)
	})
	row("`session list` with no host, on 1 GiB of ledger", "a live host", got[1], got[0], millis, atMost(3, "×"))
	row("the same with no catalog", "a live host", got[2], got[0], millis, atMost(3, "×"))
}
