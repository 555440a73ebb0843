package workspace

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"

	"github.com/runtimehost/runtime-host/internal/fsys"
)

// A record's name is OFFSET-LENGTH-CRC32C, in hex, of its bytes in the file records. So whatever a crash
// leaves at the end of that file is never read, and the next record goes after it.
//
//	record = text(header as JSON) group…
//	group  = text(folder's path) count:4 entry…
//	entry  = text(name) kind:1 verdict:1 perm:2 stamp:8 id:20
//	text   = length:4 bytes
//
// Numbers are little-endian. A record with a parent has only the entries that differ from it, absent ones too.

const (
	recordFormat = 1
	nameFormat   = "%x-%x-%08x"
	entryBytes   = 32 // after the name
	// A record stands alone once its ancestors are this many, or outweigh the first of them by this much.
	maxAncestors = 1000
	spareWeight  = 64 << 10
)

type header struct {
	Format int    `json:"format"`
	Parent string `json:"parent,omitzero"`
	// Rules and Index are the stamps, as of its verdicts, of the ignore rules from outside and of the user's index.
	Rules uint64 `json:"rules,omitzero"`
	Index uint64 `json:"index,omitzero"`
	// A turn's second record names its first, and two commits that differ as they do.
	Since   string   `json:"since,omitzero"`
	Commits []string `json:"commits,omitzero"`
	// Coarse says that their large files took too long to compare by lines.
	Coarse bool `json:"coarse,omitzero"`
	// Dir is the directory's path without links, and Prefix its path in the user's repository.
	Dir    []byte `json:"dir,omitzero"`
	Prefix []byte `json:"prefix,omitzero"`
}

type record struct {
	header
	name  string
	files listing
	// ancestors counts those that it is read with, and credit is how many bytes descendants may add.
	ancestors, credit int
}

// load reads a record and its ancestors.
func (s *store) load(name string) (*record, error) {
	f, err := os.Open(s.path("records"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the records of this session's files are gone from %s", s.dir)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	r := &record{name: name, credit: spareWeight}
	var layers []listing
	for end := info.Size(); ; r.ancestors++ {
		var offset, length int64
		var sum uint32
		if _, err := fmt.Sscanf(name, nameFormat, &offset, &length, &sum); err != nil || offset < 0 || length < 0 || length > end-offset {
			return nil, s.damaged(name)
		}
		data := make([]byte, length)
		if _, err := f.ReadAt(data, offset); err != nil {
			return nil, err
		}
		if crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) != sum {
			return nil, s.damaged(name)
		}
		h, files, ok := decode(data)
		if h.Format > recordFormat {
			return nil, fmt.Errorf("the records in %s were made by a later release; use that", s.dir)
		} else if !ok {
			return nil, s.damaged(name)
		}
		if r.ancestors == 0 {
			r.header = h
		}
		if h.Parent == "" {
			r.files, r.credit = files, r.credit+len(data)
			break
		}
		layers, r.credit, name, end = append(layers, files), r.credit-len(data), h.Parent, offset
	}
	r.files.overlay(layers)
	return r, nil
}

func (s *store) damaged(name string) error {
	return fmt.Errorf("the record %s in %s is damaged; later turns are recorded anew", name, s.dir)
}

// overlay applies the entries of descendants, given the latest first.
func (l listing) overlay(layers []listing) {
	all := listing{}
	for _, layer := range layers {
		for dir, entries := range layer {
			all[dir] = append(all[dir], entries...)
		}
	}
	for dir, latest := range all {
		slices.SortStableFunc(latest, byName)
		entries, known := l[dir], len(l[dir])
		for _, e := range slices.CompactFunc(latest, func(a, b entry) bool { return a.name == b.name }) {
			if i, ok := indexOf(entries[:known], e.name); ok {
				entries[i] = e
			} else {
				entries = append(entries, e)
			}
		}
		if len(entries) > known {
			slices.SortFunc(entries, byName)
		}
		if l[dir] = slices.DeleteFunc(entries, func(e entry) bool { return e.kind == absent }); len(l[dir]) == 0 {
			delete(l, dir)
		}
	}
}

// save appends a record durably, and returns its name. base may be nil.
func (s *store) save(h header, files listing, base *record) (string, error) {
	var data []byte
	if base != nil && base.name != "" && base.ancestors < maxAncestors {
		h.Parent = base.name
		data = encode(h, base.files, files)
	}
	if data == nil || len(data) > base.credit {
		h.Parent = ""
		data = encode(h, nil, files)
	}
	f, err := fsys.OS.Open(s.path("records"), os.O_RDWR)
	if err != nil {
		return "", err
	}
	defer f.Close()
	offset, err := f.Size()
	if err != nil {
		return "", err
	}
	if _, err = f.WriteAt(data, offset); err == nil {
		err = f.Sync()
	}
	if err != nil {
		_ = f.Truncate(offset) // only to give the space back
		return "", err
	}
	return fmt.Sprintf(nameFormat, offset, len(data), crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))), nil
}

// head returns the latest record of the directory, or an empty one.
func (s *store) head() *record {
	name, _ := os.ReadFile(s.path("latest"))
	if r, err := s.load(string(bytes.TrimSpace(name))); err == nil {
		return r
	}
	return &record{}
}

// setHead writes in place, which spares the file system's journal. Any earlier head would serve too, and so would none.
func (s *store) setHead(name string) {
	if f, err := fsys.OS.Open(s.path("latest"), os.O_WRONLY|os.O_CREATE); err == nil {
		_, _ = f.WriteAt(fmt.Appendf(nil, "%-47s\n", name), 0)
		f.Close()
	}
}

var little = binary.LittleEndian

func appendText(data []byte, text string) []byte {
	return append(little.AppendUint32(data, uint32(len(text))), text...)
}

func encode(h header, base, files listing) []byte {
	h.Format = recordFormat
	text, _ := json.Marshal(h) // it has only plain fields
	data := appendText(nil, string(text))
	group, countAt := "", 0
	differences(base, files, func(dir string, _, e entry) {
		if dir != group || countAt == 0 {
			data = little.AppendUint32(appendText(data, dir), 0)
			group, countAt = dir, len(data)-4
		}
		little.PutUint32(data[countAt:], little.Uint32(data[countAt:])+1)
		data = append(appendText(data, e.name), byte(e.kind), byte(e.verdict))
		data = append(little.AppendUint64(little.AppendUint16(data, e.perm), e.stamp), e.id[:]...)
	})
	return data
}

func decode(data []byte) (h header, files listing, ok bool) {
	all, at := string(data), 0 // names are cut from it, to spare an allocation each
	// text also checks that so many bytes follow.
	text := func(follow int) (string, bool) {
		if len(data)-at < 4 || int64(len(data)-at-4-follow) < int64(little.Uint32(data[at:])) {
			return "", false
		}
		start := at + 4
		at = start + int(little.Uint32(data[at:]))
		return all[start:at], true
	}
	if head, ok := text(0); !ok || json.Unmarshal([]byte(head), &h) != nil || h.Format != recordFormat {
		return h, nil, false
	}
	files = listing{}
	for at < len(data) {
		dir, ok := text(4)
		if !ok || int64(little.Uint32(data[at:])) > int64((len(data)-at)/entryBytes) {
			return h, nil, false
		}
		entries := make([]entry, little.Uint32(data[at:]))
		at += 4
		for i := range entries {
			name, ok := text(entryBytes)
			if !ok {
				return h, nil, false
			}
			b := data[at : at+entryBytes]
			entries[i] = entry{name: name, kind: kind(b[0]), verdict: verdict(b[1]), perm: little.Uint16(b[2:]), stamp: little.Uint64(b[4:]), id: blobID(b[12:])}
			at += entryBytes
		}
		files[dir] = entries
	}
	return h, files, true
}
