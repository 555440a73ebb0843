package daemon

import (
	"cmp"
	"context"

	"github.com/runtimehost/runtime-host/internal/child/acp"
	"github.com/runtimehost/runtime-host/internal/child/proc"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
)

// maxProbes is how many agents are probed at once. Each takes hundreds of megabytes.
const maxProbes = 4

// Agents is backend.list.
func (d *daemon) Agents(ctx context.Context, in *protocol.BackendListInput) (result protocol.BackendListResult, err error) {
	file, err := d.loadConfig()
	if err != nil {
		return result, journal.Refusal(err)
	}
	_, env, err := d.launcher.Outside(ctx, in.Env, homeDir())
	if err != nil {
		return result, err
	}
	for _, name := range file.AgentNames() {
		agent, err := file.Agent(name)
		if err != nil {
			return result, err
		}
		spec := proc.Spec{Command: agent.Command, Dir: homeDir(), Env: env}
		if path, own := agent.Env["PATH"]; own {
			spec.Env = []string{"PATH=" + path}
		}
		result.Agents = append(result.Agents, protocol.KnownAgent{Name: name, Command: agent.Command, Installed: spec.Found(), Install: agent.Install})
	}
	return result, nil
}

// Probe is backend.probe.
func (d *daemon) Probe(ctx context.Context, in *protocol.BackendProbeInput) (result protocol.BackendProbeResult, err error) {
	select {
	case d.probes <- struct{}{}:
		defer func() { <-d.probes }()
	case <-ctx.Done():
		return result, ctx.Err()
	}
	dir := cmp.Or(in.Cwd, homeDir())
	pool, env, err := d.launcher.Outside(ctx, in.Env, dir)
	if err != nil {
		return result, err
	}
	return acp.Probe(ctx, pool, env, in.Backend.Command, dir)
}
