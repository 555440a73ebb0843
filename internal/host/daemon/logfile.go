package daemon

import (
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// logBytes is the size at which host.log becomes host.log.1.
const logBytes = 1 << 20

// logOutput is where a host logs: stderr, which for a detached host is a file
// in the root, so that a panic lands there too. A failed write is no reason to stop.
type logOutput struct {
	path string // empty in the foreground

	mu       sync.Mutex
	early    []byte // logged before detach
	detached bool
	fenced   bool
	size     int64
}

func newLogOutput(root string, opts Options) *logOutput {
	if !opts.Detached {
		return &logOutput{}
	}
	return &logOutput{path: filepath.Join(root, "host.log")}
}

func (o *logOutput) Write(line []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.path != "" && !o.detached {
		if len(o.early) < logBytes {
			o.early = append(o.early, line...)
		}
		return len(line), nil
	}
	o.write(line)
	return len(line), nil
}

func (o *logOutput) write(line []byte) {
	if o.path != "" && o.size+int64(len(line)) > logBytes && !o.fenced {
		_ = os.Rename(o.path, o.path+".1")
		o.reopen()
	}
	n, _ := os.Stderr.Write(line)
	o.size += int64(n)
}

// detach lets go of the pipe on which the starter waits for the ready line.
func (o *logOutput) detach() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.path == "" {
		return
	}
	redirect(os.DevNull, unix.Stdout)
	redirect(os.DevNull, unix.Stderr)
	o.reopen()
	o.write(o.early)
	o.detached, o.early = true, nil
}

// fence keeps the log from touching the root's path again.
func (o *logOutput) fence() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.fenced = true
}

func (o *logOutput) reopen() { o.size = redirect(o.path, unix.Stderr) }

// redirect makes a descriptor append to a file, if it can, and returns the file's size.
func redirect(path string, fd int) int64 {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || unix.Dup2(int(file.Fd()), fd) != nil {
		return 0
	}
	return info.Size()
}
