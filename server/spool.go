package server

import (
	"bufio"
	"errors"
	"io"
	"os"
	"sync/atomic"
)

// Bytes that wait on a peer, coming or going, stay in memory within a budget.
// Past it they go to an unlinked file, so that peers who stall can neither
// exhaust memory nor make others wait, and a slow reader is never dropped.
const (
	spoolMemory = 24 << 20
	spoolDisk   = 2 << 30
)

var errSpoolsFull = errors.New("stalled connections hold their limit of 2 GiB")

type spools struct {
	dir          string
	memory, disk atomic.Int64
}

// spool holds one frame, or one write.
type spool struct {
	of     *spools
	buf    []byte   // has its final capacity
	file   *os.File // or else this is set
	onDisk int64
}

func (s *spools) open(size int) (*spool, error) {
	if s.memory.Add(int64(size)) <= spoolMemory {
		return &spool{of: s, buf: make([]byte, 0, size)}, nil
	}
	s.memory.Add(-int64(size))
	file, err := os.CreateTemp(s.dir, ".spool-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // at worst a stray dotfile
	return &spool{of: s, file: file}, nil
}

// hold returns a spool with a copy of data.
func (s *spools) hold(data []byte) (*spool, error) {
	held, err := s.open(len(data))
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
	s.onDisk += int64(len(data))
	if s.of.disk.Add(int64(len(data))) > spoolDisk {
		return errSpoolsFull
	}
	_, err := s.file.Write(data)
	return err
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
	data := make([]byte, s.onDisk)
	_, err := s.file.ReadAt(data, 0)
	return data, err
}

func (s *spool) writeTo(w io.Writer) error {
	if s.file == nil {
		_, err := w.Write(s.buf)
		return err
	}
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(s.file, 0, s.onDisk), make([]byte, readBuffer))
	return err
}

func (s *spool) close() {
	s.of.memory.Add(-int64(cap(s.buf)))
	s.of.disk.Add(-s.onDisk)
	if s.file != nil {
		_ = s.file.Close() // it has no name, and nothing in it is needed
	}
}
