// Package relay tests runtime-host-relay: real hosts, real relays and a real server.
package relay

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func relayBinary(t *testing.T) string { return hosttest.Build(t, "cmd/runtime-host-relay") }

// pathWithBinaries is a PATH that has both programs.
func pathWithBinaries(t *testing.T) string {
	return "PATH=" + filepath.Dir(hosttest.Binary(t)) + ":" + filepath.Dir(relayBinary(t)) + ":" + os.Getenv("PATH")
}

// process is a relay that can be killed and started again.
type process struct {
	t    *testing.T
	args []string
	via  []string
	log  string
	cmd  *exec.Cmd
	done chan struct{}
}

func newProcess(t *testing.T, args ...string) *process {
	p := &process{t: t, args: args, log: filepath.Join(hosttest.TempDir(t), "log")}
	t.Cleanup(func() {
		p.kill()
		if t.Failed() || strings.Contains(p.said(), "\ngoroutine ") {
			t.Errorf("%v said:\n%s", p.args, p.said())
		}
	})
	return p
}

func (p *process) start() {
	log := hosttest.Must(os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))(p.t)
	defer log.Close()
	args := slices.Concat(p.via, []string{relayBinary(p.t), "run"}, p.args)
	cmd, done := exec.Command(args[0], args[1:]...), make(chan struct{})
	cmd.Env = slices.DeleteFunc(append(os.Environ(), pathWithBinaries(p.t)), func(v string) bool { return strings.HasPrefix(v, "RUNTIME_HOST_") })
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.cmd, p.done = cmd, done
	go func() {
		_ = cmd.Wait()
		close(done)
	}()
}

func (p *process) running() bool {
	select {
	case <-p.done:
		return false
	default:
		return p.cmd != nil
	}
}

func (p *process) end(signal syscall.Signal) {
	if p.running() {
		_ = p.cmd.Process.Signal(signal)
		hosttest.Eventually(p.t, "a relay to end", func() bool { return !p.running() })
	}
}

func (p *process) kill() { p.end(syscall.SIGKILL) }

func (p *process) stop() {
	p.t.Helper()
	if p.end(syscall.SIGTERM); p.cmd.ProcessState.ExitCode() != 0 {
		p.t.Fatalf("after SIGTERM: %v", p.cmd.ProcessState)
	}
}

func (p *process) said() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

func (p *process) awaitSaid(text string) {
	p.t.Helper()
	hosttest.Eventually(p.t, "a relay to say "+text, func() bool { return strings.Contains(p.said(), text) })
}

// group is the credentials of laptop, box2 and box3, and how they reach their server.
type group struct {
	t      *testing.T
	keys   string
	reach  []string
	server *process
	store  string
}

func newKeys(t *testing.T) string {
	keys := filepath.Join(hosttest.TempDir(t), "the keys")
	if out, err := exec.Command(relayBinary(t), "credentials", keys, "laptop", "box2", "box3").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return keys
}

func (g *group) key(machine string) string { return filepath.Join(g.keys, machine+".pem") }

// newGroup has its server in a process of its own, on the same port after a restart.
func newGroup(t *testing.T) *group {
	g := &group{t: t, keys: newKeys(t), store: filepath.Join(hosttest.TempDir(t), "store")}
	g.server = newProcess(t, g.key("laptop"), "--store", g.store, "--listen", "127.0.0.1:0")
	g.server.start()
	address := g.server.address()
	g.server.args[len(g.server.args)-1], g.reach = address, []string{"--join", address}
	return g
}

func (p *process) address() string {
	var found []string
	hosttest.Eventually(p.t, "the server to listen", func() bool {
		found = regexp.MustCompile(`listening on (\S+)\n`).FindStringSubmatch(p.said())
		return found != nil
	})
	return found[1]
}

// machine is a host and its relay.
type machine struct {
	*client.Client
	t     *testing.T
	host  *hosttest.Host
	relay *process
}

func (g *group) machine(name string, via []string, args ...string) *machine {
	m := &machine{t: g.t, host: hosttest.New(g.t)}
	m.host.Via = via
	m.host.Start()
	m.Client = m.host.Client()
	m.relay = newProcess(g.t, slices.Concat([]string{g.key(name), "--root", m.host.Root, "--unreachable-after", "2s"}, g.reach, args)...)
	m.relay.via = via
	return m
}

// laptop coordinates, as the agent "me".
func (g *group) laptop(use string) *machine {
	m := g.machine("laptop", nil, "--use", use)
	m.create(protocol.SessionCreateInput{Name: "me", Backend: &protocol.Backend{Kind: protocol.BackendExternal}})
	m.relay.start()
	return m
}

// box offers a shell, "builder", whose $MACHINE is the box's name.
func (g *group) box(name string) *machine {
	m := g.machine(name, nil, "--offer", "builder", "--trust", "laptop")
	m.createWorker("builder", name)
	m.relay.start()
	return m
}

func (m *machine) create(in protocol.SessionCreateInput) protocol.Session {
	return hosttest.Must(m.CreateSession(hosttest.Context(m.t), in))(m.t)
}

func (m *machine) createWorker(name, machine string) {
	m.create(protocol.SessionCreateInput{Name: name, OnFailure: protocol.OnFailureContinue, Env: protocol.Env{"MACHINE": machine, "PATH": os.Getenv("PATH"), "HOST": m.host.Binary}})
}

// awaitWorker waits until a proxy exists and is unavailable for that reason, or for none.
func (m *machine) awaitWorker(name, unavailable string) {
	m.t.Helper()
	hosttest.Eventually(m.t, fmt.Sprintf("%s to be %q", name, unavailable), func() bool {
		snapshot, err := m.QuerySessionByName(hosttest.Context(m.t), name)
		return err == nil && snapshot.Session.Unavailable == unavailable
	})
}

// run runs a command of runtime-host that must succeed, and returns all that it printed.
func (m *machine) run(args ...string) string {
	m.t.Helper()
	out, err := m.host.Command(args...).CombinedOutput()
	if err != nil {
		m.t.Fatalf("%v: %v: %s", args, err, out)
	}
	return string(out)
}

// dispatch hands a new task, in a job of the same id, to a worker.
func (m *machine) dispatch(id, worker, spec string) {
	ctx := hosttest.Context(m.t)
	hosttest.Must(m.CreateJob(ctx, protocol.JobCreateInput{JobID: id, Coordinator: "me"}))(m.t)
	hosttest.Must(m.CreateTask(ctx, protocol.TaskCreateInput{TaskID: id, JobID: id, Spec: spec}))(m.t)
	hosttest.Must(m.DispatchTask(ctx, protocol.TaskDispatchInput{DispatchID: id, TaskID: id, Worker: worker}))(m.t)
}

// awaitReport returns a task's nth attempt, once that is settled.
func (m *machine) awaitReport(taskID string, n int) (d protocol.Dispatch) {
	m.t.Helper()
	hosttest.Eventually(m.t, fmt.Sprintf("the report on attempt %d at %s", n, taskID), func() bool {
		found, _ := m.QueryTask(hosttest.Context(m.t), taskID)
		if len(found.Dispatches) >= n {
			d = found.Dispatches[n-1]
		}
		return d.Status != "" && d.Status != protocol.DispatchOpen
	})
	return d
}

// awaitUnread waits until an agent has so many mails, and returns the first page.
func (m *machine) awaitUnread(agent string, n int) []protocol.Mail {
	m.t.Helper()
	var page protocol.MailCheckResult
	hosttest.Eventually(m.t, fmt.Sprintf("%s to have %d mails", agent, n), func() bool {
		var err error
		page, err = m.CheckMail(hosttest.Context(m.t), protocol.MailCheckInput{Agent: agent})
		return err == nil && page.Unread == n
	})
	return page.Messages
}

func (m *machine) turns(session string) []protocol.ListedTurn {
	snapshot := hosttest.Must(m.QuerySessionByName(hosttest.Context(m.t), session))(m.t)
	return hosttest.Must(m.ListTurns(hosttest.Context(m.t), protocol.TurnListInput{SessionID: snapshot.Session.SessionID}))(m.t).Turns
}

func (m *machine) awaitCancelledTurn() {
	m.t.Helper()
	hosttest.Eventually(m.t, "the remote turn to be cancelled", func() bool { return m.turns("builder")[0].Status == protocol.StatusCancelled })
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, got)
		}
	}
}
