//go:build realagents && linux

// Package agents drives real coding agents through the host: `make test-agents`.
//
// The tests run in a network namespace that has only loopback, so an agent
// reaches the mock model and nothing else, whatever its defaults.
package agents

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const isolatedVariable = "REAL_AGENTS_ISOLATED"

// leaveTheNetwork returns only in a copy of this process that has its own namespace.
func leaveTheNetwork() {
	isolate := runAgainIsolated
	if os.Getenv(isolatedVariable) != "" {
		isolate = raiseOnlyLoopback
	}
	if err := isolate(); err != nil {
		fmt.Fprintln(os.Stderr, "real agents run only in a network namespace of their own:", err)
		os.Exit(1)
	}
}

func runAgainIsolated() error {
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Args[0] = os.Args[0]
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	runtime.LockOSThread() // Pdeathsig follows the thread
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%w; run the tests as root, or where user namespaces are allowed", err)
	}
	if cmd.Wait() != nil {
		os.Exit(1)
	}
	os.Exit(0)
	return nil
}

// raiseOnlyLoopback trusts what it sees, not the variable: in a new namespace every interface is down.
func raiseOnlyLoopback() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, found := range interfaces {
		if found.Flags&net.FlagUp != 0 {
			return fmt.Errorf("%s is up, so this is no new namespace; unset %s", found.Name, isolatedVariable)
		}
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	request, nameErr := unix.NewIfreq("lo")
	if err := errors.Join(err, nameErr); err != nil {
		return err
	}
	defer unix.Close(fd)
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

type process struct {
	pid      int
	program  string
	command  string
	rss, pss int // KiB
}

// processes lists all else that lives in the namespace, which is all that the
// tests have started, whoever its parent now is.
func processes() (found []process) {
	own, _ := os.Readlink("/proc/self/ns/net")
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		if namespace, err := os.Readlink(dir + "/ns/net"); err != nil || namespace != own || pid == os.Getpid() {
			continue
		}
		command, _ := os.ReadFile(dir + "/cmdline")
		p := process{pid: pid, command: strings.ReplaceAll(string(command), "\x00", " ")}
		p.program, _ = os.Readlink(dir + "/exe")
		memory, _ := os.ReadFile(dir + "/smaps_rollup")
		for line := range strings.Lines(string(memory)) {
			_, _ = fmt.Sscanf(line, "Rss: %d", &p.rss)
			_, _ = fmt.Sscanf(line, "Pss: %d", &p.pss)
		}
		found = append(found, p)
	}
	return found
}

func total(list []process) string {
	var rss, pss int
	for _, p := range list {
		rss, pss = rss+p.rss, pss+p.pss
	}
	return fmt.Sprintf("RSS %d MiB and PSS %d MiB in %d process(es)", rss>>10, pss>>10, len(list))
}
