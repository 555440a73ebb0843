//go:build !linux

package fsys

import "os"

// syncData is F_FULLFSYNC on macOS.
func syncData(f *os.File) error { return f.Sync() }
