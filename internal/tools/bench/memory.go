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

	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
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

// startTurns returns once so many turns, each in a session of its own, have run a command and gone to sleep.
func (h *host) startTurns(count int, settings protocol.SessionCreateInput, terminal *protocol.TerminalSize, command string) {
	dir := scratch()
	for n := range count {
		message := h.message(h.createWith(settings), fmt.Sprintf("%s; true > %q/%d; exec sleep 1000", command, dir, n))
		message.Terminal = terminal
		call(h.wire, protocol.OpSubmit, message)
	}
	poll(func() bool { return len(must(os.ReadDir(dir))) == count })
}

func memoryOfTurns() {
	if !hasProc("memory of turns") {
		return
	}
	each := func(settings protocol.SessionCreateInput, terminal *protocol.TerminalSize, command string) float64 {
		const running = 200
		defer cleanUp()
		h := serve(scratch())
		before := h.pssMiB()
		h.startTurns(running, settings, terminal, command)
		return (h.pssMiB() - before) / running
	}
	amount("memory with 200 turns running, a turn (PSS)", each(plain, nil, "echo started"), " MiB", atMost(2, " MiB"))
	amount("the same for a surviving turn", each(surviving, nil, "echo started"), " MiB", atMost(2, " MiB"))
	amount("the same for a terminal at 80×24, after 1,000 full lines",
		each(plain, &protocol.TerminalSize{Cols: 80, Rows: 24}, "seq -f %080g 1000"), " MiB", atMost(4, " MiB"))
}

// longLine measures the host's peak while an agent sends the longest line that it may.
func longLine() {
	if !hasProc("memory for a long line") {
		return
	}
	const size = 64<<20 - 1<<10 // the rest is for the message around it
	peak := func(step string) float64 {
		defer cleanUp()
		h := serve(scratch())
		agent := &protocol.Backend{Kind: protocol.BackendACP, Command: acptest.Command()}
		h.turn(h.createWith(protocol.SessionCreateInput{Backend: agent, Cwd: scratch(), MaxOutputBytes: new(int64(2 * size))}), fmt.Sprint(step, " ", size))
		return sum(fmt.Sprintf("/proc/%d/status", h.Process.Pid), "VmHWM") / 1024
	}
	amount("the host's peak for an agent's line of 64 MiB, as text (RSS)", peak("big"), " MiB", forScale)
	amount("the same as a tool call", peak("bigtool"), " MiB", forScale)
}

func memoryAfterEvents() {
	if !hasProc("memory after events") {
		return
	}
	// The only slot is taken, so each turn is admitted, stopped and ended without a process.
	// Those that are sent together share a sync.
	const sessions, each, together = 50, 20_000, 50
	h := serve(scratch(), "--max-running", "1")
	h.submit(h.create(""), "exec sleep 100000")
	var all sync.WaitGroup
	for range sessions {
		w := h.connect()
		id := w.create("")
		call(w, protocol.OpSubscriptionOpen, protocol.SubscriptionOpenInput{SessionID: id})
		all.Go(func() {
			for range each / together {
				for range together {
					turnID := uuid.NewString()
					post(w, protocol.OpTurnStart, protocol.TurnStartInput{SessionID: id, TurnID: turnID, Content: protocol.Content{Text: "true"}})
					post(w, protocol.OpTurnStop, protocol.TurnStopInput{SessionID: id, TurnID: turnID})
				}
				for range 2 * together {
					w.answer(new(protocol.Empty))
				}
			}
		})
	}
	all.Wait()
	amount("memory right after 1,000,000 turns' events (PSS)", h.pssMiB(), " MiB", atMost(64, " MiB"))
}
