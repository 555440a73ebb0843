package storage

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/runtimehost/runtime-host/internal/fsys"
)

// SegmentOf returns the first seq of a segment, given its file's name.
func SegmentOf(name string) (first int64, ok bool) {
	first, err := strconv.ParseInt(strings.TrimSuffix(name, segmentSuffix), 10, 64)
	return first, err == nil && first > 0 && name == segmentName(first)
}

// Cut discards the lines from a position on, and puts those of closing in their
// place. Nobody may be writing the log. Files are replaced or unlinked, never
// changed, so a hard link to one is a copy.
//
// Until its last step the log reads as damaged, so after an interruption no
// host takes half a repair for the whole log, and Cut can be run again.
func (d Dir) Cut(at Position, closing *Batch) error {
	files := d.fs()
	before, err := d.list()
	if err != nil {
		return err
	}
	// This marker promises a segment that won't be there.
	unfinished := max(before.newest(), at.Segment+1)
	if err := fsys.WriteDurable(files, d.markerPath(unfinished), nil); err != nil {
		return err
	}
	if err := d.removeAll(before.segments, d.segmentPath, func(first int64) bool { return first > at.Segment }); err != nil {
		return err
	}
	if err := d.rewrite(at, closing.buf); err != nil {
		return err
	}
	if at.Segment > 1 {
		if err := fsys.WriteDurable(files, d.markerPath(at.Segment), nil); err != nil {
			return err
		}
	}
	return d.removeAll(append(before.markers, unfinished), d.markerPath, func(first int64) bool { return first != at.Segment })
}

func (d Dir) removeAll(firsts []int64, path func(int64) string, chosen func(int64) bool) error {
	for _, first := range firsts {
		if chosen(first) {
			if err := d.fs().RemoveAll(path(first)); err != nil {
				return err
			}
		}
	}
	return d.fs().SyncDir(d.Path)
}

// rewrite atomically replaces a segment by its start and a new end.
func (d Dir) rewrite(at Position, end []byte) error {
	files, path, temp := d.fs(), d.segmentPath(at.Segment), filepath.Join(d.Path, "cut.new")
	to, err := files.Open(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if err = copyStart(files, to, path, at.Offset); err == nil {
		_, err = to.WriteAt(end, at.Offset)
	}
	if err == nil {
		err = to.Sync()
	}
	if err = errors.Join(err, to.Close()); err == nil {
		err = files.Rename(temp, path)
	}
	if err != nil {
		return errors.Join(err, files.RemoveAll(temp))
	}
	return files.SyncDir(d.Path)
}

func copyStart(files fsys.FS, to io.WriterAt, path string, length int64) error {
	if length == 0 {
		return nil
	}
	from, err := files.Open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer from.Close()
	if _, err := io.CopyN(io.NewOffsetWriter(to, 0), io.NewSectionReader(from, 0, length), length); err != nil {
		return fmt.Errorf("copying the start of %s: %w", path, err)
	}
	return nil
}
