package conversation

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/runtimehost/runtime-host/internal/jsontree"
	"github.com/runtimehost/runtime-host/protocol"
)

// callOf reads a tool call in the Agent Client Protocol's form.
func callOf(raw json.RawMessage) *protocol.ToolCall {
	var c struct {
		ToolCallID, Title, Name, Kind, Status   string
		Content, Locations, RawInput, RawOutput json.RawMessage
		Meta                                    json.RawMessage `json:"_meta"`
	}
	_ = json.Unmarshal(raw, &c) // a field of another type stays empty
	return &protocol.ToolCall{
		ToolCallID: c.ToolCallID, Title: c.Title, Name: c.Name, Kind: c.Kind, Status: c.Status, Content: present(c.Content),
		Locations: present(c.Locations), RawInput: present(c.RawInput), RawOutput: present(c.RawOutput), Meta: present(c.Meta),
	}
}

// addCall adds an item that the caller fills in before it notes the change.
func (f *Fold) addCall(t *turn, toolCallID string) *entry {
	return t.add(protocol.Item{
		ItemHeader: protocol.ItemHeader{Seq: f.event.Seq, At: f.event.At, Late: t.over()},
		Body:       &protocol.ToolItem{ToolCallID: toolCallID, Status: protocol.ToolPending},
	})
}

func (f *Fold) call(t *turn, update *protocol.ToolCall) {
	e, kind := t.calls[update.ToolCallID], ItemChanged
	if e == nil || update.Reused {
		e, kind = f.addCall(t, update.ToolCallID), ItemAdded
	}
	output, onlyOutput := e.mergeCall(update)
	if onlyOutput && kind == ItemChanged {
		kind = ItemGrew
	}
	f.note(kind, t, e, output)
}

// hasEnded reports whether the agent has said that the call is over. It is false of nil.
func (e *entry) hasEnded() bool {
	if e == nil {
		return false
	}
	status := e.item.Body.(*protocol.ToolItem).Status
	return status == protocol.ToolCompleted || status == protocol.ToolFailed
}

// mergeCall returns the output that an update streams, and whether it says nothing else.
func (e *entry) mergeCall(update *protocol.ToolCall) (output string, onlyOutput bool) {
	if update.Content != nil || update.RawOutput != nil {
		e.applyEdits()
	}
	call := e.item.Body.(*protocol.ToolItem)
	terminal, meta := splitMeta(update.Meta)
	onlyOutput = terminal.Delta != nil && terminal.Whole == nil && terminal.Exit == nil && meta == nil
	for field, value := range map[*string]string{&call.Title: update.Title, &call.Name: update.Name, &call.ToolKind: update.Kind, &call.Status: update.Status} {
		if value != "" && value != *field {
			*field, onlyOutput = value, false
		}
	}
	if e.item.Cut && call.Content == nil && update.Content != nil && ToolOutput(&protocol.ToolItem{Content: update.Content}) != "" {
		e.text.Reset() // it stood for the content that was cut
	}
	content := update.Content
	if call.Approval == protocol.ApprovalAllowed && update.Status == protocol.ToolCompleted {
		content = keepingDiffs(call.Content, content)
	}
	for field, value := range map[*json.RawMessage]json.RawMessage{
		&call.Content: content, &call.Locations: update.Locations, &call.RawInput: update.RawInput, &call.RawOutput: update.RawOutput,
	} {
		if value != nil {
			*field, onlyOutput = value, false
		}
	}
	call.Meta = jsontree.Merge(call.Meta, meta)
	if terminal.Whole != nil {
		e.text.Reset()
		output = terminal.Whole.Data
	}
	if terminal.Delta != nil {
		output += terminal.Delta.Data
	}
	e.appendText(output)
	call.ExitCode = cmp.Or(exitCodeIn(update.RawOutput), call.ExitCode)
	if terminal.Exit != nil {
		call.ExitCode = cmp.Or(terminal.Exit.Code, call.ExitCode)
	}
	return output, onlyOutput
}

// keepingDiffs adds the old content's diffs to a new one that has none. opencode
// shows a new file only in its request for permission, and then says just "Wrote file".
func keepingDiffs(old, now json.RawMessage) json.RawMessage {
	isDiff := func(block json.RawMessage) bool {
		var b struct{ Type string }
		return json.Unmarshal(block, &b) == nil && b.Type == "diff"
	}
	var before, after []json.RawMessage
	if json.Unmarshal(old, &before) != nil || !slices.ContainsFunc(before, isDiff) || json.Unmarshal(now, &after) != nil || slices.ContainsFunc(after, isDiff) {
		return now
	}
	return jsontree.Format(append(after, slices.DeleteFunc(before, func(block json.RawMessage) bool { return !isDiff(block) })...))
}

// exitCodeIn reads a command's exit code where Qwen Code and opencode put it.
func exitCodeIn(rawOutput json.RawMessage) *int {
	var raw struct {
		ExitCode json.RawMessage
		Metadata struct{ Exit json.RawMessage }
	}
	_ = json.Unmarshal(rawOutput, &raw) // a field of another type stays empty
	for _, text := range []json.RawMessage{raw.ExitCode, raw.Metadata.Exit} {
		if code, err := strconv.Atoi(string(text)); err == nil {
			return &code
		}
	}
	return nil
}

// terminalMeta is how Codex and Claude send a command's output and exit code.
type terminalMeta struct {
	Delta *struct{ Data string } `json:"terminal_output_delta"`
	Whole *struct{ Data string } `json:"terminal_output"`
	Exit  *struct {
		Code *int `json:"exit_code"`
	} `json:"terminal_exit"`
}

// splitMeta takes a command's output out of an update's _meta.
func splitMeta(meta json.RawMessage) (terminal terminalMeta, rest json.RawMessage) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(meta, &fields) != nil {
		return terminal, nil
	}
	_ = json.Unmarshal(meta, &terminal) // a field of another type stays empty
	delete(fields, "terminal_output_delta")
	delete(fields, "terminal_output")
	if len(fields) == 0 {
		return terminal, nil
	}
	return terminal, jsontree.Format(fields)
}

func (f *Fold) progress(t *turn, p *protocol.ToolProgress) {
	e := t.calls[p.ToolCallID]
	if e == nil {
		return
	}
	call := e.item.Body.(*protocol.ToolItem)
	if e.edited == nil {
		e.edited = map[string]any{"content": jsontree.Parse(call.Content), "rawOutput": jsontree.Parse(call.RawOutput)}
	}
	applied := false
	for _, edit := range p.Edits {
		if jsontree.Apply(e.edited, edit) {
			applied, e.editedBytes = true, e.editedBytes+len(edit.Text)+len(edit.Value)-edit.Remove
		}
	}
	// Agents often have the same output in both fields, so the first text stands for all.
	var added string
	if at := slices.IndexFunc(p.Edits, func(edit protocol.ToolEdit) bool { return edit.Text != "" }); at >= 0 {
		added = p.Edits[at].Text
	}
	if !applied && e.item.Cut {
		e.appendText(added)
	}
	f.note(ItemGrew, t, e, added)
}

func (f *Fold) cancelCalls(t *turn, chosen func(*entry) bool) {
	for _, e := range slices.Clone(t.entries) {
		if call, ok := e.item.Body.(*protocol.ToolItem); ok && chosen(e) && (call.Status == protocol.ToolPending || call.Status == protocol.ToolInProgress) {
			call.Status = protocol.ToolCancelled
			f.changes = append(f.changes, Change{Kind: ItemChanged, Turn: t.turn, entry: e})
		}
	}
}
