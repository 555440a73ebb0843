package runcmd

import (
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
)

func TestALimitIsBlamedOnlyOnceItIsReached(t *testing.T) {
	for status, blamed := range map[protocol.HostStatus]bool{
		{}:                               false,
		{RunningTurns: 3}:                false,
		{RunningTurns: 1, MaxRunning: 2}: false,
		{RunningTurns: 2, MaxRunning: 2}: true,
	} {
		if got := awaitedOfHost(status); (got != "") != blamed {
			t.Errorf("%+v: %q", status, got)
		}
	}
}
