package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// maxChoiceBytes bounds each of an agent's lists, such as its models, which every snapshot holds.
const maxChoiceBytes = 512 << 10

// offered is how agents tell of their modes and models: as config options, in
// the older fields of their own, or both ways.
type offered struct {
	ConfigOptions []configOption  `json:"configOptions"`
	Meta          json.RawMessage `json:"_meta"`
	Modes         *struct {
		Current   string   `json:"currentModeId"`
		Available []choice `json:"availableModes"`
	} `json:"modes"`
	Models *struct {
		Current   string   `json:"currentModelId"`
		Available []choice `json:"availableModels"`
	} `json:"models"`
}

type configOption struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Category    string          `json:"category"`
	Type        string          `json:"type"`
	Current     json.RawMessage `json:"currentValue"`
	Options     []choice        `json:"options"`
	Meta        json.RawMessage `json:"_meta"`
}

// choice is a mode, a model, a config option's value, or a group of such values.
type choice struct {
	ID          string          `json:"id"`
	ModelID     string          `json:"modelId"`
	Value       string          `json:"value"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Group       []choice        `json:"options"`
	Meta        json.RawMessage `json:"_meta"`
}

func flatten(choices []choice) (flat []protocol.Choice) {
	size := 0
	for _, outer := range choices {
		for _, c := range append(outer.Group, outer) {
			id := cmp.Or(c.Value, c.ModelID, c.ID)
			if size += len(id) + len(c.Name) + len(c.Description); id != "" && size <= maxChoiceBytes {
				flat = append(flat, protocol.Choice{ID: id, Name: cmp.Or(c.Name, id), Description: c.Description})
			}
		}
	}
	return flat
}

// setting is the mode or the model.
type setting struct {
	current string
	choices []protocol.Choice
	// configID names the config option that it is, if any.
	configID string
}

type settings struct {
	mode, model setting
	options     []protocol.ConfigOption
}

func (s *settings) take(o offered) {
	if o.Modes != nil {
		s.mode = setting{current: o.Modes.Current, choices: flatten(o.Modes.Available)}
	}
	if o.Models != nil {
		s.model = setting{current: o.Models.Current, choices: flatten(o.Models.Available)}
	}
	if o.ConfigOptions != nil {
		s.options = keepOptions(o.ConfigOptions)
	}
	s.mode.takeOption("mode", o.ConfigOptions)
	s.model.takeOption("model", o.ConfigOptions)
}

// takeOption uses the first option of a category, which is the agent's main one.
func (s *setting) takeOption(category string, options []configOption) {
	for _, option := range options {
		if cmp.Or(option.Category, option.ID) == category && len(option.Options) > 0 {
			*s = setting{choices: flatten(option.Options), configID: option.ID}
			decode(option.Current, &s.current)
			return
		}
	}
}

func (s *setting) wayOut(kind string) string {
	if len(s.choices) == 0 {
		return "it offers none, so use a session without a " + kind
	}
	var ids []string
	for _, c := range s.choices {
		ids = append(ids, c.ID)
	}
	return "choose one of " + utf8cut.Clip(strings.Join(ids, ", "), wordsBytes)
}

// choose applies a session's choices. The model is first, since the options and the modes may depend on it.
func (a *agent) choose(session protocol.Session) error {
	if err := a.set("model", &a.settings.model, session.Model); err != nil {
		return err
	}
	config := maps.Clone(session.Config)
	if session.Model != "" { // it would undo the choice above
		delete(config, a.settings.model.configID)
	}
	if err := a.configure(config); err != nil {
		return err
	}
	return a.set("mode", &a.settings.mode, session.Mode)
}

func (a *agent) set(kind string, s *setting, id string) error {
	if id == "" || id == s.current && a.unconfirmed[kind] == nil {
		return nil
	}
	if !slices.ContainsFunc(s.choices, func(c protocol.Choice) bool { return c.ID == id }) {
		return fmt.Errorf("the agent has no %s %q; %s", kind, utf8cut.Clip(id, 200), s.wayOut(kind))
	}
	method, params := "session/set_"+kind, object{"sessionId": a.conversation, kind + "Id": id}
	if s.configID != "" {
		method, params = "session/set_config_option", object{"sessionId": a.conversation, "configId": s.configID, "value": id}
	}
	if err := a.change(kind, method, params, func() { a.settings.choose(s, id) }); err != nil {
		return a.explain(fmt.Sprintf("the agent refused the %s %q (%s)", kind, utf8cut.Clip(id, 200), s.wayOut(kind)), err)
	}
	return nil
}

// choose notes a new mode or model, also in the config option that stands for it.
func (s *settings) choose(which *setting, id string) {
	which.current = id
	value, _ := json.Marshal(id)
	s.setOption(which.configID, value)
}

func (s *settings) setOption(id string, value json.RawMessage) {
	if at := slices.IndexFunc(s.options, func(o protocol.ConfigOption) bool { return o.ID == id }); at >= 0 {
		s.options = slices.Clone(s.options) // the old list has been reported
		s.options[at].CurrentValue = value
	}
}

// configure sets the config options that differ from the session's choices.
func (a *agent) configure(config protocol.Config) error {
	ids := slices.Sorted(maps.Keys(config))
	if at := slices.Index(ids, a.settings.model.configID); at > 0 {
		ids[0], ids[at] = ids[at], ids[0] // the others may depend on it
	}
	for _, id := range ids {
		chosen := config.Get(id)
		option, err := protocol.FindConfigOption(a.settings.options, id, chosen)
		if err != nil {
			return err
		}
		if option.Current() == chosen && a.unconfirmed["config."+id] == nil {
			continue
		}
		params := object{"sessionId": a.conversation, "configId": id, "value": chosen}
		if option.Type == protocol.ConfigBoolean {
			params["type"], params["value"] = option.Type, chosen == "true"
		}
		value, _ := json.Marshal(params["value"])
		if err := a.change("config."+id, "session/set_config_option", params, func() { a.settings.setOption(id, value) }); err != nil {
			return a.explain(fmt.Sprintf("the agent refused %q for config.%s", utf8cut.Clip(chosen, 200), utf8cut.Clip(id, 200)), err)
		}
	}
	return nil
}
