package report

import (
	"cmp"
	"strings"

	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

type turn struct {
	message
	ID      string  `json:"id"`
	Started instant `json:"started,omitzero"`
	// Until is the turn's end or, if its host died, the last event that it recorded.
	Until instant `json:"until"`
	// Status and what follows it are those of protocol.Turn. For a turn that
	// is Cut and not yet Ended they are what the next host will record.
	Status   protocol.TurnStatus `json:"status"`
	Cause    string              `json:"cause,omitzero"`
	ExitCode *int                `json:"exitCode,omitzero"`
	Signal   string              `json:"signal,omitzero"`
	Reason   string              `json:"reason,omitzero"`
	Ended    bool                `json:"ended,omitzero"`
	// Cut is the epoch of the host that died under the turn, and Finished says that only stop hooks were left.
	Cut      string  `json:"cut,omitzero"`
	Finished bool    `json:"finished,omitzero"`
	Marks    []*mark `json:"marks,omitzero"`
	// Outlived are the epochs of the hosts from which another took the turn over.
	Outlived []string `json:"outlived,omitzero"`
	// Survival is what has become of its processes, while no host lives.
	Survival *survival `json:"survival,omitzero"`
	// Remarks are its waits, its changes of host and its output's cap.
	Remarks []remark `json:"remarks,omitzero"`
	// WaitsFor completes "waits for", while it does.
	WaitsFor string `json:"waitsFor,omitzero"`

	Changes *changes `json:"changes,omitzero"`
	// Inherited marks a turn from before a fork or an import.
	Inherited bool `json:"inherited,omitzero"`

	Output string `json:"output,omitzero"`
	// Stderr is the end of that stream alone, if the turn failed: in Output, any amount may follow it.
	Stderr string `json:"stderr,omitzero"`
	// Items stand for Output in an agent's turn.
	Items []*item `json:"items,omitzero"`
	// Log is the end of what the agent wrote to stderr, if the turn failed.
	Log   string               `json:"log,omitzero"`
	Usage *protocol.TokenUsage `json:"usage,omitzero"`
	Cost  *protocol.Cost       `json:"cost,omitzero"`
	// Earlier says that Output or Items are only the end.
	Earlier bool  `json:"earlier,omitzero"`
	Dropped int64 `json:"dropped,omitzero"`
	// Where is the file and line of turn_admitted, and WhereLast those of the turn's last event.
	Where     string `json:"where"`
	WhereLast string `json:"whereLast"`

	log        *ledger.Log // that has it
	epoch      *epoch      // that started it, or last adopted it
	foundAt    instant     // when a later host first recorded anything
	stopping   bool        // its own host recorded a stop
	stderr     []storage.Position
	last       storage.Position
	outputFrom storage.Position
	itemBytes  int
}

// survival is a ledger.Survival.
type survival struct {
	Fate    ledger.Fate `json:"fate"`
	Hook    bool        `json:"hook,omitzero"`
	Agent   bool        `json:"agent,omitzero"`
	Until   instant     `json:"until,omitzero"`
	EndedAt instant     `json:"endedAt,omitzero"`
}

func survivalOf(s ledger.Survival) *survival {
	shown := &survival{Fate: s.Fate, Hook: s.Hook, Agent: s.Agent}
	if !s.Until.IsZero() {
		shown.Until = instantOf(s.Until)
	}
	if !s.EndedAt.IsZero() {
		shown.EndedAt = instantOf(s.EndedAt)
	}
	return shown
}

type remark struct {
	At   instant `json:"at"`
	Text string  `json:"text"`
}

// mark is steering, or an approval or a question with its answer.
type mark struct {
	Kind   string  `json:"kind"`
	At     instant `json:"at"`
	Until  instant `json:"until,omitzero"`
	Text   string  `json:"text"`
	Answer string  `json:"answer,omitzero"`

	// Waits is true while an answer can reach the agent.
	Waits bool `json:"waits,omitzero"`

	options []protocol.InteractionOption
	asker   *epoch
}

func (t *turn) cutShort() {
	t.Cut, t.epoch.Crashed = t.epoch.ID, true
	if t.foundAt != 0 {
		t.epoch.recovered = min(cmp.Or(t.epoch.recovered, t.foundAt), t.foundAt)
	}
}

func (t *turn) goOnUnder(host *epoch) {
	if t.Cut != "" {
		t.Outlived = lastOf(append(t.Outlived, t.Cut), turnMarks)
	}
	t.Cut, t.foundAt, t.epoch = "", 0, host
}

func (t *turn) conclude(outcome protocol.Turn) {
	t.Status, t.ExitCode, t.Signal = outcome.Status, outcome.ExitCode, outcome.Signal
	t.Cause = termtext.Line(cmp.Or(string(outcome.FailureClass), string(outcome.AbortSource), strings.TrimPrefix(outcome.StopReason, "end_turn")))
	t.Reason, t.Changes = safeStart(outcome.Message, mostText), changesOf(outcome.Changes)
	if outcome.Status != protocol.StatusFailed {
		t.Log, t.stderr = "", nil
	}
	if t.Usage = outcome.Usage; t.Usage != nil {
		t.Usage.Meta = nil
	}
	if cost := outcome.CostSoFar; cost != nil {
		t.Cost = &protocol.Cost{Amount: cost.Amount, Currency: termtext.Excerpt(cost.Currency, 16)}
	}
}

func (t *turn) addMark(m *mark) { t.Marks = lastOf(append(t.Marks, m), turnMarks) }
