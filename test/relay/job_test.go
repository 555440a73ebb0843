package relay

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestAPoolSpansThreeHosts(t *testing.T) {
	t.Parallel()
	g, dir, ctx := newGroup(t), hosttest.TempDir(t), hosttest.Context(t)
	g.box("box2")
	g.box("box3")
	laptop := g.laptop("box2,BOX3")
	laptop.createWorker("builder", "laptop")
	laptop.awaitWorker("box2/builder", "")
	laptop.awaitWorker("box3/builder", "")

	// The first three can end only while all three run.
	var tasks []protocol.NewTask
	for i := range 30 {
		task := protocol.NewTask{TaskID: fmt.Sprint("t", i), Spec: fmt.Sprintf(`cd %s; echo $MACHINE | tee -a t%d; until [ -e t0 -a -e t1 -a -e t2 ]; do sleep 0.01; done`, dir, i)}
		if i >= 3 {
			task.DependsOn, task.Spec = []string{fmt.Sprint("t", i-3)}, fmt.Sprintf("test -e %s/t%d || exit; %s", dir, i-3, task.Spec)
		}
		tasks = append(tasks, task)
	}
	laptop.run("job", "create", "--id", "j", "--as", "me", "--max-attempts", "1", "--worker", "builder", "--worker", "box2/builder", "--worker", "box3/builder")
	if err := laptop.CreateTasks(ctx, protocol.JobTasksCreateInput{JobID: "j", Tasks: tasks}); err != nil {
		t.Fatal(err)
	}
	laptop.run("job", "wait", "j", "--timeout", hosttest.Patience.String())
	job := hosttest.Must(laptop.QueryJob(ctx, "j"))(t)
	for _, d := range job.Dispatches {
		machine, _, remote := strings.Cut(d.WorkerName, "/")
		if !remote {
			machine = "laptop"
		}
		if ran, _ := os.ReadFile(filepath.Join(dir, d.TaskID)); string(ran) != machine+"\n" || d.Summary != machine+"\n" {
			t.Errorf("%+v ran on %q", d, ran)
		}
	}
	laptop.awaitUnread("me", len(tasks))
}

func TestReportsComeBackAsTheyWereMade(t *testing.T) {
	t.Parallel()
	g := newGroup(t)
	box, laptop := g.box("box2"), g.laptop("box2")
	laptop.awaitWorker("box2/builder", "")
	for id, c := range map[string]struct{ spec, status, summary string }{
		"own":    {`"$HOST" task report failed 'the key has expired'`, "failed", "the key has expired"},
		"exit":   {"echo broken; exit 3", "failed", "(exit code 3)\nbroken\n"},
		"silent": {"exit 4", "failed", "exit code 4"},
		"large":  {"echo whole #" + strings.Repeat("\x01", 100<<10), "completed", "whole\n"},
	} {
		laptop.dispatch(id, "box2/builder", c.spec)
		if d := laptop.awaitReport(id, 1); string(d.Status) != c.status || d.Summary != c.summary {
			t.Errorf("%s: %+v", id, d)
		}
	}

	// The worker's own rules hold, and a refused attempt fails with their words.
	box.run("session", "remove", "builder")
	laptop.awaitWorker("box2/builder", "not offered")
	box.create(protocol.SessionCreateInput{Name: "builder", Access: &protocol.Access{InboundFrom: []string{"laptop/lead"}}})
	laptop.awaitWorker("box2/builder", "")
	laptop.dispatch("barred", "box2/builder", "true")
	wantText(t, laptop.awaitReport("barred", 1).Summary, "not run", `takes no mail from "laptop/me"`)
	if worker := hosttest.Must(laptop.QuerySessionByName(t.Context(), "box2/builder"))(t); worker.Session.Unavailable != "refusing tasks" {
		t.Errorf("a pool would go on to hand tasks to %+v", worker.Session)
	}
	box.run("session", "remove", "builder")
	box.createWorker("builder", "box2")
	laptop.awaitWorker("box2/builder", "")

	box.run("session", "create", "laptop/lead", "--backend", "external")
	laptop.run("job", "create", "--id", "clash", "--as", "lead")
	laptop.run("task", "create", "clash", "true", "--id", "clash")
	laptop.run("task", "dispatch", "clash", "box2/builder")
	wantText(t, laptop.awaitReport("clash", 1).Summary, `box2 has a session named "laptop/lead"`)
	laptop.dispatch("taken", "box2/builder", "true")
	laptop.awaitWorker("box2/builder", "")
	laptop.awaitReport("taken", 1)
	box.run("queue", "pause", "-s", "builder")
	laptop.awaitWorker("box2/builder", "paused")
}

func TestASilentMachineKeepsItsTaskUntilThatIsGivenUp(t *testing.T) {
	t.Parallel()
	g, gate := newGroup(t), hosttest.NewGate(t)
	box2, laptop := g.box("box2"), g.laptop("box2,box3")
	g.box("box3")
	laptop.awaitWorker("box2/builder", "")
	laptop.awaitWorker("box3/builder", "")
	laptop.run("job", "create", "--id", "j", "--as", "me", "--worker", "box2/builder", "--worker", "box3/builder")
	laptop.run("task", "create", "j", "[ $MACHINE = box3 ] || { "+gate.Script()+"; }; echo $MACHINE", "--id", "a")
	gate.AwaitReached()
	box2.relay.kill()
	laptop.awaitWorker("box2/builder", "unreachable")
	wantText(t, laptop.run("session", "list"), "unreachable")
	wantText(t, laptop.run("status"), "box2/builder is unreachable")
	wantText(t, laptop.run("job", "show", "j"), "box2/builder is unreachable, and has task a", "task abandon a")

	laptop.run("task", "create", "j", "true", "--id", "b")
	laptop.awaitReport("b", 1)
	if found := hosttest.Must(laptop.QueryTask(t.Context(), "a"))(t); len(found.Dispatches) != 1 || found.Task.Status != protocol.TaskDispatched {
		t.Fatalf("with box3 free, the task is %+v", found)
	}
	wantText(t, laptop.run("task", "abandon", "a"), "gave up attempt 1 at task a, by box2/builder")
	if d := laptop.awaitReport("a", 2); d.Summary != "box3\n" {
		t.Fatalf("the second attempt is %+v", d)
	}

	gate.Open()
	box2.awaitUnread("laptop/me", 1)
	box2.relay.start()
	box2.awaitUnread("laptop/me", 0)
	if d := laptop.awaitReport("a", 1); !d.Abandoned || d.Status != protocol.DispatchFailed {
		t.Errorf("after its late report, the first attempt is %+v", d)
	}
	laptop.awaitUnread("me", 3)
	laptop.awaitWorker("box2/builder", "")
}

func TestATimeLimitAndACancellationStopRemoteTurns(t *testing.T) {
	t.Parallel()
	g := newGroup(t)
	box, laptop := g.box("box2"), g.laptop("box2")
	laptop.awaitWorker("box2/builder", "")

	gate := hosttest.NewGate(t)
	laptop.dispatch("running", "box2/builder", gate.Script())
	gate.AwaitReached()
	laptop.run("job", "cancel", "running")
	box.awaitCancelledTurn()

	// Both of these end before their machine hears of them, so neither starts.
	box.relay.stop()
	laptop.awaitWorker("box2/builder", "unreachable")
	laptop.run("job", "create", "--id", "limited", "--as", "me", "--attempt-timeout", "100ms")
	laptop.run("task", "create", "limited", "true", "--id", "late")
	laptop.run("task", "dispatch", "late", "box2/builder")
	if d := laptop.awaitReport("late", 1); !d.Abandoned || !strings.Contains(d.Summary, "no report after 100ms") {
		t.Errorf("the attempt is %+v", d)
	}
	laptop.dispatch("waiting", "box2/builder", "true")
	laptop.run("job", "cancel", "waiting")
	g.loseStore(laptop, box)
	laptop.awaitUnread("box2/builder", 0)
	laptop.dispatch("next", "box2/builder", "true")
	laptop.awaitReport("next", 1)
	if turns := box.turns("builder"); len(turns) != 2 {
		t.Errorf("the worker has had %d turns", len(turns))
	}
}

// loseStore kills the server and some relays, deletes its store, and starts them again.
func (g *group) loseStore(machines ...*machine) {
	g.server.kill()
	for _, m := range machines {
		m.relay.kill()
	}
	if err := os.RemoveAll(g.store); err != nil {
		g.t.Fatal(err)
	}
	_ = os.Remove(g.server.log)
	g.server.start()
	g.server.address()
	for _, m := range machines {
		m.relay.start()
	}
}

func TestLosingTheServersDataLosesNothing(t *testing.T) {
	t.Parallel()
	g, gate := newGroup(t), hosttest.NewGate(t)
	box, laptop := g.box("box2"), g.laptop("box2")
	laptop.awaitWorker("box2/builder", "")

	box.relay.kill()
	laptop.dispatch("a", "box2/builder", gate.Script()+"; echo once")
	laptop.awaitWorker("box2/builder", "unreachable")
	g.loseStore(box)
	gate.AwaitReached()

	laptop.relay.kill()
	gate.Open()
	box.awaitUnread("laptop/me", 1)
	box.awaitWorker("laptop/me", "unreachable")
	g.loseStore(laptop)
	if d := laptop.awaitReport("a", 1); d.Summary != "once\n" || len(box.turns("builder")) != 1 {
		t.Errorf("the attempt is %+v, after the turns %+v", d, box.turns("builder"))
	}

	// Nor does it matter if the store goes while the server runs.
	if err := os.RemoveAll(g.store); err != nil {
		t.Fatal(err)
	}
	for i := range 3 {
		laptop.dispatch(fmt.Sprint("b", i), "box2/builder", "true #"+strings.Repeat("x", 100<<10))
		laptop.awaitReport(fmt.Sprint("b", i), 1)
	}
}

func TestAnAttemptThatIsCancelledOverThereFailsHere(t *testing.T) {
	t.Parallel()
	g, gate := newGroup(t), hosttest.NewGate(t)
	box, laptop := g.box("box2"), g.laptop("box2")
	laptop.awaitWorker("box2/builder", "")
	laptop.dispatch("a", "box2/builder", gate.Script())
	gate.AwaitReached()
	box.run("job", "cancel", hosttest.Must(box.ListJobs(t.Context(), protocol.JobListInput{}))(t).Jobs[0].JobID)
	wantText(t, laptop.awaitReport("a", 1).Summary, "cancelled on box2")

	// So does one whose mail someone took from the proxy.
	laptop.relay.stop()
	laptop.dispatch("b", "box2/builder", "true")
	laptop.run("mail", "check", "--as", "box2/builder")
	laptop.relay.start()
	wantText(t, laptop.awaitReport("b", 1).Summary, "box2 has no record")
}

func TestRemovingAProxyStopsItsTask(t *testing.T) {
	t.Parallel()
	g, gate := newGroup(t), hosttest.NewGate(t)
	box, laptop := g.box("box2"), g.laptop("box2")
	laptop.awaitWorker("box2/builder", "")
	laptop.dispatch("a", "box2/builder", gate.Script())
	gate.AwaitReached()
	laptop.run("session", "remove", "box2/builder")
	box.awaitCancelledTurn()
}

func TestARelayStartsAHostAfterACrashAndNotAfterAShutdown(t *testing.T) {
	t.Parallel()
	g, gate := newGroup(t), hosttest.NewGate(t)
	box, laptop := g.box("box2"), g.laptop("box2")
	laptop.awaitWorker("box2/builder", "")
	laptop.dispatch("a", "box2/builder", gate.Script())
	gate.AwaitReached()
	box.host.Kill()
	if d := laptop.awaitReport("a", 1); d.Status != protocol.DispatchFailed {
		t.Errorf("the attempt that was cut short is %+v", d)
	}

	box.run("shutdown")
	laptop.awaitWorker("box2/builder", "unreachable")
	box.relay.awaitSaid("no host is running")
	laptop.dispatch("b", "box2/builder", "true")
	if box.host.Status().Live {
		t.Fatal("the relay undid the shutdown")
	}
	box.host.Start()
	if d := laptop.awaitReport("b", 1); d.Status != protocol.DispatchCompleted {
		t.Errorf("the attempt is %+v", d)
	}
}

func TestTheExample(t *testing.T) {
	t.Parallel()
	example := exec.Command("../../examples/machines/run.sh")
	example.Env = append(os.Environ(), pathWithBinaries(t), "TMPDIR="+hosttest.TempDir(t))
	example.Stderr = t.Output()
	out := hosttest.Must(example.Output())(t)
	wantText(t, string(out), "3 of 3 tasks completed", "built on box2", "linted on box3")
	if page := hosttest.Must(os.ReadFile("../../docs/guides/machines.md"))(t); !strings.Contains(string(page), string(out)) {
		t.Errorf("the manual shows other output than:\n%s", out)
	}
}

func TestTheHostLinksNoneOfIt(t *testing.T) {
	t.Parallel()
	for program, want := range map[string]bool{"runtime-host": false, "runtime-host-relay": true} {
		deps := hosttest.Must(exec.Command("go", "list", "-deps", "../../cmd/"+program).Output())(t)
		if strings.Contains(string(deps), "nats-io") != want {
			t.Errorf("whether %s links NATS should be %v", program, want)
		}
	}
}
