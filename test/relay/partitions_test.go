//go:build partitions

package relay

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

var seed = flag.Uint64("seed", 1, "picks the dependencies and the faults")

const (
	taskCount      = 1000
	tasksEachFault = 20
)

// network is three namespaces. Each box has a link of its own to the laptop, and the machine's own network is left alone.
type network struct{ t *testing.T }

func (n network) name(machine string) string { return fmt.Sprintf("rh%d-%s", os.Getpid(), machine) }
func (n network) via(machine string) []string {
	return []string{"ip", "netns", "exec", n.name(machine)}
}

func (n network) ip(format string, args ...any) {
	n.t.Helper()
	if out, err := exec.Command("ip", strings.Fields(fmt.Sprintf(format, args...))...).CombinedOutput(); err != nil {
		n.t.Fatalf("ip %s: %v: %s(this test needs root, and iproute2)", fmt.Sprintf(format, args...), err, out)
	}
}

func newNetwork(t *testing.T) network {
	n := network{t}
	for _, machine := range []string{"laptop", "box2", "box3"} {
		n.ip("netns add %s", n.name(machine))
		t.Cleanup(func() { n.ip("netns delete %s", n.name(machine)) })
		n.ip("-n %s link set lo up", n.name(machine))
	}
	for _, box := range []string{"box2", "box3"} {
		n.ip("-n %s link add %s type veth peer name laptop netns %s", n.name("laptop"), box, n.name(box))
		n.ip("-n %s address add 10.0.%c.1/24 dev %s", n.name("laptop"), box[3], box)
		n.ip("-n %s address add 10.0.%c.2/24 dev laptop", n.name(box), box[3])
		n.ip("-n %s link set laptop up", n.name(box))
		n.setLink(box, "up")
	}
	return n
}

func (n network) setLink(box, state string) {
	n.ip("-n %s link set %s %s", n.name("laptop"), box, state)
}

// storm is a job on three machines, and what is done to them.
type storm struct {
	network
	*group
	t        *testing.T
	rand     *rand.Rand
	dir      string
	machines map[string]*machine
	laptop   *machine
	faults   map[string]int
}

func TestPartitions(t *testing.T) {
	s := &storm{network: newNetwork(t), t: t, rand: rand.New(rand.NewPCG(*seed, 0)), dir: hosttest.TempDir(t), machines: map[string]*machine{}, faults: map[string]int{}}
	s.begin()
	faults := []func(){s.cutLink, s.killHost, s.killRelay, s.killServer, s.deleteStore, s.giveUp, s.cutLink, s.killMachine}
	for round := 0; s.awaitCompleted((round + 1) * tasksEachFault); round++ {
		if round%len(faults) == 0 {
			s.rand.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		}
		faults[round%len(faults)]()
	}
	s.audit()
}

func (s *storm) begin() {
	s.group = &group{t: s.t, keys: newKeys(s.t), store: filepath.Join(s.dir, "store")}
	s.server = newProcess(s.t, s.key("laptop"), "--store", s.store, "--listen", "0.0.0.0")
	s.server.via = s.via("laptop")
	s.server.start()
	s.server.address()
	s.laptop = s.machine("laptop", s.via("laptop"), "--join", "127.0.0.1", "--use", "box2,box3")
	s.machines["laptop"] = s.laptop
	s.laptop.create(protocol.SessionCreateInput{Name: "me", Backend: &protocol.Backend{Kind: protocol.BackendExternal}})
	s.laptop.relay.start()
	var workers []string
	for _, box := range []string{"box2", "box3"} {
		m := s.machine(box, s.via(box), "--join", "10.0."+box[3:]+".1", "--trust", "laptop", "--offer", "w1", "--offer", "w2")
		s.machines[box], workers = m, append(workers, box+"/w1", box+"/w2")
		m.createWorker("w1", box+"/w1")
		m.createWorker("w2", box+"/w2")
		m.relay.start()
		s.laptop.awaitWorker(box+"/w1", "")
		s.laptop.awaitWorker(box+"/w2", "")
	}

	// Each run is logged before it does anything else, and checks that all it depends on has run to its end.
	tasks := make([]protocol.NewTask, taskCount)
	for i := range tasks {
		task := protocol.NewTask{TaskID: fmt.Sprint("t", i), Spec: fmt.Sprintf(`cd %s; echo t%d $MACHINE >>runs; `, s.dir, i)}
		for range min(i, s.rand.IntN(3)) {
			needed := fmt.Sprint("t", i-1-s.rand.IntN(min(i, 60)))
			task.DependsOn, task.Spec = append(task.DependsOn, needed), task.Spec+"[ -e "+needed+" ] || echo early >>runs; "
		}
		task.Spec += fmt.Sprintf("sleep 0.%03d; : >t%d; echo $MACHINE", s.rand.IntN(200), i)
		tasks[i] = task
	}
	ctx := hosttest.Context(s.t)
	hosttest.Must(s.laptop.CreateJob(ctx, protocol.JobCreateInput{JobID: "j", Coordinator: "me", Workers: &workers, MaxAttempts: 15}))(s.t)
	if err := s.laptop.CreateTasks(ctx, protocol.JobTasksCreateInput{JobID: "j", Tasks: tasks}); err != nil {
		s.t.Fatal(err)
	}
}

// awaitCompleted waits for more progress, up to at least n tasks, and reports whether any are left.
func (s *storm) awaitCompleted(n int) bool {
	var job protocol.Job
	before := -1
	hosttest.Eventually(s.t, fmt.Sprint(n, " tasks to complete"), func() bool {
		for _, m := range s.machines {
			if !m.relay.running() { // as a service manager would; one that starts with no server exits
				m.relay.start()
			}
		}
		var err error
		if job, err = s.laptop.WaitJob(hosttest.Context(s.t), protocol.JobWaitInput{JobID: "j", WaitMs: new(int64)}); err != nil {
			return false
		} else if before < 0 {
			before = job.Counts.Completed
		}
		return job.Counts.Completed >= max(n, before+1) || job.Status != protocol.JobActive
	})
	return job.Status == protocol.JobActive
}

func (s *storm) anyBox() string { return fmt.Sprint("box", 2+s.rand.IntN(2)) }

func (s *storm) anyMachine() *machine {
	m := s.machines[[]string{"laptop", "box2", "box3"}[s.rand.IntN(3)]]
	hosttest.Eventually(s.t, "a host to live", func() bool {
		if !m.relay.running() {
			m.relay.start()
		}
		return m.host.Status().Endpoint != ""
	})
	return m
}

// last lets a fault last for a while.
func (s *storm) last(fault string) {
	s.faults[fault]++
	time.Sleep(time.Duration(s.rand.IntN(1000)) * time.Millisecond)
}

func (s *storm) cutLink() {
	box := s.anyBox()
	s.setLink(box, "down")
	if s.rand.IntN(2) == 0 { // so that all which the link holds is lost
		s.server.kill()
		s.server.start()
	}
	s.last("link cut")
	s.setLink(box, "up")
}

func (s *storm) killHost() {
	s.anyMachine().host.Kill()
	s.faults["host killed"]++
}

func (s *storm) killRelay() {
	s.anyMachine().relay.kill()
	s.last("relay killed")
}

func (s *storm) killMachine() {
	m := s.anyMachine()
	m.relay.kill()
	m.host.Kill()
	s.last("host and relay killed")
}

func (s *storm) killServer() {
	s.server.kill()
	s.last("server killed")
	s.server.start()
}

func (s *storm) deleteStore() {
	s.server.kill()
	if err := os.RemoveAll(s.store); err != nil {
		s.t.Fatal(err)
	}
	s.last("store deleted")
	s.server.start()
}

// giveUp is a person who won't wait for a machine.
func (s *storm) giveUp() {
	box := s.anyBox()
	s.setLink(box, "down")
	defer s.setLink(box, "up")
	s.laptop.awaitWorker(box+"/w1", "unreachable")
	s.faults["link cut until unreachable"]++
	if open, err := s.laptop.CurrentTask(hosttest.Context(s.t), box+"/w1"); err == nil {
		if _, err := s.laptop.AbandonTask(hosttest.Context(s.t), open.DispatchID); err != nil && !errors.Is(err, protocol.ErrOperationConflict) {
			s.t.Fatal(err)
		}
	}
}

func (s *storm) audit() {
	t := s.t
	job := hosttest.Must(s.laptop.QueryJob(hosttest.Context(t), "j"))(t)
	if job.Status != protocol.JobCompleted || job.Counts.Completed != taskCount {
		t.Fatalf("the job is %+v", job.Job)
	}
	// Once nothing is left to send, nothing more can start.
	for box, m := range s.machines {
		if m != s.laptop {
			s.laptop.awaitUnread(box+"/w1", 0)
			s.laptop.awaitUnread(box+"/w2", 0)
			m.awaitUnread("laptop/me", 0)
		}
	}

	// What really ran, against the coordinator's ledger.
	attempts, completions, abandoned := map[string]int{}, map[string]int{}, 0
	for _, d := range job.Dispatches {
		attempts[d.TaskID+" "+d.WorkerName]++
		if d.Abandoned {
			abandoned++
		}
		if d.Status == protocol.DispatchCompleted && d.Summary == d.WorkerName+"\n" {
			completions[d.TaskID]++
		} else if d.Status != protocol.DispatchFailed || !d.Abandoned && !strings.Contains(d.Summary, "the host ended") {
			t.Errorf("an attempt is %+v", d)
		}
	}
	runs := strings.Split(strings.TrimSpace(string(hosttest.Must(os.ReadFile(filepath.Join(s.dir, "runs")))(t))), "\n")
	for _, run := range runs {
		if attempts[run]--; attempts[run] < 0 {
			t.Errorf("%q ran more often than it was dispatched, or before what it depends on", run)
		}
	}
	for _, task := range job.Tasks {
		if _, err := os.Stat(filepath.Join(s.dir, task.TaskID)); err != nil || completions[task.TaskID] != 1 {
			t.Errorf("%s was completed %d times: %v", task.TaskID, completions[task.TaskID], err)
		}
	}

	// The coordinator hears of each attempt once.
	heard := map[string]bool{}
	for left := len(job.Dispatches); left > 0; left = len(job.Dispatches) - len(heard) {
		var ids []string
		for _, mail := range s.laptop.awaitUnread("me", left) {
			if heard[mail.DispatchID] {
				t.Fatalf("a second report: %+v", mail)
			}
			heard[mail.DispatchID], ids = true, append(ids, mail.MailID)
		}
		if err := s.laptop.AckMail(hosttest.Context(t), "me", ids...); err != nil {
			t.Fatal(err)
		}
	}
	for _, m := range s.machines {
		m.run("ledger", "verify")
	}
	if len(s.faults) != 7 || abandoned == 0 {
		t.Errorf("some kind of fault is missing")
	}
	t.Logf("%d tasks, %d attempts, %d runs, %d given up; faults: %v", taskCount, len(job.Dispatches), len(runs), abandoned, s.faults)
}
