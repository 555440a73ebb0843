package catalogfile

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/runtimehost/runtime-host/internal/fsys"
)

const bufferBytes = 64 << 10

// ErrReplace means that the file is missing, damaged, of an older form or changed by another, so that only [File.Replace] will do.
var ErrReplace = errors.New("the catalog must be written anew")

// Append adds records, given as JSON.
func (f *File) Append(texts iter.Seq[[]byte]) error {
	size, records := f.size, f.records
	f.size, f.records = 0, 0
	if found, _ := f.files.Size(f.path); size == 0 || found != size {
		return ErrReplace
	}
	size, added, err := f.write(f.path, 0, size, texts)
	if err == nil {
		f.size, f.records = size, records+added
	}
	return err
}

// Replace writes the file anew, and puts it in place by one rename.
func (f *File) Replace(texts iter.Seq[[]byte]) error {
	f.size, f.records = 0, 0
	if err := fsys.EnsureDir(f.files, filepath.Dir(f.path)); err != nil {
		return err
	}
	draft := f.path + ".new"
	size, records, err := f.write(draft, os.O_CREATE|os.O_TRUNC, 0, texts)
	if err == nil {
		err = f.files.Rename(draft, f.path)
	}
	if err != nil {
		return errors.Join(err, f.files.RemoveAll(draft))
	}
	f.size, f.records = size, records
	return nil
}

func (f *File) write(path string, flag int, from int64, texts iter.Seq[[]byte]) (end int64, records int, err error) {
	file, err := f.files.Open(path, os.O_WRONLY|flag)
	if err != nil {
		return 0, 0, err
	}
	out := bufio.NewWriterSize(io.NewOffsetWriter(file, from), bufferBytes)
	end = from
	for text := range texts {
		n, err := out.Write(fsys.AppendSealed(out.AvailableBuffer(), text))
		if err != nil {
			break // Flush repeats it
		}
		end, records = end+int64(n), records+1
	}
	return end, records, errors.Join(out.Flush(), file.Close())
}
