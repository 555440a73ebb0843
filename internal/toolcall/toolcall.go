// Package toolcall puts an agent's tool call into words, the same for every view.
//
// The call is JSON as the agent wrote it, so a field of the wrong type is passed
// over and the rest is used. No text returned is yet safe for a terminal.
package toolcall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

// Call is what an agent does, or asks to do.
type Call struct {
	// Title is the call's title, else its name or kind, and never empty.
	Title string

	item *protocol.ToolItem
}

// Of reads the call of a request.
func Of(request protocol.Interaction) Call { return OfItem(conversation.ToolOf(request)) }

// OfItem reads a call of a conversation.
func OfItem(item *protocol.ToolItem) Call {
	return Call{Title: cmp.Or(item.Title, item.Name, item.ToolKind, "a tool call"), item: item}
}

// State says how the call stands, as in "waiting for approval", "denied" or "allowed, failed, exit code 2".
func (c Call) State() string {
	item := c.item
	switch {
	case item.Permission != nil && item.Permission.Outcome == "":
		return "waiting for approval"
	case item.Approval == protocol.ApprovalDenied:
		return string(item.Approval)
	}
	words := []string{strings.ReplaceAll(item.Status, "_", " ")}
	if item.Status == protocol.ToolCancelled {
		words[0] = "cut off"
	}
	if item.Approval != "" {
		words = slices.Insert(words, 0, string(item.Approval))
	}
	if item.ExitCode != nil && *item.ExitCode != 0 {
		words = append(words, fmt.Sprintf("exit code %d", *item.ExitCode))
	}
	return strings.Join(words, ", ")
}

// Diff is the call's changes to files as a unified diff, with no last newline. It is empty if there are none.
func (c Call) Diff() string {
	var all strings.Builder
	for _, change := range conversation.Diffs(c.item) {
		from, old := "/dev/null", ""
		if change.OldText != nil {
			from, old = change.Path, *change.OldText
		}
		// Agents often send a part of a file, whose last newline means nothing.
		unified := udiff.Unified(from, change.Path, endLine(old), endLine(change.NewText))
		all.WriteString(cmp.Or(unified, fmt.Sprintf("--- %s\n+++ %s\n", from, change.Path)))
	}
	return strings.TrimSuffix(all.String(), "\n")
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// Input is the tool's input: the command if that is all there is, and else JSON.
// It is empty if it adds nothing to the title.
func (c Call) Input() string {
	text := string(c.item.RawInput)
	var input map[string]any
	_ = json.Unmarshal(c.item.RawInput, &input)
	delete(input, "description")
	if command, ok := input["command"].(string); ok && len(input) == 1 {
		text = command
	}
	if text == c.Title || text == "{}" || text == "null" {
		return ""
	}
	return text
}

// Details is what a person must see before allowing the call, as lines: each field of the input
// that its diffs don't show, then its text and diffs or, if it has none, the files that it touches.
func (c Call) Details() string {
	var shown []string
	for _, change := range conversation.Diffs(c.item) {
		shown = append(shown, change.Path, change.NewText, *cmp.Or(change.OldText, new("")))
	}
	text := conversation.ToolOutput(&protocol.ToolItem{Content: c.item.Content})
	parts := append(inputLines(c.item.RawInput, append(shown, text)), text, c.Diff())
	if text == "" && shown == nil {
		var locations []struct{ Path string }
		_ = json.Unmarshal(c.item.Locations, &locations)
		for _, location := range locations {
			parts = append(parts, location.Path)
		}
	}
	addsNothing := func(part string) bool { return part == "" || part == c.Title || part == "$ "+c.Title }
	return strings.Join(slices.DeleteFunc(parts, addsNothing), "\n")
}

// inputLines puts the command first, and the other fields in order of name.
func inputLines(raw json.RawMessage, shown []string) (lines []string) {
	var input map[string]json.RawMessage
	if json.Unmarshal(raw, &input) != nil {
		return []string{string(raw)}
	}
	for _, name := range slices.Sorted(maps.Keys(input)) {
		value := string(input[name])
		_ = json.Unmarshal(input[name], &value) // a string loses its quotes, and all else stays JSON
		if name == "command" {
			lines = slices.Insert(lines, 0, "$ "+value)
		} else if !slices.Contains(shown, value) {
			lines = append(lines, name+": "+value)
		}
	}
	return lines
}
