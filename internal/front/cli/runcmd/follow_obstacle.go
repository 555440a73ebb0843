package runcmd

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/health"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// obstacle is what keeps the followed work from running.
type obstacle int

const (
	noObstacle obstacle = iota
	obstacleOthers
	obstaclePause
	obstacleTime  // the message waits for a later time
	obstacleAfter // it comes after a message that does
	obstacleHost  // it has no free slot, is restarting, or can't start turns yet
	obstacleNamed // the turn says what it waits for, and that has not been announced
)

func (f *follower) currentObstacle() obstacle {
	turn := source.RunningTurn(f.now.Turn)
	queued := f.turnID == "" && (f.seen || f.wholeSession() && f.now.Queue.Len() > 0)
	var own protocol.Entry
	if queued && !f.wholeSession() {
		own, _, _ = lookup.Queued(f.now.Queue, f.messageID)
	}
	switch {
	case own.Deferred && f.toldTime:
		return noObstacle
	case own.Deferred:
		return obstacleTime
	case queued && f.now.Queue.PausedBy != "":
		return obstaclePause
	case turn != nil && turn.WaitingFor != "" && !slices.Contains(f.announced, turn.WaitingFor):
		return obstacleNamed
	case turn != nil && turn.WaitingFor != "" && (f.wholeSession() || turn.TurnID == f.turnID):
		return noObstacle
	case own.OnlyAfter != "" && f.now.Queue.NotDue()[own.EntryID]:
		return obstacleAfter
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
		if f.announceAt = f.obstacleSince.Add(app.NoticeDelay); obstacle == noObstacle {
			f.announceAt = time.Time{}
		}
	}
	if f.announceAt.IsZero() || time.Now().Before(f.announceAt) {
		return
	}
	f.announceAt = time.Time{}
	switch f.obstacle {
	case obstaclePause:
		f.view.Warn("waiting: %s", f.PauseNotice(f.now.Session, f.now.Queue))
	case obstacleNamed:
		f.announceWait(ctx, f.now.Turn.WaitingFor)
		f.obstacle = noObstacle
		f.noteObstacle(ctx) // others may be ahead too
	case obstacleTime, obstacleAfter:
		f.announceCondition()
	case obstacleOthers:
		f.view.Inform("waiting in %s behind %s", format.SessionLabel(f.now.Session), f.describeAhead(ctx))
	case obstacleHost:
		status, err := f.client.Status(ctx)
		switch awaited := awaitedOfHost(status); {
		case err != nil: // the subscription will say what became of the host
		case awaited != "":
			f.view.Inform("waiting for %s; '%s' shows what runs", awaited, f.CommandLine("status"))
		case time.Since(f.obstacleSince) < app.UnexplainedDelay:
			f.announceAt = f.obstacleSince.Add(app.UnexplainedDelay)
		default:
			f.view.Inform("waiting for the host to start the turn; its log says if the last host's processes or the disk hold it up")
		}
	}
}

func (f *follower) announceCondition() {
	own, _, _ := lookup.Queued(f.now.Queue, f.messageID)
	text := "to start " + turntext.Condition(own)
	if awaited, _, found := lookup.Queued(f.now.Queue, own.OnlyAfter); found && turntext.Condition(awaited) != "" {
		text += ", which starts " + turntext.Condition(awaited)
	}
	f.view.Inform("waiting in %s %s", format.SessionLabel(f.now.Session), text)
}

func (f *follower) announceWait(ctx context.Context, reason protocol.WaitReason) {
	f.announced = append(f.announced, reason)
	if reason == protocol.WaitResume {
		f.view.Warn("waiting: %s", f.PauseNotice(f.now.Session, f.now.Queue))
		return
	}
	status, _ := f.client.Status(ctx) // it only adds the limit
	f.view.Inform("waiting for %s; '%s' shows what runs", health.Awaited(reason, status), f.CommandLine("status"))
}

// awaitedOfHost is empty if the status shows no reason.
func awaitedOfHost(status protocol.HostStatus) string {
	switch {
	case status.Restarting && status.RunningTurns > 0:
		return "the host to restart, which it can't do yet with turns running"
	case status.Restarting:
		return "the host to restart"
	case status.WaitingFor != "" && status.WaitingFor != protocol.WaitResume:
		return health.Awaited(status.WaitingFor, status)
	case status.MaxRunning > 0 && status.RunningTurns >= status.MaxRunning:
		return health.Awaited(protocol.WaitSlot, status)
	}
	return ""
}

func (f *follower) describeAhead(ctx context.Context) string {
	var parts []string
	if turn := source.RunningTurn(f.now.Turn); turn != nil {
		part := "turn " + turntext.ShortID(turn.TurnID)
		if message := source.RunningMessage(ctx, source.Host{Client: f.client}, *turn); message != "" {
			part += " (" + message + ")"
		}
		parts = append(parts, part)
	}
	_, place, _ := lookup.Queued(f.now.Queue, f.messageID)
	ahead, notDue := place, f.now.Queue.NotDue()
	for _, entry := range f.now.Queue.Followup[:min(place, len(f.now.Queue.Followup))] {
		if notDue[entry.EntryID] {
			ahead--
		}
	}
	if ahead > 0 {
		parts = append(parts, termtext.Count(ahead, "queued message"))
	}
	return strings.Join(parts, " and ")
}
