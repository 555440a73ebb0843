package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// commandLink is a link over a program's stdin and stdout.
type commandLink struct {
	in, out *os.File
	stop    context.CancelFunc
	exited  chan struct{}
	failure error // set before exited is closed
}

// commandError is a command's failure, in its own words.
type commandError struct {
	program string
	exit    error
	stderr  string
}

func (e *commandError) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("%s failed (%v)", e.program, e.exit)
	}
	return fmt.Sprintf("%s failed (%v): %s", e.program, e.exit, e.stderr)
}

func startCommand(argv []string) (link, error) {
	stdin, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	out, stdout, err := os.Pipe()
	if err != nil {
		in.Close()
		return nil, err
	}
	defer stdout.Close()

	ctx, stop := context.WithCancel(context.Background())
	l := &commandLink{in: in, out: out, stop: stop, exited: make(chan struct{})}
	var stderr tail
	// It stays in the caller's process group, where ssh can ask for a password.
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 250 * time.Millisecond // a shared ssh connection keeps stderr open
	if err := cmd.Start(); err != nil {
		close(l.exited)
		l.Close()
		return nil, fmt.Errorf("%w: %w", ErrDisconnected, err)
	}
	go func() {
		if exit, failed := errors.AsType[*exec.ExitError](cmd.Wait()); failed {
			l.failure = &commandError{argv[0], exit, stderr.String()}
		}
		close(l.exited)
	}()
	return l, nil
}

// Read ends with the command's failure, if it had one, in place of io.EOF.
func (l *commandLink) Read(p []byte) (int, error) {
	n, err := l.out.Read(p)
	if errors.Is(err, io.EOF) {
		select {
		case <-l.exited:
			if l.failure != nil {
				err = l.failure
			}
		case <-time.After(2 * time.Second):
		}
	}
	return n, err
}

func (l *commandLink) Write(p []byte) (int, error) { return l.in.Write(p) }

func (l *commandLink) SetWriteDeadline(t time.Time) error { return l.in.SetWriteDeadline(t) }

func (l *commandLink) Close() error {
	l.in.Close()
	l.out.Close()
	l.stop()
	<-l.exited
	return nil
}
