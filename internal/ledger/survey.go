package ledger

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/runtimehost/runtime-host/internal/session"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// Survey is what one pass over a log finds, with every line, the sequence and the chain checked.
type Survey struct {
	Log
	// End follows the last good line.
	End    End
	Events int64
	// LastAt and LastEpoch are those of the last good line.
	LastAt    time.Time
	LastEpoch string
	// State is the fold of the good lines. For the hub it is empty.
	State *session.State
	// LastMessage started the last turn.
	LastMessage protocol.SourceMessage
	// Err is why the pass ended early: a [*storage.Damage], [ErrRemoved], or a file that can't be read.
	Err error
	// Strays are files that end in .jsonl and are no part of the log, relative to the root.
	Strays []string
}

// Damage is Err, if that is damage.
func (s *Survey) Damage() *storage.Damage {
	damage, _ := errors.AsType[*storage.Damage](s.Err)
	return damage
}

// Sound reports whether the log is as hosts wrote it. A torn last line is no fault.
func (s *Survey) Sound() bool { return s.Err == nil && len(s.Strays) == 0 }

// Observer sees each good line of a session, and the state after it. Output comes without its text.
type Observer func(Line, protocol.Event, *session.State)

// Survey reads the whole log. The observer may be nil.
func (l Log) Survey(observe Observer) *Survey {
	referee := newReferee(l.Session.SessionID)
	s := &Survey{Log: l, State: &referee.state}
	// Files are listed first, so that a segment which a live host adds later is no stray.
	files, entered := l.files(), map[string]bool{}
	s.End, s.Err = l.Read(func(line Line) error {
		if line.Offset == 0 {
			entered[line.File()] = true
		}
		if l.IsHub() {
			head, err := line.Head()
			if err == nil {
				s.Events, s.LastAt, s.LastEpoch = s.Events+1, head.At, head.HostEpoch
			}
			return err
		}
		e, err := line.Outline()
		if err != nil {
			return err
		}
		if objection := referee.admit(e); objection != nil {
			return l.damage(line.Position, objection.Error())
		}
		s.Events, s.LastAt, s.LastEpoch = s.Events+1, e.At, e.HostEpoch
		if _, admits := e.Body.(*protocol.TurnAdmitted); admits {
			s.LastMessage = s.State.Run.Source
		}
		if observe != nil {
			observe(line, e, s.State)
		}
		return nil
	})
	entered[s.End.File()] = true
	for _, file := range files {
		first, isSegment := storage.SegmentOf(file.Name())
		if unreached := s.Err != nil && isSegment && first >= s.End.Seq; !entered[file.Name()] && !unreached {
			s.Strays = append(s.Strays, filepath.Join(l.Folder, file.Name()))
		}
	}
	return s
}
