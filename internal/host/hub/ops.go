package hub

import (
	"github.com/runtimehost/runtime-host/internal/host/hub/state"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/protocol"
)

// Send is mail.send.
func (h *Hub) Send(in *protocol.MailSendInput, reply runner.Reply[protocol.MailSendResult]) {
	operate(h, protocol.OpMailSend, in, reply,
		h.sentBy(in.From, func(s *state.Step) (*state.Event, error) { return s.Send(in) }),
		func(*state.Event) protocol.MailSendResult { return protocol.MailSendResult{MailID: in.MailID} })
}

// Ack is mail.ack.
func (h *Hub) Ack(in *protocol.MailAckInput, reply runner.Reply[protocol.Empty]) {
	operate(h, protocol.OpMailAck, in, reply,
		func(s *state.Step) (*state.Event, error) { return s.Ack(in) },
		func(*state.Event) protocol.Empty { return protocol.Empty{} })
}

// CreateChannel is channel.create.
func (h *Hub) CreateChannel(in *protocol.ChannelCreateInput, reply runner.Reply[protocol.Channel]) {
	operateUnlessPruned(h, protocol.OpChannelCreate, in, reply,
		func(s *state.Step) (*state.Event, error) { return s.CreateChannel(in) },
		func(e *state.Event) protocol.Channel { return *e.Channel })
}

// Post is channel.post.
func (h *Hub) Post(in *protocol.ChannelPostInput, reply runner.Reply[protocol.Envelope]) {
	operateUnlessPruned(h, protocol.OpChannelPost, in, reply,
		h.sentBy(in.From, func(s *state.Step) (*state.Event, error) { return s.Post(in) }),
		(*state.Event).Envelope)
}

// CloseChannel is channel.close.
func (h *Hub) CloseChannel(in *protocol.ChannelCloseInput, reply runner.Reply[protocol.Channel]) {
	var closed protocol.Channel
	operate(h, protocol.OpChannelClose, in, reply, func(s *state.Step) (e *state.Event, err error) {
		e, closed, err = s.CloseChannel(in)
		return e, err
	}, func(*state.Event) protocol.Channel { return closed })
}

// CreateJob is job.create.
func (h *Hub) CreateJob(in *protocol.JobCreateInput, reply runner.Reply[protocol.JobCreateResult]) {
	operate(h, protocol.OpJobCreate, in, reply,
		func(s *state.Step) (*state.Event, error) { return s.CreateJob(in) },
		func(*state.Event) protocol.JobCreateResult { return protocol.JobCreateResult{JobID: in.JobID} })
}

// CreateTask is task.create.
func (h *Hub) CreateTask(in *protocol.TaskCreateInput, reply runner.Reply[protocol.Task]) {
	operateUnlessPruned(h, protocol.OpTaskCreate, in, reply,
		func(s *state.Step) (*state.Event, error) { return s.CreateTask(in) },
		(*state.Event).NewTask)
}

// Dispatch is task.dispatch.
func (h *Hub) Dispatch(in *protocol.TaskDispatchInput, reply runner.Reply[protocol.Dispatch]) {
	operateUnlessPruned(h, protocol.OpTaskDispatch, in, reply,
		func(s *state.Step) (*state.Event, error) { return s.Dispatch(in) },
		(*state.Event).ShownDispatch)
}

// Report is task.report.
func (h *Hub) Report(in *protocol.TaskReportInput, reply runner.Reply[protocol.Dispatch]) {
	var worker string
	h.locked(func() {
		if !h.draining && h.open() == nil {
			worker = h.store.decided.Dispatches[in.DispatchID].Worker
		}
	})
	operate(h, protocol.OpTaskReport, in, reply,
		h.sentBy(worker, func(s *state.Step) (*state.Event, error) { return s.Report(in) }),
		(*state.Event).ShownDispatch)
}

// Abandon is task.abandon.
func (h *Hub) Abandon(in *protocol.TaskAbandonInput, reply runner.Reply[protocol.Dispatch]) {
	operate(h, protocol.OpTaskAbandon, in, reply,
		func(s *state.Step) (*state.Event, error) { return s.Abandon(in) },
		(*state.Event).ShownDispatch)
}
