package fsys

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
)

// ErrBrokenSeal means that a sealed file is not as it was written.
var ErrBrokenSeal = errors.New("its checksum does not match")

// Seal spells a value as a line of JSON, followed by a line with its checksum.
func Seal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	return append(data, sealOf(data)...), err
}

// AppendSealed appends what [Seal] makes of a value that is JSON already.
func AppendSealed(dst, text []byte) []byte { return append(append(dst, text...), sealOf(text)...) }

func sealOf(data []byte) []byte { return sealFor(crc32.ChecksumIEEE(data)) }
func sealFor(sum uint32) []byte { return fmt.Appendf(nil, "\n%08x\n", sum) }

// IsSealed checks the seal of a file of some size, without holding it in memory.
func IsSealed(file File, size int64) bool {
	sum, seal := crc32.NewIEEE(), sealOf(nil)
	end := size - int64(len(seal))
	if n, _ := file.ReadAt(seal, max(end, 0)); n < len(seal) {
		return false
	}
	_, err := io.Copy(sum, io.NewSectionReader(file, 0, end))
	return err == nil && bytes.Equal(seal, sealFor(sum.Sum32()))
}

// ReadSealed reads what [Seal] wrote.
func ReadSealed(f FS, path string, value any) error {
	data, err := ReadFile(f, path)
	if err != nil {
		return err
	}
	end := len(data) - len(sealOf(nil))
	if end < 0 || !bytes.Equal(data[end:], sealOf(data[:end])) {
		return fmt.Errorf("%s: %w", path, ErrBrokenSeal)
	}
	return json.Unmarshal(data[:end], value)
}

// WriteCache replaces a sealed file that can be rebuilt. It is not synced: after
// a power cut a reader finds the old one, the new one, or a broken seal.
func WriteCache(f FS, path string, value any) error {
	data, err := Seal(value)
	if err != nil {
		return err
	}
	if err := EnsureDir(f, filepath.Dir(path)); err != nil {
		return err
	}
	if err := WriteFile(f, path+".new", data); err != nil {
		return errors.Join(err, f.RemoveAll(path+".new"))
	}
	return f.Rename(path+".new", path)
}
