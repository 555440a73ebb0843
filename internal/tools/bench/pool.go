package main

import (
	"os/exec"
	"strings"
	"sync"
	"time"
)

const batchCommands = 2000

// batchRate is how many commands a second a program runs that reads them from stdin.
func batchRate(env []string, program string, args ...string) float64 {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdin = env, strings.NewReader(strings.Repeat("true\n", batchCommands))
	return batchCommands / timed(func() { check(cmd.Run()) })
}

func pueueBatch() float64 {
	p := newPueue().serve()
	defer p.run("shutdown")
	p.run("parallel", "2")
	return pueueQueue / timed(func() {
		for range pueueQueue {
			p.run("add", "--", "true")
		}
		for strings.Count(printed(p.env, "pueue", "status", "--json"), `"Success"`) < pueueQueue {
			time.Sleep(20 * time.Millisecond)
		}
	})
}

func pool() {
	h := serve(scratch())
	env := plainEnv(h.root)
	got := interleave(*rounds,
		func() float64 { return batchRate(env, *binary, "job", "run", "-j", "2", "--root", h.root) },
		func() float64 { return batchRate(env, "xargs", "-P", "2", "-n", "1", "sh", "-c") },
		installed("pueued", sync.OnceValue(pueueBatch)))
	const work = "`job run -j 2` on 2,000 `true` commands"
	row(work, "`xargs -P 2 sh -c`", got[0], got[1], perSecond, atLeast(0.4))
	row(work, "pueue", got[0], got[2], perSecond, aheadInRate)
}
