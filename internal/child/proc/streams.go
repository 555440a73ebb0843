package proc

import (
	"os"
	"syscall"
)

// openStreams fills in the host's ends of stdout, stderr and stdin.
func (p *Process) openStreams(ours []*os.File, pipes *sparePipes) error {
	if size := p.spec.Terminal; size != nil {
		master, theirs, err := openTerminal(*size)
		if err == nil {
			ours[0], ours[2], p.theirs = master, master, []int{theirs}
		}
		return err
	}
	ends := []int{readEnd, readEnd, writeEnd}
	if !p.spec.Stdin {
		ends = ends[:2]
	}
	for i, end := range ends {
		file, theirs, err := pipes.take(end)
		if err != nil {
			return err
		}
		ours[i], p.theirs = file, append(p.theirs, theirs)
	}
	return nil
}

// closeFiles closes what was opened for a spooling keeper.
func (p *Process) closeFiles() {
	for _, file := range p.files {
		file.Close()
	}
}

func (p *Process) closeTheirs() {
	for _, fd := range p.theirs {
		syscall.Close(fd)
	}
	p.theirs = nil
}

// discard clears up after a child that did not start.
func (p *Process) discard() {
	if s := p.spec.Spooling; s != nil {
		_ = os.RemoveAll(s.Dir) // or else by the next host
		return
	}
	p.Stdout.Close()
	p.Stderr.Close()
}
