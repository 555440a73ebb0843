package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

// FormContent is the answer to a form: a string, number, boolean or list of strings by each field's name.
type FormContent map[string]json.RawMessage

// Form is the fields of a question's schema, in the agent's order.
type Form []FormField

// FormField is one thing that a form asks for.
type FormField struct {
	Name, Title, Description string
	// Type is string, number, integer, boolean, or array for any number of the Choices.
	Type     string
	Required bool
	// Choices, if there are any, are all that a string or an array may hold.
	Choices []Choice
	Default json.RawMessage
	// Min and Max bound a number, the characters of a string, or the items of an array.
	Min, Max        *float64
	Pattern, Format string
}

// fieldSchema is a property of the flat schemas that the Agent Client Protocol allows.
type fieldSchema struct {
	Type, Title, Description, Pattern, Format string
	Default                                   json.RawMessage
	Enum                                      []string
	OneOf, AnyOf                              []struct{ Const, Title, Description string }
	Items                                     *fieldSchema

	Minimum, Maximum, MinLength, MaxLength, MinItems, MaxItems *float64
}

// Form returns the fields of a question. What it can't read of a schema sets no rule.
func (i Interaction) Form() Form {
	var schema struct {
		Properties json.RawMessage
		Required   []string
	}
	_ = json.Unmarshal(i.Schema, &schema)
	properties := json.NewDecoder(bytes.NewReader(schema.Properties)) // a map would lose their order
	if opening, _ := properties.Token(); opening != json.Delim('{') {
		return nil
	}
	var form Form
	for properties.More() {
		key, err := properties.Token()
		if err != nil {
			break
		}
		var s fieldSchema
		_ = properties.Decode(&s)
		name, _ := key.(string)
		form = append(form, s.field(name, slices.Contains(schema.Required, name)))
	}
	return form
}

func (s *fieldSchema) field(name string, required bool) FormField {
	f := FormField{
		Name: name, Title: s.Title, Description: s.Description, Type: s.Type, Required: required,
		Choices: s.choices(), Pattern: s.Pattern, Format: s.Format, Min: s.Minimum, Max: s.Maximum,
	}
	if string(s.Default) != "null" {
		f.Default = s.Default
	}
	switch s.Type {
	case "string":
		f.Min, f.Max = s.MinLength, s.MaxLength
	case "array":
		if f.Min, f.Max = s.MinItems, s.MaxItems; s.Items != nil {
			f.Choices = s.Items.choices()
		}
	}
	return f
}

func (s *fieldSchema) choices() (choices []Choice) {
	for _, value := range s.Enum {
		choices = append(choices, Choice{ID: value, Name: value})
	}
	for _, option := range slices.Concat(s.OneOf, s.AnyOf) {
		choices = append(choices, Choice{ID: option.Const, Name: option.Title, Description: option.Description})
	}
	return choices
}

// Check holds an answer to the form. The error is an invalid_request that names the field.
func (f Form) Check(content FormContent) error {
	names := make([]string, len(f))
	for i, field := range f {
		names[i] = field.Name
	}
	for _, name := range slices.Sorted(maps.Keys(content)) {
		if !slices.Contains(names, name) {
			return Errorf(ErrInvalidRequest, "content.%s is unknown; the form's fields are: %s", codec.Clip(name), utf8cut.Clip(strings.Join(names, ", "), 1000))
		}
	}
	for _, field := range f {
		if err := field.Check(content[field.Name]); err != nil {
			return Errorf(ErrInvalidRequest, "content.%s %v", codec.Clip(field.Name), err)
		}
	}
	return nil
}

// Check holds a value, or nil for none, to the field. The error reads as what follows the field's name.
func (f FormField) Check(value json.RawMessage) error {
	var parsed any
	if value != nil && json.Unmarshal(value, &parsed) != nil {
		return errors.New("is not JSON")
	}
	text, isText := parsed.(string)
	number, isNumber := parsed.(float64)
	list, isList := parsed.([]any)
	_, isBoolean := parsed.(bool)
	switch {
	case parsed == nil && f.Required:
		return errors.New("is missing")
	case parsed == nil:
		return nil
	case f.Type == "string" && isText:
		return f.checkText(text)
	case f.Type == "array" && isList:
		return f.checkList(list)
	case isNumber && (f.Type == "number" || f.Type == "integer" && number == math.Trunc(number)):
		return f.checkBounds(number, "be", "")
	case f.Type == "boolean" && isBoolean:
		return nil
	}
	kinds := map[string]string{"string": "text", "array": "a list", "number": "a number", "integer": "a whole number", "boolean": "true or false"}
	switch kind, known := kinds[f.Type]; {
	case known:
		return fmt.Errorf("is %s; it must be %s", codec.Clip(string(value)), kind)
	case isList:
		return f.checkList(list)
	case !isText && !isNumber && !isBoolean:
		return errors.New("is a map; it must be text, a number, a boolean or a list of strings")
	}
	return nil
}

func (f FormField) checkText(text string) error {
	// A pattern is JavaScript's. One that Go can't read is left to the agent.
	if pattern, err := regexp.Compile(f.Pattern); err == nil && !pattern.MatchString(text) {
		return fmt.Errorf("is %q; it must match %s", codec.Clip(text), codec.Clip(f.Pattern))
	}
	if err := f.checkChoice(text); err != nil {
		return err
	}
	return f.checkBounds(float64(utf8.RuneCountInString(text)), "have", " characters")
}

func (f FormField) checkList(list []any) error {
	for _, item := range list {
		text, isText := item.(string)
		if !isText {
			return errors.New("must hold only strings")
		}
		if err := f.checkChoice(text); err != nil {
			return err
		}
	}
	return f.checkBounds(float64(len(list)), "have", " items")
}

func (f FormField) checkChoice(text string) error {
	ids := make([]string, len(f.Choices))
	for i, choice := range f.Choices {
		ids[i] = choice.ID
	}
	if len(ids) > 0 && !slices.Contains(ids, text) {
		return fmt.Errorf("can't be %q; use one of: %s", codec.Clip(text), utf8cut.Clip(strings.Join(ids, ", "), 1000))
	}
	return nil
}

func (f FormField) checkBounds(n float64, verb, unit string) error {
	switch {
	case f.Min != nil && n < *f.Min:
		return fmt.Errorf("must %s at least %.16g%s", verb, *f.Min, unit)
	case f.Max != nil && n > *f.Max:
		return fmt.Errorf("must %s at most %.16g%s", verb, *f.Max, unit)
	}
	return nil
}
