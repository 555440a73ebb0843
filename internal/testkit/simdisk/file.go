package simdisk

import (
	"errors"
	"io"
	"syscall"
)

type file struct {
	m *mount
	*node
}

func (n *node) truncate(size int) {
	n.data, n.dirtyFrom, n.truncated = resize(n.data, size), min(n.dirtyFrom, size), true
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.m.step(syscall.EIO); err != nil {
		return 0, err
	}
	n := copy(p, f.data[min(int(offset), len(f.data)):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// WriteAt writes a part of p if it fails, or crashes.
func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	if f.m.crashed {
		return 0, ErrCrashed
	}
	failure := syscall.ENOSPC
	if int(offset)+len(p) <= len(f.data) {
		failure = syscall.EIO // it needs no space
	}
	err := f.m.step(failure)
	if err != nil {
		p = p[:f.m.rand.IntN(len(p)+1)]
	}
	f.data = resize(f.data, max(len(f.data), int(offset)+len(p)))
	f.dirtyFrom = min(f.dirtyFrom, int(offset))
	return copy(f.data[offset:], p), err
}

func (f *file) Size() (int64, error) { return int64(len(f.data)), f.m.step(syscall.EIO) }

func (f *file) Truncate(size int64) error {
	err := f.m.step(syscall.EIO)
	if err == nil {
		f.truncate(int(size))
	}
	return err
}

func (f *file) Sync() error {
	err := f.m.step(syscall.EIO)
	if errors.Is(err, ErrCrashed) {
		return err
	}
	if err == nil {
		f.writeBack(len(f.data), len(f.data))
		f.truncated = false
	}
	f.dirtyFrom = len(f.data)
	return err
}

func (f *file) Close() error {
	if !f.m.inspecting && !f.m.crashed {
		f.m.Disk.Open--
	}
	return nil
}
