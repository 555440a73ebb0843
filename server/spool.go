package server

import (
	"bufio"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Bytes that wait on a peer, coming or going, stay in memory within a budget.
// Past it they go to an unlinked file, so that peers who stall can neither
// exhaust memory nor make others wait. Past the budget for files, the
// connections that have held the most for the longest are closed.
const (
	spoolMemory = 16 << 20
	spoolDisk   = 2 << 30
)

type spools struct {
	dir                string
	maxMemory, maxDisk int64
	memory             atomic.Int64

	mu    sync.Mutex
	files map[*spool]struct{} // but for the evicted
	disk  int64               // their sizes together
}

// spool holds one frame, or one write.
type spool struct {
	of    *spools
	buf   []byte   // has its final capacity
	file  *os.File // or else this is set
	evict func()
	// Written under the spools' lock.
	onDisk int64
	moved  time.Time // when its peer last sent or took some
}

func (s *spools) open(size int, evict func()) (*spool, error) {
	if s.memory.Add(int64(size)) <= s.maxMemory {
		return &spool{of: s, buf: make([]byte, 0, size)}, nil
	}
	s.memory.Add(-int64(size))
	file, err := os.CreateTemp(s.dir, ".spool-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // at worst a stray dotfile
	held := &spool{of: s, file: file, evict: evict}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[held] = struct{}{}
	return held, nil
}

// hold returns a spool with a copy of data.
func (s *spools) hold(data []byte, evict func()) (*spool, error) {
	held, err := s.open(len(data), evict)
	if err != nil {
		return nil, err
	}
	if held.file == nil {
		held.buf = append(held.buf, data...)
	} else if err := held.spill(data); err != nil {
		held.close()
		return nil, err
	}
	return held, nil
}

func (s *spool) spill(data []byte) error {
	for _, stalled := range s.progress(len(data)) {
		stalled.evict()
	}
	_, err := s.file.Write(data)
	return err
}

// progress notes that the spool has moved, and by how much it grows. It returns those that must make room.
func (s *spool) progress(growth int) (evicted []*spool) {
	all := s.of
	all.mu.Lock()
	defer all.mu.Unlock()
	s.onDisk, s.moved = s.onDisk+int64(growth), time.Now()
	if _, counted := all.files[s]; counted {
		all.disk += int64(growth)
	}
	cost := func(held *spool) float64 { return float64(held.onDisk) * float64(s.moved.Sub(held.moved)) }
	for all.disk > all.maxDisk {
		worst := s
		for other := range all.files {
			if worst == s || cost(other) > cost(worst) {
				worst = other
			}
		}
		all.forget(worst)
		evicted = append(evicted, worst)
	}
	return evicted
}

func (s *spools) forget(held *spool) {
	if _, counted := s.files[held]; counted {
		delete(s.files, held)
		s.disk -= held.onDisk
	}
}

// fill adds at most limit bytes, with one read.
func (s *spool) fill(input *bufio.Reader, limit int) (int, error) {
	if s.file == nil {
		n, err := input.Read(s.buf[len(s.buf) : len(s.buf)+limit])
		s.buf = s.buf[:len(s.buf)+n]
		return n, err
	}
	if _, err := input.Peek(1); err != nil {
		return 0, err
	}
	data, _ := input.Peek(min(limit, input.Buffered()))
	if err := s.spill(data); err != nil {
		return 0, err
	}
	return input.Discard(len(data))
}

func (s *spool) bytes() ([]byte, error) {
	if s.file == nil {
		return s.buf, nil
	}
	return s.appendTo(nil)
}

func (s *spool) appendTo(dst []byte) ([]byte, error) {
	if s.file == nil {
		return append(dst, s.buf...), nil
	}
	start := len(dst)
	dst = slices.Grow(dst, int(s.onDisk))[:start+int(s.onDisk)]
	_, err := s.file.ReadAt(dst[start:], 0)
	return dst, err
}

func (s *spool) writeTo(w io.Writer) error {
	if s.file == nil {
		_, err := w.Write(s.buf)
		return err
	}
	buf := make([]byte, readBuffer)
	for at := int64(0); at < s.onDisk; at += readBuffer {
		piece := buf[:min(readBuffer, s.onDisk-at)]
		if _, err := s.file.ReadAt(piece, at); err != nil {
			return err
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
		s.progress(0)
	}
	return nil
}

func (s *spool) close() {
	s.of.memory.Add(-int64(cap(s.buf)))
	if s.file != nil {
		s.of.mu.Lock()
		s.of.forget(s)
		s.of.mu.Unlock()
		_ = s.file.Close() // it has no name, and nothing in it is needed
	}
}
