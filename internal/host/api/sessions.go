package api

import (
	"sync"

	"github.com/runtimehost/runtime-host/internal/host/registry"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/slots"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/server"
)

func (a *API) serveSessions() {
	serve(a, protocol.OpSessionRemove, a.remove)
	serve(a, protocol.OpSessionQuery, a.snapshot)

	mutation(a, protocol.OpSubmit, (*runner.Runner).Submit)
	mutation(a, protocol.OpTurnStart, (*runner.Runner).StartTurn)
	mutation(a, protocol.OpTurnStop, (*runner.Runner).Stop)
	wholeQueue := slots.New(1) // a retry of these reads up to a whole queue into memory
	mutation(a, protocol.OpTurnInterrupt, inSlot(wholeQueue, interrupt))
	mutation(a, protocol.OpQueueRetract, inSlot(wholeQueue, retract))
	mutation(a, protocol.OpQueueReorder, (*runner.Runner).Reorder)
	mutation(a, protocol.OpQueueEdit, (*runner.Runner).Edit)
	mutation(a, protocol.OpQueuePause, (*runner.Runner).Pause)
	mutation(a, protocol.OpQueueResume, (*runner.Runner).Resume)
	mutation(a, protocol.OpSessionUpdate, a.update)
	mutation(a, protocol.OpSessionPark, (*runner.Runner).Park)
	mutation(a, protocol.OpSessionRevive, (*runner.Runner).Revive)
	mutation(a, protocol.OpSessionKill, (*runner.Runner).Kill)
	mutation(a, protocol.OpInteractionAnswer, (*runner.Runner).Answer)

	onSession(a, protocol.OpBlobPut, func(call *server.Call, s registry.Session, in *protocol.BlobPutInput) {
		defer s.Release()
		call.Reply(s.PutBlob(in))
	})

	query(a, protocol.OpBlobGet, (*runner.Runner).Blob)
	query(a, protocol.OpConversationRead, (*runner.Runner).Conversation)
	query(a, protocol.OpQueueRead, a.queues.read)
	query(a, protocol.OpSessionEvents, func(r *runner.Runner, in *protocol.SessionEventsInput) (protocol.SessionEventsResult, error) {
		page, err := r.Events(in)
		return fitEvents(page), err
	})
	query(a, protocol.OpTurnList, (*runner.Runner).Turns)
	query(a, protocol.OpTurnFind, func(r *runner.Runner, in *protocol.TurnFindInput) (protocol.TurnFindResult, error) {
		return session.FindTurns(r, in.IDPrefix)
	})
	query(a, protocol.OpTurnQuery, func(r *runner.Runner, in *protocol.TurnInput) (protocol.Turn, error) {
		return r.Turn(in.TurnID)
	})
	query(a, protocol.OpMessageQuery, func(r *runner.Runner, in *protocol.MessageQueryInput) (protocol.MessageQueryResult, error) {
		return r.Message(in.MessageID)
	})
	onSession(a, protocol.OpTurnWait, wait)
	onSession(a, protocol.OpTurnLend, lend)
}

func (a *API) update(r *runner.Runner, in *protocol.SessionUpdateInput, reply runner.Reply[protocol.Session]) {
	if in.Name != "" { // every other name must be known first
		if err := a.sessions.Audit(); err != nil {
			reply(protocol.Session{}, err)
			return
		}
	}
	if in.TrackChanges != nil && *in.TrackChanges {
		if err := r.CheckTracking(in.Env); err != nil {
			reply(protocol.Session{}, err)
			return
		}
	}
	a.families().Update(r, in, reply)
}

func (a *API) remove(call *server.Call, in *protocol.SessionInput) {
	a.sessions.Remove(in, func(err error) { call.Reply(protocol.Empty{}, err) })
}

func (a *API) snapshot(call *server.Call, in *protocol.SessionQueryInput) {
	if in.Name != "" {
		var err error
		if in.SessionID, err = a.sessions.Named(in.Name); err != nil {
			call.Reply(nil, err)
			return
		}
	}
	a.withSession(call, in.SessionID, func(s registry.Session) {
		answerRead(call, s, func() (any, error) {
			snapshot := s.Snapshot(in)
			return &snapshot, a.queues.fit(&snapshot, in.Paged)
		})
	})
}

func wait(call *server.Call, s registry.Session, in *protocol.TurnInput) {
	release := sync.OnceFunc(s.Release)
	cancel := s.Wait(in.TurnID, func(turn protocol.Turn, err error) {
		call.Reply(turn, err)
		release()
	})
	call.Wait(func() {
		cancel()
		release()
	})
}
