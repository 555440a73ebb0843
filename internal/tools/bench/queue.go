package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/protocol"
)

const (
	latencySamples = 300
	processSamples = 40
	clients        = 64
)

func ack() {
	h, appendLine, roundTrip, bare := serve(scratch()), syncedAppends(), roundTrips(farEnd("echo")), roundTrips(farEnd("bare"))
	got := interleave(*rounds*3, func() float64 {
		id := h.paused("")
		defer h.remove(id)
		return medianOf(latencySamples, func() { h.submit(id, "true") })
	}, func() float64 {
		return medianOf(latencySamples, appendLine) + medianOf(latencySamples, roundTrip)
	}, func() float64 { return medianOf(latencySamples, bare) })
	row("acknowledging a queued message", "append, sync and round trip", got[0], got[1], millis, atMost(1.5, "×"))
	row("the same by a bare server", "the same", got[2], got[1], millis, forScale)
}

// crowdRate is how many requests a second all the clients get answered, each awaiting its last.
func crowdRate(request func(client int)) float64 {
	const each = 100
	return clients * each / timed(func() {
		var all sync.WaitGroup
		for client := range clients {
			all.Go(func() {
				for range each {
					request(client)
				}
			})
		}
		all.Wait()
	})
}

func manyClients() {
	h, appendLine, socket := serve(scratch()), syncedAppends(), farEnd("bare")
	var wires []*wire
	var bare []func()
	for range clients {
		wires, bare = append(wires, h.connect()), append(bare, roundTrips(socket))
	}
	got := interleave(*rounds*3, func() float64 {
		id := h.paused("")
		defer h.remove(id)
		return crowdRate(func(client int) { wires[client].submit(id, "true") })
	}, func() float64 {
		return latencySamples / timed(func() {
			for range latencySamples {
				appendLine()
			}
		})
	}, func() float64 { return crowdRate(func(client int) { bare[client]() }) })
	row("64 clients submitting to one session", "one writer syncing each append", got[0], got[1], perSecond, atLeast(5))
	row("the same by a bare server", "the same", got[2], got[1], perSecond, forScale)
}

// drainRate is how many turns a second a session runs, of so many, with more waiting behind them.
func (h *host) drainRate(turns, behind int) float64 {
	id, signal := h.paused(""), filepath.Join(scratch(), "signal")
	defer h.remove(id)
	check(syscall.Mkfifo(signal, 0o600))
	h.fill(id, turns-1)
	h.submit(id, fmt.Sprintf("true > %q", signal))
	h.fill(id, behind)
	return float64(turns) / timed(func() {
		call(h.wire, protocol.OpQueueResume, protocol.QueueResumeInput{Origin: h.origin, SessionID: id, ResumeID: uuid.NewString()})
		fifo := must(os.Open(signal))
		defer fifo.Close()
		must(io.ReadAll(fifo))
	})
}

func drain() {
	const turns = 2000
	h, env := serve(scratch()), plainEnv("/")
	got := interleave(*rounds, func() float64 { return h.drainRate(turns, 0) }, func() float64 {
		return turns / timed(func() {
			for range turns {
				run(env, "/bin/sh", "-c", "true")
			}
		})
	}, installed("tsp", spoolerDrain), installed("pueued", sync.OnceValue(pueueDrain)))
	const work = "draining 2,000 queued `true` turns"
	row(work, "a bare spawn loop", got[0], got[1], perSecond, atLeast(0.6))
	row(work, "task-spooler", got[0], got[2], perSecond, aheadInRate)
	row(work, "pueue", got[0], got[3], perSecond, aheadInRate)
}

func submitProcess() {
	h := serve(scratch())
	alone := func(program string, args ...string) side {
		return func() float64 { return medianOf(processSamples, func() { run(plainEnv("/"), program, args...) }) }
	}
	got := interleave(*rounds, func() float64 {
		defer h.remove(h.paused("bench"))
		return medianOf(processSamples, func() { run(plainEnv("/"), *binary, "submit", "--root", h.root, "-s", "bench", "true") })
	}, installed("pueued", pueueSubmit), installed("tsp", spoolerSubmit), alone(*binary, "version"), alone(emptyProgram()))
	const work = "one `runtime-host submit`, as a process"
	row(work, "`pueue add`", got[0], got[1], millis, aheadInTime)
	row(work, "`tsp`", got[0], got[2], millis, atMost(2, "×"))
	row("`runtime-host version`", "`pueue add`", got[3], got[1], millis, forScale)
	row("an empty Go program", "`tsp`", got[4], got[2], millis, forScale)
}

func longQueue() {
	const samples = 100
	h := serve(scratch())
	submitBehind := func(queued int) side {
		return func() float64 {
			id := h.paused("")
			defer h.remove(id)
			h.fill(id, queued)
			return medianOf(samples, func() { h.submit(id, "true") })
		}
	}
	turnAheadOf := func(queued int) side { return func() float64 { return 1 / h.drainRate(300, queued) } }
	got := interleave(*rounds, submitBehind(9000), submitBehind(100), turnAheadOf(9000), turnAheadOf(100))
	row("a submit with 9,000 entries queued", "with 100", got[0], got[1], millis, atMost(1.5, "×"))
	row("a turn with 9,000 entries queued", "with 100", got[2], got[3], millis, atMost(1.5, "×"))
}
