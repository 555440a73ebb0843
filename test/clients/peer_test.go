package clients_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/transport"
)

const intruderVariable = "TEST_INTRUDER_ENDPOINT"

// As an intruder, the test binary says hello without the check that a client makes, and prints how much it hears.
func TestMain(m *testing.M) {
	endpoint := os.Getenv(intruderVariable)
	if endpoint == "" {
		os.Exit(m.Run())
	}
	conn, err := net.Dial("unix", endpoint)
	if err != nil {
		fmt.Print(err)
		return
	}
	body, _ := protocol.AppendFrame(nil, hello)
	_ = transport.WriteFrame(conn, body)
	heard, _ := conn.Read(make([]byte, 1))
	fmt.Print("heard ", heard, ", foreign ", errors.Is(transport.CheckPeer(conn.(*net.UnixConn)), transport.ErrForeignPeer))
}

func TestAnotherUserIsRefusedEvenIfTheModesLetThemIn(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	h, dir := hosttest.Start(t), hosttest.TempDir(t)
	intruder := filepath.Join(dir, "intruder")
	proctest.WriteFile(t, intruder, string(hosttest.Must(os.ReadFile(hosttest.Must(os.Executable())(t)))(t)), 0o755)
	open := func(paths ...string) {
		for _, path := range paths {
			if err := os.Chmod(path, 0o777); err != nil {
				t.Fatal(err)
			}
		}
	}
	try := func(uid uint32) string {
		cmd := exec.CommandContext(hosttest.Context(t), intruder)
		cmd.Dir, cmd.Env = dir, []string{intruderVariable + "=" + h.Info.Endpoint}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
		return string(hosttest.Must(cmd.Output())(t))
	}
	const nobody = 65534
	open(dir, intruder, filepath.Dir(h.Root))
	if said := try(nobody); !strings.Contains(said, "permission denied") {
		t.Errorf("with the modes as the host set them: %s", said)
	}
	open(h.Root, h.Info.Endpoint)
	shelltest.Equal(t, "another user", try(nobody), "heard 0, foreign true")
	shelltest.Equal(t, "the root's user", try(0), "heard 1, foreign false")
}
