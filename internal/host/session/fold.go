package session

import (
	"cmp"

	"github.com/runtimehost/runtime-host/protocol"
)

// Apply folds the next event into the state.
func (s *State) Apply(e protocol.Event) {
	s.applyToQueue(e)
	s.applyToConversation(e)
	s.Children.apply(e)
	s.Snapshot.Apply(e)
	switch b := e.Body.(type) {
	case *protocol.SessionCreated:
		s.SecretsRef, s.Inherited = b.SecretsRef, b.Inherited
	case *protocol.SessionUpdated:
		s.SecretsRef = cmp.Or(b.SecretsRef, s.SecretsRef)
	case *protocol.TurnAdmitted:
		s.Run = &Run{SecretsRef: b.SecretsRef, PreviousTurnID: b.PreviousRootTurnID}
		if len(b.SourceMessages) > 0 {
			s.Run.Source = b.SourceMessages[0]
		}
		if s.Turns++; s.Turns == 1 {
			s.FirstTurnSeq = e.Seq
		}
	case *protocol.QueuePaused:
		s.OwesPause = false
	}
	s.applyToDelays(e)
	s.applyToSchedules(e)
	s.applyToRetry(e)
	s.applyToUndos(e)
	if s.Run != nil {
		s.applyToRun(e)
	}
}

func (s *State) applyToQueue(e protocol.Event) {
	switch b := e.Body.(type) {
	case *protocol.MessageQueued:
		s.addWaiting(b.MessageID, Waiting{b.Disposition, b.ExpectedTurnID, b.SecretsRef, loadOf(b.Content, b.From), b.RunOptions, b.Setup})
	case *protocol.QueueEdited:
		if entry, ok := s.entry(b.EntryID); ok {
			w := s.removeWaiting(entry.MessageID)
			w.Load = loadOf(b.Content, entry.From)
			s.addWaiting(entry.MessageID, w)
		}
	case *protocol.QueueRetracted:
		for _, entry := range b.Retracted {
			s.removeWaiting(entry.MessageID)
		}
	case *protocol.TurnAdmitted:
		s.removeWaiting(b.UserMessageID)
	case *protocol.SteeringMessage:
		s.removeWaiting(b.MessageID)
	}
}

func (s *State) addWaiting(messageID string, w Waiting) {
	s.Waiting, s.Load = with(s.Waiting, messageID, w), s.Load.plus(w.Load)
}

func (s *State) removeWaiting(messageID string) Waiting {
	w := s.Waiting[messageID]
	s.Waiting, s.Load = without(s.Waiting, messageID), s.Load.minus(w.Load)
	return w
}

func (s *State) applyToRun(e protocol.Event) {
	switch b := e.Body.(type) {
	case *protocol.TurnStarted:
		s.Run.HookBudgetMs, s.Run.Settings, s.Run.Held = s.Session.HookBudgetMs, s.latestSettings(), false
		s.Run.StartedBy, s.Run.WorkingSince, s.Run.Tracked = e.HostEpoch, e.At, s.Session.TrackChanges
		s.Run.Settings.TurnTimeoutMs = cmp.Or(s.Run.Source.TimeoutMs, s.Run.Settings.TurnTimeoutMs)
		for _, hook := range s.Session.Hooks {
			for _, phase := range protocol.PhaseStart.Values() {
				if list := s.Run.hooks(phase); hook.RunsAt(phase) {
					*list = append(*list, hook)
				}
			}
		}
	case *protocol.HookFinished:
		if list := s.Run.hooks(b.Phase); len(*list) > 0 && b.Phase != protocol.PhaseWaiting {
			*list, s.Run.WorkingSince = (*list)[1:], e.At
		}
	case *protocol.FilesRecorded:
		s.Run.Files, s.Run.WorkingSince = b, e.At
	case *protocol.TurnWaiting:
		s.Run.WorkingSince = e.At
	case *protocol.TurnAdopted:
		s.Run.AdoptedBy = e.HostEpoch
	case *protocol.OutputCapped:
		s.Run.Capped = true
	case *protocol.SteeringMessage:
		if !s.isAgent() {
			s.Run.Steering = b
		}
	case *protocol.QueueRetracted:
		s.OwesStop = s.OwesStop || b.TurnID != "" && !s.stopping()
	case *protocol.QueuePaused:
		s.Run.Held = s.Run.Held || b.TurnID != ""
	case *protocol.QueueResumed:
		s.Run.Held = false
	case *protocol.TurnStopping:
		s.OwesStop = false
	case *protocol.TurnFinalizing:
		s.Run.Outcome, s.Run.Duration = b.Status, max(e.At.Sub(b.StartedAt), 0)
	case *protocol.TurnEnded:
		s.Run = nil
		failed := b.Status == protocol.StatusFailed || b.AbortSource == protocol.AbortHostShutdown
		s.OwesPause = failed && s.hasDueEntry() && s.Queue.PausedBy == "" && s.Session.OnFailure != protocol.OnFailureContinue
	}
}
