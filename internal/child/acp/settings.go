package acp

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// maxChoiceBytes bounds a list of modes or models, which every snapshot holds.
const maxChoiceBytes = 512 << 10

// offered is how agents tell of their modes and models: as config options, in
// the older fields of their own, or both ways.
type offered struct {
	ConfigOptions []configOption `json:"configOptions"`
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
	ID       string   `json:"id"`
	Category string   `json:"category"`
	Current  string   `json:"currentValue"`
	Options  []choice `json:"options"`
}

// choice is a mode, a model, a config option's value, or a group of such values.
type choice struct {
	ID          string   `json:"id"`
	ModelID     string   `json:"modelId"`
	Value       string   `json:"value"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Group       []choice `json:"options"`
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

type settings struct{ mode, model setting }

func (s *settings) take(o offered) {
	if o.Modes != nil {
		s.mode = setting{current: o.Modes.Current, choices: flatten(o.Modes.Available)}
	}
	if o.Models != nil {
		s.model = setting{current: o.Models.Current, choices: flatten(o.Models.Available)}
	}
	s.mode.takeOption("mode", o.ConfigOptions)
	s.model.takeOption("model", o.ConfigOptions)
}

// takeOption uses the first option of a category, which is the agent's main one.
func (s *setting) takeOption(category string, options []configOption) {
	for _, option := range options {
		if cmp.Or(option.Category, option.ID) == category && len(option.Options) > 0 {
			*s = setting{current: option.Current, choices: flatten(option.Options), configID: option.ID}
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

// choose applies a session's choices. The model is first, since the modes may depend on it.
func (a *agent) choose(session protocol.Session) error {
	if err := a.set("model", &a.settings.model, session.Model); err != nil {
		return err
	}
	return a.set("mode", &a.settings.mode, session.Mode)
}

func (a *agent) set(kind string, s *setting, id string) error {
	if id == "" || id == s.current {
		return nil
	}
	if !slices.ContainsFunc(s.choices, func(c protocol.Choice) bool { return c.ID == id }) {
		return fmt.Errorf("the agent has no %s %q; %s", kind, utf8cut.Clip(id, 200), s.wayOut(kind))
	}
	method, params := "session/set_"+kind, object{"sessionId": a.conversation, kind + "Id": id}
	if s.configID != "" {
		method, params = "session/set_config_option", object{"sessionId": a.conversation, "configId": s.configID, "value": id}
	}
	var result offered
	if err := a.call(method, params, &result); err != nil {
		return a.explain(fmt.Sprintf("the agent refused the %s %q (%s)", kind, utf8cut.Clip(id, 200), s.wayOut(kind)), err)
	}
	s.current = id
	a.settings.take(result)
	a.tellChange()
	return nil
}

func (a *agent) info() protocol.AgentInfo {
	mode, model := a.settings.mode, a.settings.model
	return protocol.AgentInfo{
		Name: utf8cut.Clip(a.offers.Info.Name, 200), Version: utf8cut.Clip(a.offers.Info.Version, 200),
		ConversationID: a.conversation,
		CanResume:      a.offers.resumes() || a.offers.Capabilities.Load,
		Steerable:      a.offers.Meta.Steering.Supported,
		Mode:           utf8cut.Clip(mode.current, wordsBytes), Modes: mode.choices,
		Model: utf8cut.Clip(model.current, wordsBytes), Models: model.choices,
	}
}

func (a *agent) tellChange() {
	if info := a.info(); a.ready && !reflect.DeepEqual(info, a.told) {
		a.told = info
		a.report.Changed(info)
	}
}
