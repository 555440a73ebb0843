package session

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// An agent is told of so many undos, and of so many paths of each.
const mostUntold, mostUntoldPaths = 16, 40

// Undos is what the ledger shows of undos and redos.
type Undos struct {
	// Current has started and not finished.
	Current *protocol.UndoStarted `json:"current,omitzero"`
	// Count counts those that have started, and LastID names the latest that was no redo.
	Count  int64  `json:"count,omitzero"`
	LastID string `json:"lastId,omitzero"`
	// Untold are those of which the agent has not heard.
	Untold []protocol.UndoFinished `json:"untold,omitzero"`
}

func (s *State) applyToUndos(e protocol.Event) {
	u := &s.Undos
	switch b := e.Body.(type) {
	case *protocol.UndoStarted:
		if u.Current, u.Count = b, u.Count+1; !b.Redo {
			u.LastID = b.UndoID
		}
	case *protocol.UndoFinished:
		if u.Current = nil; s.isAgent() && len(b.Restored) > 0 {
			kept := min(len(b.Restored), mostUntoldPaths)
			brief := protocol.UndoFinished{Redo: b.Redo, UndoResult: protocol.UndoResult{Restored: slices.Clone(b.Restored[:kept]), Omitted: b.Omitted + len(b.Restored) - kept}}
			u.Untold = append(slices.Clip(u.Untold[max(len(u.Untold)-mostUntold+1, 0):]), brief)
		}
	}
}

// UndoRequest is an undo or a redo that has yet to be planned: it takes the files from one record to another.
type UndoRequest struct {
	protocol.UndoStarted
	From, To string
	// turns and undos are the state's counts, which must not change while the files are looked at.
	turns, undos int64
}

// RequestUndo checks an undo of a turn.
func (s *Step) RequestUndo(in *protocol.TurnUndoInput, turn protocol.Turn) (UndoRequest, error) {
	changes, err := ChangesOf(turn)
	if err = cmp.Or(s.checkFilesAtRest(), err); err != nil {
		return UndoRequest{}, err
	}
	if changes.Late && changes.Files > 0 && !in.Force {
		return UndoRequest{}, conflict("the changes of the turn %s were recorded late, by a later host, and may include your own edits; look at them with turn.changes, and then undo with force", turn.TurnID)
	}
	return s.undoRequest(protocol.UndoStarted{UndoID: in.UndoID, TurnID: turn.TurnID, Cwd: changes.Cwd}, changes.After, changes.Before, in.Force)
}

// RequestRedo checks a redo, given the history of the undo's id.
func (s *Step) RequestRedo(in *protocol.TurnRedoInput, history History) (UndoRequest, error) {
	_, undo := last[*protocol.UndoStarted](history)
	switch err := s.checkFilesAtRest(); {
	case undo == nil && in.UndoID == "":
		return UndoRequest{}, protocol.Errorf(protocol.ErrNotFound, "no turn of the session has been undone, so there is nothing to bring back")
	case undo == nil:
		return UndoRequest{}, protocol.Errorf(protocol.ErrNotFound, "the session has no undo %s; leave undoId out for its last", in.UndoID)
	case err != nil:
		return UndoRequest{}, err
	}
	return s.undoRequest(protocol.UndoStarted{UndoID: in.RedoID, TurnID: undo.TurnID, Redo: !undo.Redo, Cwd: undo.Cwd}, undo.Target, undo.Kept, in.Force)
}

func (s *Step) undoRequest(undo protocol.UndoStarted, from, to string, force bool) (UndoRequest, error) {
	cwd := s.State.Session.Cwd
	if path.Clean(undo.Cwd) != path.Clean(cwd) && !force {
		return UndoRequest{}, conflict("the turn %s ran in %s, and the session is now in %s; move it back or, if those are the same files, use force", undo.TurnID, undo.Cwd, cwd)
	}
	undo.Cwd = cwd
	return UndoRequest{undo, from, to, s.State.Turns, s.State.Undos.Count}, nil
}

func (s *Step) checkFilesAtRest() error {
	switch {
	case s.State.Run != nil || s.Live.LateCalls > 0:
		return protocol.Errorf(protocol.ErrSessionBusy, "a turn or the agent is at work on the files; wait for that or stop it, and try again")
	case s.State.Undos.Current != nil:
		return protocol.Errorf(protocol.ErrSessionBusy, "another undo is under way; wait for it, and try again")
	}
	return nil
}

// StartUndo records a request, which has its Kept and Target by now.
func (s *Step) StartUndo(request UndoRequest) error {
	if err := s.checkFilesAtRest(); err != nil {
		return err
	}
	if s.State.Turns != request.turns || s.State.Undos.Count != request.undos || s.State.Session.Cwd != request.Cwd {
		return protocol.Errorf(protocol.ErrSessionBusy, "a turn, an undo or a move came while the files were compared, and nothing was changed; try again")
	}
	s.emit(&request.UndoStarted)
	return nil
}

// Restored says that an undo has done what it could.
type Restored struct {
	endsFileTask
	Result  protocol.UndoResult
	Failure string
}

// Decide implements [Report].
func (r Restored) Decide(s *Step) {
	undo, result := s.State.Undos.Current, r.Result
	result.Omitted += max(len(result.Restored)-protocol.MaxListedPaths, 0) + max(len(result.Skipped)-protocol.MaxListedPaths, 0)
	result.Restored = append([]string{}, result.Restored[:min(len(result.Restored), protocol.MaxListedPaths)]...)
	result.Deleted = result.Deleted[:min(len(result.Deleted), protocol.MaxListedPaths)]
	result.Skipped = result.Skipped[:min(len(result.Skipped), protocol.MaxListedPaths)]
	s.emit(&protocol.UndoFinished{UndoID: undo.UndoID, TurnID: undo.TurnID, Redo: undo.Redo, UndoResult: result, Failure: r.Failure})
}

// UndoFinished returns the end of the undo whose history this is, or nil.
func (h History) UndoFinished() *protocol.UndoFinished {
	_, finished := last[*protocol.UndoFinished](h)
	return finished
}

// takesPreface is false for a command, which an agent knows only at the start of a prompt.
func (s *State) takesPreface() bool {
	return s.Run != nil && s.runsAgent() && !strings.HasPrefix(s.Run.Source.Content.Text, "/")
}

// Preface says what the agent is to be told ahead of the turn's message.
func (s *State) Preface() (transcript bool, undos string) {
	if !s.takesPreface() {
		return false, ""
	}
	var text strings.Builder
	for _, undo := range s.Undos.Untold {
		what := "undid the changes of one of your turns, so these files are again as they were before it"
		if undo.Redo {
			what = "took an undo back, so these files are again as they were before that undo"
		}
		fmt.Fprintf(&text, "The user %s: %q", what, undo.Restored)
		if undo.Omitted > 0 {
			fmt.Fprintf(&text, " and %d more", undo.Omitted)
		}
		text.WriteString(". Read them again before you rely on them.\n")
	}
	return s.Conversation.OwesTranscript, text.String()
}
