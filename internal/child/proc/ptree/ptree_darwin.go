package ptree

import (
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Adopts is false: on macOS an orphan always goes to launchd.
const Adopts = false

const (
	stateZombie = 5 // SZOMB in sys/proc.h
	launchd     = 1
)

// Adopt does nothing on macOS.
func Adopt() error { return nil }

// Family is the processes under one keeper. Since parentage is lost with a
// parent, a process also belongs if it is in the keeper's session, was seen to
// belong before, or is an orphan with the family's mark in its environment.
type Family struct {
	keeper int
	mark   string
	since  uint64

	mu    sync.Mutex
	known map[ID]bool
}

// NewFamily follows a keeper that has started no child yet. No other may have the same mark.
func NewFamily(keeper int, mark string) *Family {
	return &Family{keeper: keeper, mark: mark, since: uint64(time.Now().UnixMicro())}
}

// Marked returns the environment for the keeper's child.
func (f *Family) Marked(env []string) []string { return marked(env, f.mark) }

// Members lists the living processes of the family, without the keeper.
func (f *Family) Members() []Process {
	f.mu.Lock()
	defer f.mu.Unlock()
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil
	}
	var table []Process
	for i := range rows {
		p := fromRow(&rows[i])
		if p.Zombie || p.Pid <= launchd || p.Pid == f.keeper {
			continue
		}
		p.Session, _ = unix.Getsid(p.Pid)
		table = append(table, p)
	}
	members := lineage(table, func(p Process) bool {
		return p.Parent == f.keeper || p.Session == f.keeper || f.known[p.ID] ||
			p.Parent == launchd && p.Start >= f.since && f.marks(p)
	})
	f.known = make(map[ID]bool, len(members))
	for _, p := range members {
		f.known[p.ID] = true
	}
	return members
}

// Orphans lists what a dead keeper, not yet reaped, has left.
func (f *Family) Orphans(func(pid int) bool) []Process { return f.Members() }

func (f *Family) marks(p Process) bool {
	argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", p.Pid)
	return carries(strings.Split(string(argsAndEnv), "\x00"), f.mark)
}

// Signal signals the process, after a check that no other has taken its pid.
func (p Process) Signal(sig syscall.Signal) error {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", p.Pid)
	if err != nil || fromRow(row).ID != p.ID {
		return syscall.ESRCH
	}
	return syscall.Kill(p.Pid, sig)
}

func fromRow(row *unix.KinfoProc) Process {
	p := Process{
		ID:     ID{Pid: int(row.Proc.P_pid), Start: uint64(row.Proc.P_starttime.Nano() / 1000)},
		Parent: int(row.Eproc.Ppid),
		Group:  int(row.Eproc.Pgid),
		Zombie: row.Proc.P_stat == stateZombie,
	}
	p.Interactive = isInteractive(p, []byte(unix.ByteSliceToString(row.Proc.P_comm[:])), uint64(row.Proc.P_sigignore))
	return p
}
