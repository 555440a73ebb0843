// Code generated from protocol/ by `make generate`. DO NOT EDIT.

import type * as types from "./types.js";

/** Each operation's input and result, as on the wire. */
export interface Operations {
  "agent.bind": { input: types.AgentBindInput; result: types.Empty };
  "agent.unbind": { input: types.AgentBindInput; result: types.Empty };
  "backend.conversations": { input: types.BackendConversationsInput; result: types.BackendConversationsResult };
  "backend.list": { input: types.BackendListInput; result: types.BackendListResult };
  "backend.probe": { input: types.BackendProbeInput; result: types.BackendProbeResult };
  "blob.get": { input: types.BlobGetInput; result: types.BlobGetResult };
  "blob.put": { input: types.BlobPutInput; result: types.BlobPutResult };
  "channel.close": { input: types.ChannelCloseInput; result: types.Channel };
  "channel.create": { input: types.ChannelCreateInput; result: types.Channel };
  "channel.list": { input: types.ChannelListInput; result: types.ChannelListResult };
  "channel.post": { input: types.ChannelPostInput; result: types.Envelope };
  "channel.read": { input: types.ChannelReadInput; result: types.ChannelReadResult };
  "conversation.read": { input: types.ConversationReadInput; result: types.ConversationReadResult };
  "host.restart": { input: types.HostRestartInput; result: types.Empty };
  "host.shutdown": { input: types.HostShutdownInput; result: types.Empty };
  "host.status": { input: types.Empty; result: types.HostStatus };
  "host.subscribe": { input: types.HostSubscribeInput; result: types.HostSubscribeResult };
  "host.summaries": { input: types.SessionListInput; result: types.HostSummariesResult };
  "hub.prune": { input: types.HubPruneInput; result: types.HubPruneResult };
  "interaction.answer": { input: types.InteractionAnswerInput; result: types.Empty };
  "job.cancel": { input: types.JobCancelInput; result: types.Empty };
  "job.create": { input: types.JobCreateInput; result: types.JobCreateResult };
  "job.list": { input: types.JobListInput; result: types.JobListResult };
  "job.output": { input: types.JobOutputInput; result: types.JobOutputResult };
  "job.query": { input: types.JobQueryInput; result: types.JobQueryResult };
  "job.tasks.create": { input: types.JobTasksCreateInput; result: types.Empty };
  "job.update": { input: types.JobUpdateInput; result: types.Empty };
  "job.wait": { input: types.JobWaitInput; result: types.Job };
  "mail.ack": { input: types.MailAckInput; result: types.Empty };
  "mail.check": { input: types.MailCheckInput; result: types.MailCheckResult };
  "mail.send": { input: types.MailSendInput; result: types.MailSendResult };
  "message.query": { input: types.MessageQueryInput; result: types.MessageQueryResult };
  "queue.entries.reorder": { input: types.QueueReorderInput; result: types.QueueResult };
  "queue.entry.edit": { input: types.QueueEditInput; result: types.QueueResult };
  "queue.pause": { input: types.QueuePauseInput; result: types.QueueResult };
  "queue.read": { input: types.QueueReadInput; result: types.Queue };
  "queue.resume": { input: types.QueueResumeInput; result: types.QueueResult };
  "queue.retract": { input: types.QueueRetractInput; result: types.QueueRetractResult };
  "schedule.create": { input: types.ScheduleCreateInput; result: types.Schedule };
  "schedule.list": { input: types.ScheduleListInput; result: types.ScheduleListResult };
  "schedule.remove": { input: types.ScheduleRemoveInput; result: types.Empty };
  "session.create": { input: types.SessionCreateInput; result: types.Session };
  "session.events": { input: types.SessionEventsInput; result: types.SessionEventsResult };
  "session.fork": { input: types.SessionForkInput; result: types.Session };
  "session.kill": { input: types.SessionInput; result: types.Session };
  "session.list": { input: types.SessionListInput; result: types.SessionListResult };
  "session.park": { input: types.SessionInput; result: types.Session };
  "session.query": { input: types.SessionQueryInput; result: types.Snapshot };
  "session.remove": { input: types.SessionInput; result: types.Empty };
  "session.revive": { input: types.SessionReviveInput; result: types.Session };
  "session.spawn": { input: types.SessionSpawnInput; result: types.Session };
  "session.update": { input: types.SessionUpdateInput; result: types.Session };
  "subscription.close": { input: types.SubscriptionCloseInput; result: types.Empty };
  "subscription.open": { input: types.SubscriptionOpenInput; result: types.SubscriptionOpenResult };
  "task.abandon": { input: types.TaskAbandonInput; result: types.Dispatch };
  "task.create": { input: types.TaskCreateInput; result: types.Task };
  "task.current": { input: types.TaskCurrentInput; result: types.Dispatch };
  "task.dispatch": { input: types.TaskDispatchInput; result: types.Dispatch };
  "task.query": { input: types.TaskQueryInput; result: types.TaskQueryResult };
  "task.report": { input: types.TaskReportInput; result: types.Dispatch };
  "terminal.attach": { input: types.TurnInput; result: types.TerminalAttachResult };
  "terminal.input": { input: types.TerminalInputInput; result: types.Empty };
  "terminal.resize": { input: types.TerminalResizeInput; result: types.Empty };
  "terminal.screen": { input: types.TurnInput; result: types.Screen };
  "turn.changes": { input: types.TurnInput; result: types.TurnChangesResult };
  "turn.find": { input: types.TurnFindInput; result: types.TurnFindResult };
  "turn.interrupt": { input: types.TurnInterruptInput; result: types.TurnInterruptResult };
  "turn.lend": { input: types.TurnLendInput; result: types.TurnLendResult };
  "turn.list": { input: types.TurnListInput; result: types.TurnListResult };
  "turn.message.submit": { input: types.SubmitInput; result: types.SubmitResult };
  "turn.query": { input: types.TurnInput; result: types.Turn };
  "turn.redo": { input: types.TurnRedoInput; result: types.UndoResult };
  "turn.retry": { input: types.TurnRetryInput; result: types.SubmitResult };
  "turn.start": { input: types.TurnStartInput; result: types.TurnStartResult };
  "turn.stop": { input: types.TurnStopInput; result: types.Turn };
  "turn.undo": { input: types.TurnUndoInput; result: types.UndoResult };
  "turn.wait": { input: types.TurnInput; result: types.Turn };
}

/** Whether each operation takes an epoch, whether it needs one, and the field that holds its id. */
export const operations = {
  "agent.bind": { mutates: true, needsEpoch: false, idField: undefined },
  "agent.unbind": { mutates: true, needsEpoch: false, idField: undefined },
  "backend.conversations": { mutates: false, needsEpoch: false, idField: undefined },
  "backend.list": { mutates: false, needsEpoch: false, idField: undefined },
  "backend.probe": { mutates: false, needsEpoch: false, idField: undefined },
  "blob.get": { mutates: false, needsEpoch: false, idField: undefined },
  "blob.put": { mutates: true, needsEpoch: false, idField: undefined },
  "channel.close": { mutates: true, needsEpoch: false, idField: undefined },
  "channel.create": { mutates: true, needsEpoch: true, idField: "channelId" },
  "channel.list": { mutates: false, needsEpoch: false, idField: undefined },
  "channel.post": { mutates: true, needsEpoch: true, idField: "envelopeId" },
  "channel.read": { mutates: false, needsEpoch: false, idField: undefined },
  "conversation.read": { mutates: false, needsEpoch: false, idField: undefined },
  "host.restart": { mutates: true, needsEpoch: false, idField: undefined },
  "host.shutdown": { mutates: true, needsEpoch: false, idField: undefined },
  "host.status": { mutates: false, needsEpoch: false, idField: undefined },
  "host.subscribe": { mutates: false, needsEpoch: false, idField: undefined },
  "host.summaries": { mutates: false, needsEpoch: false, idField: undefined },
  "hub.prune": { mutates: true, needsEpoch: false, idField: undefined },
  "interaction.answer": { mutates: true, needsEpoch: false, idField: undefined },
  "job.cancel": { mutates: true, needsEpoch: true, idField: "cancelId" },
  "job.create": { mutates: true, needsEpoch: true, idField: "jobId" },
  "job.list": { mutates: false, needsEpoch: false, idField: undefined },
  "job.output": { mutates: false, needsEpoch: false, idField: undefined },
  "job.query": { mutates: false, needsEpoch: false, idField: undefined },
  "job.tasks.create": { mutates: true, needsEpoch: true, idField: undefined },
  "job.update": { mutates: true, needsEpoch: true, idField: "updateId" },
  "job.wait": { mutates: false, needsEpoch: false, idField: undefined },
  "mail.ack": { mutates: true, needsEpoch: false, idField: undefined },
  "mail.check": { mutates: false, needsEpoch: false, idField: undefined },
  "mail.send": { mutates: true, needsEpoch: true, idField: "mailId" },
  "message.query": { mutates: false, needsEpoch: false, idField: undefined },
  "queue.entries.reorder": { mutates: true, needsEpoch: true, idField: "reorderId" },
  "queue.entry.edit": { mutates: true, needsEpoch: true, idField: "editId" },
  "queue.pause": { mutates: true, needsEpoch: true, idField: "pauseId" },
  "queue.read": { mutates: false, needsEpoch: false, idField: undefined },
  "queue.resume": { mutates: true, needsEpoch: true, idField: "resumeId" },
  "queue.retract": { mutates: true, needsEpoch: true, idField: "retractId" },
  "schedule.create": { mutates: true, needsEpoch: true, idField: "scheduleId" },
  "schedule.list": { mutates: false, needsEpoch: false, idField: undefined },
  "schedule.remove": { mutates: true, needsEpoch: false, idField: undefined },
  "session.create": { mutates: true, needsEpoch: false, idField: "sessionId" },
  "session.events": { mutates: false, needsEpoch: false, idField: undefined },
  "session.fork": { mutates: true, needsEpoch: false, idField: "sessionId" },
  "session.kill": { mutates: true, needsEpoch: false, idField: undefined },
  "session.list": { mutates: false, needsEpoch: false, idField: undefined },
  "session.park": { mutates: true, needsEpoch: false, idField: undefined },
  "session.query": { mutates: false, needsEpoch: false, idField: undefined },
  "session.remove": { mutates: true, needsEpoch: false, idField: undefined },
  "session.revive": { mutates: true, needsEpoch: false, idField: undefined },
  "session.spawn": { mutates: true, needsEpoch: false, idField: "sessionId" },
  "session.update": { mutates: true, needsEpoch: true, idField: "updateId" },
  "subscription.close": { mutates: false, needsEpoch: false, idField: undefined },
  "subscription.open": { mutates: false, needsEpoch: false, idField: undefined },
  "task.abandon": { mutates: true, needsEpoch: false, idField: undefined },
  "task.create": { mutates: true, needsEpoch: true, idField: "taskId" },
  "task.current": { mutates: false, needsEpoch: false, idField: undefined },
  "task.dispatch": { mutates: true, needsEpoch: true, idField: "dispatchId" },
  "task.query": { mutates: false, needsEpoch: false, idField: undefined },
  "task.report": { mutates: true, needsEpoch: false, idField: undefined },
  "terminal.attach": { mutates: false, needsEpoch: false, idField: undefined },
  "terminal.input": { mutates: false, needsEpoch: false, idField: undefined },
  "terminal.resize": { mutates: false, needsEpoch: false, idField: undefined },
  "terminal.screen": { mutates: false, needsEpoch: false, idField: undefined },
  "turn.changes": { mutates: false, needsEpoch: false, idField: undefined },
  "turn.find": { mutates: false, needsEpoch: false, idField: undefined },
  "turn.interrupt": { mutates: true, needsEpoch: true, idField: "interruptId" },
  "turn.lend": { mutates: false, needsEpoch: false, idField: undefined },
  "turn.list": { mutates: false, needsEpoch: false, idField: undefined },
  "turn.message.submit": { mutates: true, needsEpoch: true, idField: "messageId" },
  "turn.query": { mutates: false, needsEpoch: false, idField: undefined },
  "turn.redo": { mutates: true, needsEpoch: true, idField: "redoId" },
  "turn.retry": { mutates: true, needsEpoch: true, idField: "retryId" },
  "turn.start": { mutates: true, needsEpoch: false, idField: "turnId" },
  "turn.stop": { mutates: true, needsEpoch: false, idField: undefined },
  "turn.undo": { mutates: true, needsEpoch: true, idField: "undoId" },
  "turn.wait": { mutates: false, needsEpoch: false, idField: undefined },
} as const;
