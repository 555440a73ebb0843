package index

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/storage"
)

// A run is a file of blocks, sorted by hash and then by seq:
//
//	block: entry × 85 (fewer in the last) | CRC-32 seeded with the tag and the block's number
//	entry: hash u64 | seq u64 | seq − segment u32 | offset u32
//
// A lookup that missed because of a flipped bit would run a retry twice, so
// every block that is read is verified.
const (
	entryBytes   = 24
	blockEntries = 85
	blockBytes   = blockEntries*entryBytes + 4
)

// RunInfo identifies a run.
type RunInfo struct {
	Through int64  `json:"through"`
	Tag     uint32 `json:"tag"`
	Entries int64  `json:"entries"`
}

type entry struct {
	hash uint64
	at   storage.Position
}

func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.at.Seq, b.at.Seq))
}

func (e entry) append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(dst, e.hash)
	dst = binary.BigEndian.AppendUint64(dst, uint64(e.at.Seq))
	dst = binary.BigEndian.AppendUint32(dst, uint32(e.at.Seq-e.at.Segment))
	return binary.BigEndian.AppendUint32(dst, uint32(e.at.Offset))
}

func hashAt(data []byte) uint64 { return binary.BigEndian.Uint64(data) }

func decodeEntry(data []byte) entry {
	seq := int64(binary.BigEndian.Uint64(data[8:]))
	return entry{hashAt(data), storage.Position{
		Seq:     seq,
		Segment: seq - int64(binary.BigEndian.Uint32(data[16:])),
		Offset:  int64(binary.BigEndian.Uint32(data[20:])),
	}}
}

type run struct {
	RunInfo
	fs   fsys.FS
	path string
	file fsys.File
	buf  []byte
}

func (r *run) blocks() int64 { return (r.Entries + blockEntries - 1) / blockEntries }

func (r *run) sum(block int64, data []byte) uint32 {
	return crc32.Update(r.Tag+uint32(block), crc32.MakeTable(crc32.Castagnoli), data)
}

func (r *run) close() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
		r.file, r.buf = nil, nil
	}
}

// read returns a block's entries, valid until the next read.
func (r *run) read(block int64) ([]byte, error) {
	if r.file == nil {
		file, err := r.fs.Open(r.path, os.O_RDONLY)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w: %s is missing", ErrCorrupt, r.path)
		} else if err != nil {
			return nil, err
		}
		r.file, r.buf = file, make([]byte, blockBytes)
	}
	size := int(min(blockEntries, r.Entries-block*blockEntries)) * entryBytes
	n, err := r.file.ReadAt(r.buf[:size+4], block*blockBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if n < size+4 || binary.BigEndian.Uint32(r.buf[size:]) != r.sum(block, r.buf[:size]) {
		return nil, fmt.Errorf("%w: block %d of %s", ErrCorrupt, block, r.path)
	}
	return r.buf[:size], nil
}

// lookup appends the positions that have a hash. Hashes are uniform, so
// interpolation finds the block in about two reads at any size.
func (r *run) lookup(hash uint64, found []storage.Position) ([]storage.Position, error) {
	low, high := int64(0), r.blocks()-1 // the first entry ≥ hash is in these blocks, if anywhere
	lowHash, highHash := uint64(0), ^uint64(0)
	for reads := 0; low < high; reads++ {
		share := float64(hash-lowHash) / (float64(highHash-lowHash) + 1)
		if reads >= 4 { // a key of very many lines makes them uneven
			share = 0.5
		}
		guess := min(low+int64(share*float64(high-low+1)), high)
		data, err := r.read(guess)
		if err != nil {
			return nil, err
		}
		switch first, last := hashAt(data), hashAt(data[len(data)-entryBytes:]); {
		case last < hash:
			low, lowHash = guess+1, last
		case first >= hash: // it may begin in the block before
			high, highHash = guess-1, first
		case last > hash:
			return collect(data, hash, found), nil
		default:
			low, high = guess, guess
		}
	}
	for block := low; block < r.blocks(); block++ {
		data, err := r.read(block)
		if err != nil {
			return nil, err
		}
		if found = collect(data, hash, found); hashAt(data[len(data)-entryBytes:]) > hash {
			break
		}
	}
	return found, nil
}

func collect(data []byte, hash uint64, found []storage.Position) []storage.Position {
	for ; len(data) > 0; data = data[entryBytes:] {
		if hashAt(data) == hash {
			found = append(found, decodeEntry(data).at)
		}
	}
	return found
}

// cursor yields sorted entries: those of block, then those of run.
type cursor struct {
	block []entry
	run   *run
	next  int64
}

func (c *cursor) fill() error {
	if len(c.block) > 0 || c.run == nil || c.next == c.run.blocks() {
		return nil
	}
	data, err := c.run.read(c.next)
	c.next++
	for c.block = make([]entry, 0, blockEntries); len(data) > 0; data = data[entryBytes:] {
		c.block = append(c.block, decodeEntry(data))
	}
	return err
}

func takeLeast(sources []*cursor) (entry, error) {
	var least *cursor
	for _, c := range sources {
		if err := c.fill(); err != nil {
			return entry{}, err
		}
		if len(c.block) > 0 && (least == nil || compareEntries(c.block[0], least.block[0]) < 0) {
			least = c
		}
	}
	e := least.block[0]
	least.block = least.block[1:]
	return e, nil
}

// write fills the run's file with the merge of the sources.
func (r *run) write(sources []*cursor) error {
	file, err := r.fs.Open(r.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	defer file.Close()
	out := bufio.NewWriterSize(io.NewOffsetWriter(file, 0), int(min(r.blocks(), 32))*blockBytes)
	data := make([]byte, 0, blockBytes)
	for block := range r.blocks() {
		data = data[:0]
		for range min(blockEntries, r.Entries-block*blockEntries) {
			e, err := takeLeast(sources)
			if err != nil {
				return err
			}
			data = e.append(data)
		}
		_, _ = out.Write(binary.BigEndian.AppendUint32(data, r.sum(block, data))) // Flush reports it
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return file.Sync() // so that a power cut seldom costs a rebuild
}
