package ledger

import (
	"context"
	"errors"
	"math"

	"github.com/runtimehost/runtime-host/storage"
)

// Last finds the start of the last so many lines, without reading the others.
// Damage among them is left for whoever reads from there.
func (l Log) Last(lines int64) (storage.Position, error) {
	at, err := l.dir().Locate(math.MaxInt64)
	if damage, ok := errors.AsType[*storage.Damage](err); ok {
		at, err = damage.Position, nil
	}
	if err != nil {
		return at, l.unlessRemoved(err)
	}
	if start := l.start(); at.Seq-lines <= start.Seq {
		return start, nil
	}
	at, err = l.dir().Locate(at.Seq - lines)
	return at, l.unlessRemoved(err)
}

// Follow is [Log.ReadFrom] that waits for more, across the lives of hosts.
func (l Log) Follow(ctx context.Context, from storage.Position, visit func(Line) error) error {
	return l.unlessRemoved(l.dir().Follow(ctx, from, func(record storage.Record) error { return visit(Line{record, &l}) }))
}
