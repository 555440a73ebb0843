// Package formtext words the fields of an agent's form, and reads what a person types into them.
// No text returned is yet safe for a terminal.
package formtext

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// Label is what a field is called.
func Label(field protocol.FormField) string { return cmp.Or(field.Title, field.Name) }

// numbered reports whether choices can be picked by their place, which they can't if any is itself a number.
func numbered(field protocol.FormField) bool {
	return len(field.Choices) > 0 && !slices.ContainsFunc(field.Choices, func(c protocol.Choice) bool {
		_, err := strconv.Atoi(c.ID)
		return err == nil
	})
}

// Choices lists a field's choices, a line each, that starts with what to type for it.
func Choices(field protocol.FormField) (lines []string) {
	for i, choice := range field.Choices {
		line := choice.ID
		if numbered(field) {
			line = fmt.Sprintf("%d. %s", i+1, cmp.Or(choice.Name, choice.ID))
		} else if choice.Name != "" && choice.Name != choice.ID {
			line += " (" + choice.Name + ")"
		}
		if choice.Description != "" {
			line += ": " + choice.Description
		}
		lines = append(lines, line)
	}
	return lines
}

// Hint says what to type, as in "a whole number; empty skips it".
func Hint(field protocol.FormField) string {
	hint := map[string]string{"boolean": "y or n", "integer": "a whole number", "number": "a number", "array": "words with commas between"}[field.Type]
	switch {
	case len(field.Choices) > 0 && field.Type == "array":
		hint = "any of these, with commas between"
	case len(field.Choices) > 0:
		hint = "one of these"
	case hint == "":
		hint = cmp.Or(field.Format, "text")
	}
	switch {
	case field.Default != nil:
		return hint + "; empty is " + Value(field, field.Default)
	case !field.Required:
		return hint + "; empty skips it"
	}
	return hint
}

// Parse reads what was typed into a field, and checks it. It returns nil for one that is skipped.
// The error reads as what follows the field's label.
func Parse(field protocol.FormField, typed string) (json.RawMessage, error) {
	value := field.Default
	if typed = strings.TrimSpace(typed); typed != "" {
		value, _ = json.Marshal(parse(field, typed))
	}
	return value, field.Check(value)
}

// parse leaves as text what doesn't fit the field's type, for the check to refuse.
func parse(field protocol.FormField, typed string) any {
	switch field.Type {
	case "boolean":
		switch strings.ToLower(typed) {
		case "y", "yes", "true", "on", "1":
			return true
		case "n", "no", "false", "off", "0":
			return false
		}
	case "integer", "number":
		if whole, err := strconv.ParseInt(typed, 10, 64); err == nil {
			return whole
		}
		if number, err := strconv.ParseFloat(typed, 64); err == nil && number-number == 0 { // not NaN or infinite
			return number
		}
	case "array":
		if one, known := findChoice(field, typed); known { // its name may hold a comma
			return []string{one}
		}
		list := []string{}
		for word := range strings.SplitSeq(typed, ",") {
			if item, _ := findChoice(field, strings.TrimSpace(word)); item != "" && !slices.Contains(list, item) {
				list = append(list, item)
			}
		}
		return list
	}
	choice, _ := findChoice(field, typed)
	return choice
}

// findChoice takes a choice's value, else its number, else its name in any letter case. Other text comes back as it is.
func findChoice(field protocol.FormField, typed string) (value string, known bool) {
	number, _ := strconv.Atoi(typed)
	for _, matches := range []func(int, protocol.Choice) bool{
		func(_ int, c protocol.Choice) bool { return c.ID == typed },
		func(i int, _ protocol.Choice) bool { return i+1 == number && numbered(field) },
		func(_ int, c protocol.Choice) bool {
			return strings.EqualFold(c.Name, typed) || strings.EqualFold(c.ID, typed)
		},
	} {
		for i, choice := range field.Choices {
			if matches(i, choice) {
				return choice.ID, true
			}
		}
	}
	return typed, false
}

// Value spells a field's value, with choices by their names.
func Value(field protocol.FormField, value json.RawMessage) string {
	var texts []string
	if json.Unmarshal(value, &texts) != nil {
		texts = []string{string(value)}
		_ = json.Unmarshal(value, &texts[0]) // a string loses its quotes, and all else stays JSON
	}
	for i, text := range texts {
		if at := slices.IndexFunc(field.Choices, func(c protocol.Choice) bool { return c.ID == text }); at >= 0 {
			texts[i] = cmp.Or(field.Choices[at].Name, text)
		}
	}
	return strings.Join(texts, ", ")
}

// Answer says how a question stands, as in "waiting for an answer", "declined" or "Port: 8080; Log level: Quiet".
func Answer(question *protocol.QuestionItem) string {
	switch {
	case question.Outcome == "":
		return "waiting for an answer"
	case question.Outcome == protocol.InteractionCancelled:
		return "not answered"
	case question.OptionID == protocol.OptionDecline:
		return "declined"
	case question.Content == nil:
		return "accepted"
	}
	var answers []string
	for _, field := range (protocol.Interaction{Schema: question.Schema}).Form() {
		if value := (*question.Content)[field.Name]; value != nil {
			answers = append(answers, Label(field)+": "+Value(field, value))
		}
	}
	return strings.Join(answers, "; ")
}
