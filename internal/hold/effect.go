package hold

import "github.com/runtimehost/runtime-host/protocol"

// Effect is what a request means for a host that is held.
type Effect int

// The effects.
const (
	Looks     Effect = iota // it may prepare one that withdraws
	Withdraws               // it takes work away, or changes how that runs
	NeedsWork               // it brings work, or waits for some
)

// EffectOf returns an operation's effect. `make generate` gives the TypeScript client its table from this.
func EffectOf(operation string) Effect { return effects[operation] }

var effects = map[string]Effect{
	protocol.OpQueueRetract.Name: Withdraws, protocol.OpQueueEdit.Name: Withdraws, protocol.OpQueueReorder.Name: Withdraws, protocol.OpQueuePause.Name: Withdraws,
	protocol.OpTurnStop.Name: Withdraws, protocol.OpTurnInterrupt.Name: Withdraws, protocol.OpTurnUndo.Name: Withdraws, protocol.OpTurnRedo.Name: Withdraws,
	protocol.OpSessionUpdate.Name: Withdraws, protocol.OpSessionPark.Name: Withdraws, protocol.OpSessionKill.Name: Withdraws, protocol.OpSessionRemove.Name: Withdraws,
	protocol.OpHostShutdown.Name: Withdraws, protocol.OpScheduleRemove.Name: Withdraws, protocol.OpMailAck.Name: Withdraws, protocol.OpChannelClose.Name: Withdraws,
	protocol.OpJobUpdate.Name: Withdraws, protocol.OpJobCancel.Name: Withdraws, protocol.OpTaskReport.Name: Withdraws, protocol.OpTaskAbandon.Name: Withdraws,

	protocol.OpSubmit.Name: NeedsWork, protocol.OpTurnStart.Name: NeedsWork, protocol.OpTurnWait.Name: NeedsWork, protocol.OpTurnLend.Name: NeedsWork, protocol.OpTurnRetry.Name: NeedsWork,
	protocol.OpQueueResume.Name: NeedsWork, protocol.OpSessionRevive.Name: NeedsWork, protocol.OpSessionSpawn.Name: NeedsWork,
	protocol.OpMailSend.Name: NeedsWork, protocol.OpChannelPost.Name: NeedsWork,
	protocol.OpJobTasksCreate.Name: NeedsWork, protocol.OpJobWait.Name: NeedsWork, protocol.OpTaskCreate.Name: NeedsWork, protocol.OpTaskDispatch.Name: NeedsWork,
}
