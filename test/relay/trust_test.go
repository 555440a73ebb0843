package relay

import (
	"crypto/tls"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func (m *machine) restartRelay(old, replacement string) {
	m.relay.stop()
	m.relay.args[slices.Index(m.relay.args, old)] = replacement
	m.relay.start()
}

func TestOnlyTrustedMachinesReachOnlyOfferedSessions(t *testing.T) {
	t.Parallel()
	g := newGroup(t)
	box, laptop := g.box("box2"), g.laptop("box2")
	box.createWorker("other", "box2")
	laptop.awaitWorker("box2/builder", "")
	if sessions := laptop.run("session", "list"); strings.Contains(sessions, "other") {
		t.Errorf("the coordinator sees:\n%s", sessions)
	}

	box.restartRelay("laptop", "box3")
	laptop.awaitWorker("box2/builder", "not offered")
	laptop.relay.awaitSaid("start its relay with --offer SESSION --trust laptop")
	laptop.dispatch("a", "box2/builder", "true")
	box.relay.awaitSaid("dropped a message of laptop")
	box.relay.awaitSaid("add --trust laptop")

	// To use a machine's workers is not to trust it.
	box.relay.args = append(box.relay.args, "--use", "laptop")
	box.restartRelay("box3", "box3")
	box.relay.awaitSaid("a task of laptop waits")

	box.relay.args[slices.Index(box.relay.args, "builder")] = "other"
	box.restartRelay("box3", "laptop")
	wantText(t, laptop.awaitReport("a", 1).Summary, "not run: box2 does not offer builder")
	if turns := box.turns("builder"); len(turns) > 0 {
		t.Errorf("the worker ran %+v", turns)
	}
}

func TestAnotherRootUnderTheSameNameGetsNoneOfItsTasks(t *testing.T) {
	t.Parallel()
	g := newGroup(t)
	old, laptop := g.box("box2"), g.laptop("box2")
	laptop.awaitWorker("box2/builder", "")
	old.relay.stop()
	laptop.dispatch("a", "box2/builder", "true")
	box := g.box("box2")
	laptop.awaitWorker("box2/builder", "on another root")
	box.relay.awaitSaid("for another root")
	laptop.relay.awaitSaid("session remove box2/builder")
	laptop.run("session", "remove", "box2/builder")
	laptop.awaitWorker("box2/builder", "")
	laptop.dispatch("b", "box2/builder", "true")
	laptop.awaitReport("b", 1)
	if d := laptop.awaitReport("a", 1); d.Status != protocol.DispatchFailed || len(box.turns("builder")) != 1 {
		t.Errorf("the old root's attempt is %+v, and the new one has run %+v", d, box.turns("builder"))
	}
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	g, strangers, dir := newGroup(t), newKeys(t), hosttest.TempDir(t)
	address, own, root := g.reach[1], ownServer(t, true).Addr().String(), hosttest.New(t).Root
	laptop := g.laptop("box3")
	laptop.relay.awaitSaid("box3 has not answered")
	// A port that is ours, and where nothing listens.
	held := hosttest.Must(net.Dial("tcp", own))(t)
	defer held.Close()
	broken := filepath.Join(dir, "broken.pem")
	_ = os.WriteFile(broken, hosttest.Must(os.ReadFile(g.key("box2")))(t)[:300], 0o600)
	box2 := func(args ...string) []string {
		return slices.Concat([]string{"run", g.key("box2"), "--root", root, "--use", "laptop"}, args)
	}
	for want, args := range map[string][]string{
		"were not made in the same directory":            {"run", filepath.Join(strangers, "box2.pem"), "--join", address, "--use", "laptop"},
		"check the address, and that the relay there":    box2("--join", held.LocalAddr().String()),
		"that is no relay's server":                      box2("--join", own),
		"if that is a relay's server, use --join":        box2("--nats", "tls://"+address),
		"give its user and password":                     box2("--nats", "nats://user:wrong@"+own),
		"the server needs JetStream":                     box2("--nats", "nats://user:secret@"+ownServer(t, false).Addr().String()),
		"for a NATS server's URL, use --nats":            box2("--join", "nats://"+own),
		"box2 is not the machine that embeds the server": box2("--store", dir),
		`no session named "bilder"`:                      box2("--join", address, "--offer", "bilder", "--trust", "laptop"),
		"--offer needs --trust":                          box2("--join", address, "--offer", "builder"),
		"choose another address with --listen":           {"run", g.key("laptop"), "--listen", address, "--store", dir},
		"another relay is running with":                  {"run", g.key("laptop"), "--listen", "127.0.0.1:0", "--store", g.store},
		"another relay is running on":                    {"run", g.key("laptop"), "--join", address, "--root", laptop.host.Root, "--use", "box2"},
		"check that file's path":                         box2("--nats", "nats://"+own, "--nats-ca", filepath.Join(dir, "missing")),
		"bring that back to add a machine":               {"credentials", dir, "box4"},
		"copy the whole file":                            {"run", broken},
		"is the group's authority":                       {"run", g.key("authority")},
		"box2.pem exists":                                {"credentials", g.keys, "box4", "box2"},
		"can't be a machine's name":                      {"credentials", g.keys, "../box"},
	} {
		out, err := exec.CommandContext(hosttest.Context(t), relayBinary(t), args...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "wrong@") {
			t.Errorf("want %q, got %v: %s", want, err, out)
		}
	}
	if _, err := tls.LoadX509KeyPair(g.key("box4"), g.key("box4")); !os.IsNotExist(err) {
		t.Errorf("a refused command made credentials: %v", err)
	}
}
