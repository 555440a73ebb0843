// Code generated from protocol/ by `make generate`. DO NOT EDIT.

import type * as types from "./types.js";

/** Each operation's input and result, as on the wire. */
export interface Operations {
  "host.restart": { input: types.HostRestartInput; result: types.Empty };
  "host.shutdown": { input: types.HostShutdownInput; result: types.Empty };
  "host.status": { input: types.Empty; result: types.HostStatus };
  "host.subscribe": { input: types.Empty; result: types.HostSubscribeResult };
  "interaction.answer": { input: types.InteractionAnswerInput; result: types.Empty };
  "message.query": { input: types.MessageQueryInput; result: types.MessageQueryResult };
  "queue.entries.reorder": { input: types.QueueReorderInput; result: types.QueueResult };
  "queue.entry.edit": { input: types.QueueEditInput; result: types.QueueResult };
  "queue.pause": { input: types.QueuePauseInput; result: types.QueueResult };
  "queue.resume": { input: types.QueueResumeInput; result: types.QueueResult };
  "queue.retract": { input: types.QueueRetractInput; result: types.QueueRetractResult };
  "session.create": { input: types.SessionCreateInput; result: types.Session };
  "session.events": { input: types.SessionEventsInput; result: types.SessionEventsResult };
  "session.kill": { input: types.SessionInput; result: types.Session };
  "session.list": { input: types.Empty; result: types.SessionListResult };
  "session.park": { input: types.SessionInput; result: types.Session };
  "session.query": { input: types.SessionQueryInput; result: types.Snapshot };
  "session.remove": { input: types.SessionInput; result: types.Empty };
  "session.revive": { input: types.SessionReviveInput; result: types.Session };
  "session.update": { input: types.SessionUpdateInput; result: types.Session };
  "subscription.close": { input: types.SubscriptionCloseInput; result: types.Empty };
  "subscription.open": { input: types.SubscriptionOpenInput; result: types.SubscriptionOpenResult };
  "turn.interrupt": { input: types.TurnInterruptInput; result: types.TurnInterruptResult };
  "turn.list": { input: types.TurnListInput; result: types.TurnListResult };
  "turn.message.submit": { input: types.SubmitInput; result: types.SubmitResult };
  "turn.query": { input: types.TurnInput; result: types.Turn };
  "turn.start": { input: types.TurnStartInput; result: types.TurnStartResult };
  "turn.stop": { input: types.TurnStopInput; result: types.Turn };
  "turn.wait": { input: types.TurnInput; result: types.Turn };
}

/** Whether each operation takes an epoch, whether it needs one, and the field that holds its id. */
export const operations = {
  "host.restart": { mutates: true, needsEpoch: false, idField: undefined },
  "host.shutdown": { mutates: true, needsEpoch: false, idField: undefined },
  "host.status": { mutates: false, needsEpoch: false, idField: undefined },
  "host.subscribe": { mutates: false, needsEpoch: false, idField: undefined },
  "interaction.answer": { mutates: true, needsEpoch: false, idField: undefined },
  "message.query": { mutates: false, needsEpoch: false, idField: undefined },
  "queue.entries.reorder": { mutates: true, needsEpoch: true, idField: "reorderId" },
  "queue.entry.edit": { mutates: true, needsEpoch: true, idField: "editId" },
  "queue.pause": { mutates: true, needsEpoch: true, idField: "pauseId" },
  "queue.resume": { mutates: true, needsEpoch: true, idField: "resumeId" },
  "queue.retract": { mutates: true, needsEpoch: true, idField: "retractId" },
  "session.create": { mutates: true, needsEpoch: false, idField: "sessionId" },
  "session.events": { mutates: false, needsEpoch: false, idField: undefined },
  "session.kill": { mutates: true, needsEpoch: false, idField: undefined },
  "session.list": { mutates: false, needsEpoch: false, idField: undefined },
  "session.park": { mutates: true, needsEpoch: false, idField: undefined },
  "session.query": { mutates: false, needsEpoch: false, idField: undefined },
  "session.remove": { mutates: true, needsEpoch: false, idField: undefined },
  "session.revive": { mutates: true, needsEpoch: false, idField: undefined },
  "session.update": { mutates: true, needsEpoch: true, idField: "updateId" },
  "subscription.close": { mutates: false, needsEpoch: false, idField: undefined },
  "subscription.open": { mutates: false, needsEpoch: false, idField: undefined },
  "turn.interrupt": { mutates: true, needsEpoch: true, idField: "interruptId" },
  "turn.list": { mutates: false, needsEpoch: false, idField: undefined },
  "turn.message.submit": { mutates: true, needsEpoch: true, idField: "messageId" },
  "turn.query": { mutates: false, needsEpoch: false, idField: undefined },
  "turn.start": { mutates: true, needsEpoch: false, idField: "turnId" },
  "turn.stop": { mutates: true, needsEpoch: false, idField: undefined },
  "turn.wait": { mutates: false, needsEpoch: false, idField: undefined },
} as const;
