package fsys

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
)

// ErrBrokenSeal means that a sealed file is not as it was written.
var ErrBrokenSeal = errors.New("its checksum does not match")

// Seal spells a value as a line of JSON, followed by a line with its checksum.
func Seal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	return append(data, sealOf(data)...), err
}

func sealOf(data []byte) []byte { return fmt.Appendf(nil, "\n%08x\n", crc32.ChecksumIEEE(data)) }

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
