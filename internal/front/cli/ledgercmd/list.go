package ledgercmd

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func ledgerListCommand(a *app.App) *cobra.Command {
	var choice logChoice
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the ledgers, with their state and size",
		Example: "  runtime-host ledger list",
		RunE: func(*cobra.Command, []string) error {
			return readRoot(a, func(r *rootReader) error { return r.list(choice) })
		},
	}
	choice.hubFlag(cmd)
	a.JSONFlag(cmd)
	return cmd
}

// listedLedger is a line of `ledger list --json`.
type listedLedger struct {
	SessionID string            `json:"sessionId,omitzero"`
	Name      string            `json:"name,omitzero"`
	Hub       bool              `json:"hub,omitzero"`
	State     string            `json:"state,omitzero"`
	Turns     int64             `json:"turns"`
	Queued    int               `json:"queued"`
	PausedBy  protocol.PausedBy `json:"pausedBy,omitzero"`
	Turn      *protocol.Turn    `json:"turn,omitzero"`
	Events    int64             `json:"events"`
	Bytes     int64             `json:"bytes"`
	LastAt    time.Time         `json:"lastAt,omitzero"`
	Folder    string            `json:"folder"`
}

func (r *rootReader) list(choice logChoice) error {
	table := termtext.NewTable("SESSION", "ID", "STATE", "TURNS", "QUEUED", "EVENTS", "SIZE", "LAST EVENT")
	var faults []string
	err := r.surveys(choice, func(s *ledger.Survey) {
		row := listedLedger{
			s.Session.SessionID, s.Session.Name, s.IsHub(), r.stateInFiles(s), s.State.Turns,
			s.State.Queue.Len(), s.State.Queue.PausedBy, s.State.Turn, s.Events, s.Size(), s.LastAt, s.Folder,
		}
		for _, fault := range faultsOf(s) {
			faults = append(faults, fault.describe(s))
		}
		if r.JSON {
			_ = r.jsonLine(compactJSON(row))
			return
		}
		turns, queued := fmt.Sprint(row.Turns), format.QueueState(s.State.Summary())
		if row.Hub {
			turns, queued = "", ""
		}
		if row.State == stateCutShort {
			row.State = "cut short" // as in the other tables
		}
		table.Row(s.Label(), turntext.ShortID(row.SessionID), row.State, turns, queued, fmt.Sprint(row.Events), format.Size(row.Bytes), format.Ago(row.LastAt))
	})
	if err == nil {
		err = r.flush()
	}
	if err == nil && !r.JSON {
		err = r.PrintTable(table)
	}
	for _, fault := range faults {
		r.Notef("%s", fault)
	}
	return err
}

const stateCutShort = "cut_short"

// stateInFiles is a session's state, given what has become of its processes.
func (r *rootReader) stateInFiles(s *ledger.Survey) string {
	survival := s.Forecast(nil).Survival
	switch state := s.State.Session.State; {
	case s.Damage() != nil:
		return string(protocol.StateDamaged)
	case s.Err != nil:
		return "unreadable"
	case r.root.Live || state == protocol.StateAborted:
		return string(state)
	case survival.TurnID != "" && !survival.Hook:
		return string(survival.Fate)
	case survival.Hook:
		return string(state)
	case s.Running() != nil:
		return stateCutShort
	case s.State.Run != nil:
		return string(protocol.StatusAdmitted)
	case s.State.Session.Resident && !survival.Agent:
		return string(protocol.StateParked)
	default:
		return string(state)
	}
}
