package acpserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// maxOpenOutputBytes is how much of its output's end a call shows while it runs.
const maxOpenOutputBytes = 64 << 10

var toolKinds = []string{"read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode"}

// asCall gives a call an id if it has none. What a command printed, such as a worktree's setup, is shown as a call too.
func asCall(item protocol.Item) *protocol.ToolItem {
	if output, ok := item.Body.(*protocol.OutputItem); ok {
		return &protocol.ToolItem{ToolCallID: fmt.Sprint("output-", item.Seq), Title: output.Stream, ToolKind: "execute", Status: protocol.ToolCompleted, Output: output.Text}
	}
	call := *item.Body.(*protocol.ToolItem)
	if call.Permission != nil {
		call.ToolCallID = cmp.Or(call.ToolCallID, call.Permission.InteractionID)
	}
	return &call
}

// callFields is all that is known of a call, within what the protocol allows.
func callFields(call *protocol.ToolItem) object {
	fields := object{"toolCallId": call.ToolCallID, "title": cmp.Or(call.Title, call.Name, call.ToolKind, "Tool call"), "content": callContent(call)}
	if slices.Contains(toolKinds, call.ToolKind) {
		fields["kind"] = call.ToolKind
	} else if call.ToolKind != "" {
		fields["kind"] = "other"
	}
	switch call.Status {
	case protocol.ToolPending, protocol.ToolInProgress, protocol.ToolCompleted, protocol.ToolFailed:
		fields["status"] = call.Status
	case protocol.ToolCancelled:
		fields["status"] = protocol.ToolFailed // the protocol's only other end
	}
	if call.Name != "" {
		fields["name"] = call.Name
	}
	for name, value := range map[string]json.RawMessage{"locations": call.Locations, "rawInput": call.RawInput, "rawOutput": call.RawOutput} {
		if value != nil {
			fields[name] = value
		}
	}
	var meta map[string]json.RawMessage
	_ = json.Unmarshal(call.Meta, &meta) // what is no object is left out
	// These would have the editor draw a terminal that gets no output.
	maps.DeleteFunc(meta, func(key string, _ json.RawMessage) bool { return strings.HasPrefix(key, "terminal_") })
	if len(meta) > 0 {
		fields["_meta"] = meta
	}
	return fields
}

// callContent has a command's output as text, in place of a terminal that the editor doesn't know.
func callContent(call *protocol.ToolItem) []any {
	var blocks []json.RawMessage
	_ = json.Unmarshal(call.Content, &blocks) // what is no list is left out
	content := []any{}
	for _, block := range blocks {
		var kind struct{ Type string }
		if json.Unmarshal(block, &kind) == nil && kind.Type != "terminal" {
			content = append(content, block)
		}
	}
	say := func(text string) { content = append(content, object{"type": "content", "content": textBlock(text)}) }
	output := call.Output
	if isOpen(call) {
		output = endOf(output)
	}
	if output != "" {
		say(fenced(output))
	}
	if call.Status == protocol.ToolCancelled {
		say("The call did not finish.")
	}
	return content
}

// grownContent is callContent for a call that prints. Some agents have the output in a block of text.
func grownContent(call *protocol.ToolItem) []any {
	content := callContent(call)
	for i, block := range content {
		var text struct{ Content struct{ Text string } }
		if raw, _ := block.(json.RawMessage); isOpen(call) && json.Unmarshal(raw, &text) == nil && len(text.Content.Text) > maxOpenOutputBytes {
			content[i] = object{"type": "content", "content": textBlock(endOf(text.Content.Text))}
		}
	}
	return content
}

func endOf(output string) string {
	if len(output) <= maxOpenOutputBytes {
		return output
	}
	return "…" + utf8cut.Tail(output, maxOpenOutputBytes)
}

func isOpen(call *protocol.ToolItem) bool {
	return call.Status == protocol.ToolPending || call.Status == protocol.ToolInProgress
}

// fenced keeps text from being read as Markdown.
func fenced(text string) string {
	fence := termtext.BackticksBeyond(text, 3)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
