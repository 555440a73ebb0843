package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/protocol"
)

// sum adds up a field of the files in /proc that match a pattern.
func sum(pattern, field string) (total float64) {
	for _, path := range must(filepath.Glob(pattern)) {
		text, _ := os.ReadFile(path) // a thread may have gone
		if _, rest, found := strings.Cut(string(text), "\n"+field+":"); found {
			total += must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
		}
	}
	return total
}

// family is the host and its keepers, but not what they run.
func (h *host) family() []string {
	pids := []string{strconv.Itoa(h.Process.Pid)}
	for _, path := range must(filepath.Glob("/proc/" + pids[0] + "/task/*/children")) {
		children, _ := os.ReadFile(path)
		pids = append(pids, strings.Fields(string(children))...)
	}
	return pids
}

func (h *host) pssMiB() (total float64) {
	for _, pid := range h.family() {
		total += sum("/proc/"+pid+"/smaps_rollup", "Pss") / 1024
	}
	return total
}

func hasProc(work string) bool {
	if runtime.GOOS != "linux" {
		fmt.Printf("| %s | | | | | needs Linux |\n", work)
	}
	return runtime.GOOS == "linux"
}

func memoryAtRest() {
	if !hasProc("memory at rest") {
		return
	}
	h := serve(scratch())
	h.turn(h.create("bench"), "echo hello")
	time.Sleep(15 * time.Second) // past every one-shot timer that the turn has left
	switches := func() float64 {
		return sum(fmt.Sprintf("/proc/%d/task/*/status", h.Process.Pid), "voluntary_ctxt_switches")
	}
	before := switches()
	time.Sleep(20 * time.Second)
	amount("memory at rest after a job, helpers included (PSS)", h.pssMiB(), " MiB", atMost(16, " MiB"))
	amount("wake-ups in 20 s at rest", switches()-before, "", atMost(0, ""))
}

func memoryAtWork() {
	if !hasProc("memory at work") {
		return
	}
	const running = 200
	h := serve(scratch())
	before, dir := h.pssMiB(), scratch()
	for n := range running {
		h.submit(h.create(""), fmt.Sprintf("echo started; true > %q/%d; exec sleep 1000", dir, n))
	}
	poll(func() bool { return len(must(os.ReadDir(dir))) == running })
	amount("memory with 200 turns running, a turn (PSS)", (h.pssMiB()-before)/running, " MiB", atMost(2, " MiB"))
	cleanUp()

	// The only slot is taken, so each turn is admitted, stopped and ended without a process.
	const sessions, each = 50, 20_000
	h = serve(scratch(), "--max-running", "1")
	h.submit(h.create(""), "exec sleep 100000")
	var all sync.WaitGroup
	for range sessions {
		w := h.connect()
		id := w.create("")
		call(w, protocol.OpSubscriptionOpen, protocol.SubscriptionOpenInput{SessionID: id})
		all.Go(func() {
			for range each {
				turn := call(w, protocol.OpTurnStart, protocol.TurnStartInput{SessionID: id, TurnID: uuid.NewString(), Content: protocol.Content{Text: "true"}}).Turn
				call(w, protocol.OpTurnStop, protocol.TurnStopInput{SessionID: id, TurnID: turn.TurnID, RunID: turn.RunID})
			}
		})
	}
	all.Wait()
	amount("memory right after 1,000,000 turns' events (PSS)", h.pssMiB(), " MiB", atMost(64, " MiB"))
}
