package api

import (
	"github.com/runtimehost/runtime-host/protocol"
)

// Host is the process that serves the operations.
type Host interface {
	Status() protocol.HostStatus
	// Shutdown begins a drain, and returns at once.
	Shutdown(*protocol.HostShutdownInput) error
	// Restart checks the successor, and begins a handover.
	Restart(*protocol.HostRestartInput) error
}

func (a *API) serveHost(host Host) {
	immediate(a, protocol.OpHostStatus, func(*protocol.Empty) (protocol.HostStatus, error) { return host.Status(), nil })
	immediate(a, protocol.OpHostShutdown, func(in *protocol.HostShutdownInput) (protocol.Empty, error) {
		return protocol.Empty{}, host.Shutdown(in)
	})
	immediate(a, protocol.OpHostRestart, func(in *protocol.HostRestartInput) (protocol.Empty, error) {
		return protocol.Empty{}, host.Restart(in)
	})
}
