package api

import (
	"errors"

	"github.com/runtimehost/runtime-host/internal/host/hub"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/host/subagent"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/server"
)

func (a *API) families() subagent.Families { return subagent.Families{Sessions: a.sessions} }

// ServeHub adds the operations on mail, channels and tasks. The connection function finds a connection by its id.
func (a *API) ServeHub(h *hub.Hub, connection func(id string) *server.Conn) {
	creation(a, protocol.OpSessionSpawn, a.families().Spawn, func(in *protocol.SessionSpawnInput) bool { return in.Worktree != nil })

	hubMutation(a, protocol.OpMailSend, h.Send)
	hubMutation(a, protocol.OpMailAck, h.Ack)
	hubMutation(a, protocol.OpChannelCreate, h.CreateChannel)
	hubMutation(a, protocol.OpChannelPost, h.Post)
	hubMutation(a, protocol.OpChannelClose, h.CloseChannel)
	hubMutation(a, protocol.OpJobCreate, h.CreateJob)
	hubMutation(a, protocol.OpJobUpdate, h.UpdateJob)
	hubMutation(a, protocol.OpJobCancel, h.CancelJob)
	hubMutation(a, protocol.OpTaskAbandon, h.Abandon)
	hubMutation(a, protocol.OpJobTasksCreate, h.CreateTasks)
	hubMutation(a, protocol.OpTaskCreate, h.CreateTask)
	hubMutation(a, protocol.OpTaskDispatch, h.Dispatch)
	hubMutation(a, protocol.OpTaskReport, h.Report)
	hubMutation(a, protocol.OpHubPrune, h.Prune)

	hubQuery(a, protocol.OpMailCheck, h.Check, func(in *protocol.MailCheckInput) bool { return in.WaitMs > 0 })
	hubQuery(a, protocol.OpChannelRead, h.ReadChannel, func(in *protocol.ChannelReadInput) bool { return in.WaitMs > 0 })
	hubQuery(a, protocol.OpJobWait, h.WaitJob, func(*protocol.JobWaitInput) bool { return true })
	hubQuery(a, protocol.OpJobOutput, h.JobOutput, func(in *protocol.JobOutputInput) bool { return in.WaitMs > 0 })
	hubQuery(a, protocol.OpChannelList, h.ListChannels, nil)
	hubQuery(a, protocol.OpJobQuery, h.QueryJob, nil)
	hubQuery(a, protocol.OpJobList, h.ListJobs, nil)
	hubQuery(a, protocol.OpTaskQuery, h.QueryTask, nil)
	hubQuery(a, protocol.OpTaskCurrent, h.CurrentTask, nil)

	binding(a, protocol.OpAgentBind, connection, func(conn *server.Conn, agentID string) error { return bind(h, conn, agentID) })
	binding(a, protocol.OpAgentUnbind, connection, func(conn *server.Conn, agentID string) error {
		conn.CloseFeed(mailFeedID(agentID))
		return nil
	})
}

func hubMutation[I, R any](a *API, op protocol.Op[I, R], do func(*I, runner.Reply[R])) {
	serve(a, op, func(call *server.Call, in *I) { do(in, func(result R, err error) { call.Reply(result, err) }) })
}

// hubQuery adds a read. One that waits is cancelled when its connection's input ends.
func hubQuery[I, R any](a *API, op protocol.Op[I, R], start func(*I, hub.Ready[R]) (cancel func()), waits func(*I) bool) {
	serve(a, op, func(call *server.Call, in *I) {
		cancel := start(in, func(read func() (R, error)) { call.ReplyLater(func() (any, error) { return read() }) })
		if waits != nil && waits(in) {
			call.Wait(cancel)
		}
	})
}

// binding adds an operation on the flow of an agent's mail to a connection.
func binding(a *API, op protocol.Op[protocol.AgentBindInput, protocol.Empty], connection func(string) *server.Conn, do func(*server.Conn, string) error) {
	serve(a, op, func(call *server.Call, in *protocol.AgentBindInput) {
		call.ReplyLater(func() (any, error) {
			agent, err := hub.FindAgent(a.sessions, in.Agent)
			if err != nil {
				return nil, err
			}
			conn := call.Conn
			if in.ConnectionID != "" {
				if conn = connection(in.ConnectionID); conn == nil {
					return nil, protocol.Errorf(protocol.ErrNotFound, "there is no connection %.140q; use the connectionId of an open one's handshake", in.ConnectionID)
				}
			}
			return protocol.Empty{}, do(conn, agent.SessionID)
		})
	})
}

// mailFeedID names an agent's mail feed, in a form that subscription.close refuses.
func mailFeedID(agentID string) string { return "mail/" + agentID }

// mailFeed is a bound connection: a cursor in the agent's mail, and no more.
type mailFeed struct {
	*hub.Cursor
	agentID string
	feed    *server.Feed
}

// bind starts from the oldest unacknowledged mail, also if the connection was bound before.
func bind(h *hub.Hub, conn *server.Conn, agentID string) error {
	feed := conn.NewFeed(mailFeedID(agentID), silentOnDrain)
	cursor, err := h.NewCursor(agentID, feed.Wake)
	if err != nil {
		return err
	}
	return feed.Open(&mailFeed{cursor, agentID, feed})
}

func (m *mailFeed) Pull(out *server.Frames) bool {
	for !out.Full() {
		mail, err := m.Next()
		if errors.Is(err, protocol.ErrStorageFailed) { // no descriptors left, most likely
			m.feed.WakeSoon()
			return true
		}
		if mail == nil {
			return err == nil
		}
		out.Add(&protocol.MailFrame{SessionID: m.agentID, Mail: *mail})
	}
	return true
}
