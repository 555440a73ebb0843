package machines_test

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
)

// recipe returns the manual's block in a language, and a home where the program is installed as it says.
func recipe(t *testing.T, h *hosttest.Host, language string) (text, home string) {
	_, rest, _ := strings.Cut(string(hosttest.Must(os.ReadFile("../../docs/reference/install.md"))(t)), "```"+language+"\n")
	text, _, _ = strings.Cut(rest, "```")
	home = hosttest.TempDir(t)
	said(t, exec.Command("mkdir", "-p", home+"/.local/bin", home+"/Library/Logs"))
	said(t, exec.Command("ln", "-s", h.Binary, home+"/.local/bin/runtime-host"))
	h.Env = []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + home}
	return text, home
}

func withEnvOf(t *testing.T, h *hosttest.Host, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(hosttest.Context(t), args[0], args[1:]...)
	cmd.Env = h.Command().Env
	return cmd
}

func TestTheLaunchdJobServesUnlessAnotherHostDoes(t *testing.T) {
	h := hosttest.New(t)
	text, _ := recipe(t, h, "xml")
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	if err := xml.Unmarshal([]byte(text), &plist); err != nil {
		t.Fatal(err)
	}
	for _, end := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		job := withEnvOf(t, h, plist.Arguments...)
		if err := job.Start(); err != nil {
			t.Fatal(err)
		}
		hosttest.Eventually(t, "the job to be the host", func() bool {
			status := h.Status()
			return status.Live && status.Host != nil && status.Host.PID == job.Process.Pid
		})
		said(t, withEnvOf(t, h, plist.Arguments...))
		_ = job.Process.Signal(end)
		shelltest.Equal(t, "that launchd starts it again", job.Wait() != nil, end == syscall.SIGKILL)
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("this machine has no systemd")
	}
	h := hosttest.New(t)
	text, home := recipe(t, h, "ini")
	unit := filepath.Join(home, "runtime-host.service")
	proctest.WriteFile(t, unit, text, 0o644)
	// It only warns of a setting that it doesn't know.
	if out := said(t, withEnvOf(t, h, "systemd-analyze", "--user", "verify", unit)); strings.Contains(out, "runtime-host.service") {
		t.Error(out)
	}
}

func TestTheUnitShutsDownOnlyAfterAStopThatTimedOut(t *testing.T) {
	h := hosttest.Start(t)
	text, home := recipe(t, h, "ini")
	_, line, _ := strings.Cut(text, "\nExecStopPost=")
	line, _, _ = strings.Cut(line, "\n")
	line = strings.NewReplacer("$$", "$", "%h", home).Replace(line)
	for _, result := range []string{"success", "signal", "exit-code", "oom-kill", "timeout"} {
		said(t, withEnvOf(t, h, "env", "SERVICE_RESULT="+result, "/bin/sh", "-c", line))
		shelltest.Equal(t, "that work goes on after "+result, h.Status().Live, result != "timeout")
	}
}
