package ledgercmd

import (
	"fmt"
	"time"

	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// crashIsRecent is how long doctor lists the turns that a crash cut short, after their sessions have gone on.
const crashIsRecent = 7 * 24 * time.Hour

// cutTurn is a turn that a crash cut short, and that others have followed.
type cutTurn struct {
	TurnID    string    `json:"turnId"`
	Message   string    `json:"message"`
	StartedAt time.Time `json:"startedAt"`
}

func earlierCuts(s *ledger.Survey) (cuts []cutTurn) {
	for _, cut := range s.Cut {
		if cut.Turn.TurnID != s.State.Turn.TurnID && time.Since(cut.Turn.EndedAt) < crashIsRecent {
			cuts = append(cuts, cutTurn{cut.Turn.TurnID, messageExcerpt(cut.Message.Content, cut.Message.From), cut.Turn.StartedAt})
		}
	}
	return cuts
}

// lostTurn is the id of the latest turn that a crash has failed or will fail, unless it has been retried.
func lostTurn(s *ledger.Survey, f ledger.Forecast) string {
	if f.Ends != nil && f.Ends.FailureClass == protocol.FailureHostRestarted {
		return f.Ends.TurnID
	}
	if n := len(s.Cut); n > 0 && !s.Cut[n-1].Retried {
		return s.Cut[n-1].Turn.TurnID
	}
	return ""
}

// recoveredCrashes are those that another host has followed.
func (d *diagnosis) recoveredCrashes() []ledger.Crash {
	if n := len(d.Crashes); n > 0 && !d.Live && d.Crashes[n-1].FollowedAt.IsZero() {
		return d.Crashes[:n-1]
	}
	return d.Crashes
}

func (d *diagnosis) crashedRecently() bool {
	return len(d.Crashes) > 0 && d.Crashes[len(d.Crashes)-1].Within(crashIsRecent)
}

// crashRemark is empty if the host's own line says it all.
func (d *diagnosis) crashRemark() string {
	crashes := d.recoveredCrashes()
	if len(crashes) == 0 {
		return ""
	}
	last := crashes[len(crashes)-1]
	remark := fmt.Sprintf("an earlier host (pid %d, version %s, epoch %s) did not end cleanly", last.PID, last.Version, turntext.ShortID(last.HostEpoch))
	if !last.FollowedAt.IsZero() {
		remark += "; the next one started " + last.FollowedAt.Local().Format(time.DateTime)
	}
	if len(crashes) > 1 {
		remark += fmt.Sprintf("; %d more before it", len(crashes)-1)
	}
	return remark
}
