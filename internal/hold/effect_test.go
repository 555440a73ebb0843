package hold_test

import (
	"slices"
	"testing"

	"github.com/runtimehost/runtime-host/internal/hold"
	"github.com/runtimehost/runtime-host/protocol"
)

// A new mutation that nobody thought about would let a host start the work that it was sent to take away.
func TestEachMutationHasAnEffect(t *testing.T) {
	harmless := []string{
		"session.create", "session.fork", "blob.put", "interaction.answer", "schedule.create", "host.restart",
		"agent.bind", "agent.unbind", "channel.create", "job.create", "hub.prune",
	}
	for _, op := range protocol.Operations() {
		if op.Mutates() && (hold.EffectOf(op.Name) == hold.Looks) != slices.Contains(harmless, op.Name) {
			t.Errorf("%s must be either in effect.go's table or in this test's list", op.Name)
		}
	}
}
