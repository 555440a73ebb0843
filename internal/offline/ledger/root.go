// Package ledger reads a root from its files alone, with or without a live
// host. It streams, and apart from a [Repair] it writes nothing and holds no lock.
// Caches only shorten the way to a session's latest name and summary.
package ledger

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/runtimehost/runtime-host/internal/child/survivor"
	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
	"github.com/runtimehost/runtime-host/storage"
)

const (
	sessionsDir   = "sessions"
	stagingDir    = "staging"
	removedSuffix = ".doomed"
)

// Root is a host's directory, as it was when opened.
type Root struct {
	Path string
	rootauth.Status
	// OnRead, if set, is told the size of each line that is read.
	OnRead func(bytes int64)

	listChildren sync.Once
	children     map[string][]survivor.Child // by session, if no host lives
}

// Open fails if there is no root at path, or one of a newer format.
func Open(path string) (*Root, error) {
	status, err := rootauth.Inspect(path)
	if err != nil {
		return nil, err
	}
	return &Root{Path: path, Status: status}, nil
}

// Log is a session's ledger, or the hub's log.
type Log struct {
	// Session has the latest name and options, its state at creation, and no metadata or agent.
	// If the first line is damaged it has only its id, and for the hub not even that.
	Session protocol.Session
	// Folder is the log's, relative to the root.
	Folder string

	root     *Root
	identity fs.FileInfo       // of the hub's folder
	cached   *protocol.Summary // the catalog's, if that is current
	ancestor *ancestor         // set for an inherited log
}

// IsHub tells the hub's log from a session's.
func (l Log) IsHub() bool { return l.Session.SessionID == "" }

func (l Log) dir() storage.Dir { return storage.Dir{Path: filepath.Join(l.root.Path, l.Folder)} }

// File is the path of a line's file, relative to the root.
func (l Log) File(at storage.Position) string { return filepath.Join(l.Folder, at.File()) }

// Sessions lists the sessions, oldest first.
func (r *Root) Sessions() ([]Log, error) {
	ids, err := fsys.OS.List(filepath.Join(r.Path, sessionsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	staged, _ := fsys.OS.List(filepath.Join(r.Path, stagingDir))
	ids = slices.DeleteFunc(ids, func(id string) bool {
		_, removed := slices.BinarySearch(staged, id+removedSuffix)
		return removed || !protocol.IsUUID(id) || id != strings.ToLower(id)
	})
	catalog := r.readCatalog()
	found := inParallel(ids, func(id string) *Log { return new(r.session(id, catalog)) })
	slices.SortFunc(found, func(a, b *Log) int {
		return cmp.Or(a.Session.CreatedAt.Compare(b.Session.CreatedAt), cmp.Compare(a.Folder, b.Folder))
	})
	logs := slices.Grow([]Log(nil), len(found))
	for _, log := range found {
		logs = append(logs, *log)
	}
	settleNames(logs)
	return logs, nil
}

// Has reports whether there is a session, given its whole id in lower case.
func (r *Root) Has(id string) bool {
	_, err := os.Lstat(filepath.Join(r.Path, sessionsDir, id))
	return err == nil && !r.isRemoved(id)
}

// isRemoved reports whether a session's removal is recorded, though its files are still there.
func (r *Root) isRemoved(id string) bool {
	_, err := os.Lstat(filepath.Join(r.Path, stagingDir, id+removedSuffix))
	return err == nil
}

// Session names the ledger of a session, given its whole id in lower case.
func (r *Root) Session(id string) Log { return r.session(id, catalog{}) }

// Ledger is [Root.Session] for those who only read lines: its Session has nothing but the id.
func (r *Root) Ledger(id string) Log {
	return Log{Session: protocol.Session{SessionID: id}, Folder: filepath.Join(sessionsDir, id), root: r}
}

// Logs lists the hub's log, on which forecasts depend, and then the sessions'.
func (r *Root) Logs() ([]Log, error) {
	logs, err := r.Sessions()
	if hub, ok := r.Hub(); ok {
		logs = slices.Insert(logs, 0, hub)
	}
	return logs, err
}

// Label is how people name the log.
func (l Log) Label() string {
	if l.IsHub() {
		return "(hub)"
	}
	return cmp.Or(l.Session.Name, l.Session.SessionID[:8])
}

// files lists what `cat *.jsonl` would read. A folder that can't be listed has
// none here, and reading it says why.
func (l Log) files() []fs.DirEntry {
	entries, _ := os.ReadDir(l.dir().Path)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasSuffix(entry.Name(), ".jsonl") })
}

// Size is that of the log's files together.
func (l Log) Size() (size int64) {
	for _, entry := range l.files() {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
