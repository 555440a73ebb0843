package source

import (
	"context"
	"errors"
	"slices"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/protocol"
)

// EachThatMayHave visits the sessions that may have a turn or a message whose
// id starts with ref, the newest first, until visit returns false.
func EachThatMayHave(ctx context.Context, a *app.App, src Source, ref string, visit func(protocol.Session) bool) error {
	if a.SSH != "" {
		sessions, err := src.Sessions(ctx)
		for _, session := range slices.Backward(sessions) {
			if !visit(session) {
				break
			}
		}
		return err
	}
	// A look at the files costs far less than to have a host load every session.
	files, err := openFiles(a)
	if err != nil {
		return err
	}
	logs, err := files.root.Sessions()
	for _, log := range slices.Backward(logs) {
		if ctx.Err() != nil || log.MayHaveID(ref) && !visit(log.Session) {
			break
		}
	}
	return errors.Join(err, ctx.Err())
}
