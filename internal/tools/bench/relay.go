package main

import (
	"context"
	"fmt"
	"net"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/protocol"
)

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// machines measures a job on three hosts, each with one worker, whose relays meet on loopback.
func machines() {
	relay, dir, address := filepath.Join(filepath.Dir(*binary), "runtime-host-relay"), scratch(), freeAddress()
	run(plainEnv(dir), relay, "credentials", dir, "laptop", "box2", "box3")
	start := func(machine string, flags ...string) *host {
		h := serve(scratch())
		h.create("w")
		spawn(plainEnv(dir), relay, append([]string{"run", filepath.Join(dir, machine+".pem"), "--root", h.root}, flags...)...)
		return h
	}
	laptop := start("laptop", "--listen", address, "--use", "box2,box3")
	call(laptop.wire, protocol.OpSessionCreate, protocol.SessionCreateInput{Name: "me", Backend: &protocol.Backend{Kind: protocol.BackendExternal}})
	poll(func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	c := must(client.Connect(context.Background(), client.Options{Root: laptop.root, NoSpawn: true}))
	defer c.Close()
	for _, box := range []string{"box2", "box3"} {
		start(box, "--join", address, "--offer", "w", "--trust", "laptop")
		poll(func() bool {
			_, err := c.QuerySessionByName(context.Background(), box+"/w")
			return err == nil
		})
	}

	job := func(count int, spec string, workers ...string) side {
		return func() float64 { return laptop.timeJob(count, spec, workers) }
	}
	got := interleave(3, job(12, "sleep 0.2", "w", "box2/w", "box3/w"), job(12, "sleep 0.2", "w"))
	row("12 tasks of `sleep 0.2` on three machines", "on one", got[0], got[1], millis, atMost(0.4, "×"))

	const tasks = 100
	got = interleave(5, job(tasks, "true", "box2/w"), job(tasks, "true", "w"))
	added := make([]float64, len(got[0]))
	for i := range added {
		got[0][i], got[1][i] = got[0][i]/tasks, got[1][i]/tasks
		added[i] = 1000 * (got[0][i] - got[1][i])
	}
	row("a task on another machine", "a local one", got[0], got[1], millis, forScale)
	amount("what the relays add to it", median(added), " ms", atMost(10, " ms"))
}

// timeJob is how long a pool takes for tasks that are all ready.
func (w *wire) timeJob(count int, spec string, workers []string) float64 {
	id, tasks := uuid.NewString(), make([]protocol.NewTask, count)
	for i := range tasks {
		tasks[i] = protocol.NewTask{TaskID: uuid.NewString(), Spec: spec}
	}
	call(w, protocol.OpJobCreate, protocol.JobCreateInput{Origin: w.origin, JobID: id, Coordinator: "me"})
	call(w, protocol.OpJobTasksCreate, protocol.JobTasksCreateInput{Origin: w.origin, JobID: id, Tasks: tasks})
	return timed(func() {
		call(w, protocol.OpJobUpdate, protocol.JobUpdateInput{Origin: w.origin, UpdateID: id, JobID: id, Workers: workers})
		if job := call(w, protocol.OpJobWait, protocol.JobWaitInput{JobID: id}); job.Status != protocol.JobCompleted {
			panic(fmt.Sprintf("%q: %+v", spec, job))
		}
	})
}
