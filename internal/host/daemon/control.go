package daemon

import (
	"errors"
	"os"

	"github.com/runtimehost/runtime-host/internal/buildinfo"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
)

// Reasons to drain.
var (
	errShutdown = errors.New("a client asked for a shutdown")
	errIdle     = errors.New("idle")
	errHandover = errors.New("handing over")
)

// Status implements api.Host.
func (d *daemon) Status() protocol.HostStatus {
	waiting, waitingFor := d.host.Slots.Waiting()
	if stalled := d.full.count(d.sessions.HasTurnOn); stalled > 0 {
		waiting, waitingFor = stalled, protocol.WaitDisk
	}
	d.handover.mu.Lock()
	defer d.handover.mu.Unlock()
	return protocol.HostStatus{
		WaitingTurns: waiting, WaitingFor: waitingFor,
		RootID: d.owner.RootID(), HostEpoch: d.owner.Epoch(), PID: os.Getpid(), Version: buildinfo.Version,
		Connections: d.server.Connections(), RunningTurns: d.host.Slots.Running(), MaxRunning: d.host.Slots.Max,
		Restarting: d.handover.successor.binary != "" && !d.handover.vetoed,
	}
}

// Shutdown implements api.Host.
func (d *daemon) Shutdown(in *protocol.HostShutdownInput) error {
	if journal.NewAttempt(protocol.OpHostShutdown.Operation, in, d.owner.Epoch()).Stale {
		return journal.NotRecorded()
	}
	d.handover.veto()
	d.stop(errShutdown)
	return nil
}
