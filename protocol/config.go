package protocol

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

// Config chooses values for an agent's config options, by id: each a string or a boolean.
// An update merges it, and an empty string removes a choice.
type Config map[string]json.RawMessage

// Set chooses a value. For a boolean option, "true" and "false" serve.
func (c Config) Set(id, value string) { c[id], _ = json.Marshal(value) }

// Get returns a choice as text, or "" if there is none.
func (c Config) Get(id string) string { return configText(c[id]) }

func configText(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func (c *Config) check() *codec.FieldError {
	for _, id := range slices.Sorted(maps.Keys(*c)) {
		if value := string((*c)[id]); id == "" {
			return codec.Invalid("has an empty id; session.agent.options lists the ids")
		} else if value[0] != '"' && value != "true" && value != "false" {
			return codec.Invalid("must be a string or a boolean").In(codec.Clip(id))
		}
	}
	return checkMapSize(*c, MaxConfigBytes)
}

// ConfigOption is a setting that an agent offers, such as its reasoning effort.
type ConfigOption struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	Category    string `json:"category,omitzero"`
	// Type is "select" or "boolean", and CurrentValue a string or a boolean to match.
	Type         string          `json:"type"`
	CurrentValue json.RawMessage `json:"currentValue"`
	Options      []ConfigChoice  `json:"options,omitzero"`
	Meta         json.RawMessage `json:"_meta,omitzero"`
}

// ConfigBoolean is the type of a [ConfigOption] that is on or off.
const ConfigBoolean = "boolean"

// ConfigChoice is a value of a [ConfigOption].
type ConfigChoice struct {
	Value       string `json:"value"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Group is the name of the heading under which the agent lists it.
	Group string          `json:"group,omitzero"`
	Meta  json.RawMessage `json:"_meta,omitzero"`
}

// Current returns the value in effect, as text.
func (o ConfigOption) Current() string { return configText(o.CurrentValue) }

// Offered lists the values that the option takes, as text.
func (o ConfigOption) Offered() []string {
	if o.Type == ConfigBoolean {
		return []string{"true", "false"}
	}
	values := make([]string, len(o.Options))
	for i, choice := range o.Options {
		values[i] = choice.Value
	}
	return values
}

// FindConfigOption returns the option with an id, if it takes the value. Otherwise the error lists what is on offer.
func FindConfigOption(options []ConfigOption, id, value string) (ConfigOption, error) {
	list := func(words []string) string { return utf8cut.Clip(strings.Join(words, ", "), 2000) }
	var ids []string
	for _, option := range options {
		if option.ID == id && slices.Contains(option.Offered(), value) {
			return option, nil
		} else if option.ID == id {
			return option, fmt.Errorf("config.%s is %q; the agent offers: %s", codec.Clip(id), codec.Clip(value), list(option.Offered()))
		}
		ids = append(ids, option.ID)
	}
	if ids == nil {
		return ConfigOption{}, fmt.Errorf("config.%s is unknown, since the agent has no config options; an empty value removes it", codec.Clip(id))
	}
	return ConfigOption{}, fmt.Errorf("config.%s is unknown to the agent, whose options are: %s; an empty value removes it", codec.Clip(id), list(ids))
}
