package changecmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/lookup"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/target"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// choice is the session that a command means, and where it is read from.
type choice struct {
	*app.App
	src     source.Source
	session protocol.Session
	label   string
}

// choose finds the session. A turn's id, if one is given, names it too.
func choose(ctx context.Context, a *app.App, src source.Source, args []string) (*choice, error) {
	if len(args) == 1 {
		if err := target.ChooseByWork(ctx, a, src, args[0], target.TrackingSession); err != nil {
			return nil, err
		}
	}
	session, err := target.TrackingSession(ctx, a, src)
	return &choice{App: a, src: src, session: session, label: format.SessionLabel(session)}, err
}

// namedTurn finds a turn that has a record, by its id or its message's.
func (c *choice) namedTurn(ctx context.Context, ref string) (protocol.ListedTurn, error) {
	snapshot, err := c.src.Snapshot(ctx, protocol.SessionQueryInput{SessionID: c.session.SessionID})
	if err != nil {
		return protocol.ListedTurn{}, err
	}
	turn, _, err := lookup.Work(ctx, c.App, c.src, snapshot, ref)
	switch {
	case err != nil:
		return protocol.ListedTurn{}, err
	case turn == nil:
		return protocol.ListedTurn{}, fmt.Errorf("the message %s still waits in the queue of %s, and has changed nothing", ref, c.label)
	}
	return *turn, c.requireRecord(turn.Turn)
}

func (c *choice) requireRecord(turn protocol.Turn) error {
	id := turntext.ShortID(turn.TurnID)
	switch {
	case !turn.Status.Ended() && c.session.TrackChanges:
		return fmt.Errorf("the %s has not ended, and its changes are recorded then; to wait for that: %s", c.name(turn.TurnID), c.CommandLine("wait", id))
	case turn.Changes == nil && c.session.TrackChanges:
		return fmt.Errorf("the %s has no record: it never started, or ran while changes were not tracked", c.name(turn.TurnID))
	case turn.Changes == nil:
		return c.errNotTracking()
	case turn.Changes.Untracked != "":
		return fmt.Errorf("the %s was not tracked: %s", c.name(turn.TurnID), turn.Changes.Untracked)
	}
	return nil
}

func (c *choice) errNotTracking() error {
	return fmt.Errorf("%s doesn't track changes; to do so from its next turn: %s", c.label, c.CommandLine("session", "update", c.label, "--track-changes"))
}

// awaitRecord lets a host finish the record of a turn whose work is over, such as one that a crash cut short.
func (c *choice) awaitRecord(ctx context.Context) {
	host, live := c.src.(source.Host)
	if !live {
		return
	}
	// Whatever fails here fails again where it matters.
	if now, _ := host.Snapshot(ctx, lookup.ExactQuery(c.session.SessionID)); source.RunningTurn(now.Turn) != nil {
		_, _ = host.ReadTurnChanges(ctx, now.Turn.SessionID, now.Turn.TurnID) // it waits for a record that is due, and else refuses
	}
}

// lastChange finds the latest turn that changed something and is not undone, or nil.
// It never goes past a turn that ran and has no record, which may be the one that is meant.
func (c *choice) lastChange(ctx context.Context) (*protocol.ListedTurn, error) {
	for _, depth := range []int{50, flagval.All} {
		turns, err := source.LastTurns(ctx, c.src, c.session.SessionID, depth)
		if err != nil {
			return nil, err
		}
		undos, err := source.UndosOf(ctx, c.App, c.src, turns...)
		if err != nil {
			return nil, err
		}
		var gap error
		for _, turn := range turns {
			switch err := c.requireRecord(turn.Turn); {
			case turn.StartedAt.IsZero():
			case err != nil && turn.Changes == nil && turn.Status.Ended(): // tracking was off, and perhaps had never been on
				gap = cmp.Or(gap, err)
			case err != nil:
				return nil, err
			case turntext.HasChanges(turn.Turn) && !undos.Undone(turn.TurnID) && gap != nil:
				return nil, fmt.Errorf("%w. The last one with changes to undo is %s; give its id", gap, turntext.ShortID(turn.TurnID))
			case turntext.HasChanges(turn.Turn) && !undos.Undone(turn.TurnID):
				return &turn, nil
			}
		}
		if len(turns) < depth {
			break
		}
	}
	return nil, nil
}

func (c *choice) name(turnID string) string {
	return fmt.Sprintf("turn %s of %s", turntext.ShortID(turnID), c.label)
}

// describe is a turn's name with the start of its message, by which people know it.
func (c *choice) describe(ctx context.Context, turn protocol.ListedTurn) string {
	full, _ := source.WithMessage(ctx, c.src, turn) // the name alone serves too
	return fmt.Sprintf("%s (%s)", c.name(turn.TurnID), format.Content(full.Content))
}
