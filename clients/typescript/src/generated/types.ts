// Code generated from protocol/ by `make generate`. DO NOT EDIT.

/** AbortSource says what cancelled a turn. */
export type AbortSource =
  | "stop"
  | "interrupt"
  | "host_shutdown"
  | "session_killed"
  | "session_removed";

/** AcceptedFrame answers a Hello that the host can serve. */
export interface AcceptedFrame {
  kind: "accepted";
  rootId: string;
  hostEpoch: string;
  connectionId: string;
  selectedProtocol: number;
  version: string;
  features: string[];
  /** `nice` and `noNewPrivs` are what the host was started under, and passes to every job. */
  nice?: number;
  noNewPrivs?: boolean;
}

/** Access lists, as globs, the names that an agent may write to and hear from. An absent list means all; an empty one, none. */
export interface Access {
  outboundTo?: string[];
  inboundFrom?: string[];
}

/** AgentBindInput starts or ends the flow of an agent's unacknowledged and future mail to a connection, as `MailFrame`. Either may be repeated. */
export interface AgentBindInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  agent: string;
  /** `connectionId` defaults to the caller's. */
  connectionId?: string;
}

/** AgentChangedEvent replaces `Session.agent`. */
export interface AgentChangedEvent {
  type: "agent_changed";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  agent: AgentInfo;
}

/** AgentCommand is a slash command. */
export interface AgentCommand {
  name: string;
  description: string;
  input?: CommandInput;
}

/** AgentInfo is what the host knows of an acp session's agent. */
export interface AgentInfo {
  name?: string;
  /** `displayName` is the agent's name for people, such as "Claude Agent". */
  displayName?: string;
  version?: string;
  /** `conversationId` is the agent's own id for the conversation. */
  conversationId: string;
  /** `prompted` is set before the conversation's first prompt. */
  prompted?: boolean;
  canResume?: boolean;
  steerable?: boolean;
  /** `mode` and `model` are those in effect; `modes` and `models`, those on offer. */
  mode?: string;
  modes?: Choice[];
  model?: string;
  models?: Choice[];
  /** `title` is the agent's name for the conversation. */
  title?: string;
  usage?: ContextUsage;
  /** `commands` are those that a message can start with, after a slash. */
  commands?: AgentCommand[];
  /** `options` are the agent's config options, with their values in effect. */
  options?: ConfigOption[];
  authMethods?: AuthMethod[];
  /** `capabilities` is the agent's agentCapabilities, as it sent them. */
  capabilities?: unknown;
  /** `meta` joins the _meta with which the agent answered initialize, and opened the conversation. */
  meta?: unknown;
}

/** AgentLogEvent is lines of an agent's stderr, or of its stdout beside the protocol. */
export interface AgentLogEvent {
  type: "agent_log";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId?: string;
  text: string;
  /** `droppedBytes` counts what was left out before `text`. */
  droppedBytes?: number;
}

/** AgentNotificationEvent is a notification that is no update, such as one of an agent's own extensions, or a request for a method that the host doesn't offer. */
export interface AgentNotificationEvent {
  type: "agent_notification";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId?: string;
  method: string;
  params?: unknown;
}

/** AgentStatusEvent replaces the fields that it has in `Session.agent`. They change too often to repeat the rest. */
export interface AgentStatusEvent {
  type: "agent_status";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  title?: string;
  usage?: ContextUsage;
  commands?: AgentCommand[];
}

/** AgentUpdateEvent is any other update, and every update between turns, as the agent sent it. */
export interface AgentUpdateEvent {
  type: "agent_update";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  /** `turnId` is absent between turns. */
  turnId?: string;
  update: unknown;
  /** `setup` marks an update from before the agent was ready or prompted, such as a remark on a change of mode. */
  setup?: boolean;
  /** `conversationId` is set if the update is of another conversation than the session's, such as a subagent's. */
  conversationId?: string;
}

/** Approval is the answer to a request for permission. */
export type Approval =
  | "allowed"
  | "denied";

/** Asked is an interaction's options, and how it ended. Without an `outcome` it is open. */
export interface Asked {
  interactionId: string;
  options: InteractionOption[];
  outcome?: InteractionOutcome;
  optionId?: string;
  /** `byPolicy` is true if the session's permissions settled it. */
  byPolicy?: boolean;
}

/** Attachment points to a file in the session's working directory, or to a blob. */
export interface Attachment {
  kind: string;
  name: string;
  mimeType: string;
  bytes: number;
  ref: AttachmentRef;
  /** `uri` says where a text is from, such as an editor's buffer. An agent that is handed the text gets this in place of the file's path. */
  uri?: string;
}

/** AttachmentRef says where an attachment is. For a blob, `relativePath` is its id. */
export interface AttachmentRef {
  kind: RefKind;
  relativePath: string;
}

/** AttemptEnd says how an attempt ended. */
export interface AttemptEnd {
  /** `title` is the task's. */
  title: string;
  outcome: TaskOutcome;
  /** `reason` says why it failed, such as "exit code 3". */
  reason?: string;
  /** `capped` is true if the turn reached its session's maxOutputBytes, so some output is missing. */
  capped?: boolean;
}

/** AuthMethod is a way to log in. */
export interface AuthMethod {
  id: string;
  name: string;
  description?: string;
  /** `type` is "terminal" for a login that a person does by running the agent's command with `args` and `env` added. */
  type?: string;
  args?: string[];
  env?: Env;
  _meta?: unknown;
}

/** Backend says what a turn is. */
export interface Backend {
  kind: BackendKind;
  /** `command` is the program and its arguments, for exec and acp. */
  command?: string[];
  /** `shell` is the program that runs a shell backend's texts, as SHELL -c TEXT. The default is DefaultShell. */
  shell?: string;
  /** `steerable` keeps a shell or exec child's stdin open for steering. */
  steerable?: boolean;
  mcpServers?: MCPServer[];
}

/** BackendConversationsInput asks an agent for the conversations that it has stored for a directory. */
export interface BackendConversationsInput {
  backend: Backend;
  cwd: string;
  env?: Env;
  /** `cursor` is the NextCursor of the page before. */
  cursor?: string;
}

/** BackendConversationsResult is a page of conversations, in the agent's order. */
export interface BackendConversationsResult {
  conversations: StoredConversation[];
  nextCursor?: string;
}

/** BackendKind names a backend. */
export type BackendKind =
  | "shell"
  | "exec"
  | "acp"
  | "external";

/** BackendListInput asks for the built-in agents and those of the root's config file. */
export interface BackendListInput {
  /** `env` is the environment on whose PATH to look. The default is the host's. */
  env?: Env;
}

/** BackendListResult lists agents by name. */
export interface BackendListResult {
  agents: KnownAgent[];
}

/** BackendProbeInput has an agent started, only to hear what it offers. */
export interface BackendProbeInput {
  backend: Backend;
  env?: Env;
  /** `cwd` defaults to the user's home. */
  cwd?: string;
}

/** BackendProbeResult is an agent's answer to initialize. See `AgentInfo` for the fields. */
export interface BackendProbeResult {
  name?: string;
  displayName?: string;
  version?: string;
  capabilities: unknown;
  authMethods: AuthMethod[];
  meta?: unknown;
}

/** BlobGetInput names a file of a session. */
export interface BlobGetInput {
  sessionId: string;
  blobId: string;
}

/** BlobGetResult is a file. */
export interface BlobGetResult {
  base64: string;
}

/** BlobPutInput keeps a file with a session. It may be repeated: equal bytes get the same id. */
export interface BlobPutInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  base64: string;
}

/** BlobPutResult names a file that is on disk. */
export interface BlobPutResult {
  blobId: string;
  bytes: number;
}

/** ChangedFile is a file or a link that a turn changed. */
export interface ChangedFile {
  /** `path` is relative to the turn's directory. One that isn't UTF-8 is quoted as git does it. */
  path: string;
  status: FileStatus;
  /** `added` and `removed` count lines, of which a `binary` file has none. */
  added: number;
  removed: number;
  binary?: boolean;
}

/** Changes sums up what a turn did to the files under its directory. */
export interface Changes {
  files: number;
  /** `added` and `removed` count lines. */
  added: number;
  removed: number;
  /** `late` is true if only a later host could make the record, which may then hold the user's own edits. */
  late?: boolean;
  /** `untracked` says why there is no record. The other fields are then empty. */
  untracked?: string;
  /** `cwd` is the directory. `before` and `after` name its records, and are of no use to a client. */
  cwd?: string;
  before?: string;
  after?: string;
}

/** Channel is an exchange with rules about who may post when. */
export interface Channel {
  channelId: string;
  kind: ChannelKind;
  /** `participants` are ids, the creator's first. Those who have left stay listed. */
  participants: string[];
  state: ChannelState;
  reason?: string;
  createdAt: string;
  expiresAt?: string;
  /** `lastSeq` is that of the latest envelope. */
  lastSeq?: number;
}

/** ChannelCloseInput closes a channel. One that is no longer active stays as it is. */
export interface ChannelCloseInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  channelId: string;
  reason?: string;
}

/** ChannelCreateInput opens a channel. */
export interface ChannelCreateInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  channelId: string;
  creator: string;
  kind: ChannelKind;
  /** `participants` lists the others. */
  participants: string[];
  /** `ttlMs` is the time from its creation to its expiry. Without it, it never expires. */
  ttlMs?: number;
}

/** ChannelKind names a channel's rule. An unknown one is not_found. */
export type ChannelKind =
  | "conversation"
  | "consulting"
  | "discussion";

/** ChannelListInput asks for a page of channels, oldest first. */
export interface ChannelListInput {
  /** `agent` leaves out the channels in which it takes no part. */
  agent?: string;
  afterChannelId?: string;
}

/** ChannelListResult is a page of channels. */
export interface ChannelListResult {
  channels: Channel[];
  more?: boolean;
}

/** ChannelPostInput posts in a channel. */
export interface ChannelPostInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  envelopeId: string;
  channelId: string;
  from: string;
  text: string;
  /** `audience` gets the post as mail: all other participants if absent, nobody if empty. */
  audience?: string[];
}

/** ChannelReadInput asks for a page of a channel's history. */
export interface ChannelReadInput {
  channelId: string;
  afterSeq?: number;
  limit?: number;
  /** `waitMs` is how long to wait while the page is empty and the channel active. */
  waitMs?: number;
}

/** ChannelReadResult is a page of a channel's history. It may be shorter than the limit. */
export interface ChannelReadResult {
  channel: Channel;
  envelopes: Envelope[];
  more: boolean;
}

/** ChannelState says whether a channel takes posts. */
export type ChannelState =
  | "active"
  | "closed"
  | "expired";

/** Choice is a mode or a model that an agent offers. */
export interface Choice {
  id: string;
  name: string;
  description?: string;
}

/** What a client sends, told apart by `kind`. */
export type ClientFrame =
  | HelloFrame
  | RequestFrame;

/** CloseReason says why the host ended a subscription. */
export type CloseReason =
  | "session_removed"
  | "host_draining"
  | "session_damaged"
  | "terminal_ended";

/** ClosedFrame is the last frame of a subscription that the host ended. */
export interface ClosedFrame {
  kind: "subscription.closed";
  subscriptionId: string;
  reason: CloseReason;
  message?: string;
  /** `restarting` accompanies host_draining if another host takes over. */
  restarting?: boolean;
}

/** CommandInput says what may follow a command's name. */
export interface CommandInput {
  hint: string;
}

/** Config chooses values for an agent's config options, by id: each a string or a boolean. An update merges it, and an empty string removes a choice. */
export type Config = Record<string, string | boolean | undefined>;

/** ConfigChoice is a value of a `ConfigOption`. */
export interface ConfigChoice {
  value: string;
  name: string;
  description?: string;
  /** `group` is the name of the heading under which the agent lists it. */
  group?: string;
  _meta?: unknown;
}

/** ConfigOption is a setting that an agent offers, such as its reasoning effort. */
export interface ConfigOption {
  id: string;
  name: string;
  description?: string;
  category?: string;
  /** `type` is "select" or "boolean", and `currentValue` a string or a boolean to match. */
  type: string;
  currentValue: unknown;
  options?: ConfigChoice[];
  _meta?: unknown;
}

/** Content is what a message says. */
export interface Content {
  /** `text` may be empty only beside an attachment or a quote. */
  text: string;
  /** `displayText` is for screens: no backend sees it. */
  displayText?: string;
  attachments?: Attachment[];
  quotes?: Quote[];
}

/** ContextUsage says how many tokens of its context an agent has used, and what the conversation has cost so far. */
export interface ContextUsage {
  used: number;
  size: number;
  cost?: Cost;
}

/** ConversationReadInput asks for the latest turns, or those before one. */
export interface ConversationReadInput {
  sessionId: string;
  beforeTurnId?: string;
  /** `limit` defaults to 20. A page may be shorter. */
  limit?: number;
}

/** ConversationReadResult is a page of turns, oldest first, as of event `seq`. */
export interface ConversationReadResult {
  turns: ConversationTurn[];
  /** `more` is true if earlier turns exist. */
  more: boolean;
  seq: number;
}

/** ConversationTurn is a turn, ready to draw. */
export interface ConversationTurn {
  turn: Turn;
  items: Item[];
  /** `firstSeq` is that of its admission. Folding the events from there gives the turn whole. */
  firstSeq: number;
  /** `inherited` marks a turn from before a fork or an import, which is not in the session's ledger. Its `firstSeq` and the Seq of its items are below zero, and only give their order. */
  inherited?: boolean;
  /** `omittedItems` counts the items that were left out after the first, for the turn's size. */
  omittedItems?: number;
}

/** Cost is an amount of money. Its `currency` is a code such as USD. */
export interface Cost {
  amount: number;
  currency: string;
}

/** Dispatch is one attempt at a task, by one worker. */
export interface Dispatch {
  dispatchId: string;
  taskId: string;
  worker: string;
  /** `workerName` is the worker's name at the time, if it had one. */
  workerName?: string;
  status: DispatchStatus;
  summary?: string;
  /** `expiresAt` is when the job's attemptTimeoutMs gives it up. */
  expiresAt?: string;
  /** `cancelled` marks one that failed because its job was cancelled. */
  cancelled?: boolean;
  /** `abandoned` marks one that failed because it was given up, by task.abandon or at `expiresAt`. */
  abandoned?: boolean;
}

/** DispatchStatus says whether a dispatch is settled, and how. */
export type DispatchStatus =
  | "dispatched"
  | "completed"
  | "failed";

/** Disposition says what a submit did with its message. */
export type Disposition =
  | "turn_started"
  | "steering"
  | "followup";

/** Empty is an input or a result with no fields. */
export type Empty = Record<string, never>;

/** Entry is a message in a queue. */
export interface Entry {
  entryId: string;
  messageId: string;
  content: Content;
  placement: Placement;
  state: MessageState;
  from?: Sender;
  /** `notBefore` is as it was submitted. `deferred` is true until the host has seen that time come. */
  notBefore?: string;
  deferred?: boolean;
  /** `onlyAfter` is the id of the message whose turn must complete first. */
  onlyAfter?: string;
  /** `retryOf` is the turn whose message it repeats. */
  retryOf?: string;
  scheduleId?: string;
}

/** Env is a child's whole environment. Its values are secrets. Absent means the default (the session's, else the host's); an empty map means none. */
export type Env = Record<string, string | undefined>;

/** Envelope is one post in a channel. */
export interface Envelope {
  envelopeId: string;
  channelId: string;
  seq: number;
  from: string;
  /** `fromName` is the sender's name when it posted, if it had one. */
  fromName?: string;
  audience?: string[];
  text: string;
  at: string;
}

/** ErrorCode classifies a refusal. */
export type ErrorCode =
  | "invalid_frame"
  | "invalid_request"
  | "unknown_operation"
  | "not_found"
  | "already_exists"
  | "session_busy"
  | "session_damaged"
  | "operation_conflict"
  | "outcome_unknown"
  | "limit_exceeded"
  | "storage_failed"
  | "host_draining"
  | "internal_failure"
  | "already_resolved"
  | "session_aborted"
  | "agent_unavailable"
  | "access_denied"
  | "channel_closed"
  | "out_of_turn";

/** ErrorFrame reports an invalid frame. The host then closes the connection. */
export interface ErrorFrame {
  kind: "error";
  error: Refusal;
}

/** EventFrame carries one event of a subscription. */
export interface EventFrame {
  kind: "subscription.session_event";
  subscriptionId: string;
  sessionId: string;
  event: SessionEvent;
}

/** FailureClass says why a turn failed. */
export type FailureClass =
  | "exit_code"
  | "signal"
  | "spawn_failed"
  | "timeout"
  | "host_restarted"
  | "keeper_lost"
  | "agent_error";

/** FileStatus says how a file was changed. */
export type FileStatus =
  | "added"
  | "modified"
  | "deleted";

/** FilesRecordedEvent precedes the hooks and the work of a turn whose changes are tracked. */
export interface FilesRecordedEvent {
  type: "files_recorded";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
  /** `record` names the files as they are. Without one, `untracked` says why. */
  record?: string;
  untracked?: string;
}

/** ForkMethod says how a fork's agent comes to know the conversation. */
export type ForkMethod =
  | "agent"
  | "transcript";

/** ForkedFrom says where a fork branched off. */
export interface ForkedFrom {
  sessionId: string;
  turnId: string;
  by: ForkMethod;
}

/** FormContent is the answer to a form: a string, number, boolean or list of strings by each field's name. */
export type FormContent = Record<string, unknown>;

/** FoundTurn is a turn and the id of the message that started it. */
export interface FoundTurn {
  sessionId: string;
  turnId: string;
  runId: string;
  status: TurnStatus;
  /** `waitingFor` is set while something keeps the turn's process from starting. */
  waitingFor?: WaitReason;
  /** `terminal` is the first size of the turn's terminal, if it has one. */
  terminal?: TerminalSize;
  /** `setup` marks a worktree's setup, which is a shell command on any backend. */
  setup?: boolean;
  /** `finalizing` is true while stop hooks run, or the changes are recorded. The outcome's other fields are set by then. */
  finalizing?: boolean;
  exitCode?: number;
  /** such as SIGKILL */
  signal?: string;
  failureClass?: FailureClass;
  abortSource?: AbortSource;
  stopReason?: string;
  message?: string;
  /** `authRequired` marks a turn that failed because the agent wants a login. */
  authRequired?: boolean;
  usage?: TokenUsage;
  /** `costSoFar` is the conversation's cost, as the agent last told it during this turn. */
  costSoFar?: Cost;
  /** `changes` is set at the end of a turn that started with trackChanges. */
  changes?: Changes;
  /** `meta` is the _meta of the agent's answer to the prompt. */
  meta?: unknown;
  admittedAt: string;
  startedAt?: string;
  endedAt?: string;
  firstSeq: number;
  messageId: string;
  /** `lastSeq` is the seq of its end, once it has ended. */
  lastSeq?: number;
}

/** HelloFrame is a client's first frame. */
export interface HelloFrame {
  kind: "hello";
  protocolMin: number;
  protocolMax: number;
  clientName?: string;
}

/** Hook is a program that observes a session's turns. */
export interface Hook {
  name: string;
  command: string[];
  /** `on` defaults to start and stop. */
  on?: HookPhase[];
}

/** HookFinishedEvent records one hook's result. */
export interface HookFinishedEvent {
  type: "hook_finished";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  /** `turnId` is empty for a hook of the phase waiting that ends outside its turn. */
  turnId: string;
  name: string;
  phase: HookPhase;
  result: HookResult;
  exitCode?: number;
  message?: string;
}

/** HookPhase says when a hook runs. */
export type HookPhase =
  | "start"
  | "stop"
  | "waiting";

/** HookResult says how a hook ended. */
export type HookResult =
  | "ok"
  | "failed"
  | "timed_out"
  | "skipped";

/** What a host sends, told apart by `kind`. */
export type HostFrame =
  | EventFrame
  | ResponseFrame
  | AcceptedFrame
  | IncompatibleFrame
  | SummaryFrame
  | ClosedFrame
  | MailFrame
  | TerminalFrame
  | ErrorFrame;

/** HostRestartInput asks the host to hand the root, and all that runs, to a new epoch. The answer comes at once. */
export interface HostRestartInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  /** `binary` is the program that takes over. The default is the host's own path. */
  binary?: string;
  /** `onlyIfNewer` does nothing unless `binary`'s version is newer than the host's, and than that of any handover under way. */
  onlyIfNewer?: boolean;
}

/** HostShutdownInput asks the host to cancel its turns, keep its queues and exit. */
export interface HostShutdownInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
}

/** HostStatus describes a live host. */
export interface HostStatus {
  rootId: string;
  hostEpoch: string;
  pid: number;
  version: string;
  connections: number;
  runningTurns: number;
  /** `maxRunning` is the limit on `runningTurns`, if the host has one. */
  maxRunning?: number;
  /** `waitingTurns` wait for what `waitingFor` names. */
  waitingTurns?: number;
  waitingFor?: WaitReason;
  /** `restarting` is true while a handover waits: for the disk, or for the turns if the successor can't take them up. */
  restarting?: boolean;
}

/** HostSubscribeInput follows every session. */
export interface HostSubscribeInput {
  /** `details` adds what a `Summary` leaves out. The host then reads every session. */
  details?: boolean;
  /** `limit` asks for only a first page of the list, which may be shorter. Changes come for every session all the same. */
  limit?: number;
}

/** HostSubscribeResult lists every session. A `SummaryFrame` follows for each change; a slow reader gets only the latest of each session. */
export interface HostSubscribeResult {
  subscriptionId: string;
  sessions: Summary[];
  /** `more` is true if a limit was given and host.summaries has further sessions. */
  more?: boolean;
}

/** HostSummariesResult is a page of summaries, oldest first. It may be shorter than the limit. */
export interface HostSummariesResult {
  sessions: Summary[];
  more?: boolean;
}

/** HubPruneInput deletes acknowledged mail, channels that have ended and finished jobs, whose last event is at least `olderThanMs` old; a mail's age counts from its sending. Their ids stay used. */
export interface HubPruneInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  olderThanMs: number;
  /** `dryRun` only counts. */
  dryRun?: boolean;
}

/** HubPruneResult counts what went, or would go. */
export interface HubPruneResult {
  mails: number;
  channels: number;
  jobs: number;
  /** `bytes` is by how much the hub's log shrinks. */
  bytes: number;
}

/** IncompatibleFrame answers a Hello that it can't. The host then closes the connection. */
export interface IncompatibleFrame {
  kind: "incompatible";
  protocolMin: number;
  protocolMax: number;
}

/** Inherited is the conversation that a fork or an imported session began with. */
export interface Inherited {
  logs: InheritedLog[];
}

/** InheritedLog is the start of another ledger, which a fork or an imported session keeps in its directory. */
export interface InheritedLog {
  /** `sessionId` is that of the session whose turns it holds. */
  sessionId: string;
  lastSeq: number;
}

/** Interaction is an agent's request for permission, or its question. Any client may answer it. */
export interface Interaction {
  interactionId: string;
  /** `turnId` is empty for one that came before the session's first turn. */
  turnId: string;
  kind: string;
  /** `toolCall` is all that the agent has said of the call, in the Agent Client Protocol's form, or {}. */
  toolCall: unknown;
  options: InteractionOption[];
  /** `message` is what a question says. It comes with a form's `schema`, or a `url` to visit. */
  message?: string;
  schema?: unknown;
  url?: string;
  /** `meta` is the request's _meta. */
  meta?: unknown;
}

/** InteractionAnswerInput answers an agent's question. The first answer wins. */
export interface InteractionAnswerInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  interactionId: string;
  optionId: string;
  /** `content` fills in a form that is accepted. It is recorded in the ledger. */
  content?: FormContent;
}

/** InteractionClosedEvent records a question's end. */
export interface InteractionClosedEvent {
  type: "interaction_closed";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  interactionId: string;
  outcome: InteractionOutcome;
  optionId?: string;
  /** `content` is the answer to a form. */
  content?: FormContent;
  /** `byPolicy` is true if the session's permissions settled it. */
  byPolicy?: boolean;
}

/** InteractionOpenedEvent records an agent's question. */
export interface InteractionOpenedEvent {
  type: "interaction_opened";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  interaction: Interaction;
  /** `replyTo` is what a later host needs in order to pass the answer on. It is of no use to a client. */
  replyTo?: string;
}

/** InteractionOption is one possible answer. */
export interface InteractionOption {
  optionId: string;
  name: string;
  kind: string;
  /** `meta` is the option's _meta. */
  meta?: unknown;
}

/** InteractionOutcome says how a question ended. */
export type InteractionOutcome =
  | "answered"
  | "cancelled";

/** One thing to draw in a conversation, told apart by `kind`. Skip the kinds that you don't know. */
export type Item =
  | UserItem
  | MessageItem
  | ThoughtItem
  | OutputItem
  | ToolItem
  | PlanItem
  | QuestionItem
  | NoticeItem;

/** Job is what a list of jobs shows of one. */
export interface Job {
  jobId: string;
  coordinator: string;
  /** `objective` is shortened in a list. */
  objective?: string;
  status: JobStatus;
  createdAt: string;
  counts: TaskCounts;
  /** `maxAttempts` is absent if it is the default. */
  maxAttempts?: number;
  attemptTimeoutMs?: number;
  keepOutput?: boolean;
  /** `cancelled` marks a job that failed by job.cancel. */
  cancelled?: boolean;
}

/** JobCancelInput ends a job for good. It is answered once its workers have been told. */
export interface JobCancelInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  cancelId: string;
  jobId: string;
}

/** JobCreateInput makes a job, whose mailbox its coordinator reads. */
export interface JobCreateInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  jobId: string;
  coordinator: string;
  objective?: string;
  /** `workers` get the ready tasks from the host, oldest first, and one at a time each. */
  workers?: string[];
  /** `maxAttempts` defaults to 3. */
  maxAttempts?: number;
  /** `attemptTimeoutMs` is how long after a dispatch the host gives it up, as task.abandon does. */
  attemptTimeoutMs?: number;
  /** `umask` is that of the turns that the specs start, as in a submit. */
  umask?: number;
  /** `keepOutput` keeps each attempt's whole output for job.output, in place of a report by mail. */
  keepOutput?: boolean;
  /** `temporary` lists sessions, which need not exist yet, that the host removes when the job ends. That end is final. */
  temporary?: string[];
}

/** JobCreateResult names the job. */
export interface JobCreateResult {
  jobId: string;
}

/** JobListInput asks for a page of jobs, oldest first. */
export interface JobListInput {
  /** `coordinator` leaves out the jobs of other agents. */
  coordinator?: string;
  afterJobId?: string;
}

/** JobListResult is a page of jobs. */
export interface JobListResult {
  jobs: Job[];
  more?: boolean;
}

/** JobOutputInput asks for a page of what a job with keepOutput has kept. */
export interface JobOutputInput {
  jobId: string;
  /** `cursor` is that of the page before, or "end" to skip all output and wait for Done. */
  cursor?: string;
  /** `waitMs` is how long to wait while there is nothing new. */
  waitMs?: number;
}

/** JobOutputResult has attempts in the order in which they ended, and the parts of each in a row. */
export interface JobOutputResult {
  job: Job;
  parts: OutputPart[];
  cursor: string;
  /** `done` is true once the job has ended, all is read, and its temporary sessions are gone. */
  done?: boolean;
}

/** JobQueryInput names a job. */
export interface JobQueryInput {
  jobId: string;
}

/** JobQueryResult is a job with its tasks and dispatches, each oldest first. */
export interface JobQueryResult {
  jobId: string;
  coordinator: string;
  /** `objective` is shortened in a list. */
  objective?: string;
  status: JobStatus;
  createdAt: string;
  counts: TaskCounts;
  /** `maxAttempts` is absent if it is the default. */
  maxAttempts?: number;
  attemptTimeoutMs?: number;
  keepOutput?: boolean;
  /** `cancelled` marks a job that failed by job.cancel. */
  cancelled?: boolean;
  /** `workers` is the job's pool. Those who have left stay listed. */
  workers?: string[];
  tasks: Task[];
  dispatches: Dispatch[];
  /** `shortened` is true if long texts were cut to fit a frame. task.query has them whole. */
  shortened?: boolean;
}

/** JobStatus sums up a job's tasks. A new task can make a finished job active again. */
export type JobStatus =
  | "active"
  | "completed"
  | "failed";

/** JobTasksCreateInput is task.create for each of several tasks, in order and with one sync. If one is refused, those before it stay. */
export interface JobTasksCreateInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  jobId: string;
  tasks: NewTask[];
}

/** JobUpdateInput replaces a job's workers. Dispatches that are open go on. */
export interface JobUpdateInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  updateId: string;
  jobId: string;
  /** `workers` may be empty, which leaves dispatching to the coordinator. */
  workers: string[];
}

/** JobWaitInput waits until a job is no longer active. */
export interface JobWaitInput {
  jobId: string;
  /** `waitMs` bounds the wait; the job is then answered as it is. */
  waitMs?: number;
}

/** KnownAgent is an agent that has a name. */
export interface KnownAgent {
  name: string;
  command: string[];
  installed: boolean;
  /** `install` is a shell command that installs a built-in agent. */
  install?: string;
}

/** LateInteractionClosedEvent records the end of such a question. */
export interface LateInteractionClosedEvent {
  type: "late_interaction_closed";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  interactionId: string;
  outcome: InteractionOutcome;
  optionId?: string;
  /** `content` is the answer to a form. */
  content?: FormContent;
  /** `byPolicy` is true if the session's permissions settled it. */
  byPolicy?: boolean;
}

/** LateInteractionOpenedEvent records a question that an agent asked between turns. */
export interface LateInteractionOpenedEvent {
  type: "late_interaction_opened";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  interaction: Interaction;
  /** `replyTo` is what a later host needs in order to pass the answer on. It is of no use to a client. */
  replyTo?: string;
}

/** ListedTurn is a turn and the seq of its admission. */
export interface ListedTurn {
  sessionId: string;
  turnId: string;
  runId: string;
  status: TurnStatus;
  /** `waitingFor` is set while something keeps the turn's process from starting. */
  waitingFor?: WaitReason;
  /** `terminal` is the first size of the turn's terminal, if it has one. */
  terminal?: TerminalSize;
  /** `setup` marks a worktree's setup, which is a shell command on any backend. */
  setup?: boolean;
  /** `finalizing` is true while stop hooks run, or the changes are recorded. The outcome's other fields are set by then. */
  finalizing?: boolean;
  exitCode?: number;
  /** such as SIGKILL */
  signal?: string;
  failureClass?: FailureClass;
  abortSource?: AbortSource;
  stopReason?: string;
  message?: string;
  /** `authRequired` marks a turn that failed because the agent wants a login. */
  authRequired?: boolean;
  usage?: TokenUsage;
  /** `costSoFar` is the conversation's cost, as the agent last told it during this turn. */
  costSoFar?: Cost;
  /** `changes` is set at the end of a turn that started with trackChanges. */
  changes?: Changes;
  /** `meta` is the _meta of the agent's answer to the prompt. */
  meta?: unknown;
  admittedAt: string;
  startedAt?: string;
  endedAt?: string;
  firstSeq: number;
}

/** MCPServer is a tool server for an agent, in the Agent Client Protocol's form: a command with args and env, or a type (http, sse) with a url and headers. */
export interface MCPServer {
  name: string;
  type?: string;
  command?: string;
  args?: string[];
  env?: NamedSecret[];
  url?: string;
  headers?: NamedSecret[];
  _meta?: unknown;
}

/** Mail waits in a mailbox until its reader acknowledges it. */
export interface Mail {
  mailId: string;
  mailbox: string;
  from: string;
  /** `fromName` is the sender's name when it wrote, if it had one. */
  fromName?: string;
  subject?: string;
  body: string;
  at: string;
  channelId?: string;
  taskId?: string;
  dispatchId?: string;
  /** `outcome` is set on a report, and beside `cancelled` and `abandoned`. */
  outcome?: TaskOutcome;
  /** `cancelled` tells an external worker that the job of its dispatch was cancelled. */
  cancelled?: boolean;
  /** `abandoned` tells a coordinator, and an external worker, that the dispatch was given up. */
  abandoned?: boolean;
  /** `hop` counts the cards in the chain of turns that led to this mail. */
  hop?: number;
}

/** MailAckInput takes mails out of an agent's mailboxes. Ids that aren't there are passed over. */
export interface MailAckInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  agent: string;
  mailIds: string[];
}

/** MailCheckInput reads an agent's mailboxes, and changes nothing. */
export interface MailCheckInput {
  agent: string;
  /** `waitMs` is how long to wait for a mail if there is none. */
  waitMs?: number;
}

/** MailCheckResult holds the oldest unacknowledged mails: up to 50, and fewer if they are large. */
export interface MailCheckResult {
  /** of `messages` */
  count: number;
  messages: Mail[];
  /** `unread` counts all unacknowledged mails, these included. */
  unread: number;
}

/** MailFrame carries a mail to a connection that is bound to its reader, `sessionId`. */
export interface MailFrame {
  kind: "mail";
  sessionId: string;
  mail: Mail;
}

/** MailSendInput sends a mail. */
export interface MailSendInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  mailId: string;
  from: string;
  /** `to` is an agent, or "job:" and a job's id. */
  to: string;
  subject?: string;
  body: string;
  /** `hop` is for a mail that is passed on from elsewhere. It can only raise the hop count. */
  hop?: number;
}

/** MailSendResult comes once the mail and its card are on disk. */
export interface MailSendResult {
  mailId: string;
}

/** MessageItem is one message of an agent's answer. */
export interface MessageItem {
  kind: "message";
  /** `seq` is that of the event that began the item. No other item of the session has it. */
  seq: number;
  at: string;
  /** `late` marks what came after the turn's end: what the agent did then, or the notice of an undo. */
  late?: boolean;
  /** `cut` marks an item that lacks the start of its text, or its bulkiest fields. The events from `seq` on have them. */
  cut?: boolean;
  text: string;
  agentMessageId?: string;
  /** `block` is a content block of the Agent Client Protocol that isn't text, such as an image. `text` is then empty. */
  block?: unknown;
}

/** MessageQueryInput names a message. */
export interface MessageQueryInput {
  sessionId: string;
  messageId: string;
}

/** MessageQueryResult says where a message is, and which turn took it. */
export interface MessageQueryResult {
  state: MessageState;
  turnId?: string;
}

/** MessageQueuedEvent adds an entry to the queue. */
export interface MessageQueuedEvent {
  type: "message_queued";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  entryId: string;
  messageId: string;
  content: Content;
  placement: Placement;
  disposition: Disposition;
  expectedTurnId?: string;
  from?: Sender;
  secretsRef?: string;
  /** These three are the `Entry`'s. */
  notBefore?: string;
  deferred?: boolean;
  onlyAfter?: string;
  /** `onlyAfterProgress` is that message's at this moment. */
  onlyAfterProgress?: Progress;
  /** `setup` is as in a `SourceMessage`. */
  setup?: boolean;
  /** `retryOf` is the turn whose message it repeats. */
  retryOf?: string;
  scheduleId?: string;
  /** `umask` is that of the turn's processes, from 0 to 0o777. The default is the host's. */
  umask?: number;
  /** `mergeStreams` gives a command one pipe for stdout and stderr, so that their order is kept. All is recorded as stdout. */
  mergeStreams?: boolean;
  /** `terminal` runs a command on a pseudo-terminal of this size. */
  terminal?: TerminalSize;
  /** `timeoutMs` takes the place of the session's turnTimeoutMs. */
  timeoutMs?: number;
  /** `stdinBlobId` names a blob of the session, whose bytes a command gets on stdin: for exec, after the message. */
  stdinBlobId?: string;
}

/** MessageState says where a message is now. */
export type MessageState =
  | "queued"
  | "admitted"
  | "steered"
  | "retracted"
  | "absent";

/** Metadata is an app's notes on a session. An update merges it, and an empty string removes a key. */
export type Metadata = Record<string, string | undefined>;

/** Mutation is what lets a host recognise a retry. */
export interface Mutation {
  id: string;
  operation: string;
  fingerprint: string;
}

/** NamedSecret is a variable or a header. A host never shows its value. */
export interface NamedSecret {
  name: string;
  value?: string;
}

/** NewTask is as in a `TaskCreateInput`. */
export interface NewTask {
  taskId: string;
  spec: string;
  title?: string;
  dependsOn?: string[];
}

/** NoticeItem is a remark of the agent's or the host's that is no part of the answer. */
export interface NoticeItem {
  kind: "notice";
  /** `seq` is that of the event that began the item. No other item of the session has it. */
  seq: number;
  at: string;
  /** `late` marks what came after the turn's end: what the agent did then, or the notice of an undo. */
  late?: boolean;
  /** `cut` marks an item that lacks the start of its text, or its bulkiest fields. The events from `seq` on have them. */
  cut?: boolean;
  /** `severity` is info, warning, error, or one that the Agent Client Protocol adds later. */
  severity: string;
  text: string;
  /** `droppedBytes` is set where the notice stands for output past maxOutputBytes. */
  droppedBytes?: number;
  /** `untracked` is true where it says that the turn's changes have no record. */
  untracked?: boolean;
  /** `undo` is set where it tells of an undo or a redo. */
  undo?: NoticedUndo;
}

/** NoticedUndo names an undo or a redo, and the turn whose changes it was about. That may be an earlier one than holds the notice. */
export interface NoticedUndo {
  undoId: string;
  turnId: string;
  redo?: boolean;
}

/** OnFailure says what a failed turn does to the messages behind it. */
export type OnFailure =
  | "pause"
  | "continue";

/** OpenLine is the line that a terminal's cursor is on. */
export interface OpenLine {
  text: string;
  /** `column` and `sequence` are not for drawing: a fold goes on from the cursor's place, and the start of a control sequence. */
  column?: number;
  sequence?: string;
}

/** OutputCappedEvent records that a turn has reached the session's maxOutputBytes. Only the end of the rest is kept, once the turn is over. */
export interface OutputCappedEvent {
  type: "output_capped";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
}

/** OutputChunk is bytes of one stream, as in an `OutputEvent`. */
export interface OutputChunk {
  stream: string;
  text?: string;
  base64?: string;
}

/** OutputDroppedEvent stands for output past the session's maxOutputBytes. */
export interface OutputDroppedEvent {
  type: "output_dropped";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
  bytes: number;
}

/** OutputEvent is a piece of what a turn said: `text`, or `base64` for bytes that aren't UTF-8. */
export interface OutputEvent {
  type: "output";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
  stream: string;
  /** `agentMessageId` is the agent's id of the message that the text belongs to. */
  agentMessageId?: string;
  /** `meta` is the _meta of the agent's chunks. */
  meta?: unknown;
  text?: string;
  base64?: string;
}

/** OutputItem is what a command printed on one stream. Bytes that aren't UTF-8 are U+FFFD. A terminal's text has no control sequences, and each line as it stood when the cursor left it. */
export interface OutputItem {
  kind: "output";
  /** `seq` is that of the event that began the item. No other item of the session has it. */
  seq: number;
  at: string;
  /** `late` marks what came after the turn's end: what the agent did then, or the notice of an undo. */
  late?: boolean;
  /** `cut` marks an item that lacks the start of its text, or its bulkiest fields. The events from `seq` on have them. */
  cut?: boolean;
  stream: string;
  text: string;
  /** `openLine` follows `text` while a terminal's program may still redraw it, as a prompt or a progress bar. */
  openLine?: OpenLine;
}

/** OutputPart is a stretch of one attempt's output. */
export interface OutputPart {
  taskId: string;
  dispatchId: string;
  chunks: OutputChunk[];
  /** `end` is set on the attempt's last part. */
  end?: AttemptEnd;
}

/** PausedBy says why a queue is paused. */
export type PausedBy =
  | "user"
  | "failure";

/** Permissions says who answers an agent's requests for permission. */
export type Permissions =
  | "ask"
  | "allow"
  | "deny";

/** Placement says which turn a message is meant for. */
export type Placement =
  | "current_turn"
  | "next_turn";

/** PlanEvent is an agent's plan, as it sent it. */
export interface PlanEvent {
  type: "plan";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
  entries: unknown;
  /** `meta` is the update's _meta. */
  meta?: unknown;
}

/** PlanItem is a turn's latest plan, in the Agent Client Protocol's form. */
export interface PlanItem {
  kind: "plan";
  /** `seq` is that of the event that began the item. No other item of the session has it. */
  seq: number;
  at: string;
  /** `late` marks what came after the turn's end: what the agent did then, or the notice of an undo. */
  late?: boolean;
  /** `cut` marks an item that lacks the start of its text, or its bulkiest fields. The events from `seq` on have them. */
  cut?: boolean;
  entries: unknown;
}

/** Progress says how far the message that another waits for has come. */
export type Progress =
  | "queued"
  | "running"
  | "completed"
  | "failed"
  | "retracted";

/** QuestionItem is an agent's question, and its answer. */
export interface QuestionItem {
  kind: "question";
  /** `seq` is that of the event that began the item. No other item of the session has it. */
  seq: number;
  at: string;
  /** `late` marks what came after the turn's end: what the agent did then, or the notice of an undo. */
  late?: boolean;
  /** `cut` marks an item that lacks the start of its text, or its bulkiest fields. The events from `seq` on have them. */
  cut?: boolean;
  interactionId: string;
  options: InteractionOption[];
  outcome?: InteractionOutcome;
  optionId?: string;
  /** `byPolicy` is true if the session's permissions settled it. */
  byPolicy?: boolean;
  message: string;
  schema?: unknown;
  url?: string;
  content?: FormContent;
}

/** Queue holds the messages that wait in a session. */
export interface Queue {
  queueRevision: number;
  steering: Entry[];
  followup: Entry[];
  pausedBy?: PausedBy;
  /** `pausedUntil` is when the pause ends by itself. */
  pausedUntil?: string;
  /** `more` is true if entries follow these, for queue.read. Only a client that asked for pages gets it. */
  more?: boolean;
}

/** QueueDueEvent records that the time has come for entries, which are then no longer deferred. */
export interface QueueDueEvent {
  type: "queue_due";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  entryIds: string[];
}

/** QueueEditInput replaces the content of an entry that still waits. */
export interface QueueEditInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  editId: string;
  entryId: string;
  content: Content;
}

/** QueueEditedEvent replaces an entry's content. */
export interface QueueEditedEvent {
  type: "queue_edited";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  entryId: string;
  content: Content;
}

/** QueuePauseInput keeps follow-ups from starting until a resume. */
export interface QueuePauseInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  pauseId: string;
  /** `holdTurn` also keeps a turn that is admitted, but has not started, from starting. */
  holdTurn?: boolean;
  /** `until` has the pause end by itself then. */
  until?: string;
}

/** QueuePausedEvent keeps follow-ups from starting. */
export interface QueuePausedEvent {
  type: "queue_paused";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  pausedBy: PausedBy;
  /** `turnId` names an admitted turn that the pause keeps from starting too. */
  turnId?: string;
  /** `until` is when the pause ends by itself. */
  until?: string;
}

/** QueueReadInput asks for a page of the queue that a snapshot began. It is operation_conflict if the queue has changed, and the host no longer keeps that revision. */
export interface QueueReadInput {
  sessionId: string;
  queueRevision: number;
  /** `offset` counts the entries to pass over: the steering, then the follow-ups. */
  offset?: number;
}

/** QueueReorderInput lists each follow-up exactly once. */
export interface QueueReorderInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  reorderId: string;
  entryIds: string[];
}

/** QueueReorderedEvent lists the follow-ups in their new order. Steering that it names becomes follow-ups: that is how steering outlives its turn. */
export interface QueueReorderedEvent {
  type: "queue_reordered";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  entryIds: string[];
}

/** QueueResult is the queue's revision after a change. */
export interface QueueResult {
  queueRevision: number;
}

/** QueueResumeInput ends a pause of either kind. */
export interface QueueResumeInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  resumeId: string;
}

/** QueueResumedEvent ends a pause. */
export interface QueueResumedEvent {
  type: "queue_resumed";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
}

/** QueueRetractInput takes entries out of the queue. */
export interface QueueRetractInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  retractId: string;
  /** `entryIds` is all entries if absent, and none if empty. */
  entryIds?: string[];
}

/** QueueRetractResult returns the entries, so that a client can offer them as drafts. */
export interface QueueRetractResult {
  queueRevision: number;
  retracted: Entry[];
  /** `truncated` is true if `retracted` leaves out cards, to fit a frame. They were retracted too. */
  truncated?: boolean;
}

/** QueueRetractedEvent takes entries out of the queue for good. */
export interface QueueRetractedEvent {
  type: "queue_retracted";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  entryIds: string[];
  retracted: Entry[];
  /** `turnId` is set by an interrupt, whose turn_stopping follows. */
  turnId?: string;
  /** `reason` is set if no client asked for it. */
  reason?: RetractReason;
  /** `truncated` is true if `retracted` leaves out cards, to fit a frame. `entryIds` is whole, and so is the ledger's line. */
  truncated?: boolean;
}

/** Quote is earlier text that a message refers to. */
export interface Quote {
  text: string;
  label?: string;
  sourceTurnId?: string;
}

/** RefKind is the kind of an `AttachmentRef`. */
export type RefKind =
  | "workspace_file"
  | "blob";

/** Refusal is a host's refusal. */
export interface Refusal {
  code: ErrorCode;
  message: string;
  /** `recorded` accompanies outcome_unknown. False is final: the id may be sent again under the current epoch. */
  recorded?: boolean;
  /** `restarting` accompanies host_draining if another host takes over. */
  restarting?: boolean;
  /** `authRequired` accompanies the agent_unavailable of a revive if the agent wants a login. */
  authRequired?: boolean;
}

/** RequestFrame asks for an operation. */
export interface RequestFrame {
  kind: "request";
  /** a string or an integer */
  requestId: string | number;
  operation: string;
  input?: unknown;
}

/** ResponseFrame answers a Request. */
export interface ResponseFrame {
  kind: "response";
  requestId: string | number;
  ok: boolean;
  result?: unknown;
  error?: Refusal;
}

/** RetractReason says why the host retracted entries by itself. */
export type RetractReason =
  | "only_after_failed"
  | "only_after_retracted";

/** Schedule submits a message again and again. Missed times fold into one, and a time that comes while its last message waits or runs is skipped. */
export interface Schedule {
  sessionId: string;
  scheduleId: string;
  content: Content;
  /** `cron` has the five fields of a crontab, or is a word such as @daily. */
  cron?: string;
  /** `everyMs` counts from the schedule's creation. */
  everyMs?: number;
  /** `timeZone` is `cron`'s, such as Europe/Berlin. It defaults to the host's. */
  timeZone?: string;
  createdAt: string;
  /** `nextAt` is absent if no time is left that `cron` matches. */
  nextAt?: string;
  /** `pendingMessageId` is its last message, while that waits or runs. */
  pendingMessageId?: string;
}

/** ScheduleCreateInput has a message submitted each time that it is due. */
export interface ScheduleCreateInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  scheduleId: string;
  content: Content;
  /** `cron` has the five fields of a crontab, or is a word such as @daily. */
  cron?: string;
  /** `everyMs` counts from the schedule's creation. */
  everyMs?: number;
  /** `timeZone` is `cron`'s, such as Europe/Berlin. It defaults to the host's. */
  timeZone?: string;
  env?: Env;
}

/** ScheduleCreatedEvent adds a schedule. */
export interface ScheduleCreatedEvent {
  type: "schedule_created";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  schedule: Schedule;
  secretsRef?: string;
}

/** ScheduleListInput asks for the schedules of one session, or of all. */
export interface ScheduleListInput {
  sessionId?: string;
}

/** ScheduleListResult lists schedules by session, each oldest first. */
export interface ScheduleListResult {
  schedules: Schedule[];
}

/** ScheduleRemoveInput ends a schedule, and may be repeated. A message that it has submitted stays. */
export interface ScheduleRemoveInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  scheduleId: string;
}

/** ScheduleRemovedEvent ends a schedule. */
export interface ScheduleRemovedEvent {
  type: "schedule_removed";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  scheduleId: string;
}

/** Screen is what a terminal shows. */
export interface Screen {
  cols: number;
  rows: number;
  /** `text` has a line for each row, without trailing spaces. */
  text: string;
  /** `ansi` draws the screen with its colours, cursor and modes on a terminal of this size, whatever that showed before. */
  ansi: string;
}

/** Sender marks a card: the message that announces a mail. No backend sees it. */
export interface Sender {
  /** "agent" */
  kind: string;
  sessionId: string;
  name: string;
  mailbox: string;
  mailId: string;
}

/** Session is a queue, a backend that runs its turns one at a time, and a ledger. Its options are shown with their defaults filled in, and without secrets. */
export interface Session {
  sessionId: string;
  name?: string;
  backend: Backend;
  cwd: string;
  state: SessionState;
  createdAt: string;
  onFailure: OnFailure;
  turnTimeoutMs?: number;
  stopGraceMs: number;
  maxOutputBytes: number;
  permissions: Permissions;
  idleTtlMs: number;
  parentSessionId?: string;
  hooks?: Hook[];
  hookBudgetMs: number;
  access?: Access;
  /** `surviveMs` is how long the session's processes go on with no host. A new value holds from the next child. */
  surviveMs?: number;
  /** `hubTools` hands an acp agent the host's own MCP server. */
  hubTools?: boolean;
  /** `mode` and `model` are the client's choice; they apply from the next prompt on, or at once with an update's applyNow. */
  mode?: string;
  model?: string;
  /** `config` is chosen and applied likewise, after the model. */
  config?: Config;
  /** `authMethod` is how the host logs in when the agent wants a login. */
  authMethod?: string;
  /** `questions` lets the agent ask its user questions. */
  questions?: boolean;
  /** `pinEnv` asks clients to send no env with their messages, since that could bring an old key back. The commands heed it. */
  pinEnv?: boolean;
  /** `title` and `metadata` are the app's own. */
  title?: string;
  metadata?: Metadata;
  /** `archived` is true until an update or a new message undoes it. */
  archived?: boolean;
  /** `unavailable` says why an external session can take no work now, such as "unreachable". Pools pass it over. */
  unavailable?: string;
  /** `trackChanges` has the files under `cwd` recorded before and after each turn. */
  trackChanges?: boolean;
  worktree?: Worktree;
  forkedFrom?: ForkedFrom;
  /** `agent` is what an acp session's agent last said of itself. */
  agent?: AgentInfo;
  /** `resident` is true while an acp session's child lives, during a turn too. */
  resident?: boolean;
}

/** SessionCreateInput makes a session. See `Session` for the options. */
export interface SessionCreateInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId?: string;
  name?: string;
  backend?: Backend;
  cwd?: string;
  env?: Env;
  onFailure?: OnFailure;
  turnTimeoutMs?: number;
  stopGraceMs?: number;
  maxOutputBytes?: number;
  permissions?: Permissions;
  idleTtlMs?: number;
  parentSessionId?: string;
  /** `hooks` defaults to those of the root's config file. */
  hooks?: Hook[];
  hookBudgetMs?: number;
  access?: Access;
  hubTools?: boolean;
  mode?: string;
  model?: string;
  config?: Config;
  authMethod?: string;
  questions?: boolean;
  title?: string;
  metadata?: Metadata;
  surviveMs?: number;
  trackChanges?: boolean;
  /** `worktree` is made from the repository at `cwd`, and becomes the session's cwd. */
  worktree?: WorktreeOptions;
  /** `conversationId` goes on with a conversation that the agent has stored. See backend.conversations. */
  conversationId?: string;
}

/** SessionCreatedEvent is the first event of every ledger. */
export interface SessionCreatedEvent {
  type: "session_created";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  session: Session;
  /** `secretsRef` names the private file that holds the session's secrets. */
  secretsRef?: string;
  /** `inherited` holds the turns that came before the session's own, oldest first. */
  inherited?: Inherited;
}

/** One line of a session's ledger, told apart by `type`. Ignore the types that you don't know. */
export type SessionEvent =
  | SessionCreatedEvent
  | SessionUpdatedEvent
  | SessionStateChangedEvent
  | AgentChangedEvent
  | AgentStatusEvent
  | MessageQueuedEvent
  | QueueRetractedEvent
  | QueueReorderedEvent
  | QueueEditedEvent
  | QueuePausedEvent
  | QueueResumedEvent
  | QueueDueEvent
  | ScheduleCreatedEvent
  | ScheduleRemovedEvent
  | TurnAdmittedEvent
  | TurnWaitingEvent
  | TurnStartedEvent
  | TurnAdoptedEvent
  | FilesRecordedEvent
  | SpoolReadEvent
  | SteeringMessageEvent
  | OutputEvent
  | OutputCappedEvent
  | OutputDroppedEvent
  | ToolCallEvent
  | ToolProgressEvent
  | PlanEvent
  | AgentUpdateEvent
  | AgentNotificationEvent
  | AgentLogEvent
  | InteractionOpenedEvent
  | InteractionClosedEvent
  | LateInteractionOpenedEvent
  | LateInteractionClosedEvent
  | HookFinishedEvent
  | TurnStoppingEvent
  | TurnFinalizingEvent
  | TurnEndedEvent
  | UndoStartedEvent
  | UndoFinishedEvent;

/** SessionEventsInput asks for a page of a ledger. */
export interface SessionEventsInput {
  sessionId: string;
  afterSeq?: number;
  limit?: number;
  /** `inheritedTurnId` asks instead for the events of an inherited turn, as the ledger that it came from numbers them. */
  inheritedTurnId?: string;
}

/** SessionEventsResult is a page of a ledger. It may be shorter than the limit. */
export interface SessionEventsResult {
  events: SessionEvent[];
  more: boolean;
}

/** SessionForkInput makes a session with another's options, and its conversation through one turn. */
export interface SessionForkInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  /** `sessionId` is the new session's. */
  sessionId?: string;
  fromSessionId: string;
  /** `turnId` defaults to the last turn that has ended. */
  turnId?: string;
  name?: string;
  cwd?: string;
  worktree?: WorktreeOptions;
  /** `replay` allows a fork by transcript, where the agent can't be trusted to fork at that turn. */
  replay?: boolean;
}

/** SessionInput names the session of a mutation that may be repeated. */
export interface SessionInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  /** `discard` lets session.remove delete a worktree that holds uncommitted work, or that another session works in. */
  discard?: boolean;
}

/** SessionListInput asks for every session or, with `limit` or `afterSessionId`, for a page of them. */
export interface SessionListInput {
  /** `details` adds what a `Summary` leaves out. The host then reads every session. */
  details?: boolean;
  limit?: number;
  /** `afterSessionId` is the last of the page before. If it was removed long ago or by an earlier host, that is not_found. */
  afterSessionId?: string;
}

/** SessionListResult lists the sessions, oldest first, as in a `Summary`. A page may be shorter than the limit. */
export interface SessionListResult {
  sessions: Session[];
  more?: boolean;
}

/** SessionQueryInput names a session by id or by name. */
export interface SessionQueryInput {
  sessionId?: string;
  name?: string;
  /** `omitQueue` leaves the queue's two lists empty, for a caller that doesn't need them. */
  omitQueue?: boolean;
  /** `paged` lets a long queue end early, with More. */
  paged?: boolean;
}

/** SessionReviveInput starts a parked agent. */
export interface SessionReviveInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  /** `fresh` starts a new conversation instead of resuming the last. */
  fresh?: boolean;
  /** `login` has the agent that this starts log in by the session's authMethod, before it asks to. */
  login?: boolean;
}

/** SessionSpawnInput starts a subagent, which has its parent's options and secrets. Its permissions and access may be narrower, and never wider. */
export interface SessionSpawnInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId?: string;
  parent: string;
  name?: string;
  permissions?: Permissions;
  access?: Access;
  /** `worktree` is made from the repository at the parent's cwd. */
  worktree?: WorktreeOptions;
}

/** SessionState says what a session is doing. */
export type SessionState =
  | "idle"
  | "running"
  | "parked"
  | "aborted"
  | "damaged";

/** SessionStateChangedEvent records that an agent came (idle) or went (parked), or a kill (aborted). */
export interface SessionStateChangedEvent {
  type: "session_state";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  state: SessionState;
}

/** SessionUpdateInput changes the options that it names. */
export interface SessionUpdateInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  updateId: string;
  permissions?: Permissions;
  idleTtlMs?: number;
  hooks?: Hook[];
  hookBudgetMs?: number;
  onFailure?: OnFailure;
  mode?: string;
  model?: string;
  config?: Config;
  /** `authMethod` and `title` are removed by an empty string. */
  authMethod?: string;
  title?: string;
  questions?: boolean;
  metadata?: Metadata;
  name?: string;
  archived?: boolean;
  /** `unavailable` is for an external session, and is removed by an empty string. */
  unavailable?: string;
  /** `pinEnv` defaults to true beside `env`. */
  pinEnv?: boolean;
  /** `cwd`, `env` and the two limits hold from the next turn. `env` replaces the session's whole environment. */
  cwd?: string;
  env?: Env;
  turnTimeoutMs?: number;
  maxOutputBytes?: number;
  /** `surviveMs` holds from the next child. */
  surviveMs?: number;
  /** `trackChanges` holds from the next turn. */
  trackChanges?: boolean;
  /** `shell` replaces the backend's, from the next command. An empty string restores the default. */
  shell?: string;
  /** `mcpServers` replace the backend's, from the next turn. An empty list removes them. */
  mcpServers?: MCPServer[];
  /** `applyNow` passes the session's mode, model and config to a live agent at once, also during a turn, and not only before its next prompt. */
  applyNow?: boolean;
}

/** SessionUpdatedEvent records a change of options. */
export interface SessionUpdatedEvent {
  type: "session_updated";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  session: Session;
  /** `secretsRef` is set if the session's secrets have been replaced. */
  secretsRef?: string;
}

/** SkippedFile is a path that was left out, with the reason in words. */
export interface SkippedFile {
  path: string;
  reason: string;
}

/** Snapshot is a session as of event `seq`. */
export interface Snapshot {
  seq: number;
  session: Session;
  queue: Queue;
  /** the latest one */
  turn?: Turn;
  interactions?: Interaction[];
  /** `lateInteractions` were opened between turns, and stay open through later ones. */
  lateInteractions?: Interaction[];
}

/** SourceMessage is a message that started a turn. */
export interface SourceMessage {
  messageId: string;
  content: Content;
  placement: Placement;
  disposition: Disposition;
  from?: Sender;
  /** `setup` marks a worktree's setup, which is a shell command on any backend. */
  setup?: boolean;
  /** `retryOf` is the turn whose message it repeats. */
  retryOf?: string;
  scheduleId?: string;
  /** `umask` is that of the turn's processes, from 0 to 0o777. The default is the host's. */
  umask?: number;
  /** `mergeStreams` gives a command one pipe for stdout and stderr, so that their order is kept. All is recorded as stdout. */
  mergeStreams?: boolean;
  /** `terminal` runs a command on a pseudo-terminal of this size. */
  terminal?: TerminalSize;
  /** `timeoutMs` takes the place of the session's turnTimeoutMs. */
  timeoutMs?: number;
  /** `stdinBlobId` names a blob of the session, whose bytes a command gets on stdin: for exec, after the message. */
  stdinBlobId?: string;
}

/** SpoolPosition says how much of a child's spool an event and those before it hold, so that the next host reads on from there. It is the hosts' own, and of no use to a client. */
export interface SpoolPosition {
  child: string;
  /** `stdout` and `stderr` are offsets in the child's output. */
  stdout?: number;
  stderr?: number;
  /** `stdoutHeld` and `stderrHeld` are, in hexadecimal, the start of a character at those offsets, which the spool need not keep. */
  stdoutHeld?: string;
  stderrHeld?: string;
  /** Of an agent's line at `stdout`, `reports` are recorded whole, and `bytes` of the next one. */
  reports?: number;
  bytes?: number;
  /** `kept` counts the turn's output within maxOutputBytes, and `dropped` the rest that no event has accounted for. */
  kept?: number;
  dropped?: number;
}

/** SpoolReadEvent carries only a `SpoolPosition`, where a child has written much that no other event records. */
export interface SpoolReadEvent {
  type: "spool_read";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
}

/** SteeringMessageEvent records that the backend took a message: handed over, not necessarily read. */
export interface SteeringMessageEvent {
  type: "steering_message";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
  messageId: string;
  content: Content;
}

/** StoredConversation is one that session.create can go on with. */
export interface StoredConversation {
  conversationId: string;
  title?: string;
  updatedAt?: string;
}

/** SubmitInput hands a message to a session. */
export interface SubmitInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  messageId: string;
  content: Content;
  placement: Placement;
  /** `expectedTurnId` makes the message steering for that turn, or nothing. */
  expectedTurnId?: string;
  env?: Env;
  /** `notBefore` makes the message wait until then, while those behind it pass. */
  notBefore?: string;
  /** `onlyAfter` makes it wait for the turn of another message of the session. It is retracted unless that completes. */
  onlyAfter?: string;
  /** `umask` is that of the turn's processes, from 0 to 0o777. The default is the host's. */
  umask?: number;
  /** `mergeStreams` gives a command one pipe for stdout and stderr, so that their order is kept. All is recorded as stdout. */
  mergeStreams?: boolean;
  /** `terminal` runs a command on a pseudo-terminal of this size. */
  terminal?: TerminalSize;
  /** `timeoutMs` takes the place of the session's turnTimeoutMs. */
  timeoutMs?: number;
  /** `stdinBlobId` names a blob of the session, whose bytes a command gets on stdin: for exec, after the message. */
  stdinBlobId?: string;
}

/** SubmitResult has a `turnId` if the message started a turn, and else its place in the queue. */
export interface SubmitResult {
  disposition: Disposition;
  turnId?: string;
  entryId?: string;
  queueRevision?: number;
}

/** SubscriptionCloseInput ends a subscription of this connection. It may be repeated. */
export interface SubscriptionCloseInput {
  subscriptionId: string;
}

/** SubscriptionOpenInput follows a session's ledger. */
export interface SubscriptionOpenInput {
  sessionId: string;
  transcript?: Transcript;
  /** `omitQueue` and `paged` shape the snapshot, as in a `SessionQueryInput`. */
  omitQueue?: boolean;
  paged?: boolean;
}

/** SubscriptionOpenResult precedes the subscription's first event. */
export interface SubscriptionOpenResult {
  subscriptionId: string;
  snapshot: Snapshot;
  /** `afterSeq` is the seq before the first event that will be sent: the cursor to resume from. */
  afterSeq: number;
}

/** Summary is what a list of sessions shows of one. */
export interface Summary {
  /** `session` leaves out what can be long, unless details were asked for: the metadata, and the agent's lists, capabilities and meta. */
  session: Session;
  queued: number;
  /** `notDue` counts those of them that wait for a later time. */
  notDue?: number;
  pausedBy?: PausedBy;
  pausedUntil?: string;
  schedules?: number;
  /** `nextAt` is when an entry or a schedule is next due, or a pause ends. */
  nextAt?: string;
  /** `turn` is the latest one; waiting_for_user marks a session that needs an answer. */
  turn?: Turn;
  /** `running` is the start of the message whose turn is on. */
  running?: string;
  /** `asking` is the start of the oldest open question, or names the call that waits for permission. */
  asking?: string;
}

/** SummaryFrame carries a change to host.subscribe. A removed session has no `summary`. */
export interface SummaryFrame {
  kind: "subscription.session_summary";
  subscriptionId: string;
  sessionId: string;
  summary?: Summary;
}

/** Task is a piece of a job. */
export interface Task {
  taskId: string;
  jobId: string;
  title: string;
  spec: string;
  dependsOn: string[];
  status: TaskStatus;
  /** `attempts` counts its dispatches. */
  attempts: number;
  /** `failedDependency` names a failed task that this one waits for, directly or through others. It stays blocked for good. */
  failedDependency?: string;
}

/** TaskAbandonInput gives up a dispatch that has no report: it fails, and its worker is told to stop. It may be repeated. */
export interface TaskAbandonInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  dispatchId: string;
}

/** TaskCounts counts a job's tasks by status. */
export interface TaskCounts {
  blocked: number;
  ready: number;
  dispatched: number;
  completed: number;
  failed: number;
}

/** TaskCreateInput adds a task to a job. */
export interface TaskCreateInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  taskId: string;
  jobId: string;
  spec: string;
  /** `title` defaults to the spec's first line. */
  title?: string;
  /** `dependsOn` names earlier tasks of the same job, so no cycle can be made. */
  dependsOn?: string[];
}

/** TaskCurrentInput asks for the dispatch that started a worker's running turn or, for an external worker, its only open one. There being none is not_found. */
export interface TaskCurrentInput {
  worker: string;
}

/** TaskDispatchInput hands a ready task to a worker. */
export interface TaskDispatchInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  dispatchId: string;
  taskId: string;
  worker: string;
}

/** TaskOutcome is what a report says. */
export type TaskOutcome =
  | "completed"
  | "failed";

/** TaskQueryInput names a task. */
export interface TaskQueryInput {
  taskId: string;
}

/** TaskQueryResult is a task with its dispatches, oldest first. */
export interface TaskQueryResult {
  task: Task;
  dispatches: Dispatch[];
}

/** TaskReportInput settles a dispatch. The same outcome again is a retry. */
export interface TaskReportInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  dispatchId: string;
  outcome: TaskOutcome;
  summary?: string;
  /** `worker`, if given, must be the agent that has the dispatch. */
  worker?: string;
}

/** TaskStatus says how far a task has come. */
export type TaskStatus =
  | "blocked"
  | "ready"
  | "dispatched"
  | "completed"
  | "failed";

/** TerminalAttachResult is the screen to which the subscription's `TerminalFrame`s add. */
export interface TerminalAttachResult {
  subscriptionId: string;
  cols: number;
  rows: number;
  /** `text` has a line for each row, without trailing spaces. */
  text: string;
  /** `ansi` draws the screen with its colours, cursor and modes on a terminal of this size, whatever that showed before. */
  ansi: string;
}

/** TerminalFrame carries what a terminal's program has written, less its queries, as `text` or `base64`. After a resize, or if the reader has fallen behind, it has a fresh `screen` instead. */
export interface TerminalFrame {
  kind: "subscription.terminal";
  subscriptionId: string;
  screen?: Screen;
  text?: string;
  base64?: string;
}

/** TerminalInputInput types on a terminal. It is stored nowhere, so it must never be retried. */
export interface TerminalInputInput {
  sessionId: string;
  turnId: string;
  text?: string;
  base64?: string;
}

/** TerminalResizeInput changes a terminal's size. The latest size stands, whoever set it. */
export interface TerminalResizeInput {
  sessionId: string;
  turnId: string;
  cols: number;
  rows: number;
}

/** TerminalSize is a terminal's size in characters. */
export interface TerminalSize {
  cols: number;
  rows: number;
}

/** ThoughtItem is one stretch of an agent's reasoning. */
export interface ThoughtItem {
  kind: "thought";
  /** `seq` is that of the event that began the item. No other item of the session has it. */
  seq: number;
  at: string;
  /** `late` marks what came after the turn's end: what the agent did then, or the notice of an undo. */
  late?: boolean;
  /** `cut` marks an item that lacks the start of its text, or its bulkiest fields. The events from `seq` on have them. */
  cut?: boolean;
  text: string;
  agentMessageId?: string;
  /** `block` is a content block of the Agent Client Protocol that isn't text, such as an image. `text` is then empty. */
  block?: unknown;
}

/** TokenUsage is what an agent counts at the end of a prompt. */
export interface TokenUsage {
  totalTokens: number;
  inputTokens: number;
  outputTokens: number;
  thoughtTokens?: number;
  cachedReadTokens?: number;
  cachedWriteTokens?: number;
  _meta?: unknown;
}

/** ToolCallEvent is an agent's new tool call or an update of one, with the fields that it sent. */
export interface ToolCallEvent {
  type: "tool_call";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
  toolCallId: string;
  /** `reused` marks a new call that has the id of an earlier one of its turn, which has ended or was refused. */
  reused?: boolean;
  title?: string;
  name?: string;
  kind?: string;
  status?: string;
  content?: unknown;
  locations?: unknown;
  rawInput?: unknown;
  rawOutput?: unknown;
  /** `meta` is the update's _meta. */
  meta?: unknown;
}

/** ToolEdit sets a value or, without `value`, puts `text` in place of some characters of a string. Characters are Unicode code points. */
export interface ToolEdit {
  /** `path` is a JSON Pointer into the call, such as /content/0/content/text. It may end in a new key, or in the index after a list's last. */
  path: string;
  value?: unknown;
  text?: string;
  /** `remove` counts the characters that go. */
  remove?: number;
  /** `fromStart` counts the characters before them. Without it, `fromEnd` counts those after them, so by default `text` is appended. */
  fromStart?: number;
  fromEnd?: number;
}

/** ToolItem is a tool call with all its updates. */
export interface ToolItem {
  kind: "tool";
  /** `seq` is that of the event that began the item. No other item of the session has it. */
  seq: number;
  at: string;
  /** `late` marks what came after the turn's end: what the agent did then, or the notice of an undo. */
  late?: boolean;
  /** `cut` marks an item that lacks the start of its text, or its bulkiest fields. The events from `seq` on have them. */
  cut?: boolean;
  toolCallId: string;
  /** `title` is empty if the agent gave none. */
  title: string;
  name?: string;
  toolKind?: string;
  /** `status` is pending, in_progress, completed or failed; or cancelled, if a failure, a stop or the agent's end left it open. */
  status: string;
  /** `content` is a list of the Agent Client Protocol's: content blocks, diffs and terminals. */
  content?: unknown;
  locations?: unknown;
  rawInput?: unknown;
  rawOutput?: unknown;
  /** `meta` joins the _meta of the updates, without what `output` has. */
  meta?: unknown;
  /** `output` is a command's output that the agent sent beside `content`. In a cut item it is the end of the output, wherever that was. */
  output?: string;
  exitCode?: number;
  /** `approval` is set once `permission` has been answered. */
  approval?: Approval;
  permission?: Asked;
}

/** ToolProgressEvent is how a call's content and rawOutput have changed. Their whole values are recorded again when the call or the turn ends. */
export interface ToolProgressEvent {
  type: "tool_progress";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  /** `turnId` is absent between turns. */
  turnId?: string;
  toolCallId: string;
  edits: ToolEdit[];
}

/** Transcript says where a subscription starts. */
export interface Transcript {
  kind: TranscriptKind;
  /** with after */
  seq?: number;
  /** with tail */
  turns?: number;
}

/** TranscriptKind is the kind of a `Transcript`. */
export type TranscriptKind =
  | "none"
  | "after"
  | "tail";

/** Turn is the work that one message starts. `runId` names its execution. */
export interface Turn {
  sessionId: string;
  turnId: string;
  runId: string;
  status: TurnStatus;
  /** `waitingFor` is set while something keeps the turn's process from starting. */
  waitingFor?: WaitReason;
  /** `terminal` is the first size of the turn's terminal, if it has one. */
  terminal?: TerminalSize;
  /** `setup` marks a worktree's setup, which is a shell command on any backend. */
  setup?: boolean;
  /** `finalizing` is true while stop hooks run, or the changes are recorded. The outcome's other fields are set by then. */
  finalizing?: boolean;
  exitCode?: number;
  /** such as SIGKILL */
  signal?: string;
  failureClass?: FailureClass;
  abortSource?: AbortSource;
  stopReason?: string;
  message?: string;
  /** `authRequired` marks a turn that failed because the agent wants a login. */
  authRequired?: boolean;
  usage?: TokenUsage;
  /** `costSoFar` is the conversation's cost, as the agent last told it during this turn. */
  costSoFar?: Cost;
  /** `changes` is set at the end of a turn that started with trackChanges. */
  changes?: Changes;
  /** `meta` is the _meta of the agent's answer to the prompt. */
  meta?: unknown;
  admittedAt: string;
  startedAt?: string;
  endedAt?: string;
}

/** TurnAdmittedEvent is a link of the admission chain. It also takes its message off the queue. */
export interface TurnAdmittedEvent {
  type: "turn_admitted";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
  runId: string;
  previousRootTurnId?: string;
  userMessageId: string;
  sourceMessages: SourceMessage[];
  secretsRef?: string;
}

/** TurnAdoptedEvent records that a turn goes on, as the same processes, under a new host. */
export interface TurnAdoptedEvent {
  type: "turn_adopted";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
}

/** TurnChangesResult is what a turn changed. */
export interface TurnChangesResult {
  files: ChangedFile[];
  /** `patch` is for `git apply` in the turn's directory. One that isn't UTF-8 is in `patchBase64` instead. */
  patch: string;
  patchBase64?: string;
  /** `truncated` is true if the patch, or either list, was cut to fit a frame. The patch ends between files. */
  truncated?: boolean;
  skipped: SkippedFile[];
  /** `late` is as in `Changes`. */
  late?: boolean;
}

/** TurnEndedEvent is a turn's last event. */
export interface TurnEndedEvent {
  type: "turn_ended";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  sessionId: string;
  turnId: string;
  runId: string;
  status: TurnStatus;
  /** `waitingFor` is set while something keeps the turn's process from starting. */
  waitingFor?: WaitReason;
  /** `terminal` is the first size of the turn's terminal, if it has one. */
  terminal?: TerminalSize;
  /** `setup` marks a worktree's setup, which is a shell command on any backend. */
  setup?: boolean;
  /** `finalizing` is true while stop hooks run, or the changes are recorded. The outcome's other fields are set by then. */
  finalizing?: boolean;
  exitCode?: number;
  /** such as SIGKILL */
  signal?: string;
  failureClass?: FailureClass;
  abortSource?: AbortSource;
  stopReason?: string;
  message?: string;
  /** `authRequired` marks a turn that failed because the agent wants a login. */
  authRequired?: boolean;
  usage?: TokenUsage;
  /** `costSoFar` is the conversation's cost, as the agent last told it during this turn. */
  costSoFar?: Cost;
  /** `changes` is set at the end of a turn that started with trackChanges. */
  changes?: Changes;
  /** `meta` is the _meta of the agent's answer to the prompt. */
  meta?: unknown;
  admittedAt: string;
  startedAt?: string;
  endedAt?: string;
}

/** TurnFinalizingEvent fixes a turn's outcome before its stop hooks run and its changes are recorded. */
export interface TurnFinalizingEvent {
  type: "turn_finalizing";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  sessionId: string;
  turnId: string;
  runId: string;
  status: TurnStatus;
  /** `waitingFor` is set while something keeps the turn's process from starting. */
  waitingFor?: WaitReason;
  /** `terminal` is the first size of the turn's terminal, if it has one. */
  terminal?: TerminalSize;
  /** `setup` marks a worktree's setup, which is a shell command on any backend. */
  setup?: boolean;
  /** `finalizing` is true while stop hooks run, or the changes are recorded. The outcome's other fields are set by then. */
  finalizing?: boolean;
  exitCode?: number;
  /** such as SIGKILL */
  signal?: string;
  failureClass?: FailureClass;
  abortSource?: AbortSource;
  stopReason?: string;
  message?: string;
  /** `authRequired` marks a turn that failed because the agent wants a login. */
  authRequired?: boolean;
  usage?: TokenUsage;
  /** `costSoFar` is the conversation's cost, as the agent last told it during this turn. */
  costSoFar?: Cost;
  /** `changes` is set at the end of a turn that started with trackChanges. */
  changes?: Changes;
  /** `meta` is the _meta of the agent's answer to the prompt. */
  meta?: unknown;
  admittedAt: string;
  startedAt?: string;
  endedAt?: string;
}

/** TurnFindInput asks for the turns that an id, or its start, may mean. A turn's whole id, or that of a message which it took, means that turn alone. Otherwise MinIDPrefix or more characters, in either letter case, mean each turn whose id, or whose first message's id, starts so. */
export interface TurnFindInput {
  sessionId: string;
  idPrefix: string;
}

/** TurnFindResult has up to 50 turns, newest first. With `more`, a longer start finds the others. */
export interface TurnFindResult {
  turns: FoundTurn[];
  more: boolean;
}

/** TurnInput names a turn. */
export interface TurnInput {
  sessionId: string;
  turnId: string;
}

/** TurnInterruptInput retracts every entry and cancels the run, in one step. */
export interface TurnInterruptInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  interruptId: string;
  turnId: string;
  runId: string;
}

/** TurnInterruptResult comes once the turn has ended. */
export interface TurnInterruptResult {
  queueRevision: number;
  retracted: Entry[];
  turn: Turn;
  /** `truncated` is true if `retracted` leaves out cards, to fit a frame. They were retracted too. */
  truncated?: boolean;
}

/** TurnLendInput says that a running turn waits for work of another session, whose turns may then run in its slot. It is operation_conflict if that session waits for this one, directly or through others. */
export interface TurnLendInput {
  sessionId: string;
  turnId: string;
  toSessionId: string;
}

/** TurnLendResult names the loan, which lasts until subscription.close, the connection's end or the turn's. It sends no frames. */
export interface TurnLendResult {
  subscriptionId: string;
}

/** TurnListInput asks for a page of turns, newest first. */
export interface TurnListInput {
  sessionId: string;
  beforeTurnId?: string;
  limit?: number;
}

/** TurnListResult is a page of turns. It may be shorter than the limit. */
export interface TurnListResult {
  turns: ListedTurn[];
  more: boolean;
}

/** TurnRedoInput brings back what an undo overwrote. */
export interface TurnRedoInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  redoId: string;
  /** `undoId` defaults to the session's last undo. It may also be the id of a redo, which is then taken back. */
  undoId?: string;
  force?: boolean;
}

/** TurnRetryInput submits an ended turn's message again, ahead of the queue, and ends a pause by failure. */
export interface TurnRetryInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  /** `retryId` is the new message's id. */
  retryId: string;
  turnId: string;
  /** `env` defaults to the session's: the old message's went with its turn. */
  env?: Env;
}

/** TurnStartInput starts a turn now, past the queue. */
export interface TurnStartInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  turnId: string;
  content: Content;
  env?: Env;
  /** `umask` is that of the turn's processes, from 0 to 0o777. The default is the host's. */
  umask?: number;
  /** `mergeStreams` gives a command one pipe for stdout and stderr, so that their order is kept. All is recorded as stdout. */
  mergeStreams?: boolean;
  /** `terminal` runs a command on a pseudo-terminal of this size. */
  terminal?: TerminalSize;
  /** `timeoutMs` takes the place of the session's turnTimeoutMs. */
  timeoutMs?: number;
  /** `stdinBlobId` names a blob of the session, whose bytes a command gets on stdin: for exec, after the message. */
  stdinBlobId?: string;
}

/** TurnStartResult shows the turn as it is now. */
export interface TurnStartResult {
  /** "started" */
  kind: string;
  turn: Turn;
}

/** TurnStartedEvent precedes a turn's first process. No such turn is ever started again. */
export interface TurnStartedEvent {
  type: "turn_started";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
  runId: string;
}

/** TurnStatus says how far a turn has come. */
export type TurnStatus =
  | "admitted"
  | "running"
  | "waiting_for_user"
  | "completed"
  | "failed"
  | "cancelled";

/** TurnStopInput cancels a run; the queue goes on. */
export interface TurnStopInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  turnId: string;
  /** `runId`, if given, must be the turn's. */
  runId?: string;
}

/** TurnStoppingEvent records a stop. From here on the turn can only end cancelled. */
export interface TurnStoppingEvent {
  type: "turn_stopping";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
  abortSource: AbortSource;
}

/** TurnUndoInput puts back the files that a turn changed. */
export interface TurnUndoInput {
  /** `originHostEpoch` is the epoch in which the mutation was first sent. */
  originHostEpoch?: string;
  sessionId: string;
  undoId: string;
  turnId: string;
  /** `force` overwrites what has changed since, and accepts a late record. */
  force?: boolean;
}

/** TurnWaitingEvent records what keeps a turn's process from starting, or with no `waitingFor` that nothing does any more. */
export interface TurnWaitingEvent {
  type: "turn_waiting";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  turnId: string;
  waitingFor?: WaitReason;
}

/** UndoFinishedEvent records the end of an undo or a redo. */
export interface UndoFinishedEvent {
  type: "undo_finished";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  undoId: string;
  turnId: string;
  redo?: boolean;
  restored: string[];
  /** `deleted` repeats those of them where a file was deleted. */
  deleted?: string[];
  /** `skipped` are left as they are: the turn changed them but no record has them, or someone else did while this was under way. */
  skipped?: SkippedFile[];
  /** `omitted` counts the paths past MaxListedPaths, which no list has. */
  omitted?: number;
  /** `failure` says what kept it from writing the rest. */
  failure?: string;
}

/** UndoResult lists the paths that an undo or a redo wrote or deleted. */
export interface UndoResult {
  restored: string[];
  /** `deleted` repeats those of them where a file was deleted. */
  deleted?: string[];
  /** `skipped` are left as they are: the turn changed them but no record has them, or someone else did while this was under way. */
  skipped?: SkippedFile[];
  /** `omitted` counts the paths past MaxListedPaths, which no list has. */
  omitted?: number;
}

/** UndoStartedEvent precedes the first write of an undo or a redo. No turn starts until it has finished, under this host or the next. */
export interface UndoStartedEvent {
  type: "undo_started";
  seq: number;
  at: string;
  hostEpoch: string;
  /** `queueRevision` is set on the events of the queue. */
  queueRevision?: number;
  /** `mutation` is set on the event that records a client's id. */
  mutation?: Mutation;
  /** `spool` is set on what was read from a child that can outlive its host. */
  spool?: SpoolPosition;
  /** `undoId` is the id of the undo, or of the redo. */
  undoId: string;
  turnId: string;
  /** `redo` is true if the turn's changes come back. */
  redo?: boolean;
  cwd: string;
  /** `kept` names a record of what is overwritten, and `target` one of what takes its place. */
  kept: string;
  target: string;
}

/** UserItem is the message that started a turn, or steering. */
export interface UserItem {
  kind: "user";
  /** `seq` is that of the event that began the item. No other item of the session has it. */
  seq: number;
  at: string;
  /** `late` marks what came after the turn's end: what the agent did then, or the notice of an undo. */
  late?: boolean;
  /** `cut` marks an item that lacks the start of its text, or its bulkiest fields. The events from `seq` on have them. */
  cut?: boolean;
  messageId: string;
  content: Content;
  steering?: boolean;
  from?: Sender;
}

/** WaitReason says what a turn waits for. */
export type WaitReason =
  | "slot"
  | "descriptors"
  | "processes"
  | "disk"
  | "resume";

/** Worktree is a session's own git worktree. It is deleted with the session, and its branch is kept. */
export interface Worktree {
  /** `repository` is the top of the main work tree, or the directory of a bare repository. */
  repository: string;
  branch: string;
  /** `base` is the id of the commit at which it began. */
  base: string;
  /** `path` is its top, outside the root. */
  path: string;
}

/** WorktreeOptions ask for a git worktree of the repository at a new session's cwd. */
export interface WorktreeOptions {
  /** `branch` is made from `base` unless it exists. The default is a new one, named after the session. */
  branch?: string;
  /** `base` is a commit, branch or tag. It defaults to HEAD. */
  base?: string;
  /** `copy` lists the ignored files to bring along, such as .env, in the patterns of a .gitignore. */
  copy?: string[];
  /** `setup` is a shell command that runs as the session's first turn, on any backend. */
  setup?: string;
}
