// Package catalogfile reads and writes cache/catalog, the file of every session's summary.
//
// It is a series of records, each a line of JSON and a line with its checksum. A change
// appends one, and a session's last one counts. Nothing is synced, so any record may be
// lost: a reader must check the End of each that it uses against the ledger.
package catalogfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// Record is a session as of End.
type Record struct {
	protocol.Summary
	End     storage.Position `json:"end"`
	HasWork bool             `json:"hasWork,omitzero"`
}

// File is a root's catalog. One goroutine at a time may use it.
type File struct {
	files fsys.FS
	path  string
	// size and records are the file's as it was last read or written. They are 0 unless it was sound.
	size    int64
	records int
}

// In names the catalog of a root.
func In(files fsys.FS, root string) *File {
	return &File{files: files, path: filepath.Join(root, "cache", "catalog")}
}

// Path is that of the file.
func (f *File) Path() string { return f.path }

// Records counts those in the file, the superseded ones too. It is 0 unless the file is known to be sound.
func (f *File) Records() int { return f.records }

// Read passes on the JSON of each record whose checksum is right, on either side
// of any damage. The bytes are valid only during the call.
func (f *File) Read(visit func(text []byte)) {
	f.size, f.records = 0, 0
	file, err := f.files.Open(f.path, os.O_RDONLY)
	if err != nil {
		return
	}
	defer file.Close()
	size, err := file.Size()
	if err != nil || readList(file, size, visit) {
		return
	}
	lines := bufio.NewScanner(io.NewSectionReader(file, 0, size))
	lines.Buffer(make([]byte, min(size+1, bufferBytes)), protocol.MaxFrameBytes)
	var sealed []byte // the line before, as a writer would have ended it
	textBytes, sound, records := 0, int64(0), 0
	for lines.Scan() {
		line := lines.Bytes()
		if len(sealed) > 0 && bytes.Equal(line, bytes.TrimSpace(sealed[textBytes:])) {
			visit(sealed[:textBytes])
			sound, records, sealed = sound+int64(len(sealed)), records+1, sealed[:0]
		} else {
			textBytes, sealed = len(line), fsys.AppendSealed(sealed[:0], line)
		}
	}
	if sound == size {
		f.size, f.records = size, records
	}
}

// readList reads the catalog of release 0.1.0, which is one sealed list. It reports whether the file is one.
func readList(file fsys.File, size int64, visit func(text []byte)) bool {
	var first [1]byte
	if _, err := file.ReadAt(first[:], 0); err != nil || first[0] != '[' || !fsys.IsSealed(file, size) {
		return false
	}
	list := json.NewDecoder(io.NewSectionReader(file, 0, size))
	var text json.RawMessage
	for _, err := list.Token(); err == nil && list.More(); {
		if err = list.Decode(&text); err == nil {
			visit(text)
		}
	}
	return true
}
