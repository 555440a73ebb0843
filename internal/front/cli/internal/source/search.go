package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/protocol"
)

// TurnFilter chooses among turns.
type TurnFilter struct {
	Failed bool
	// Since, if set, leaves out the turns that had ended by then.
	Since time.Time
	// Last is how many of the newest to keep.
	Last int
}

// Passes judges a turn by all but Last.
func (f TurnFilter) Passes(turn protocol.Turn) bool {
	return !f.TooOld(turn) && (!f.Failed || turn.Status == protocol.StatusFailed)
}

// TooOld judges a turn by Since.
func (f TurnFilter) TooOld(turn protocol.Turn) bool {
	return turn.Status.Ended() && turn.EndedAt.Before(f.Since)
}

// Turns yields a session's turns, newest first.
func Turns(ctx context.Context, src Source, sessionID string) iter.Seq2[protocol.ListedTurn, error] {
	return func(yield func(protocol.ListedTurn, error) bool) {
		in := protocol.TurnListInput{SessionID: sessionID, Limit: 32} // most callers want no more
		for ; ; in.Limit = 0 {
			page, err := src.turns(ctx, in)
			if err != nil {
				yield(protocol.ListedTurn{}, err)
				return
			}
			for _, turn := range page.Turns {
				if in.BeforeTurnID = turn.TurnID; !yield(turn, nil) {
					return
				}
			}
			if !page.More || len(page.Turns) == 0 {
				return
			}
		}
	}
}

// FindTurns lists the turns of sessions that pass a filter, newest first. It goes on past
// a session that can't be read, and names each of those in the error.
func FindTurns(ctx context.Context, src Source, summaries []protocol.Summary, filter TurnFilter) (found []protocol.ListedTurn, unread error) {
	// With the most recently used first, the others often need not be opened.
	summaries = slices.Clone(summaries)
	latest := func(s protocol.Summary) time.Time { return cmp.Or(s.Turn, &protocol.Turn{}).AdmittedAt }
	slices.SortStableFunc(summaries, func(a, b protocol.Summary) int { return latest(b).Compare(latest(a)) })
	newestFirst := func(a, b protocol.ListedTurn) int { return b.AdmittedAt.Compare(a.AdmittedAt) }
	outdone := func(turn protocol.Turn) bool {
		return len(found) >= filter.Last && (filter.Last == 0 || turn.AdmittedAt.Before(found[filter.Last-1].AdmittedAt))
	}
	for _, s := range summaries {
		if s.Session.State != protocol.StateDamaged && (s.Turn == nil || filter.TooOld(*s.Turn) || outdone(*s.Turn)) {
			continue
		}
		var own []protocol.ListedTurn
		for turn, err := range Turns(ctx, src, s.Session.SessionID) {
			if err != nil && !errors.Is(err, protocol.ErrNotFound) {
				unread = errors.Join(unread, fmt.Errorf("%s: %w", format.SessionLabel(s.Session), err))
			}
			if err != nil || len(own) == filter.Last || filter.TooOld(turn.Turn) || outdone(turn.Turn) {
				break
			}
			if filter.Passes(turn.Turn) {
				own = append(own, turn)
			}
		}
		found = mergeTurns(found, own, newestFirst)
		found = found[:min(len(found), filter.Last)]
	}
	return found, unread
}

// mergeTurns keeps the order within each list, which for one session is right even if the clock was set back.
func mergeTurns(a, b []protocol.ListedTurn, compare func(a, b protocol.ListedTurn) int) []protocol.ListedTurn {
	if len(a) == 0 || len(b) == 0 || compare(a[len(a)-1], b[0]) <= 0 {
		return append(a, b...)
	}
	merged := make([]protocol.ListedTurn, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if compare(a[0], b[0]) <= 0 {
			merged, a = append(merged, a[0]), a[1:]
		} else {
			merged, b = append(merged, b[0]), b[1:]
		}
	}
	return append(append(merged, a...), b...)
}
