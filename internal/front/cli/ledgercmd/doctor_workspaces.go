package ledgercmd

import (
	"fmt"
	"os"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/shellwords"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
)

// trackingSpace is what the records of changed files take.
type trackingSpace struct {
	Bytes    int64 `json:"bytes"`
	Sessions int   `json:"sessions"`
	// Largest is the name or the short id of the session that takes most.
	Largest      string `json:"largest"`
	LargestBytes int64  `json:"largestBytes"`
}

func (t trackingSpace) String() string {
	text := fmt.Sprintf("%s for the changes that %s tracked", format.Size(t.Bytes), termtext.Count(t.Sessions, "session"))
	if t.Sessions > 1 {
		text += fmt.Sprintf("; %s has most, %s", t.Largest, format.Size(t.LargestBytes))
	}
	return text
}

func (d *diagnosis) addWorkspace(s *ledger.Survey) {
	if size, t := s.ChangesSize(), &d.Tracking; size > 0 {
		if t.Bytes, t.Sessions = t.Bytes+size, t.Sessions+1; size > t.LargestBytes {
			t.Largest, t.LargestBytes = s.Label(), size
		}
	}
	if w := s.Session.Worktree; w != nil {
		if _, err := os.Lstat(w.Path); os.IsNotExist(err) {
			d.Notes = append(d.Notes, fmt.Sprintf("the worktree of %s is gone from %s, so no turn can run there; its branch was %s", s.Label(), w.Path, w.Branch))
		}
	}
}

func (d *diagnosis) checkWorktrees(root *ledger.Root) {
	d.OrphanedWorktrees = root.OrphanedWorktrees()
	for _, path := range d.OrphanedWorktrees {
		d.Notes = append(d.Notes, "the worktree "+path+" has no session")
		d.advise("Delete a worktree that has no session. Git refuses if it holds uncommitted work.", shellwords.Join([]string{"git", "-C", path, "worktree", "remove", path}))
	}
}
