package protocol

import "time"

// Limits that a host enforces.
const (
	MaxFrameBytes    = 16 << 20
	MaxNesting       = 32
	MaxInputValues   = 1 << 17 // keys and values in one request
	HelloTimeout     = 5 * time.Second
	MaxMessageBytes  = 1 << 20 // a Content's strings together
	MaxContentItems  = 1024    // a Content's attachments and quotes together
	MaxOptionBytes   = 1 << 20 // a session's options together, and any env
	MaxQueueEntries  = 10_000
	MaxQueueCards    = 60_000 // beside its entries; later ones wait in the hub
	MaxQueueBytes    = 8 << 20
	MaxIDLength      = 128
	MinIDPrefix      = 4 // characters, for turn.find
	MaxNameLength    = 128
	MaxInFlight      = 1024 // requests on one connection
	MaxSubscriptions = 4096 // on one connection
	MaxHooks         = 64
	OutputTailBytes  = 64 << 10 // kept of the output past maxOutputBytes
	MaxBlobBytes     = 10 << 20
	MaxMetadataBytes = 16 << 10 // a session's keys and values together
	MaxConfigBytes   = 16 << 10 // likewise
	SummaryTextBytes = 200      // kept of a message or a question in a Summary
	MaxTitleBytes    = 1 << 10
	MaxTerminalCols  = 1000
	MaxTerminalRows  = 500
	MaxSchedules     = 256 // of one session; their contents together are limited as one message is
	MinScheduleMs    = 1000
	MaxListedPaths   = 1000 // in an UndoResult
)

// Defaults of a session's options.
const (
	DefaultStopGraceMs       = 3_000
	DefaultMaxOutputBytes    = 256 << 20
	DefaultHookBudgetMs      = 3_000
	DefaultSubagentIdleTTLMs = 420_000
	DefaultShell             = "/bin/sh"
)

// Millis converts a field in milliseconds, without overflow.
func Millis(ms int64) time.Duration {
	const longest = int64(1<<63-1) / int64(time.Millisecond)
	return time.Duration(min(ms, longest)) * time.Millisecond
}
