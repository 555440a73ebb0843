package turntext

import (
	"fmt"

	"github.com/runtimehost/runtime-host/protocol"
)

// Counts is "3 files +10 -2", "none" or "not tracked". It is empty if the turn's session did not track changes.
func Counts(c *protocol.Changes) string {
	switch {
	case c == nil:
		return ""
	case c.Untracked != "":
		return "not tracked"
	case c.Files == 0:
		return "none"
	}
	return fmt.Sprintf("%s +%d -%d", files(c.Files), c.Added, c.Removed)
}

// Changed is [Counts] as part of a sentence, such as "changed 3 files +10 -2".
func Changed(c *protocol.Changes) string {
	switch {
	case c == nil:
		return ""
	case c.Untracked != "":
		return "changes not tracked"
	case c.Files == 0:
		return "changed no files"
	}
	return "changed " + Counts(c)
}

// HasChanges reports whether a turn has a diff that is not empty.
func HasChanges(turn protocol.Turn) bool { return turn.Changes != nil && turn.Changes.Files > 0 }

// Late explains a late record.
const Late = "a crash cut the turn short and a later host made the record, so it may hold edits made since"

// Undo says what an undo or a redo did to a turn's changes.
func Undo(b *protocol.UndoFinished) string {
	text := "undone"
	if b.Redo {
		text = "redone"
	}
	if b.Failure != "" {
		text = "partly " + text
	}
	switch all, deleted := len(b.Restored)+b.Omitted, len(b.Deleted); {
	case b.Omitted > 0:
		text += ": " + files(all) + " restored or deleted"
	case deleted == 0:
		text += ": " + files(all) + " restored"
	case deleted == all:
		text += ": " + files(all) + " deleted"
	default:
		text += fmt.Sprintf(": %s restored, %d deleted", files(all-deleted), deleted)
	}
	if n := len(b.Skipped); n > 0 {
		text += fmt.Sprintf(", %d skipped", n)
	}
	if b.Failure != "" {
		text += "; " + b.Failure
	}
	return text
}

// LeavesUndone reports whether a turn's changes are gone after an undo or a redo. After one that failed, some are still there.
func LeavesUndone(b *protocol.UndoFinished) bool { return !b.Redo && b.Failure == "" }

// IsAfterthought reports whether an item is what an agent did after its turn's end. The notice of an undo is late too, but not the agent's.
func IsAfterthought(item protocol.Item) bool {
	notice, ok := item.Body.(*protocol.NoticeItem)
	return item.Late && (!ok || notice.Undo == nil)
}

func files(n int) string {
	if n == 1 {
		return "1 file"
	}
	return fmt.Sprintf("%d files", n)
}
