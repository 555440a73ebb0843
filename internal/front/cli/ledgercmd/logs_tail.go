package ledgercmd

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/flagval"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/turnview"
	"github.com/runtimehost/runtime-host/protocol"
)

// firstWindow is how many events from a turn's end are searched first for its last lines.
const firstWindow = 8

func tailFlag(cmd *cobra.Command, lines *int) {
	*lines = flagval.All
	cmd.Flags().Var(flagval.Func(func(s string) error {
		n, err := strconv.ParseUint(s, 10, 64)
		if strings.EqualFold(s, "all") || errors.Is(err, strconv.ErrRange) {
			n, err = flagval.All, nil
		}
		if *lines = int(min(n, flagval.All)); err != nil {
			return errors.New("give a number of lines, 0 or more, or all")
		}
		return nil
	}), "tail", "print only the last `N` lines of what is there, and with -f all that follows")
}

// keepLast has the reader print only the last lines of the events after a seq, and returns where it is to read from.
// It counts the lines first and then reads them again, since holding even one could take any amount of memory.
func (r *logReader) keepLast(ctx context.Context, src source.Source, snapshot protocol.Snapshot, afterSeq int64, lines int) (int64, error) {
	admission, endSeq, err := r.plainLastTurn(ctx, src, snapshot)
	if err != nil {
		return 0, err
	}
	for window := int64(firstWindow); ; window *= 4 {
		from := endSeq - window
		if admission == nil || from <= admission.Seq {
			from, admission = afterSeq, nil
		}
		total, err := r.countLines(ctx, src, snapshot, admission, from, endSeq)
		switch {
		case err != nil:
			return 0, err
		case total > lines: // not ==, since a window's first line may lack its start
			r.view.SkipLines(total - lines)
			r.skipsUntil = snapshot.Seq
			return from, r.begin(admission)
		case admission == nil:
			return from, nil
		}
	}
}

// begin tells the view of a turn that is read from its middle, if there is one.
func (r *logReader) begin(admission *protocol.Event) error {
	if admission == nil {
		return nil
	}
	return r.view.Show(*admission)
}

// plainLastTurn returns the admission of the last turn to be printed, and a seq at or after its end,
// if that turn is a command's plain output, which can be read from any event on.
func (r *logReader) plainLastTurn(ctx context.Context, src source.Source, snapshot protocol.Snapshot) (_ *protocol.Event, endSeq int64, _ error) {
	if snapshot.Session.Backend.Kind == protocol.BackendACP {
		return nil, snapshot.Seq, nil
	}
	endSeq = snapshot.Seq
	turns := source.Turns(ctx, src, snapshot.Session.SessionID)
	if r.turnID != "" { // it may be far back
		if turn := source.IndexedTurn(ctx, src, snapshot.Session.SessionID, r.turnID); turn.LastSeq != 0 {
			endSeq = min(endSeq, turn.LastSeq)
			turns = func(yield func(protocol.ListedTurn, error) bool) { yield(turn.ListedTurn, nil) }
		}
	}
	for turn, err := range turns {
		switch {
		case err != nil:
			return nil, 0, err
		case turn.FirstSeq > snapshot.Seq:
		case cmp.Or(r.turnID, turn.TurnID) != turn.TurnID:
			endSeq = turn.FirstSeq - 1
		case turn.Terminal != nil:
			return nil, snapshot.Seq, nil
		default:
			admission, err := source.EventAt(ctx, src, turn.SessionID, turn.FirstSeq)
			return &admission, endSeq, err
		}
	}
	return nil, snapshot.Seq, nil
}

// countLines counts what the reader would print of the events after one seq, up to another.
func (r *logReader) countLines(ctx context.Context, src source.Source, snapshot protocol.Snapshot, admission *protocol.Event, afterSeq, endSeq int64) (int, error) {
	trial := *r
	trial.view, trial.lastSeq = turnview.New(r.App), endSeq
	trial.view.Quiet, trial.view.Full = r.view.Quiet, r.view.Full
	count := trial.view.CountLines()
	err := cmp.Or(trial.begin(admission), trial.read(ctx, src, snapshot, afterSeq), trial.view.ShowOpenLine())
	return count(), err
}
