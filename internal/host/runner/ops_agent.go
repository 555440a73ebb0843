package runner

import (
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/protocol"
)

// Answer is interaction.answer.
func (r *Runner) Answer(in *protocol.InteractionAnswerInput, reply Reply[protocol.Empty]) {
	simple(r, protocol.OpInteractionAnswer, in, reply, func(s *session.Step) error {
		history, err := r.history(session.InteractionKey(in.InteractionID))
		if err != nil {
			return err
		}
		return s.Answer(in, history)
	}, func(protocol.Event) protocol.Empty { return protocol.Empty{} })
}

// Park is session.park.
func (r *Runner) Park(in *protocol.SessionInput, reply Reply[protocol.Session]) {
	r.requestParkOrRevive(protocol.OpSessionPark.Operation, in, (*session.Step).Park, &r.waiters.parks, reply)
}

// Revive is session.revive.
func (r *Runner) Revive(in *protocol.SessionReviveInput, reply Reply[protocol.Session]) {
	r.requestParkOrRevive(protocol.OpSessionRevive.Operation, in, func(s *session.Step) error { return s.Revive(in) }, &r.waiters.revives, reply)
}

// requestParkOrRevive adds reply to the list that the next Parked or Revived action answers, unless decide refuses.
func (r *Runner) requestParkOrRevive(op protocol.Operation, in protocol.Mutator, decide func(*session.Step) error, waiting *[]Reply[protocol.Session], reply Reply[protocol.Session]) {
	joined := false
	r.mutate(r.attempt(op, in), func(s *session.Step) error {
		if err := decide(s); err != nil {
			return err
		}
		joined, *waiting = true, append(*waiting, reply)
		r.advance()
		r.journal.Wake()
		return nil
	}, func(_ protocol.Event, err error) {
		if !joined {
			send(r, reply, protocol.Session{}, err)
		}
	})
}

// answerAll answers with the session as it is, and returns the emptied list.
func (r *Runner) answerAll(replies []Reply[protocol.Session], err error) []Reply[protocol.Session] {
	for _, reply := range replies {
		send(r, reply, r.durable.Session, err)
	}
	return nil
}

// Kill is session.kill. It answers once the turn, if any, has ended.
func (r *Runner) Kill(in *protocol.SessionInput, reply Reply[protocol.Session]) {
	r.mutate(r.attempt(protocol.OpSessionKill.Operation, in), (*session.Step).Kill, func(_ protocol.Event, err error) {
		if err != nil || r.durable.Run == nil {
			send(r, reply, r.durable.Session, err)
			return
		}
		r.awaitEnd(r.durable.Turn.TurnID, func(_ protocol.Turn, err error) { send(r, reply, r.durable.Session, err) })
	})
}
