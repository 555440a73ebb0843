package launch

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
)

// spares keeps a few turn directories that were left empty, under other names.
// Renaming one costs a turn about a tenth of a millisecond less than a mkdir and an rmdir.
type spares struct {
	dir string

	mu   sync.Mutex
	held int
}

// maxSpares covers a turn that starts while the last one's directory is still being looked at.
const maxSpares = 2

func (s *spares) path(n int) string { return filepath.Join(s.dir, "spare-"+strconv.Itoa(n)) }

// keep takes a directory if it is as a new one would be.
func (s *spares) keep(dir string) bool {
	if !isPristine(dir) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == maxSpares || syscall.Rename(dir, s.path(s.held)) != nil {
		return false
	}
	s.held++
	return true
}

func isPristine(dir string) bool {
	// os.OpenFile would spend four more system calls on finding out that a directory can't be polled.
	fd, err := syscall.Open(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	file := os.NewFile(uintptr(fd), dir)
	defer file.Close()
	info, err := file.Stat()
	names, _ := file.Readdirnames(1)
	return err == nil && info.Mode() == os.ModeDir|0o700 && len(names) == 0
}

// place makes a spare the directory at a path, unless one is there already.
func (s *spares) place(dir string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == 0 {
		return false
	}
	if _, err := os.Lstat(dir); err == nil {
		return false
	}
	s.held--
	return syscall.Rename(s.path(s.held), dir) == nil
}

func (s *spares) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; s.held > 0; s.held-- {
		_ = syscall.Rmdir(s.path(s.held - 1)) // or else the next host renames another over it
	}
}
