package sim

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
)

var (
	crashes   = flag.Int("crashes", 600, "how many crashes to simulate, at least")
	firstSeed = flag.Uint64("from", 1, "the first seed")
	seedStep  = flag.Uint64("step", 1, "the step from seed to seed, for one kind of world: -from 3 -step 3 has work for later, -from 5 -step 5 forks and undos")
	onlySeed  = flag.Uint64("seed", 0, "run only this seed, and print its trace")
)

// required are cases about which a simulation that never got to them would prove nothing.
var required = []string{
	"power cut", "torn line", "retry answered again", "refused outcome_unknown", "refused storage_failed",
	"refused session_aborted", "refused already_exists", "ended host_restarted", "ended agent_error",
	"event steering_message", "event queue_reordered", "event interaction_closed", "event turn_finalizing",
	"answered session.park", "answered session.revive", "answered session.remove", "answered turn.interrupt",
	"event late_interaction_closed", "event agent_log", "displaced agent", "answered blob.put", "answered session.update",
	"card", "spec", "answered channel.post", "answered task.report", "report by the host: completed", "report by the host: failed", "pruned mail",
	"adopted command", "adopted agent", "adopted hook", "adopted question", "adopted steering", "expired command", "expired agent",
	"ended with no host", "input sent again", "unwanted agent", "turn read whole by several hosts", "event output_dropped",
	"handover", "handed over a plain command", "handed over a plain agent", "handed over a plain hook", "crash in a handover", "crash while adopting",
	"dispatch by the host", "answered job.update", "answered job.cancel", "cancelled spec", "abandoned attempt", "expired attempt", "temporary session", "output kept in parts",
	"hold", "loan to a turn that is admitted", "cycle refused",
	"sleep", "clock set back", "wait for a later time", "event queue_due", "entry that passed another", "step after another", "pause that ended by itself",
	"retracted as only_after_failed", "retracted as only_after_retracted", "retry of a turn", "schedule fired", "time of a schedule skipped",
	"tracked turn", "late record", "answered turn.changes", "answered turn.undo", "answered turn.redo", "undo finished by a later host", "agent told: The user",
	"import", "fork by agent", "fork by transcript", "agent told: <transcript>", "fork whose source is removed", "worktree with a turn's files",
	"worktree that holds work", "worktree removed with its session", "worktree removed after a failed creation",
}

func TestPromisesHoldAcrossCrashes(t *testing.T) {
	if *onlySeed != 0 {
		w := newWorld(t, *onlySeed)
		w.tracing = true
		w.run()
		return
	}
	seen, seed := map[string]int{}, *firstSeed
	unseen := func() []string {
		return slices.DeleteFunc(slices.Clone(required), func(what string) bool { return seen[what] > 0 || *seedStep != 1 })
	}
	// Any change of the host gives each seed another course, so a rare case may take a few more of them.
	for ; seen["crash"] < *crashes || len(unseen()) > 0 && seen["crash"] < 5**crashes; seed += *seedStep {
		w := newWorld(t, seed)
		w.run()
		for what, n := range w.seen {
			seen[what] += n
		}
	}
	t.Logf("seeds %d to %d", *firstSeed, seed-*seedStep)
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%9d %s", seen[what], what)
	}
	if unseen := unseen(); len(unseen) > 0 {
		t.Errorf("the simulation never saw: %s", strings.Join(unseen, "; "))
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := uint64(1); seed <= 3; seed++ {
		first, second := newWorld(t, seed), newWorld(t, seed)
		first.run()
		second.run()
		if first.disk.Steps != second.disk.Steps || first.rand.Uint64() != second.rand.Uint64() || !maps.Equal(first.seen, second.seen) {
			t.Errorf("seed %d ran in two ways: %d and %d steps of I/O", seed, first.disk.Steps, second.disk.Steps)
		}
	}
}
