// Package config reads a root's optional config.toml: defaults for serve and for new sessions,
// default hooks, and agents by name. See docs/reference/config.md.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// FileName is the file's name in the root.
const FileName = "config.toml"

const maxFileBytes = 1 << 20

// Config is what the file says. The zero value is the defaults.
type Config struct {
	Serve   Serve
	Session Session
	// Hooks are those of a session that is created without any.
	Hooks []protocol.Hook
	// Agents are the file's own, by lower-case name. [Config.Agent] also knows the built-in ones.
	Agents map[string]Agent

	path string
}

// Serve holds defaults for the flags of serve. Nil means that the file has none.
type Serve struct {
	IdleExit   *time.Duration
	MaxRunning *int
	MaxHops    *int
}

// Session holds defaults for the flags of the commands that create a session.
type Session struct {
	Survive time.Duration
	Shell   string
}

// Mistake is a fault in the file.
type Mistake struct {
	Path    string
	Line    int
	Problem string
}

func (m *Mistake) Error() string { return fmt.Sprintf("%s:%d: %s", m.Path, m.Line, m.Problem) }

// Load reads the root's file. Without one it returns the defaults. The error
// for a faulty file joins a [*Mistake] for each fault, in the order of its lines.
func Load(root string) (*Config, error) {
	path := filepath.Join(root, FileName)
	data, err := read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		if target, err := os.Readlink(path); err == nil {
			return nil, fmt.Errorf("%s is a link to %s, which does not exist; repair or delete the link", path, target)
		}
		return &Config{path: path}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%w; repair that, or delete the file to use the defaults", err)
	}
	return parse(path, data)
}

func read(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not hang the open
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s holds %d bytes, and the limit is 1 MiB", path, info.Size())
	}
	return io.ReadAll(file)
}

// expandHome does for a program's path what a shell would, since none runs it.
func expandHome(program string) string {
	if rest, ok := strings.CutPrefix(program, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return program
}
