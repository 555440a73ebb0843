// Coordinator counts the primes below 300,000 on three workers, and kills the
// host with SIGKILL halfway. It fails unless every task is completed all the
// same, and every report is announced exactly once.
//
//	make build && go run ./examples/coordinator -binary bin/runtime-host
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

const (
	job      = "primes"
	lead     = "lead"
	parts    = 6
	partSize = 50_000
)

var workers = []string{"worker-1", "worker-2", "worker-3"}

func main() {
	binary := flag.String("binary", "runtime-host", "the runtime-host `program`")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*binary); err != nil {
		log.Fatal(err)
	}
}

func run(binary string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("", "primes")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	h := &host{binary: binary, root: filepath.Join(dir, "root")}
	if err := h.start(); err != nil {
		return err
	}
	defer h.stop()
	c, err := client.Connect(ctx, client.Options{Root: h.root, NoSpawn: true})
	if err != nil {
		return err
	}
	defer c.Close()

	leadID, err := createAgents(ctx, c, dir)
	if err != nil {
		return err
	}
	if err := createJob(ctx, c); err != nil {
		return err
	}
	return coordinate(ctx, c, leadID, h)
}

func createAgents(ctx context.Context, c *client.Client, dir string) (leadID string, err error) {
	for _, name := range workers {
		// A turn that the crash cuts short must not pause the queue.
		if _, err := c.CreateSession(ctx, protocol.SessionCreateInput{Name: name, Cwd: dir, OnFailure: protocol.OnFailureContinue}); err != nil {
			return "", err
		}
	}
	// A real lead would be a coding agent, woken by each card. This one's turns
	// do nothing, and this program acts for it whenever one starts.
	session, err := c.CreateSession(ctx, protocol.SessionCreateInput{
		Name: lead, Cwd: dir, OnFailure: protocol.OnFailureContinue,
		Backend: &protocol.Backend{Kind: protocol.BackendExec, Command: []string{"true"}},
	})
	return session.SessionID, err
}

func createJob(ctx context.Context, c *client.Client) error {
	if _, err := c.CreateJob(ctx, protocol.JobCreateInput{JobID: job, Coordinator: lead, Objective: "count the primes"}); err != nil {
		return err
	}
	const count = `awk 'BEGIN { for (n = %d; n < %d; n++) { for (d = 2; d * d <= n && n %% d; d++); if (n > 1 && d * d > n) found++ } print found }' | tee %s`
	sum := protocol.TaskCreateInput{TaskID: "sum", JobID: job, Spec: `awk '{ sum += $1 } END { print sum }' part-*`}
	for i := range parts {
		id := fmt.Sprint("part-", i+1)
		if _, err := c.CreateTask(ctx, protocol.TaskCreateInput{TaskID: id, JobID: job, Spec: fmt.Sprintf(count, i*partSize, (i+1)*partSize, id)}); err != nil {
			return err
		}
		sum.DependsOn = append(sum.DependsOn, id)
	}
	_, err := c.CreateTask(ctx, sum)
	return err
}
