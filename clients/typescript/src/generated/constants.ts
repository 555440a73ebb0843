// Code generated from protocol/ by `make generate`. DO NOT EDIT.

export const DEFAULT_HOOK_BUDGET_MS = 3000;
export const DEFAULT_MAX_OUTPUT_BYTES = 268435456;
export const DEFAULT_STOP_GRACE_MS = 3000;
export const DEFAULT_SUBAGENT_IDLE_TTL_MS = 420000;
export const ENV_HOOK_DIR = "RUNTIME_HOST_HOOK_DIR";
export const ENV_ROOT = "RUNTIME_HOST_ROOT";
export const ENV_SESSION_ID = "RUNTIME_HOST_SESSION_ID";
export const ENV_TURN_DIR = "RUNTIME_HOST_TURN_DIR";
export const ENV_TURN_ID = "RUNTIME_HOST_TURN_ID";
export const FEATURE_AGENTS = "agents";
export const FEATURE_CORE = "core";
export const FEATURE_HUB = "hub";
/** host.restart */
export const FEATURE_RESTART = "restart";
/** host.subscribe */
export const FEATURE_SUMMARIES = "summaries";
export const INTERACTION_PERMISSION = "permission";
/** a Content's attachments and quotes together */
export const MAX_CONTENT_ITEMS = 1024;
export const MAX_FRAME_BYTES = 16777216;
export const MAX_HOOKS = 64;
export const MAX_ID_LENGTH = 128;
/** requests on one connection */
export const MAX_IN_FLIGHT = 1024;
/** keys and values in one request */
export const MAX_INPUT_VALUES = 131072;
/** a Content's strings together */
export const MAX_MESSAGE_BYTES = 1048576;
export const MAX_NAME_LENGTH = 128;
export const MAX_NESTING = 32;
/** a session's options together, and any env */
export const MAX_OPTION_BYTES = 1048576;
export const MAX_QUEUE_BYTES = 8388608;
export const MAX_QUEUE_ENTRIES = 10000;
/** on one connection */
export const MAX_SUBSCRIPTIONS = 4096;
export const OPTION_ALLOW_ALWAYS = "allow_always";
export const OPTION_ALLOW_ONCE = "allow_once";
export const OPTION_REJECT_ALWAYS = "reject_always";
export const OPTION_REJECT_ONCE = "reject_once";
/** kept of the output past maxOutputBytes */
export const OUTPUT_TAIL_BYTES = 65536;
/** an agent's answer */
export const STREAM_MESSAGE = "message";
export const STREAM_STDERR = "stderr";
export const STREAM_STDOUT = "stdout";
export const STREAM_THOUGHT = "thought";
/** the JSON of an agent's update that is too large or too deep for an event */
export const STREAM_UPDATE = "update";
export const VERSION = 1;
