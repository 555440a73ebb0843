package main

import (
	bin "encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// installed returns a side only if its program is on PATH.
func installed(program string, measure side) side {
	if _, err := exec.LookPath(program); err != nil {
		return nil
	}
	return measure
}

func printed(env []string, program string, args ...string) string {
	cmd := exec.Command(program, args...)
	cmd.Env = env
	return strings.TrimSpace(string(must(cmd.Output())))
}

// withSpooler runs use with a task-spooler whose one slot is taken until release.
func withSpooler(use func(env []string, release func())) {
	dir := scratch()
	env := append(plainEnv(dir), "TS_SOCKET="+dir+"/s.sock", "TS_SLOTS=1", "TS_MAXFINISHED=5000")
	run(env, "mkfifo", dir+"/gate")
	run(env, "tsp", "cat", dir+"/gate")
	defer run(env, "tsp", "-K")
	use(env, func() { check(os.WriteFile(dir+"/gate", nil, 0)) })
}

// spoolerQueue stays under task-spooler's limit of about 1,000 waiting jobs, each a process.
const spoolerQueue = 500

func spoolerDrain() (rate float64) {
	withSpooler(func(env []string, release func()) {
		for range spoolerQueue - 1 {
			run(env, "tsp", "sh", "-c", "true")
		}
		last := printed(env, "tsp", "sh", "-c", "true")
		rate = spoolerQueue / timed(func() {
			release()
			run(env, "tsp", "-w", last)
		})
	})
	return rate
}

func spoolerSubmit() (seconds float64) {
	withSpooler(func(env []string, release func()) {
		seconds = medianOf(processSamples, func() { run(env, "tsp", "true") })
		release()
		run(env, "tsp", "-w")
	})
	return seconds
}

type pueue struct {
	process
	dir string
	env []string
}

func newPueue() *pueue {
	p := &pueue{dir: scratch()}
	config := filepath.Join(p.dir, "pueue.yml")
	check(os.WriteFile(config, fmt.Appendf(nil,
		"shared:\n  pueue_directory: %[1]s\n  runtime_directory: %[1]s\n  use_unix_socket: true\n  unix_socket_path: %[1]s/s.sock\n", p.dir), 0o600))
	p.env = append(plainEnv(p.dir), "PUEUE_CONFIG_PATH="+config)
	return p
}

// serve returns at the daemon's first answer: its version, in return for its secret.
func (p *pueue) serve() *pueue {
	p.process = spawn(p.env, "pueued")
	conn := dialWhenUp(p.dir + "/s.sock")
	defer conn.Close()
	secret := must(os.ReadFile(p.dir + "/shared_secret"))
	must(conn.Write(append(bin.BigEndian.AppendUint64(nil, uint64(len(secret))), secret...)))
	must(io.ReadFull(conn, make([]byte, 9)))
	return p
}

func (p *pueue) run(args ...string) { run(p.env, "pueue", args...) }

// pueueQueue is short because a job takes it 0.3 s. At that distance one round tells enough.
const pueueQueue = 8

func pueueDrain() float64 {
	p := newPueue().serve()
	defer p.run("shutdown")
	p.run("pause")
	for range pueueQueue {
		p.run("add", "--", "true")
	}
	return pueueQueue / timed(func() {
		p.run("start")
		for strings.Count(printed(p.env, "pueue", "status", "--json"), `"Success"`) < pueueQueue {
			time.Sleep(20 * time.Millisecond)
		}
	})
}

func pueueSubmit() float64 {
	p := newPueue().serve()
	defer p.run("shutdown")
	p.run("pause")
	return medianOf(processSamples, func() { p.run("add", "--", "true") })
}
