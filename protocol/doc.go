// Package protocol is the vocabulary that hosts and clients share: frames,
// operations, events, errors and limits as Go types.
//
// One set of struct tags describes both the wire (msgpack) and the ledger (JSON):
//
//	json:"name"           a required field
//	json:"name,omitzero"  an optional one; a nil list is absent, an empty list is []
//	is:"rule"             what the host accepts in an input (see rules.go)
//	secret:"true"         never recorded, and no part of an input's fingerprint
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
)

// Variables that a host adds to the environment of its children.
const (
	EnvRoot      = "RUNTIME_HOST_ROOT"
	EnvSessionID = "RUNTIME_HOST_SESSION_ID"
	EnvTurnID    = "RUNTIME_HOST_TURN_ID"
	EnvTurnDir   = "RUNTIME_HOST_TURN_DIR"
	EnvHookDir   = "RUNTIME_HOST_HOOK_DIR"
)
