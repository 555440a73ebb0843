// Package index finds the lines of a log by key, in memory and time that barely
// grow with the log. It is a cache: the log can rebuild it.
//
// New entries wait in memory. Flush writes them as a sorted, immutable run, and
// merges runs of like size, so there are only about log₂ n of them.
package index

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/storage"
)

// ErrCorrupt means that the index must be rebuilt.
var ErrCorrupt = errors.New("the index is corrupt")

// Index maps keys to positions. It has one user at a time.
type Index struct {
	fs     fsys.FS
	dir    string
	runs   []*run // oldest and largest first
	recent map[uint64][]storage.Position
	count  int // of entries in recent
}

// Manifest is the state of an index, for a checkpoint to keep.
type Manifest struct {
	Runs []RunInfo `json:"runs"`
	// Recent holds the entries that are too few to be worth a file.
	Recent []byte `json:"recent"`
}

// Open returns the index that a manifest describes. Its files are opened, and
// verified, as they are needed.
func Open(files fsys.FS, dir string, m Manifest) *Index {
	x := &Index{fs: files, dir: dir, recent: map[uint64][]storage.Position{}}
	for _, info := range m.Runs {
		x.runs = append(x.runs, x.newRun(info))
	}
	for data := m.Recent; len(data) >= entryBytes; data = data[entryBytes:] {
		x.add(decodeEntry(data))
	}
	return x
}

func hashOf(key string) uint64 {
	sum := sha256.Sum256([]byte(key))
	return binary.BigEndian.Uint64(sum[:])
}

// Add notes that the line at a position has a key. Lines come in order.
func (x *Index) Add(key string, at storage.Position) { x.add(entry{hashOf(key), at}) }

func (x *Index) add(e entry) {
	x.recent[e.hash] = append(x.recent[e.hash], e.at)
	x.count++
}

// Unflushed counts the entries held in memory.
func (x *Index) Unflushed() int { return x.count }

// Lookup returns the lines that may have the key, oldest first. Only a hash is
// compared, so the caller checks each.
func (x *Index) Lookup(key string) ([]storage.Position, error) {
	hash := hashOf(key)
	var found []storage.Position
	for _, r := range x.runs {
		var err error
		if found, err = r.lookup(hash, found); err != nil {
			return nil, err
		}
	}
	return slices.Compact(append(found, x.recent[hash]...)), nil
}

// Flush moves the entries in memory to a run if there are at least least of
// them, and returns the manifest. The tag must tell this log's content from any
// other that could have had as many lines. Files that it replaces stay until Sweep.
func (x *Index) Flush(least int, tag uint32) (Manifest, error) {
	entries := make([]entry, 0, x.count)
	for hash, positions := range x.recent {
		for _, at := range positions {
			entries = append(entries, entry{hash, at})
		}
	}
	slices.SortFunc(entries, compareEntries)
	var m Manifest
	if len(entries) < max(least, 1) {
		for _, e := range entries {
			m.Recent = e.append(m.Recent)
		}
	} else if err := x.merge(entries, tag); err != nil {
		return m, err
	}
	for _, r := range x.runs {
		m.Runs = append(m.Runs, r.RunInfo)
	}
	return m, nil
}

func (x *Index) merge(entries []entry, tag uint32) error {
	keep, total := len(x.runs), int64(len(entries))
	for keep > 0 && x.runs[keep-1].Entries <= 2*total {
		keep--
		total += x.runs[keep].Entries
	}
	last := slices.MaxFunc(entries, func(a, b entry) int { return cmp.Compare(a.at.Seq, b.at.Seq) })
	merged := x.newRun(RunInfo{Through: last.at.Seq, Tag: tag, Entries: total})
	sources := []*cursor{{block: entries}}
	for _, r := range x.runs[keep:] {
		sources = append(sources, &cursor{run: r})
	}
	if err := fsys.EnsureDir(x.fs, x.dir); err != nil {
		return err
	}
	if err := merged.write(sources); err != nil {
		return errors.Join(err, x.fs.RemoveAll(merged.path))
	}
	x.Close()
	x.runs = append(x.runs[:keep], merged)
	x.recent, x.count = map[uint64][]storage.Position{}, 0
	return nil
}

func (x *Index) newRun(info RunInfo) *run {
	return &run{RunInfo: info, fs: x.fs, path: filepath.Join(x.dir, fmt.Sprintf("%d-%08x.index", info.Through, info.Tag))}
}

// Sweep deletes the files that the index no longer uses.
func (x *Index) Sweep() error {
	names, err := x.fs.List(x.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, name := range names {
		path := filepath.Join(x.dir, name)
		if strings.HasSuffix(name, ".index") && !slices.ContainsFunc(x.runs, func(r *run) bool { return r.path == path }) {
			err = errors.Join(err, x.fs.RemoveAll(path))
		}
	}
	return err
}

// Close releases the index's descriptors. It can still be used.
func (x *Index) Close() {
	for _, r := range x.runs {
		r.close()
	}
}
