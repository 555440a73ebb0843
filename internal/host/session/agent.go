package session

import (
	"slices"
	"strings"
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
func (s *Step) Revive(fresh bool) error {
	switch {
	case s.State.aborted():
		return errAborted()
	case s.Stale && s.State.isAgent() && !s.State.Session.Resident:
		return ErrStale
	}
	s.Live.Reviving, s.Live.ParkedLast = true, false
	s.Live.Fresh = s.Live.Fresh || fresh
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

func (s *Step) recordParked() { s.emit(&protocol.SessionStateChanged{State: protocol.StateParked}) }

// ParksAfter is how long the session may stay as it is before it is parked; zero is for ever.
func (s *State) ParksAfter() time.Duration {
	if s.Session.State != protocol.StateIdle || !s.Session.Resident || !s.Session.Agent.CanResume {
		return 0
	}
	return protocol.Millis(s.Session.IdleTTLMs)
}

func (s *State) interaction(id string) (question protocol.Interaction, open bool) {
	at := slices.IndexFunc(s.Interactions, func(i protocol.Interaction) bool { return i.InteractionID == id })
	if at < 0 {
		return question, false
	}
	return s.Interactions[at], true
}

// Answer settles a question, given the events that the ledger has under its key.
func (s *Step) Answer(interactionID, optionID string, history History) error {
	question, open := s.State.interaction(interactionID)
	if !open {
		return checkClosed(interactionID, optionID, history)
	}
	var offered []string
	for _, option := range question.Options {
		offered = append(offered, option.OptionID)
	}
	switch {
	case !slices.Contains(offered, optionID):
		return protocol.Errorf(protocol.ErrInvalidRequest, "optionId is %.140q; the options are: %.2000s", optionID, strings.Join(offered, ", "))
	case s.Stale:
		return ErrStale
	}
	s.answer(interactionID, optionID)
	return nil
}

func checkClosed(interactionID, optionID string, history History) error {
	_, closed := last[*protocol.InteractionClosed](history)
	switch {
	case closed == nil:
		return protocol.Errorf(protocol.ErrNotFound, "the session has no interaction %s; session.query lists the open ones", interactionID)
	case closed.Outcome == protocol.InteractionCancelled:
		return protocol.Errorf(protocol.ErrAlreadyResolved, "the question was cancelled, and needs no answer")
	case closed.OptionID != optionID:
		return protocol.Errorf(protocol.ErrAlreadyResolved, "the question was already answered with %.140q, and the first answer stands", closed.OptionID)
	}
	return nil
}

func (s *Step) answer(interactionID, optionID string) {
	s.emit(&protocol.InteractionClosed{InteractionID: interactionID, Outcome: protocol.InteractionAnswered, OptionID: optionID})
}

func (s *Step) cancelInteraction(interactionID string) {
	s.emit(&protocol.InteractionClosed{InteractionID: interactionID, Outcome: protocol.InteractionCancelled})
}

func (s *Step) cancelInteractions() {
	for len(s.State.Interactions) > 0 {
		s.cancelInteraction(s.State.Interactions[0].InteractionID)
	}
}

// applyPolicy never picks a lasting option. Where the agent offers no one-time
// option, allow leaves the question to a person and deny cancels it.
func (s *Step) applyPolicy() {
	kind := protocol.OptionAllowOnce
	if s.State.Session.Permissions == protocol.PermissionsDeny {
		kind = protocol.OptionRejectOnce
	}
	for _, open := range slices.Clone(s.State.Interactions) {
		if option, ok := open.Option(kind); ok {
			s.answer(open.InteractionID, option.OptionID)
		} else if kind == protocol.OptionRejectOnce {
			s.cancelInteraction(open.InteractionID)
		}
	}
}
