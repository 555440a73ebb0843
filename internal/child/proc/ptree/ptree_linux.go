package ptree

import (
	"strconv"
	"syscall"
)

// Adopts is true where [Adopt] works, so that a process without children has no descendants.
const Adopts = true

const (
	prSetChildSubreaper = 36
	sysPidfdSendSignal  = 424
)

// Adopt makes this process the new parent of any descendant that loses its own.
func Adopt() error {
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0); errno != 0 {
		return errno
	}
	return nil
}

// Family is the processes under one keeper.
type Family struct{ keeper int }

// NewFamily follows a keeper. Linux has no use for a mark.
func NewFamily(keeper int, _ string) *Family { return &Family{keeper} }

// Marked returns the environment for the keeper's child.
func (*Family) Marked(env []string) []string { return env }

// Follow does nothing on Linux, where no descendant leaves a keeper.
func (*Family) Follow() {}

// Members lists the descendants of a living keeper.
func (f *Family) Members() []Process {
	childrenOf := childLister()
	return withDescendants(childrenOf(f.keeper), childrenOf)
}

// Orphans lists what a dead keeper, not yet reaped, has left to its parent, the
// caller: those of the caller's children that are no older than the keeper, in
// another session and not spared, with their descendants.
func (f *Family) Orphans(spared func(pid int) bool) []Process {
	self, ok := lookUp(syscall.Getpid())
	keeper, found := lookUp(f.keeper)
	if !ok || !found {
		return nil
	}
	childrenOf := childLister()
	var roots []Process
	for _, p := range childrenOf(self.Pid) {
		if p.Session != self.Session && p.Start >= keeper.Start && !spared(p.Pid) {
			roots = append(roots, p)
		}
	}
	return withDescendants(roots, childrenOf)
}

// Signal signals the process, and never another that has taken its pid.
func (p Process) Signal(sig syscall.Signal) error {
	// An open /proc directory stays bound to one process, and serves as a pidfd.
	dir, err := syscall.Open(procDir(p.Pid), syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return syscall.ESRCH
	}
	defer syscall.Close(dir)
	if now, ok := lookUp(p.Pid); !ok || now.ID != p.ID {
		return syscall.ESRCH
	}
	switch _, _, errno := syscall.RawSyscall6(sysPidfdSendSignal, uintptr(dir), uintptr(sig), 0, 0, 0, 0); errno {
	case 0:
		return nil
	case syscall.ESRCH:
		return errno
	default: // a kernel before 5.1, or a sandbox that refuses the call
		return syscall.Kill(p.Pid, sig)
	}
}

// childLister uses the kernel's lists of children if it keeps them, since
// their cost doesn't grow with the number of processes on the machine.
func childLister() func(pid int) []Process {
	if syscall.Access("/proc/thread-self/children", syscall.F_OK) == nil {
		return listedChildren
	}
	return scannedChildren()
}

func listedChildren(pid int) (children []Process) {
	tasks := procDir(pid) + "/task/"
	for _, task := range Numbers(tasks) {
		for list := readFile(tasks+strconv.Itoa(task)+"/children", nil); len(list) > 0; {
			var word []byte
			word, list = nextWord(list)
			if child, ok := lookUp(int(number(word))); ok && child.Parent == pid {
				children = append(children, child)
			}
		}
	}
	return children
}

func scannedChildren() func(pid int) []Process {
	var table []Process
	for _, pid := range Numbers("/proc") {
		if p, ok := lookUp(pid); ok {
			table = append(table, p)
		}
	}
	return byParent(table)
}

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

func lookUp(pid int) (Process, bool) {
	var buf [1024]byte
	return parseStat(pid, readFile(procDir(pid)+"/stat", buf[:0]))
}

// parseStat reads "pid (name) state ppid pgrp session …", as proc_pid_stat(5)
// numbers it. The name may hold spaces and parentheses.
func parseStat(pid int, stat []byte) (Process, bool) {
	end := len(stat) - 2
	for end >= 0 && stat[end] != ')' {
		end--
	}
	if end < 0 {
		return Process{}, false
	}
	p := Process{ID: ID{Pid: pid}}
	for field, rest := 3, stat[end+2:]; len(rest) > 0; field++ {
		var word []byte
		switch word, rest = nextWord(rest); field {
		case 3:
			p.Zombie = string(word) == "Z" || string(word) == "X"
		case 4:
			p.Parent = int(number(word))
		case 5:
			p.Group = int(number(word))
		case 6:
			p.Session = int(number(word))
		case 20:
			p.Zombie = p.Zombie && number(word) <= 1 // else only its first thread has ended
		case 22:
			p.Start = number(word)
		case 33:
			p.Interactive = isInteractive(p, stat[:end], number(word))
			return p, true
		}
	}
	return Process{}, false
}

func nextWord(text []byte) (word, rest []byte) {
	for i, c := range text {
		if c == ' ' {
			return text[:i], text[i+1:]
		}
	}
	return text, nil
}

// readFile appends a file to buf, or as much of it as can be read.
func readFile(path string, buf []byte) []byte {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return buf
	}
	defer syscall.Close(fd)
	for {
		if len(buf) == cap(buf) {
			buf = append(buf, make([]byte, 256)...)[:len(buf)]
		}
		n, err := syscall.Read(fd, buf[len(buf):cap(buf)])
		if err != nil || n == 0 {
			return buf
		}
		buf = buf[:len(buf)+n]
	}
}
