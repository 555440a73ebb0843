package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/client"
)

// typescriptDir has the client, once `make build-ts` has built it.
const typescriptDir = "clients/typescript"

// runsCost is what some concurrent calls took, in seconds: of the client's CPU, and until the last returned.
type runsCost struct{ cpu, elapsed float64 }

func concurrentRuns() {
	h := serve(scratch())
	runsRows("`Run` calls on one session in Go", func(count int) runsCost { return runsInGo(h.root, count) })
	_, noNode := exec.LookPath("node")
	if _, unbuilt := os.Stat(typescriptDir + "/dist"); noNode != nil || unbuilt != nil {
		log.Print("the TypeScript client is left out: it needs Node 20 and `make build-ts`")
		return
	}
	runsRows("`run` calls on one session in TypeScript", func(count int) runsCost { return runsInNode(h.root, count) })
}

func runsRows(what string, measure func(count int) runsCost) {
	var elapsed [2][]float64
	runs := func(i, count int) side {
		return func() float64 {
			cost := measure(count)
			elapsed[i] = append(elapsed[i], cost.elapsed)
			return cost.cpu
		}
	}
	cpu := interleave(min(*rounds, 3), runs(0, 1000), runs(1, 100))
	seconds := func(s float64) string { return fmt.Sprintf("%.3g s", s) }
	row("the client's CPU for 1,000 concurrent "+what, "100 calls", cpu[0], cpu[1], seconds, atMost(12, "×"))
	row("the time until the last of them returns", "100 calls", elapsed[0], elapsed[1], seconds, atMost(12, "×"))
}

func runsInGo(root string, count int) (cost runsCost) {
	c := must(client.Connect(context.Background(), client.Options{Root: root, NoSpawn: true}))
	defer c.Close()
	name := uuid.NewString()
	echo := func(text string) {
		var out strings.Builder
		if must(c.Run(context.Background(), name, "echo "+text, &out)); out.String() != text+"\n" {
			panic(fmt.Sprintf("the run of %s printed %q", text, out.String()))
		}
	}
	echo("first") // makes the session
	before := ownCPU()
	cost.elapsed = timed(func() {
		var runs sync.WaitGroup
		for n := range count {
			runs.Go(func() { echo(strconv.Itoa(n)) })
		}
		runs.Wait()
	})
	cost.cpu = ownCPU() - before
	return cost
}

func ownCPU() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

func runsInNode(root string, count int) (cost runsCost) {
	cmd := exec.Command("node", typescriptDir+"/bench/runs.mjs", root, strconv.Itoa(count))
	cmd.Env, cmd.Stderr = plainEnv(root), os.Stderr
	must(fmt.Sscan(string(must(cmd.Output())), &cost.cpu, &cost.elapsed))
	return cost
}
