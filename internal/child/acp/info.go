package acp

import (
	"cmp"
	"encoding/json"
	"reflect"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// status is what an agent keeps telling of its conversation.
type status struct {
	title    string
	usage    *protocol.ContextUsage
	commands []protocol.AgentCommand
}

// follow keeps up with what an agent says of itself.
func (a *agent) follow(u *update) {
	switch u.Kind {
	case "current_mode_update", "current_model_update", "config_option_update":
		a.followSettings(u.raw)
	case "session_info_update":
		var info struct{ Title json.RawMessage }
		if decode(u.raw, &info); info.Title != nil { // null clears it
			a.status.title = utf8cut.Clip(u.Title, protocol.MaxTitleBytes)
		}
	case "usage_update":
		a.followUsage(u.raw)
	case "agent_message_chunk":
		a.countTokens(u.Meta)
		return
	case "available_commands_update":
		var list struct{ AvailableCommands []protocol.AgentCommand }
		decode(u.raw, &list)
		a.status.commands = append([]protocol.AgentCommand{}, keepWithin(list.AvailableCommands)...)
	default:
		return
	}
	a.tellChange()
}

func (a *agent) followSettings(raw json.RawMessage) {
	var u struct {
		CurrentModeID, CurrentModelID string
		ConfigOptions                 []configOption
	}
	decode(raw, &u)
	if u.CurrentModeID != "" {
		a.settings.choose(&a.settings.mode, u.CurrentModeID)
	}
	if u.CurrentModelID != "" {
		a.settings.choose(&a.settings.model, u.CurrentModelID)
	}
	a.settings.take(offered{ConfigOptions: u.ConfigOptions})
}

func (a *agent) followUsage(raw json.RawMessage) {
	usage := new(protocol.ContextUsage)
	decode(raw, usage)
	switch {
	case usage.Cost != nil:
		if usage.Cost.Currency = utf8cut.Head(usage.Cost.Currency, 16); a.turn != nil {
			a.turn.cost = usage.Cost
		}
	case a.status.usage != nil: // agents tell the cost only now and then
		usage.Cost = a.status.usage.Cost
	}
	a.status.usage = usage
}

// countTokens reads a chunk's _meta, in which Qwen Code tells what each of its model's replies took.
func (a *agent) countTokens(meta json.RawMessage) {
	if meta == nil || a.turn == nil || !a.turn.prompted {
		return
	}
	var told struct{ Usage protocol.TokenUsage }
	if decode(meta, &told); told.Usage.TotalTokens == 0 {
		return
	}
	add := func(a, b *int64) *int64 {
		if a == nil || b == nil {
			return cmp.Or(a, b)
		}
		return new(*a + *b)
	}
	sum, more := cmp.Or(a.turn.counted, &protocol.TokenUsage{}), told.Usage
	a.turn.counted = &protocol.TokenUsage{
		TotalTokens: sum.TotalTokens + more.TotalTokens, InputTokens: sum.InputTokens + more.InputTokens, OutputTokens: sum.OutputTokens + more.OutputTokens,
		ThoughtTokens: add(sum.ThoughtTokens, more.ThoughtTokens), CachedReadTokens: add(sum.CachedReadTokens, more.CachedReadTokens),
		CachedWriteTokens: add(sum.CachedWriteTokens, more.CachedWriteTokens),
	}
}

func (a *agent) info() protocol.AgentInfo {
	mode, model := a.settings.mode, a.settings.model
	return protocol.AgentInfo{
		Name: utf8cut.Clip(a.offers.Info.Name, 200), DisplayName: utf8cut.Clip(a.offers.Info.Title, 200), Version: utf8cut.Clip(a.offers.Info.Version, 200),
		ConversationID: a.conversation,
		CanResume:      a.offers.resumes() || a.offers.capabilities.Load,
		Steerable:      a.offers.meta.Steering.Supported,
		Mode:           utf8cut.Clip(mode.current, wordsBytes), Modes: mode.choices,
		Model: utf8cut.Clip(model.current, wordsBytes), Models: model.choices,
		Title: a.status.title, Usage: a.status.usage, Commands: a.status.commands,
		Options: a.settings.options, AuthMethods: a.offers.AuthMethods,
		Capabilities: objectOrEmpty(small(a.offers.RawCapabilities)), Meta: small(a.offers.RawMeta),
	}
}

func (a *agent) tellChange() {
	if info := a.info(); a.ready && !reflect.DeepEqual(info, a.told) {
		a.told = info
		a.report.Changed(info)
	}
}

func objectOrEmpty(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 || raw[0] != '{' {
		return json.RawMessage("{}")
	}
	return raw
}

// keepWithin returns as many of a list's first items as fit maxChoiceBytes, or nil for none.
func keepWithin[T any](list []T) (kept []T) {
	size := 0
	for _, item := range list {
		text, _ := json.Marshal(item) // it was decoded from JSON
		if size += len(text); size > maxChoiceBytes {
			break
		}
		kept = append(kept, item)
	}
	return kept
}

func keepAuthMethods(methods []protocol.AuthMethod) []protocol.AuthMethod {
	for i := range methods {
		methods[i].Meta = small(methods[i].Meta)
	}
	return keepWithin(methods)
}

// keepOptions flattens groups of values. Each option's values are bounded, so that a long list of models leaves room for the rest.
func keepOptions(options []configOption) (kept []protocol.ConfigOption) {
	size := 0
	for _, o := range options {
		option := protocol.ConfigOption{
			ID: o.ID, Name: cmp.Or(o.Name, o.ID), Description: o.Description, Category: o.Category,
			Type: cmp.Or(o.Type, "select"), CurrentValue: small(o.Current), Meta: small(o.Meta),
		}
		for _, outer := range o.Options {
			if outer.Group == nil {
				option.Options = append(option.Options, outer.configChoice(""))
			}
			for _, inner := range outer.Group {
				option.Options = append(option.Options, inner.configChoice(outer.Name))
			}
		}
		if option.Options = keepWithin(option.Options); option.CurrentValue == nil {
			option.CurrentValue = json.RawMessage(`""`)
		}
		text, _ := json.Marshal(option) // it was decoded from JSON
		if o.ID != "" && size+len(text) <= 2*maxChoiceBytes {
			kept, size = append(kept, option), size+len(text)
		}
	}
	return kept
}

func (c choice) configChoice(group string) protocol.ConfigChoice {
	return protocol.ConfigChoice{Value: c.Value, Name: cmp.Or(c.Name, c.Value), Description: c.Description, Group: group, Meta: small(c.Meta)}
}
