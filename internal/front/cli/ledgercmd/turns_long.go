package ledgercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// turnBatch is how many turns of a long list are printed at a time.
const turnBatch = 200

// turnStream yields turns oldest first. An error comes in place of a turn, and others may follow it.
type turnStream = iter.Seq2[source.TurnWithMessage, error]

// inBatches yields what find would. With no limit, a long session's turns come while its ledger is read.
// A batch with an error still has the turns that could be read.
func (s *turnSearch) inBatches(ctx context.Context, a *app.App, src source.Source, summaries []protocol.Summary) iter.Seq2[[]source.TurnWithMessage, error] {
	return func(yield func([]source.TurnWithMessage, error) bool) {
		var streams []turnStream
		var short []protocol.Summary
		for _, summary := range summaries {
			if last, long := s.lastOfLongSession(ctx, src, summary); long {
				streams = append(streams, s.upTo(ctx, a, src, summary.Session, last))
			} else {
				short = append(short, summary)
			}
		}
		found, unread := s.find(ctx, src, short)
		if unread = cmp.Or(unread, source.MarkUndone(ctx, a, src, found)); len(streams) == 0 {
			yield(found, unread)
			return
		}
		if len(found) > 0 {
			streams = append(streams, func(yield func(source.TurnWithMessage, error) bool) {
				for _, turn := range found {
					if !yield(turn, nil) {
						return
					}
				}
			})
		}
		var batch []source.TurnWithMessage
		for turn, err := range mergeStreams(streams) {
			if err != nil {
				unread = errors.Join(unread, err)
			} else if batch = append(batch, turn); len(batch) == turnBatch {
				if !yield(batch, nil) {
					return
				}
				batch = batch[:0]
			}
		}
		yield(batch, unread)
	}
}

// lastOfLongSession returns a session's latest turn, if the list is to reach back through more than a batch of them.
func (s *turnSearch) lastOfLongSession(ctx context.Context, src source.Source, summary protocol.Summary) (last protocol.ListedTurn, long bool) {
	if s.Last != flagval.All || summary.Turn == nil || s.TooOld(*summary.Turn) {
		return last, false
	}
	latest, _ := source.LastTurns(ctx, src, summary.Session.SessionID, turnBatch+1) // find names the error
	if len(latest) <= turnBatch || s.TooOld(latest[turnBatch].Turn) {
		return last, false
	}
	return latest[0], true
}

// upTo yields those of a session's turns that are to be listed.
func (s *turnSearch) upTo(ctx context.Context, a *app.App, src source.Source, session protocol.Session, last protocol.ListedTurn) turnStream {
	return func(yield func(source.TurnWithMessage, error) bool) {
		var undos source.Undos
		var haveUndos bool
		var unread error
		for turn, err := range source.TurnsUpTo(ctx, a, src, last) {
			if unread = cmp.Or(unread, err); err != nil || !s.Passes(turn.Turn) {
				continue
			}
			if !haveUndos && turntext.HasChanges(turn.Turn) {
				undos, unread = source.UndosOf(ctx, a, src, turn.ListedTurn)
				haveUndos = true
			}
			if turn.Undone = undos.Undone(turn.TurnID); s.all {
				turn.SessionName = session.Name
			}
			if !yield(turn, nil) {
				return
			}
		}
		if unread != nil && !errors.Is(unread, protocol.ErrNotFound) {
			yield(source.TurnWithMessage{}, fmt.Errorf("%s: %w", format.SessionLabel(session), unread))
		}
	}
}

// mergeStreams keeps the order within each stream, which for one session is right even if the clock was set back.
func mergeStreams(streams []turnStream) turnStream {
	if len(streams) == 1 {
		return streams[0]
	}
	return func(yield func(source.TurnWithMessage, error) bool) {
		next, stop := iter.Pull2(mergeStreams(streams[len(streams)/2:]))
		defer stop()
		other, otherErr, more := next()
		for turn, err := range mergeStreams(streams[:len(streams)/2]) {
			for ; more && other.AdmittedAt.Before(turn.AdmittedAt); other, otherErr, more = next() {
				if !yield(other, otherErr) {
					return
				}
			}
			if !yield(turn, err) {
				return
			}
		}
		for more && yield(other, otherErr) {
			other, otherErr, more = next()
		}
	}
}
