//go:build ssh

// Package ssh tests the clients through OpenSSH. Run it with `make test-ssh`.
package ssh

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
)

// server is an sshd on loopback, with keys and configuration of its own. The
// test accepts the connections and hands each to `sshd -i`, so it can cut them.
type server struct {
	config string // for ssh -F; it knows the hosts "box" and "wrong-key"

	mu         sync.Mutex
	links      []*net.TCPConn
	down       bool
	turnedAway int
}

func startServer(t *testing.T) *server {
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		if sshd, err = exec.LookPath("/usr/sbin/sshd"); err != nil {
			t.Fatal("sshd is missing; install OpenSSH's server (openssh-server on Debian)")
		}
	}
	dir := hosttest.TempDir(t)
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for _, key := range []string{"host", "box", "wrong-key"} {
		hosttest.Must(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)).Output())(t)
	}
	listener := hosttest.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))(t)
	write("known_hosts", "box "+string(hosttest.Must(os.ReadFile(filepath.Join(dir, "host.pub")))(t)))
	s := &server{config: write("ssh_config", fmt.Sprintf(`HostName 127.0.0.1
Port %d
HostKeyAlias box
UserKnownHostsFile %[2]s/known_hosts
GlobalKnownHostsFile /dev/null
IdentityFile %[2]s/%%n
IdentitiesOnly yes
IdentityAgent none
BatchMode yes
`, listener.Addr().(*net.TCPAddr).Port, dir))}
	config := write("sshd_config", fmt.Sprintf(`HostKey %[1]s/host
AuthorizedKeysFile %[1]s/box.pub
AuthenticationMethods publickey
StrictModes no
PermitUserRC no
UsePAM no
SetEnv HOME=%[1]s "GORACE=%[2]s"
`, dir, os.Getenv("GORACE")))
	log := filepath.Join(dir, "log")

	var running sync.WaitGroup
	running.Go(func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			if cmd := exec.Command(sshd, "-i", "-f", config, "-E", log); s.admit(conn, cmd) {
				running.Go(func() { _ = cmd.Wait(); cut(conn) })
			}
		}
	})
	t.Cleanup(func() {
		listener.Close()
		s.setDown(true)
		running.Wait()
		if said, _ := os.ReadFile(log); t.Failed() {
			t.Logf("sshd's log:\n%s", said)
		}
	})
	return s
}

func (s *server) admit(conn *net.TCPConn, sshd *exec.Cmd) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if socket, err := conn.File(); err == nil {
		defer socket.Close()
		if sshd.Stdin, sshd.Stdout = socket, socket; !s.down && sshd.Start() == nil {
			s.links = append(s.links, conn)
			return true
		}
	}
	s.turnedAway++
	conn.Close()
	return false
}

func cut(conn *net.TCPConn) {
	_ = conn.CloseWrite()
	_ = conn.CloseRead()
	conn.Close()
}

func (s *server) setDown(down bool) (turnedAway int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down = down; down {
		for _, conn := range s.links {
			cut(conn)
		}
		s.links = nil
	}
	return s.turnedAway
}

// outage cuts every link, and lasts until a client has tried again and failed.
func (s *server) outage(t *testing.T) {
	before := s.setDown(true)
	hosttest.Eventually(t, "a client to try again", func() bool { return s.setDown(true) > before })
	s.setDown(false)
}
