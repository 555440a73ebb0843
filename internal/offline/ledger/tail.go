package ledger

import (
	"context"
	"errors"
	"math"

	"github.com/runtimehost/runtime-host/storage"
)

// Last finds the start of a number of lines at the log's end, without reading the others.
// Damage among them is left for whoever reads from there.
func (l Log) Last(lines int64) (storage.Position, error) {
	at, err := l.dir().Locate(math.MaxInt64)
	if damage, ok := errors.AsType[*storage.Damage](err); ok {
		at, err = damage.Position, nil
	}
	if err != nil {
		return at, l.unlessGone(err)
	}
	if at.Seq-lines <= 1 {
		return storage.Start(), nil
	}
	at, err = l.dir().Locate(at.Seq - lines)
	return at, l.unlessGone(err)
}

// Follow is [Log.ReadFrom] that waits for more, across the lives of hosts.
func (l Log) Follow(ctx context.Context, from storage.Position, visit func(Line) error) error {
	if l.IsHub() {
		return l.followHub(ctx, from, visit)
	}
	return l.follow(ctx, from, visit)
}

func (l Log) follow(ctx context.Context, from storage.Position, visit func(Line) error) error {
	return l.unlessGone(l.dir().Follow(ctx, from, func(record storage.Record) error { return visit(Line{record, &l}) }))
}
