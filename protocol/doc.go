// Package protocol is the vocabulary that hosts and clients share: frames,
// operations, events, errors and limits as Go types.
//
// One set of struct tags describes both the wire (msgpack) and the ledger (JSON).
// A field with omitzero is optional: a nil list is absent, and an empty list is [].
// The tag `is` names a rule for inputs, and `secret` marks what is never recorded.
//
// A session is the fold of its events: [Snapshot.Apply] is the step that the
// host, its recovery, the ledger commands and clients all take.
package protocol

// Version is the protocol that this package speaks.
const Version = 1

// Features that a host lists in [Accepted].
const (
	FeatureCore      = "core"
	FeatureAgents    = "agents"
	FeatureHub       = "hub"
	FeatureSummaries = "summaries" // host.subscribe
	FeatureRestart   = "restart"   // host.restart
	// FeatureConversation is conversation.read, blobs, questions, config options, and the later fields of session.update.
	FeatureConversation = "conversation"
	// FeatureRunOptions is how a command runs: a message's umask, mergeStreams and stdinBlobId, and a session's shell.
	FeatureRunOptions = "run-options"
	FeatureSurvival   = "survival" // surviveMs, and a host.restart that waits for no turn
	FeatureTerminals  = "terminals"
	// FeaturePaging is queue.read, host.summaries, and the fields by which lists of sessions and snapshots are asked for in pages.
	FeaturePaging   = "paging"
	FeatureBranches = "branches" // session.fork, backend.conversations, and conversationId
	// FeatureWorkspaces is worktrees, trackChanges, turn.changes, turn.undo and turn.redo. They need git where the host runs.
	FeatureWorkspaces = "workspaces"
	// FeatureScheduling is when a turn runs: notBefore, onlyAfter, timeoutMs, a pause's until and holdTurn, turn.retry, turn.lend, schedules, and a job's workers.
	FeatureScheduling = "scheduling"
	FeatureTurnFind   = "turn-find" // turn.find
	// FeatureRemoteWorkers is task.abandon, attemptTimeoutMs, a session's unavailable, a mail's hop and a report's worker.
	FeatureRemoteWorkers = "remote-workers"
)

// Variables that a host adds to the environment of its children.
const (
	EnvRoot      = "RUNTIME_HOST_ROOT"
	EnvSessionID = "RUNTIME_HOST_SESSION_ID"
	EnvTurnID    = "RUNTIME_HOST_TURN_ID"
	EnvTurnDir   = "RUNTIME_HOST_TURN_DIR"
	EnvHookDir   = "RUNTIME_HOST_HOOK_DIR"
)
