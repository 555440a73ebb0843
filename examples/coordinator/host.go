package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os/exec"
	"syscall"
)

// host is a runtime host that this program runs itself, so that it may kill it.
type host struct {
	binary, root string
	serve        *exec.Cmd
}

func (h *host) start() error {
	var said bytes.Buffer
	serve := exec.Command(h.binary, "serve", "--root", h.root)
	serve.Stderr = &said
	ready, err := serve.StdoutPipe()
	if err == nil {
		err = serve.Start()
	}
	if err != nil {
		return fmt.Errorf("%w; install runtime-host, or give its path with -binary", err)
	}
	if _, err := bufio.NewReader(ready).ReadString('\n'); err != nil {
		return fmt.Errorf("the host did not start (%w): %s", serve.Wait(), &said)
	}
	h.serve = serve
	return nil
}

// crash kills the host, and starts the next on the same root.
func (h *host) crash() error {
	fmt.Printf("SIGKILL to the host, pid %d\n", h.serve.Process.Pid)
	if err := h.serve.Process.Kill(); err != nil {
		return err
	}
	_ = h.serve.Wait()
	return h.start()
}

func (h *host) stop() {
	_ = h.serve.Process.Signal(syscall.SIGTERM)
	_ = h.serve.Wait()
}
