package registry

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/runtimehost/runtime-host/protocol"
)

// plainBytes is the size up to which a block is not compressed, so that a small root needs no compressor's megabyte.
const plainBytes = 8 << 10

// block is the records of some idle sessions, as lines of JSON. They are
// much alike, so compressed they take a fraction of the memory of their values.
type block struct {
	data       []byte
	compressed bool
}

// packer makes one block after another.
type packer struct {
	block   *block
	lines   []byte
	records int32
}

// add moves the record of an entry that is not yet shared. It may be read once the block is finished.
func (p *packer) add(e *entry, text []byte) *entry {
	if p.block == nil {
		p.block = new(block)
	}
	e.record, e.block, e.inBlock = nil, p.block, p.records
	p.lines, p.records = append(append(p.lines, text...), '\n'), p.records+1
	return e
}

var (
	compressors = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, flate.BestSpeed) // only a wrong level fails
		return w
	}}
	decompressors = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

func (p *packer) finish() {
	if p.block == nil {
		return
	}
	data := p.lines
	if p.block.compressed = len(data) > plainBytes; p.block.compressed {
		w := compressors.Get().(*flate.Writer)
		defer compressors.Put(w)
		var out bytes.Buffer // which no write fails on
		w.Reset(&out)
		_, _ = w.Write(data)
		_ = w.Close()
		data = out.Bytes()
	}
	p.block.data = bytes.Clone(data)
	*p = packer{lines: p.lines[:0]}
}

// unpacker reads entries' records. It keeps the last few blocks, since neighbours in a list mostly share them.
type unpacker struct {
	recent [4]unpacked // the last used first
}

type unpacked struct {
	block *block
	data  bytes.Buffer
	lines [][]byte
}

// text is the record as JSON, valid until the next call. It is nil for one that JSON can't spell.
func (u *unpacker) text(e *entry) []byte {
	if e.record != nil {
		text, _ := json.Marshal(e.record)
		return text
	}
	at := 0
	for at < len(u.recent)-1 && u.recent[at].block != e.block {
		at++
	}
	found := u.recent[at]
	if found.block != e.block {
		found.load(e.block)
	}
	copy(u.recent[1:], u.recent[:at])
	u.recent[0] = found
	return found.lines[e.inBlock]
}

func (u *unpacked) load(b *block) {
	data := b.data
	if b.compressed {
		r := decompressors.Get().(io.Reader)
		defer decompressors.Put(r)
		u.data.Reset()
		_ = r.(flate.Resetter).Reset(bytes.NewReader(data), nil)
		_, _ = u.data.ReadFrom(r) // a packer of this process wrote it
		data = u.data.Bytes()
	}
	u.block, u.lines = b, slices.AppendSeq(u.lines[:0], bytes.SplitSeq(data, []byte{'\n'}))
}

func (u *unpacker) summary(e *entry) (summary protocol.Summary) {
	if e.record != nil {
		return e.record.Summary
	}
	_ = json.Unmarshal(u.text(e), &summary) // a host spelled it from one
	return summary
}

func summariesOf(entries []*entry) iter.Seq[protocol.Summary] {
	return func(yield func(protocol.Summary) bool) {
		var u unpacker
		for _, e := range entries {
			if !yield(u.summary(e)) {
				return
			}
		}
	}
}

func textsOf(entries []*entry) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var u unpacker
		for _, e := range entries {
			if text := u.text(e); text != nil && !yield(text) {
				return
			}
		}
	}
}
