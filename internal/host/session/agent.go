package session

import (
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// Park asks for the agent to be put away. Unless it is refused, a [Parked] action follows.
func (s *Step) Park() error {
	switch {
	case s.State.isAgent() && s.State.Run != nil && !s.State.aborted():
		return errBusyToPark()
	case s.Stale && s.Live.Child != ChildAbsent:
		return ErrStale
	}
	s.Live.Parking, s.Live.ParkedLast = true, true
	return nil
}

func errBusyToPark() error {
	return protocol.Errorf(protocol.ErrSessionBusy, "a turn is on; wait for it or stop it, then park the session")
}

// Revive asks for the agent to be started. Unless it is refused, a [Revived] action follows.
func (s *Step) Revive(in *protocol.SessionReviveInput) error {
	switch {
	case s.State.aborted():
		return errAborted()
	case in.Login && s.State.Session.AuthMethod == "":
		return protocol.Errorf(protocol.ErrInvalidRequest, "login needs the session's authMethod; choose one with session.update first")
	case s.Stale && s.State.isAgent() && !s.State.Session.Resident:
		return ErrStale
	}
	s.Live.Reviving, s.Live.ParkedLast = true, false
	s.Live.Fresh, s.Live.Login = s.Live.Fresh || in.Fresh, s.Live.Login || in.Login
	return nil
}

// Kill aborts the session. Advance retracts its queue and stops its turn, after a crash too.
func (s *Step) Kill() error {
	switch {
	case s.State.aborted():
		return nil
	case s.Stale:
		return ErrStale
	}
	s.emit(&protocol.SessionStateChanged{State: protocol.StateAborted})
	return nil
}

func (s *Step) recordParked() {
	s.emit(&protocol.SessionStateChanged{State: protocol.StateParked})
	s.cancelInteractions(s.State.LateInteractions)
}

// ParksAfter is how long the session may stay as it is before it is parked; zero is for ever.
func (s *State) ParksAfter() time.Duration {
	if s.Session.State != protocol.StateIdle || !s.Session.Resident || !s.Session.Agent.CanResume || len(s.LateInteractions) > 0 {
		return 0
	}
	return protocol.Millis(s.Session.IdleTTLMs)
}
