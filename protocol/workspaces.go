package protocol

// Operations on what turns have changed in a session's directory.
var (
	OpTurnChanges = plain[TurnInput, TurnChangesResult]("turn.changes")
	OpTurnUndo    = fenced[TurnUndoInput, UndoResult]("turn.undo", "undoId")
	OpTurnRedo    = fenced[TurnRedoInput, UndoResult]("turn.redo", "redoId")
)

// WorktreeOptions ask for a git worktree of the repository at a new session's cwd.
type WorktreeOptions struct {
	// Branch is made from Base unless it exists. The default is a new one, named after the session.
	Branch string `json:"branch,omitzero" is:"name"`
	// Base is a commit, branch or tag. It defaults to HEAD.
	Base string `json:"base,omitzero" is:"name"`
	// Copy lists the ignored files to bring along, such as .env, in the patterns of a .gitignore.
	Copy []string `json:"copy,omitzero" is:"argument"`
	// Setup is a shell command that runs as the session's first turn, on any backend.
	Setup string `json:"setup,omitzero" is:"filled"`
}

// Worktree is a session's own git worktree. It is deleted with the session, and its branch is kept.
type Worktree struct {
	// Repository is the top of the main work tree, or the directory of a bare repository.
	Repository string `json:"repository"`
	Branch     string `json:"branch"`
	// Base is the id of the commit at which it began.
	Base string `json:"base"`
	// Path is its top, outside the root.
	Path string `json:"path"`
}

// Changes sums up what a turn did to the files under its directory.
type Changes struct {
	Files int `json:"files"`
	// Added and Removed count lines.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Late is true if only a later host could make the record, which may then hold the user's own edits.
	Late bool `json:"late,omitzero"`
	// Untracked says why there is no record. The other fields are then empty.
	Untracked string `json:"untracked,omitzero"`
	// Cwd is the directory. Before and After name its records, and are of no use to a client.
	Cwd    string `json:"cwd,omitzero"`
	Before string `json:"before,omitzero"`
	After  string `json:"after,omitzero"`
}

// TurnChangesResult is what a turn changed.
type TurnChangesResult struct {
	Files []ChangedFile `json:"files"`
	// Patch is for `git apply` in the turn's directory. One that isn't UTF-8 is in PatchBase64 instead.
	Patch       string `json:"patch"`
	PatchBase64 string `json:"patchBase64,omitzero"`
	// Truncated is true if the patch, or either list, was cut to fit a frame. The patch ends between files.
	Truncated bool          `json:"truncated,omitzero"`
	Skipped   []SkippedFile `json:"skipped"`
	// Late is as in [Changes].
	Late bool `json:"late,omitzero"`
}

// PatchBytes returns the patch in whichever form it came.
func (r *TurnChangesResult) PatchBytes() []byte { return textOrBase64(r.Patch, r.PatchBase64) }

// ChangedFile is a file or a link that a turn changed.
type ChangedFile struct {
	// Path is relative to the turn's directory. One that isn't UTF-8 is quoted as git does it.
	Path   string     `json:"path"`
	Status FileStatus `json:"status"`
	// Added and Removed count lines, of which a Binary file has none.
	Added   int  `json:"added"`
	Removed int  `json:"removed"`
	Binary  bool `json:"binary,omitzero"`
}

// FileStatus says how a file was changed.
type FileStatus string

// The changes of a file.
const (
	FileAdded    FileStatus = "added"
	FileModified FileStatus = "modified"
	FileDeleted  FileStatus = "deleted"
)

// Values lists the changes.
func (FileStatus) Values() []FileStatus { return []FileStatus{FileAdded, FileModified, FileDeleted} }

// SkippedFile is a path that was left out, with the reason in words.
type SkippedFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// TurnUndoInput puts back the files that a turn changed.
type TurnUndoInput struct {
	Origin
	SessionID string `json:"sessionId" is:"uuid"`
	UndoID    string `json:"undoId" is:"id"`
	TurnID    string `json:"turnId" is:"id"`
	// Force overwrites what has changed since, and accepts a late record.
	Force bool `json:"force,omitzero"`
}

// TurnRedoInput brings back what an undo overwrote.
type TurnRedoInput struct {
	Origin
	SessionID string `json:"sessionId" is:"uuid"`
	RedoID    string `json:"redoId" is:"id"`
	// UndoID defaults to the session's last undo. It may also be the id of a redo, which is then taken back.
	UndoID string `json:"undoId,omitzero" is:"id"`
	Force  bool   `json:"force,omitzero"`
}

// UndoResult lists the paths that an undo or a redo wrote or deleted.
type UndoResult struct {
	Restored []string `json:"restored"`
	// Deleted repeats those of them where a file was deleted.
	Deleted []string `json:"deleted,omitzero"`
	// Skipped are left as they are: the turn changed them but no record has them, or someone else did while this was under way.
	Skipped []SkippedFile `json:"skipped,omitzero"`
	// Omitted counts the paths past [MaxListedPaths], which no list has.
	Omitted int `json:"omitted,omitzero"`
}

// FilesRecorded precedes the hooks and the work of a turn whose changes are tracked.
type FilesRecorded struct {
	TurnID string `json:"turnId"`
	// Record names the files as they are. Without one, Untracked says why.
	Record    string `json:"record,omitzero"`
	Untracked string `json:"untracked,omitzero"`
}

// UndoStarted precedes the first write of an undo or a redo. No turn starts until it has finished, under this host or the next.
type UndoStarted struct {
	// UndoID is the id of the undo, or of the redo.
	UndoID string `json:"undoId"`
	TurnID string `json:"turnId"`
	// Redo is true if the turn's changes come back.
	Redo bool   `json:"redo,omitzero"`
	Cwd  string `json:"cwd"`
	// Kept names a record of what is overwritten, and Target one of what takes its place.
	Kept   string `json:"kept"`
	Target string `json:"target"`
}

// UndoFinished records the end of an undo or a redo.
type UndoFinished struct {
	UndoID string `json:"undoId"`
	TurnID string `json:"turnId"`
	Redo   bool   `json:"redo,omitzero"`
	UndoResult
	// Failure says what kept it from writing the rest.
	Failure string `json:"failure,omitzero"`
}

// EventType implements [EventBody].
func (*FilesRecorded) EventType() string { return "files_recorded" }

// EventType implements [EventBody].
func (*UndoStarted) EventType() string { return "undo_started" }

// EventType implements [EventBody].
func (*UndoFinished) EventType() string { return "undo_finished" }
