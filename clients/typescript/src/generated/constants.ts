// Code generated from protocol/ by `make generate`. DO NOT EDIT.

export const AUTH_TERMINAL = "terminal";
export const CARD_TEXT = "You have new mail; read it with `runtime-host mail check`, or with your mail_check tool if you have one.";
export const CONFIG_BOOLEAN = "boolean";
export const DEFAULT_HOOK_BUDGET_MS = 3000;
export const DEFAULT_MAX_HOPS = 25;
export const DEFAULT_MAX_OUTPUT_BYTES = 268435456;
export const DEFAULT_SHELL = "/bin/sh";
export const DEFAULT_STOP_GRACE_MS = 3000;
export const DEFAULT_SUBAGENT_IDLE_TTL_MS = 420000;
export const ENV_HOOK_DIR = "RUNTIME_HOST_HOOK_DIR";
export const ENV_ROOT = "RUNTIME_HOST_ROOT";
export const ENV_SESSION_ID = "RUNTIME_HOST_SESSION_ID";
export const ENV_TURN_DIR = "RUNTIME_HOST_TURN_DIR";
export const ENV_TURN_ID = "RUNTIME_HOST_TURN_ID";
export const FEATURE_AGENTS = "agents";
/** session.fork, backend.conversations, and conversationId */
export const FEATURE_BRANCHES = "branches";
/** FeatureConversation is conversation.read, blobs, questions, config options, and the later fields of session.update. */
export const FEATURE_CONVERSATION = "conversation";
export const FEATURE_CORE = "core";
export const FEATURE_HUB = "hub";
/** FeaturePaging is queue.read, host.summaries, and the fields by which lists of sessions and snapshots are asked for in pages. */
export const FEATURE_PAGING = "paging";
/** FeatureRemoteWorkers is task.abandon, attemptTimeoutMs, a session's unavailable, a mail's hop and a report's worker. */
export const FEATURE_REMOTE_WORKERS = "remote-workers";
/** host.restart */
export const FEATURE_RESTART = "restart";
/** FeatureRunOptions is how a command runs: a message's umask, mergeStreams and stdinBlobId, and a session's shell. */
export const FEATURE_RUN_OPTIONS = "run-options";
/** FeatureScheduling is when a turn runs: notBefore, onlyAfter, timeoutMs, a pause's until and holdTurn, turn.retry, turn.lend, schedules, and a job's workers. */
export const FEATURE_SCHEDULING = "scheduling";
/** host.subscribe */
export const FEATURE_SUMMARIES = "summaries";
/** surviveMs, and a host.restart that waits for no turn */
export const FEATURE_SURVIVAL = "survival";
export const FEATURE_TERMINALS = "terminals";
/** turn.find */
export const FEATURE_TURN_FIND = "turn-find";
/** FeatureWorkspaces is worktrees, trackChanges, turn.changes, turn.undo and turn.redo. They need git where the host runs. */
export const FEATURE_WORKSPACES = "workspaces";
export const INTERACTION_PERMISSION = "permission";
export const INTERACTION_QUESTION = "question";
export const JOB_MAILBOX = "job:";
export const JOB_OUTPUT_END = "end";
/** a task fails for good with this many failures, unless its job has another maxAttempts */
export const MAX_ATTEMPTS = 3;
export const MAX_BLOB_BYTES = 10485760;
/** in one answer to mail.check */
export const MAX_CHECKED_MAIL = 50;
/** likewise */
export const MAX_CONFIG_BYTES = 16384;
/** a Content's attachments and quotes together */
export const MAX_CONTENT_ITEMS = 1024;
export const MAX_FRAME_BYTES = 16777216;
export const MAX_HOOKS = 64;
export const MAX_ID_LENGTH = 128;
/** requests on one connection */
export const MAX_IN_FLIGHT = 1024;
/** keys and values in one request */
export const MAX_INPUT_VALUES = 131072;
/** the highest maxAttempts */
export const MAX_JOB_ATTEMPTS = 100;
/** of a job's tasks together */
export const MAX_JOB_DEPENDENCIES = 20000;
/** a job's tasks times its maxAttempts */
export const MAX_JOB_DISPATCHES = 15000;
export const MAX_JOB_TASKS = 5000;
export const MAX_JOB_WORKERS = 1000;
/** a task's title, and the reason for closing a channel */
export const MAX_LABEL_BYTES = 1024;
/** in an UndoResult */
export const MAX_LISTED_PATHS = 1000;
/** a Content's strings together */
export const MAX_MESSAGE_BYTES = 1048576;
/** a session's keys and values together */
export const MAX_METADATA_BYTES = 16384;
export const MAX_NAME_LENGTH = 128;
export const MAX_NESTING = 32;
/** a session's options together, and any env */
export const MAX_OPTION_BYTES = 1048576;
/** in a channel */
export const MAX_PARTICIPANTS = 256;
export const MAX_QUEUE_BYTES = 8388608;
/** beside its entries; later ones wait in the hub */
export const MAX_QUEUE_CARDS = 60000;
export const MAX_QUEUE_ENTRIES = 10000;
/** of one session; their contents together are limited as one message is */
export const MAX_SCHEDULES = 256;
export const MAX_SUBAGENT_DEPTH = 3;
/** below one lead, at every depth together */
export const MAX_SUBAGENTS = 32;
/** on one connection */
export const MAX_SUBSCRIPTIONS = 4096;
export const MAX_TERMINAL_COLS = 1000;
export const MAX_TERMINAL_ROWS = 500;
export const MAX_TITLE_BYTES = 1024;
/** in one mailbox; reports are accepted past it */
export const MAX_UNREAD_MAIL = 1000;
/** characters, for turn.find */
export const MIN_ID_PREFIX = 4;
export const MIN_SCHEDULE_MS = 1000;
export const OPTION_ACCEPT = "accept";
export const OPTION_ALLOW_ALWAYS = "allow_always";
export const OPTION_ALLOW_ONCE = "allow_once";
export const OPTION_DECLINE = "decline";
export const OPTION_REJECT_ALWAYS = "reject_always";
export const OPTION_REJECT_ONCE = "reject_once";
/** kept of the output past maxOutputBytes */
export const OUTPUT_TAIL_BYTES = 65536;
export const SESSION_MAILBOX = "session:";
/** an agent's answer */
export const STREAM_MESSAGE = "message";
export const STREAM_STDERR = "stderr";
export const STREAM_STDOUT = "stdout";
/** all that a turn on a terminal wrote, with its control sequences */
export const STREAM_TERMINAL = "terminal";
export const STREAM_THOUGHT = "thought";
/** the JSON of an agent's update that is too large or too deep for an event */
export const STREAM_UPDATE = "update";
/** kept of a message or a question in a Summary */
export const SUMMARY_TEXT_BYTES = 200;
export const TOOL_CANCELLED = "cancelled";
export const TOOL_COMPLETED = "completed";
export const TOOL_FAILED = "failed";
export const TOOL_IN_PROGRESS = "in_progress";
export const TOOL_PENDING = "pending";
export const VERSION = 1;
