// Package survivor reads the directories of the children that can outlive a host. It is safe beside one.
//
//	children/<name>/            a spooling keeper's; see docs/reference/keeper.md
//	children/<runId>.unlaunched proof that no other child was started for a run
package survivor

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/internal/child/proc"
	"github.com/runtimehost/runtime-host/internal/child/proc/wire"
)

// Note is what a host leaves the next in a child's directory. It is a released format.
type Note struct {
	SessionID string       `json:"sessionId"`
	Role      backend.Role `json:"role"`
	// TurnID is empty for an agent, which lives through many.
	TurnID string `json:"turnId,omitzero"`
	// Purpose is the runner's, and Memo the backend's.
	Purpose json.RawMessage  `json:"purpose,omitzero"`
	Memo    json.RawMessage  `json:"memo,omitzero"`
	Carried *backend.Carried `json:"carried,omitzero"`
}

// ProofSuffix ends the name of a run's proof.
const ProofSuffix = ".unlaunched"

// Dir holds a root's children.
func Dir(root string) string { return filepath.Join(root, "children") }

// Names lists the children's directories.
func Names(root string) (names []string, err error) {
	entries, err := os.ReadDir(Dir(root))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// ReadNote reads the note in a child's directory.
func ReadNote(dir string) (note Note, err error) {
	data, err := os.ReadFile(filepath.Join(dir, wire.NoteFile))
	if err == nil {
		err = json.Unmarshal(data, &note)
	}
	return note, err
}

// Child is one that an operator may ask about.
type Child struct {
	Note
	// Name is that of its directory.
	Name string
	// Running is false once its processes are gone. The next host then records how they ended.
	Running bool
	PID     int
	// Until is when it will be ended. It is zero while a host has it.
	Until time.Time
	// EndedAt is zero if that is not known. Expired is true unless the child ended by itself.
	EndedAt time.Time
	Expired bool

	dir string
}

// List returns the children whose end no ledger has recorded yet.
func List(root string) (children []Child, err error) {
	names, err := Names(root)
	for _, name := range names {
		c := Child{Name: name, dir: filepath.Join(Dir(root), name)}
		state, lives, err := proc.ReadState(c.dir)
		if c.Note, _ = ReadNote(c.dir); err != nil || !lives && (state.Phase == wire.New || c.SessionID == "") {
			continue
		}
		c.Running, c.PID = lives && state.Phase < wire.Gone, int(state.ChildPid)
		c.Expired = !c.Running && state.Phase != wire.Gone
		if c.Running && state.Until != 0 {
			c.Until = time.UnixMilli(state.Until)
		} else if state.EndedAt != 0 {
			c.EndedAt = time.UnixMilli(state.EndedAt)
		}
		children = append(children, c)
	}
	return children, err
}

// EndAll ends the children that have no host, as if their time had passed, and returns them once they are gone.
// If a host adopts one meanwhile, it waits until ctx ends.
func EndAll(ctx context.Context, root string) (ended []Child, err error) {
	return end(ctx, root, func(Child) bool { return true })
}

// Discard ends a session's children and deletes their directories. No host may be running.
func Discard(ctx context.Context, root, sessionID string) error {
	ofSession := func(c Child) bool { return c.SessionID == sessionID }
	if _, err := end(ctx, root, ofSession); err != nil {
		return err
	}
	children, err := List(root)
	if err != nil || !slices.ContainsFunc(children, ofSession) {
		return err
	}
	// The proofs go first: with no directory to show for it, one would have a turn run again.
	entries, err := os.ReadDir(Dir(root))
	for _, entry := range entries {
		if err == nil && strings.HasSuffix(entry.Name(), ProofSuffix) {
			err = os.Remove(filepath.Join(Dir(root), entry.Name()))
		}
	}
	for _, c := range children {
		if err == nil && ofSession(c) {
			err = os.RemoveAll(c.dir)
		}
	}
	return err
}

func end(ctx context.Context, root string, chosen func(Child) bool) (ended []Child, err error) {
	for first := true; ; first = false {
		children, err := List(root)
		left := 0
		for _, c := range children {
			if !c.Running || !chosen(c) {
				continue
			}
			if left++; first {
				ended = append(ended, c)
			}
			_ = proc.Expire(c.dir) // it may just have ended; if not, it is told again
		}
		if left == 0 {
			return ended, err
		}
		select {
		case <-ctx.Done():
			return ended, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}
