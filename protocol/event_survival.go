package protocol

// SpoolPosition says how much of a child's spool an event and those before it hold,
// so that the next host reads on from there. It is the hosts' own, and of no use to a client.
type SpoolPosition struct {
	Child string `json:"child"`
	// Stdout and Stderr are offsets in the child's output.
	Stdout int64 `json:"stdout,omitzero"`
	Stderr int64 `json:"stderr,omitzero"`
	// StdoutHeld and StderrHeld are, in hexadecimal, the start of a character at those offsets, which the spool need not keep.
	StdoutHeld string `json:"stdoutHeld,omitzero"`
	StderrHeld string `json:"stderrHeld,omitzero"`
	// Of an agent's line at Stdout, Reports are recorded whole, and Bytes of the next one.
	Reports int `json:"reports,omitzero"`
	Bytes   int `json:"bytes,omitzero"`
	// Kept counts the turn's output within maxOutputBytes, and Dropped the rest that no event has accounted for.
	Kept    int64 `json:"kept,omitzero"`
	Dropped int64 `json:"dropped,omitzero"`
}

// TurnAdopted records that a turn goes on, as the same processes, under a new host.
type TurnAdopted struct {
	TurnID string `json:"turnId"`
}

// SpoolRead carries only a [SpoolPosition], where a child has written much that no other event records.
type SpoolRead struct{}

// EventType implements [EventBody].
func (*TurnAdopted) EventType() string { return "turn_adopted" }

// EventType implements [EventBody].
func (*SpoolRead) EventType() string { return "spool_read" }
