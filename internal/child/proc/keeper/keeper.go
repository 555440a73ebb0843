// Package keeper is the process that stands between the host and a child.
//
// A binary that imports it becomes a keeper when [Variable] is set, from this
// package's init, and never reaches main. Go initialises packages in the order
// of their paths as their imports allow, so by importing nothing that needs
// package os, a keeper on Linux runs before the libraries that cost time and memory.
//
// The main thread takes a request, starts the child, reaps until no descendant
// is left, and reports. A second thread sleeps on the pipe of orders, and has no
// part in a run that ends by itself. Requests, orders and reports are raw memory,
// since they pass only between a keeper and the host that started it.
//
// A child that is to outlive that host, or has a terminal, gets a third thread,
// the [spooler]. Its keeper speaks the protocol of package wire, and ends with it.
package keeper

import (
	"sync"
	"syscall"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/proc/ptree"
)

func init() {
	mark, _ := syscall.Getenv(Variable)
	if mark == "" {
		return
	}
	if _, err := syscall.GetsockoptInt(SocketFD, syscall.SOL_SOCKET, syscall.SO_TYPE); err != nil {
		return // no host started this process
	}
	if ptree.Adopt() != nil {
		syscall.Exit(1)
	}
	prepare()
	closeInherited()
	k := &keeper{family: ptree.NewFamily(syscall.Getpid(), mark)}
	k.family.Follow()
	go k.obey()
	k.serve()
	syscall.Exit(0)
}

type keeper struct {
	// mu is held to start, reap or signal. So a child's pid is still its own
	// when it is signalled, and no signal meant for one run reaches the next.
	mu      sync.Mutex
	family  *ptree.Family
	current *run // nil between runs
	// These came before their request.
	earlyEnd, earlyPause Order
	// spooler, once set, gets the reports.
	spooler *spooler
}

// run is one child and its descendants.
type run struct {
	number uint64
	child  int // 0 once reaped
	status syscall.WaitStatus
	// terminal is true if the child runs on one.
	terminal bool
	// spooled is true if its end went to a spooler.
	spooled bool
	// killAt is when SIGKILL is due, and wake is set, once the run is being ended.
	killAt time.Time
	wake   chan struct{}
	hungUp map[ptree.ID]bool // the shells that have had SIGHUP
}

// closeInherited drops what the host itself inherited, and keeps the rest from children.
func closeInherited() {
	for fd := SocketFD; fd <= LockFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	for _, fd := range ptree.Numbers(descriptorDir) {
		if fd > LockFD && !closesOnExec(fd) { // the runtime's own do
			syscall.Close(fd)
		}
	}
}

func (k *keeper) serve() {
	requests := new(receiver)
	for {
		j, ok := requests.next()
		if !ok {
			return
		}
		r, errno := k.start(j)
		if r == nil || j.Cols == 0 { // a terminal stays open, so that a child may close it and open /dev/tty
			closeAll(j.files)
		}
		if r == nil {
			closeAll(j.spoolFiles[:])
			report(Failed, uint32(errno))
			continue
		}
		for k.reap(r, j.Grace) {
		}
		if r.spooled {
			select {} // the spooler ends the process
		}
	}
}

func closeAll(files []int) {
	for _, fd := range files {
		if fd >= 0 {
			syscall.Close(fd)
		}
	}
}

// tell reports how a run goes, to the host or else the spooler. The caller holds mu.
func (k *keeper) tell(r *run, kind ReportKind) {
	if r.spooled = k.spooler != nil; r.spooled {
		k.spooler.hear(kind, r.status)
	} else {
		report(kind, uint32(r.status))
	}
}

func (k *keeper) start(j job) (*run, syscall.Errno) {
	if len(j.files) < 2 {
		return nil, syscall.EMFILE
	}
	for _, fd := range j.files {
		syscall.CloseOnExec(fd)
	}
	files := []uintptr{0, uintptr(j.files[0]), uintptr(j.files[1])} // a keeper's stdin is /dev/null
	if len(j.files) > 2 {
		files[0] = uintptr(j.files[2])
	}
	if j.Merge {
		files[2] = files[1]
	}
	if j.Umask >= 0 {
		defer syscall.Umask(syscall.Umask(int(j.Umask)))
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	attr := childAttr()
	if j.Cols > 0 {
		attr.Setpgid, attr.Setsid, attr.Setctty, files[0] = false, true, true, files[1]
	}
	var s *spooler
	if j.Files != 0 {
		s = &spooler{keeper: k}
		if err := s.open(j); err != nil {
			return nil, errnoOf(err)
		}
	}
	pid, err := syscall.ForkExec(j.program, j.args, &syscall.ProcAttr{Dir: j.dir, Env: k.family.Marked(j.env), Files: files, Sys: attr})
	if err != nil {
		if s != nil {
			s.abort()
		}
		return nil, errnoOf(err)
	}
	if k.current = (&run{number: j.Run, child: pid, terminal: j.Cols > 0}); j.Confirm {
		report(Started, uint32(pid))
	}
	if k.earlyEnd.Run == j.Run {
		k.end(k.earlyEnd.Grace)
	}
	if s != nil {
		k.spooler = s
		go s.serve(j, pid)
	} else if k.earlyPause.Run == j.Run {
		k.pause()
	}
	return k.current, 0
}

// reap waits for a process to end, and reports whether any remain.
func (k *keeper) reap(r *run, grace time.Duration) bool {
	awaitExit(r.child)
	k.mu.Lock()
	defer k.mu.Unlock()
	exited, remain := false, true
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			remain = errnoOf(err) != syscall.ECHILD || !ptree.Adopts && len(k.family.Members()) > 0
			break
		}
		if pid == r.child {
			r.child, r.status, exited = 0, status, true
		}
	}
	switch {
	case !remain:
		k.current = nil
		r.nudge()
		k.tell(r, Gone)
	case exited:
		k.tell(r, Exited)
		if r.wake == nil { // else the order's grace stands
			k.end(grace)
		}
	}
	return remain
}

// obey carries out orders until the host dies, and then kills all at once, unless a spooler has taken over.
func (k *keeper) obey() {
	var order Order
	for readFull(OrdersFD, Bytes(&order)) {
		k.mu.Lock()
		switch on := k.current != nil && k.current.number == order.Run; {
		case on && order.Pause:
			k.pause()
		case on:
			k.end(order.Grace)
		case order.Pause:
			k.earlyPause = order
		default:
			k.earlyEnd = order
		}
		k.mu.Unlock()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.spooler != nil:
	case k.current == nil:
		syscall.Exit(0)
	default:
		k.end(0)
	}
}

// pause readies a running child for a handover. If the host dies first, all is killed as usual. The caller holds mu.
func (k *keeper) pause() {
	s, r := &spooler{keeper: k}, k.current
	if k.spooler = s; r.child == 0 {
		s.hear(Exited, r.status)
	}
	report(Paused, 0)
	go func(child int) {
		j, ok := new(receiver).next()
		k.mu.Lock()
		if ok && s.open(j) == nil {
			k.mu.Unlock()
			s.serve(j, child)
		}
		defer k.mu.Unlock()
		if k.spooler = nil; k.current == nil {
			syscall.Exit(0)
		}
		_ = syscall.Shutdown(SocketFD, syscall.SHUT_RDWR)
		k.end(0)
	}(r.child)
}
