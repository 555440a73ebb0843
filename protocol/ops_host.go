package protocol

// Operations on the host.
var (
	OpHostStatus    = plain[Empty, HostStatus]("host.status")
	OpHostShutdown  = plain[HostShutdownInput, Empty]("host.shutdown")
	OpHostRestart   = plain[HostRestartInput, Empty]("host.restart")
	OpHostSubscribe = plain[HostSubscribeInput, HostSubscribeResult]("host.subscribe")
	OpHostSummaries = plain[SessionListInput, HostSummariesResult]("host.summaries")
)

// HostStatus describes a live host.
type HostStatus struct {
	RootID       string `json:"rootId"`
	HostEpoch    string `json:"hostEpoch"`
	PID          int    `json:"pid"`
	Version      string `json:"version"`
	Connections  int    `json:"connections"`
	RunningTurns int    `json:"runningTurns"`
	// MaxRunning is the limit on RunningTurns, if the host has one.
	MaxRunning int `json:"maxRunning,omitzero"`
	// WaitingTurns wait for what WaitingFor names.
	WaitingTurns int        `json:"waitingTurns,omitzero"`
	WaitingFor   WaitReason `json:"waitingFor,omitzero"`
	// Restarting is true while a handover waits: for the disk, or for the turns if the successor can't take them up.
	Restarting bool `json:"restarting,omitzero"`
}

// HostShutdownInput asks the host to cancel its turns, keep its queues and exit.
type HostShutdownInput struct{ Origin }

// HostRestartInput asks the host to hand the root, and all that runs, to a new epoch. The answer comes at once.
type HostRestartInput struct {
	Origin
	// Binary is the program that takes over. The default is the host's own path.
	Binary string `json:"binary,omitzero" is:"absolute"`
	// OnlyIfNewer does nothing unless Binary's version is newer than the host's,
	// and than that of any handover under way.
	OnlyIfNewer bool `json:"onlyIfNewer,omitzero"`
}

// HostSubscribeInput follows every session.
type HostSubscribeInput struct {
	// Details adds what a [Summary] leaves out. The host then reads every session.
	Details bool `json:"details,omitzero"`
	// Limit asks for only a first page of the list, which may be shorter. Changes come for every session all the same.
	Limit int `json:"limit,omitzero" is:"positive"`
}

// HostSubscribeResult lists every session. A [SummaryFrame] follows for each
// change; a slow reader gets only the latest of each session.
type HostSubscribeResult struct {
	SubscriptionID string    `json:"subscriptionId"`
	Sessions       []Summary `json:"sessions"`
	// More is true if a limit was given and host.summaries has further sessions.
	More bool `json:"more,omitzero"`
}

// HostSummariesResult is a page of summaries, oldest first. It may be shorter than the limit.
type HostSummariesResult struct {
	Sessions []Summary `json:"sessions"`
	More     bool      `json:"more,omitzero"`
}
