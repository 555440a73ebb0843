package ledgercmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/health"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
)

// checkHost asks a live host what its files can't show. It follows the reading of the sessions.
func (d *diagnosis) checkHost(ctx context.Context, a *app.App, root rootauth.Status) {
	c, status, err := health.Probe(ctx, a, root)
	if frozen, is := errors.AsType[*health.Frozen](err); is {
		d.Frozen, d.Problems = true, append(d.Problems, frozen.Error())
		d.advise(frozen.Advice())
		return
	} else if errors.Is(err, client.ErrNoHost) || errors.Is(err, protocol.ErrHostDraining) {
		d.Notes = append(d.Notes, "the host is ending, or has just ended")
		return
	} else if err != nil {
		d.Problems = append(d.Problems, "the host can't be asked: "+err.Error())
		return
	}
	defer c.Close()
	if d.Status = &status; d.Host == nil { // a full disk has no room for host.json
		d.Host = &rootauth.Info{RootID: status.RootID, HostEpoch: status.HostEpoch, PID: status.PID, Version: status.Version}
	}
	ctx, cancel := context.WithTimeout(ctx, app.UnexplainedDelay)
	defer cancel()
	if d.Deadlock = health.FindDeadlock(ctx, c, d.Root, status, d.busy); d.Deadlock != nil {
		d.Problems = append(d.Problems, d.Deadlock.String())
		d.advise(d.Deadlock.Advice(a))
	}
	d.checkWaiting(a, status)
	d.checkInherited(a, c.Host())
}

func (d *diagnosis) checkWaiting(a *app.App, host protocol.HostStatus) {
	reasons, counts := map[string]protocol.WaitReason{}, map[protocol.WaitReason]int{}
	for _, s := range d.busy {
		if reason := health.WaitingFor(*s.Turn, host); reason != "" {
			reasons[s.Session.SessionID] = reason
			counts[reason]++
		}
	}
	for i, work := range d.Sessions {
		d.Sessions[i].WaitingFor = reasons[work.SessionID]
	}
	if host.WaitingFor != "" && counts[host.WaitingFor] == 0 { // on a full disk no ledger can say so
		counts[host.WaitingFor] = host.WaitingTurns
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		waiting := fmt.Sprintf("%s waiting for %s", termtext.Count(counts[reason], "turn"), health.Awaited(reason, host))
		switch {
		case reason == protocol.WaitResume: // the advice on each queue covers it
		case reason == protocol.WaitSlot && d.Deadlock == nil:
			d.advise(waiting+". Let the running turns end, or stop one.", a.CommandLine("status"))
		case reason != protocol.WaitSlot:
			d.advise(waiting+". Make room or raise the limit; the host then goes on by itself.", "")
		}
	}
}
