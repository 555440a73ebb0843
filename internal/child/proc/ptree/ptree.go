// Package ptree finds and signals the processes that descend from a keeper.
//
// Keepers use it before most of the binary has initialised, so on Linux it
// imports nothing that needs package os.
package ptree

import "syscall"

// Process is one row of the process table.
type Process struct {
	ID
	Parent, Group, Session int
	// Zombie is true of a process that has ended and waits to be reaped.
	Zombie bool
	// Interactive is true of a shell with job control, which takes no notice of SIGTERM.
	Interactive bool
}

// isInteractive knows such a shell by the end of its name, and by the signals that it must ignore to hand its terminal to a job.
func isInteractive(p Process, name []byte, ignored uint64) bool {
	const jobControl = 1<<(syscall.SIGTSTP-1) | 1<<(syscall.SIGTTOU-1)
	return p.Group == p.Pid && ignored&jobControl == jobControl && len(name) >= 2 && string(name[len(name)-2:]) == "sh"
}

// ID names a process for good: a pid may be used again, but not with the same start.
type ID struct {
	Pid   int
	Start uint64
}

// KillAll sends SIGKILL to each process, and counts the living ones that will
// die of it and those that belong to another user, which will not.
func KillAll(all []Process) (dying, immune int) {
	for _, p := range all {
		// A zombie is signalled too: it may lead threads that still run.
		switch err := p.Signal(syscall.SIGKILL); {
		case p.Zombie:
		case err == syscall.EPERM: //nolint:errorlint // a bare errno
			immune++
		default:
			dying++
		}
	}
	return dying, immune
}

// withDescendants returns roots and all that descend from them, parents first.
func withDescendants(roots []Process, childrenOf func(pid int) []Process) []Process {
	seen := make(map[int]bool, len(roots))
	for _, p := range roots {
		seen[p.Pid] = true
	}
	all := roots
	for i := 0; i < len(all); i++ {
		for _, child := range childrenOf(all[i].Pid) {
			if !seen[child.Pid] && child.Start >= all[i].Start {
				seen[child.Pid] = true
				all = append(all, child)
			}
		}
	}
	return all
}

// byParent indexes a table.
func byParent(table []Process) func(pid int) []Process {
	children := make(map[int][]Process)
	for _, p := range table {
		children[p.Parent] = append(children[p.Parent], p)
	}
	return func(pid int) []Process { return children[pid] }
}

// Numbers lists the entries of a directory whose names are numbers.
func Numbers(dir string) []int {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	var numbers []int
	buf := make([]byte, 4096)
	for {
		n, err := syscall.ReadDirent(fd, buf)
		if err != nil || n <= 0 {
			return numbers
		}
		_, _, names := syscall.ParseDirent(buf[:n], -1, nil)
		for _, name := range names {
			if '0' <= name[0] && name[0] <= '9' {
				numbers = append(numbers, int(number([]byte(name))))
			}
		}
	}
}

func number(digits []byte) (n uint64) {
	for _, c := range digits {
		n = n*10 + uint64(c-'0')
	}
	return n
}
