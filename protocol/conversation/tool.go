package conversation

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// ToolOf returns the call that an interaction is about, as an item.
func ToolOf(interaction protocol.Interaction) *protocol.ToolItem {
	update := callOf(interaction.ToolCall)
	e := newEntry(protocol.Item{Body: &protocol.ToolItem{ToolCallID: update.ToolCallID, Status: protocol.ToolPending}}, 0)
	e.mergeCall(update)
	return e.current().Body.(*protocol.ToolItem)
}

// ToolOutput returns what a call has printed or answered, wherever the agent put it.
func ToolOutput(call *protocol.ToolItem) string {
	if call.Output != "" {
		return call.Output
	}
	var blocks []struct{ Content struct{ Text string } }
	_ = json.Unmarshal(call.Content, &blocks) // a field of another type stays empty
	var texts []string
	for _, block := range blocks {
		if block.Content.Text != "" {
			texts = append(texts, block.Content.Text)
		}
	}
	var raw struct {
		Output, Stdout, Stderr string
		Formatted              string `json:"formatted_output"`
	}
	if json.Unmarshal(call.RawOutput, &raw.Output) != nil {
		_ = json.Unmarshal(call.RawOutput, &raw)
	}
	// Claude's content is its raw output in a Markdown fence.
	text := strings.Join(texts, "\n")
	if raw.Output != "" && strings.HasPrefix(text, "```") && strings.HasSuffix(text, "```") && strings.Contains(text, strings.TrimSpace(raw.Output)) {
		return raw.Output
	}
	return cmp.Or(text, raw.Output, raw.Formatted, raw.Stdout+raw.Stderr)
}

// Diff is a change to a file, or to a part of one, that a call makes.
type Diff struct {
	Path string
	// OldText is nil for a new file.
	OldText *string
	NewText string
}

// Diffs lists the changes in a call's content.
func Diffs(call *protocol.ToolItem) (diffs []Diff) {
	var blocks []struct {
		Type string
		Diff
	}
	_ = json.Unmarshal(call.Content, &blocks) // a field of another type stays empty
	for _, block := range blocks {
		if block.Type == "diff" {
			diffs = append(diffs, block.Diff)
		}
	}
	return diffs
}
