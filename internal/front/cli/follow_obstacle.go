package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

const (
	// noticeDelay keeps a wait that ends at once from being announced.
	noticeDelay = 300 * time.Millisecond
	// unexplainedDelay is how long a host may be merely slow.
	unexplainedDelay = 5 * time.Second
)

// obstacle is what keeps the followed work from running.
type obstacle int

const (
	noObstacle obstacle = iota
	obstacleOthers
	obstaclePause
	obstacleHost // it has no free slot, is restarting, or can't start turns yet
)

func (f *follower) currentObstacle() obstacle {
	turn := runningTurn(f.now.Turn)
	queued := f.turnID == "" && (f.seen || f.wholeSession() && f.now.Queue.Len() > 0)
	switch {
	case queued && f.now.Queue.PausedBy != "":
		return obstaclePause
	case queued && turn == nil:
		return obstacleHost
	case queued && !f.wholeSession():
		return obstacleOthers
	case turn != nil && turn.Status == protocol.StatusAdmitted && (f.wholeSession() || turn.TurnID == f.turnID):
		return obstacleHost
	}
	return noObstacle
}

// noteObstacle announces each obstacle once, when it has lasted for a moment.
func (f *follower) noteObstacle(ctx context.Context) {
	if obstacle := f.currentObstacle(); obstacle != f.obstacle {
		f.obstacle, f.obstacleSince = obstacle, time.Now()
		if f.announceAt = f.obstacleSince.Add(noticeDelay); obstacle == noObstacle {
			f.announceAt = time.Time{}
		}
	}
	if f.announceAt.IsZero() || time.Now().Before(f.announceAt) {
		return
	}
	f.announceAt = time.Time{}
	switch f.obstacle {
	case obstaclePause:
		f.view.warn("waiting: %s", f.pauseNotice(f.now.Session, f.now.Queue.PausedBy))
	case obstacleOthers:
		f.view.inform("waiting in %s behind %s", sessionLabel(f.now.Session), f.describeAhead(ctx))
	case obstacleHost:
		status, err := f.client.Status(ctx)
		switch awaited := awaitedOfHost(status); {
		case err != nil: // the subscription will say what became of the host
		case awaited != "":
			f.view.inform("waiting for %s; '%s' shows what runs", awaited, f.commandLine("status"))
		case time.Since(f.obstacleSince) < unexplainedDelay:
			f.announceAt = f.obstacleSince.Add(unexplainedDelay)
		default:
			f.view.inform("waiting for the host to start the turn; its log says if the last host's processes or the disk hold it up")
		}
	}
}

// awaitedOfHost is empty if the status shows no reason.
func awaitedOfHost(status protocol.HostStatus) string {
	switch {
	case status.Restarting:
		return "the host to restart, which it does when its running turns have ended"
	case status.MaxRunning > 0 && status.RunningTurns >= status.MaxRunning:
		return fmt.Sprintf("a free slot (serve --max-running %d)", status.MaxRunning)
	}
	return ""
}

func (f *follower) describeAhead(ctx context.Context) string {
	var parts []string
	if turn := runningTurn(f.now.Turn); turn != nil {
		part := "turn " + shortID(turn.TurnID)
		if message := runningMessage(ctx, hostSource{f.client}, *turn); message != "" {
			part += " (" + message + ")"
		}
		parts = append(parts, part)
	}
	if _, ahead, _ := findQueued(f.now.Queue, f.messageID); ahead > 0 {
		parts = append(parts, counted(ahead, "queued message"))
	}
	return strings.Join(parts, " and ")
}
