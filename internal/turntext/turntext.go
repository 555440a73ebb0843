// Package turntext words what happens to a turn apart from its conversation, alike for every view.
package turntext

import (
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// Awaited completes "waits for".
func Awaited(reason protocol.WaitReason) string {
	switch reason {
	case protocol.WaitSlot:
		return "a free slot"
	case protocol.WaitDescriptors:
		return "free file descriptors"
	case protocol.WaitProcesses:
		return "room for more processes"
	case protocol.WaitDisk:
		return "room on the disk"
	case protocol.WaitResume:
		return "its queue to be resumed"
	}
	return string(reason) // a later version's
}

// Remark is a line for an event that makes no item of the conversation, with the turn that it is about. For any other event it is empty.
func Remark(body protocol.EventBody) (turnID, text string) {
	switch b := body.(type) {
	case *protocol.TurnWaiting:
		if b.WaitingFor != "" {
			return b.TurnID, "waiting for " + Awaited(b.WaitingFor)
		}
	case *protocol.TurnAdopted:
		return b.TurnID, "the turn goes on under a new host"
	case *protocol.OutputCapped:
		return b.TurnID, "the output has reached the session's limit (--max-output); of the rest, only the end is kept"
	}
	return "", ""
}

// StoppedEarly reports whether a turn completed with an answer that its agent cut off, as at a limit of tokens.
func StoppedEarly(turn protocol.Turn) bool {
	return turn.Status == protocol.StatusCompleted && turn.StopReason != "" && turn.StopReason != "end_turn"
}

// EarlyStop words the stop reason of a turn that [StoppedEarly].
func EarlyStop(stopReason string) string {
	switch stopReason {
	case "max_tokens":
		return "token limit"
	case "max_turn_requests":
		return "step limit"
	}
	return strings.ReplaceAll(stopReason, "_", " ")
}
