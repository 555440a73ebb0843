package ledgercmd

import (
	"fmt"

	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// describeOrigin follows a new session's directory.
func describeOrigin(b *protocol.SessionCreated) (remark string) {
	if w := b.Session.Worktree; w != nil {
		remark = ", a worktree on the branch " + w.Branch
	}
	if from := b.Session.ForkedFrom; from != nil {
		remark += fmt.Sprintf(", forked from %s at turn %s", turntext.ShortID(from.SessionID), turntext.ShortID(from.TurnID))
	} else if b.Inherited != nil {
		remark += ", imported"
	}
	if b.Session.TrackChanges {
		remark += ", tracks changes"
	}
	return remark
}

func describeRecord(b *protocol.FilesRecorded) string {
	if b.Untracked != "" {
		return "not tracked: " + b.Untracked
	}
	return fmt.Sprintf("record %.12s", b.Record)
}

func describeUndoStart(b *protocol.UndoStarted) string {
	kind := "undo"
	if b.Redo {
		kind = "redo"
	}
	return fmt.Sprintf("%s %s of turn %s, in %s", kind, turntext.ShortID(b.UndoID), turntext.ShortID(b.TurnID), b.Cwd)
}

// changesRemark follows a turn's state. It is empty unless its session tracked changes.
func changesRemark(t protocol.Turn) string {
	if t.Changes == nil {
		return ""
	}
	return ", " + turntext.Changed(t.Changes)
}
