package ledger

import (
	"errors"
	"path/filepath"
	"time"

	hubstate "github.com/runtimehost/runtime-host/internal/host/hub/state"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// Survey is what one pass over a log finds, with every line, the sequence and the chain checked.
type Survey struct {
	Log
	// End follows the last good line.
	End    End
	Events int64
	// LastAt is the time of the last good line.
	LastAt time.Time
	// State is the fold of the good lines. For the hub it is empty.
	State *session.State
	// Hub is the fold of the good lines of the hub's log. For a session it is nil.
	Hub *hubstate.State
	// LastMessage started the last turn.
	LastMessage protocol.SourceMessage
	// Cut are the last few turns that a later host has ended as host_restarted, oldest first.
	Cut []CutTurn
	// Err is why the pass ended early: a [*storage.Damage], [ErrRemoved], [ErrPruned], or a file that can't be read.
	Err error
	// Strays are files that end in .jsonl and are no part of the log, relative to the root.
	Strays []string

	checker *checker
}

// CutTurn is a turn that a crash cut short.
type CutTurn struct {
	Turn    protocol.Turn
	Message protocol.SourceMessage
	// Retried is true once its message has been submitted again by a retry.
	Retried bool
}

const keptCuts = 5

// Damage is Err, if that is damage.
func (s *Survey) Damage() *storage.Damage {
	damage, _ := errors.AsType[*storage.Damage](s.Err)
	return damage
}

// Sound reports whether the log is as hosts wrote it. A torn last line is no fault.
func (s *Survey) Sound() bool { return s.Err == nil && len(s.Strays) == 0 }

// Survey reads the whole log. If there is an observer, it sees each good event
// of a session, though output without its text.
func (l Log) Survey(observe func(Line, protocol.Event)) *Survey {
	if l.IsHub() {
		return l.SurveyHub(nil)
	}
	s := &Survey{Log: l, checker: newChecker(l.Session.SessionID)}
	s.State = &s.checker.state
	s.pass(func(line Line) error {
		e, err := line.Outline()
		if err != nil {
			return err
		}
		if broken := s.checker.apply(e); broken != nil {
			return l.damage(line.Position, broken.Error())
		}
		s.LastAt = e.At
		switch body := e.Body.(type) {
		case *protocol.TurnAdmitted:
			s.LastMessage = s.State.Run.Source
			s.noteRetry(s.LastMessage.RetryOf)
		case *protocol.MessageQueued:
			s.noteRetry(body.RetryOf)
		}
		if ended, ok := e.Body.(*protocol.TurnEnded); ok && ended.FailureClass == protocol.FailureHostRestarted {
			s.Cut = append(s.Cut[max(0, len(s.Cut)+1-keptCuts):], CutTurn{Turn: ended.Turn, Message: s.LastMessage})
		}
		if observe != nil {
			observe(line, e)
		}
		return nil
	})
	return s
}

func (s *Survey) noteRetry(turnID string) {
	for i := range s.Cut {
		s.Cut[i].Retried = s.Cut[i].Retried || s.Cut[i].Turn.TurnID == turnID
	}
}

// SurveyHub is [Log.Survey] for the hub's log.
func (l Log) SurveyHub(observe func(Line, *hubstate.Event)) *Survey {
	s := &Survey{Log: l, State: new(session.State), Hub: hubstate.New()}
	s.pass(func(line Line) error {
		e, err := line.HubEvent()
		if err != nil {
			return err
		}
		s.Hub.Apply(e)
		if s.LastAt = e.At; observe != nil {
			observe(line, e)
		}
		return nil
	})
	return s
}

func (s *Survey) pass(visit func(Line) error) {
	// Files are listed first, so that a segment which a live host adds later is no stray.
	files, entered := s.files(), map[string]bool{}
	s.End, s.Err = s.Read(func(line Line) error {
		if line.Offset == 0 {
			entered[line.File()] = true
		}
		return visit(line)
	})
	s.Events, entered[s.End.File()] = s.End.Seq-1, true
	if s.IsHub() && s.replaced() {
		s.Err = ErrPruned
	}
	for _, file := range files {
		first, isSegment := storage.SegmentOf(file.Name())
		if unreached := s.Err != nil && isSegment && first >= s.End.Seq; !entered[file.Name()] && !unreached {
			s.Strays = append(s.Strays, filepath.Join(s.Folder, file.Name()))
		}
	}
}
