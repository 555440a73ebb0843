package protocol

import (
	"slices"

	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

// Hook is a program that observes a session's turns.
type Hook struct {
	Name    string   `json:"name" is:"id"`
	Command []string `json:"command" is:"argument"`
	// On defaults to start and stop.
	On []HookPhase `json:"on,omitzero"`
}

// RunsAt reports whether the hook belongs to a phase.
func (h Hook) RunsAt(phase HookPhase) bool {
	return h.On == nil && phase != PhaseWaiting || slices.Contains(h.On, phase)
}

func (h *Hook) check() *codec.FieldError {
	if len(h.Command) == 0 || h.Command[0] == "" {
		return codec.Invalid("must name a program").In("command")
	}
	return nil
}

func checkHooks(hooks []Hook) *codec.FieldError {
	if len(hooks) > MaxHooks {
		return codec.TooLarge("lists %d hooks, and the limit is %d", len(hooks), MaxHooks).In("hooks")
	}
	for i, hook := range hooks {
		if slices.ContainsFunc(hooks[:i], func(h Hook) bool { return h.Name == hook.Name }) {
			return codec.Invalid("has the name %q twice; give each hook its own", hook.Name).In("hooks")
		}
	}
	return nil
}

// HookPhase says when a hook runs.
type HookPhase string

// The phases.
const (
	PhaseStart HookPhase = "start"
	PhaseStop  HookPhase = "stop"
	// PhaseWaiting comes when an agent asks something that a person must answer.
	PhaseWaiting HookPhase = "waiting"
)

// Values lists the phases.
func (HookPhase) Values() []HookPhase { return []HookPhase{PhaseStart, PhaseStop, PhaseWaiting} }

// HookResult says how a hook ended.
type HookResult string

// The results.
const (
	HookOK       HookResult = "ok"
	HookFailed   HookResult = "failed"
	HookTimedOut HookResult = "timed_out"
	HookSkipped  HookResult = "skipped"
)

// Values lists the results.
func (HookResult) Values() []HookResult {
	return []HookResult{HookOK, HookFailed, HookTimedOut, HookSkipped}
}
