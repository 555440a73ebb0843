// Bench drives the real binary, and runs each floor and peer beside it, in
// turns. It prints ratios, since only those carry over between machines.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
)

var (
	binary = flag.String("binary", "bin/runtime-host", "the binary to measure")
	only   = flag.String("only", "", "run only these benchmarks, separated by commas")
	rounds = flag.Int("rounds", 5, "how often each side is measured")
	parent = flag.String("dir", "", "where to put the scratch files (default: the temporary directory)")
)

var benchmarks = []struct {
	name string
	run  func()
}{
	{"ack", ack}, {"clients", manyClients}, {"drain", drain}, {"submit", submitProcess}, {"output", output},
	{"subscribers", subscribers}, {"start", start}, {"large", largeRoot}, {"open", openLong}, {"queue", longQueue}, {"later", laterWork},
	{"sessions", manySessions}, {"list", listLong},
	{"rest", memoryAtRest}, {"turns", memoryOfTurns}, {"memory", memoryAfterEvents}, {"line", longLine},
	{"update", updatePause}, {"surviving", survivingOutput},
	{"echo", keyEcho}, {"tracking", tracking}, {"fork", forkLong},
	{"pool", pool}, {"machines", machines}, {"editor", editorChunk},
	{"history", longHistory}, {"runs", concurrentRuns},
}

// cleanups end what a benchmark has started, last first.
var cleanups []func()

func cleanUp() {
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	cleanups = nil
}

func main() {
	log.SetFlags(0)
	acptest.Main()
	if serve := farEnds[os.Getenv(farEndVariable)]; serve != nil {
		serve(must(net.Listen("unix", os.Args[1])))
		return
	}
	flag.Parse()
	*binary = must(filepath.Abs(*binary))
	defer cleanUp()
	fmt.Println("| work | ours | beside | ratio (range) | target | |\n| --- | --- | --- | --- | --- | --- |")
	began := time.Now()
	for _, b := range benchmarks {
		if *only == "" || slices.Contains(strings.Split(*only, ","), b.name) {
			runBenchmark(b.name, b.run)
		}
	}
	log.Printf("all: %.0f s", time.Since(began).Seconds())
}

// runBenchmark tells on stderr how long it took, and where a miss is explained.
func runBenchmark(name string, run func()) {
	missesBefore := misses
	seconds := timed(func() {
		run()
		cleanUp()
	})
	log.Printf("%s: %.0f s", name, seconds)
	if misses > missesBefore {
		log.Print("  ", explanation(name))
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// scratch returns a directory whose path is short enough for a socket.
func scratch() string {
	dir := must(os.MkdirTemp(*parent, "bench"))
	cleanups = append(cleanups, func() { _ = os.RemoveAll(dir) })
	return dir
}
