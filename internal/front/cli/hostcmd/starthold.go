package hostcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// heldHost is what start --hold prints with --json.
type heldHost struct {
	protocol.HostStatus
	WasRunning bool `json:"wasRunning"`
	// Paused has the ids of the sessions whose queues this command paused.
	Paused []string `json:"paused"`
}

// startHeld pauses every queue before a new host starts any turn.
func startHeld(ctx context.Context, a *app.App) error {
	c, err := connect.IfLive(ctx, a)
	result := heldHost{WasRunning: err == nil, Paused: []string{}}
	if errors.Is(err, client.ErrNoHost) {
		c, err = connect.OrStartWith(ctx, a, client.HoldUntilRelease)
	} else if err == nil {
		c.Hold() // another client may be just starting it
	}
	if err != nil {
		return err
	}
	defer c.Close()
	summaries, err := source.Host{Client: c}.Summaries(ctx)
	if err != nil {
		return fmt.Errorf("no queue is held: %w", err)
	}
	paused, err := target.ChangeEach(toPause(summaries), func(id string) error {
		_, err := c.PauseQueue(ctx, target.Pause(c.Host(), id))
		return err
	})
	if err != nil {
		return fmt.Errorf("not every queue is held, so work may start; try again, or end the host with '%s': %w", a.CommandLine("shutdown"), err)
	}
	for _, s := range paused {
		result.Paused = append(result.Paused, s.Session.SessionID)
	}
	if result.HostStatus, err = c.Status(ctx); err != nil {
		return err
	}
	if result.WasRunning {
		a.Notef("a host was running already, so its queues are held only from now on")
	}
	if !slices.Contains(c.Host().Features, protocol.FeatureScheduling) {
		a.Notef("a host of version %s still starts the turns that it has admitted", result.Version)
	}
	if result.RunningTurns > 0 {
		a.Notef("what had started goes on (%s); '%s' shows it", termtext.Count(result.RunningTurns, "turn"), a.CommandLine("status"))
	}
	if names := pausedBefore(summaries); len(names) > 0 {
		a.Notef("work in these sessions was paused before, by hand or by a failure, and 'queue resume --all' runs that too: %s", someOf(names))
	}
	if slices.ContainsFunc(paused, func(s protocol.Summary) bool { return !s.PausedUntil.IsZero() }) {
		a.Notef("pauses that had an end by --until now last until they are resumed")
	}
	if err := a.PrintResult(result, "%s", describeHost(result.HostStatus, cmp.Or(a.SSH, c.Root()))); err != nil || a.JSON {
		return err
	}
	return a.Printf("every queue is paused; to go on: %s", a.CommandLine("queue", "resume", "--all"))
}

// toPause lists the sessions that could start a turn. Those with work come first, since a host waits only so long.
func toPause(summaries []protocol.Summary) []protocol.Summary {
	var busy, idle []protocol.Summary
	for _, s := range summaries {
		switch {
		case s.Session.State == protocol.StateAborted, s.Session.State == protocol.StateDamaged, s.Session.Backend.Kind == protocol.BackendExternal:
		case s.PausedBy == protocol.PausedByUser && s.PausedUntil.IsZero() && source.RunningTurn(s.Turn) == nil:
		case source.HasWork(s) || source.HasLaterWork(s):
			busy = append(busy, s)
		default:
			idle = append(idle, s) // mail may wake it
		}
	}
	return append(busy, idle...)
}

func pausedBefore(summaries []protocol.Summary) (names []string) {
	for _, s := range summaries {
		if s.PausedBy != "" && s.Queued > 0 {
			names = append(names, format.SessionLabel(s.Session))
		}
	}
	return names
}
