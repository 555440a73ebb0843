// Package toolcall reads the tool call in an agent's request for permission.
//
// The call is JSON as the agent wrote it, so a field of the wrong type is passed
// over and the rest is used. No text returned is yet safe for a terminal.
package toolcall

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// Call is what an agent asks to do.
type Call struct {
	// Title is the call's title, else its kind, and never empty.
	Title string

	raw json.RawMessage
}

// Of reads the call of a request. Only its title is decoded at once, since the rest may be large.
func Of(request protocol.Interaction) Call {
	var call struct{ Title, Kind string }
	_ = json.Unmarshal(request.ToolCall, &call)
	return Call{Title: cmp.Or(call.Title, call.Kind, "a tool call"), raw: request.ToolCall}
}

// Input is the tool's input: the command if that is all there is, and else JSON.
// It is empty if it adds nothing to the title.
func (c Call) Input() string {
	var call struct{ RawInput json.RawMessage }
	_ = json.Unmarshal(c.raw, &call)
	text := string(call.RawInput)
	var input map[string]any
	_ = json.Unmarshal(call.RawInput, &input)
	delete(input, "description")
	if command, ok := input["command"].(string); ok && len(input) == 1 {
		text = command
	}
	if text == c.Title || text == "{}" || text == "null" {
		return ""
	}
	return text
}

// Details is all that the call adds to its title, as lines: each field of the
// input, and then its text and diffs or, if it has none, the files that it touches.
func (c Call) Details() string {
	var call struct {
		RawInput  json.RawMessage
		Locations []struct{ Path string }
		Content   []struct {
			Path, OldText, NewText string
			Content                struct{ Text string }
		}
	}
	_ = json.Unmarshal(c.raw, &call)
	parts := inputLines(call.RawInput)
	for _, item := range call.Content {
		parts = append(parts, item.Content.Text, item.Path, prefixLines("- ", item.OldText), prefixLines("+ ", item.NewText))
	}
	if len(call.Content) == 0 {
		for _, location := range call.Locations {
			parts = append(parts, location.Path)
		}
	}
	addsNothing := func(part string) bool { return part == "" || part == c.Title || part == "$ "+c.Title }
	return strings.Join(slices.DeleteFunc(parts, addsNothing), "\n")
}

// inputLines puts the command first, and the other fields in order of name.
func inputLines(raw json.RawMessage) (lines []string) {
	var input map[string]json.RawMessage
	if json.Unmarshal(raw, &input) != nil {
		return []string{string(raw)}
	}
	for _, name := range slices.Sorted(maps.Keys(input)) {
		value := string(input[name])
		_ = json.Unmarshal(input[name], &value) // a string loses its quotes, and all else stays JSON
		if name == "command" {
			lines = slices.Insert(lines, 0, "$ "+value)
		} else {
			lines = append(lines, name+": "+value)
		}
	}
	return lines
}

func prefixLines(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix)
}
