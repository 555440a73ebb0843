package ledger

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/formtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

// MessageText is all that a backend was given of a message, as lines.
func MessageText(c protocol.Content) string {
	var lines []string
	for _, quote := range c.Quotes {
		lines = append(lines, "> "+strings.ReplaceAll(quote.Text, "\n", "\n> "))
	}
	if c.Text != "" {
		lines = append(lines, c.Text)
	}
	for _, attachment := range c.Attachments {
		name := attachment.Ref.RelativePath
		if attachment.Ref.Kind == protocol.RefBlob {
			name = cmp.Or(attachment.Name, name)
		}
		lines = append(lines, "[attachment] "+name)
	}
	return strings.Join(lines, "\n")
}

// Words are a [Whole] passage for people. None is yet safe for a terminal, and any but Kind may be empty.
type Words struct {
	// Kind is tool, question, plan, notice or content.
	Kind  string
	Title string
	// State is how a call or a question stands, or a notice's severity.
	State string
	// Details are a call's input and diffs, a question's address, or a plan's steps.
	Details string
	Output  string
}

// WordsOf words an item. It reports false for one that a transcript leaves out.
func WordsOf(item protocol.Item) (w Words, shown bool) {
	w.Kind = item.Body.ItemKind()
	switch b := item.Body.(type) {
	case *protocol.ToolItem:
		call := toolcall.OfItem(b)
		w.Title, w.State, w.Details, w.Output = call.Title, call.State(), call.Details(), outputBesideContent(b)
	case *protocol.QuestionItem:
		w.Title, w.State, w.Details = b.Message, formtext.Answer(b), b.URL
	case *protocol.NoticeItem:
		w.Title, w.State = b.Text, b.Severity
	case *protocol.PlanItem:
		var steps []struct{ Content, Status string }
		_ = json.Unmarshal(b.Entries, &steps) // a field of another type stays empty
		lines := make([]string, len(steps))
		for i, step := range steps {
			lines[i] = "[" + strings.ReplaceAll(step.Status, "_", " ") + "] " + step.Content
		}
		w.Details = strings.Join(lines, "\n")
	case *protocol.MessageItem:
		var block struct{ Type, MimeType, URI string }
		_ = json.Unmarshal(b.Block, &block) // likewise
		w.Kind, w.Title = "content", cmp.Or(block.URI, block.MimeType, block.Type)
	default:
		return w, false
	}
	return w, true
}

// outputBesideContent is a call's output, unless its details have that already.
func outputBesideContent(call *protocol.ToolItem) string {
	output := conversation.ToolOutput(call)
	switch {
	case output == "" && call.Content == nil && !slices.Contains([]string{"{}", `""`, "null"}, string(call.RawOutput)):
		return string(call.RawOutput)
	case strings.Contains(conversation.ToolOutput(&protocol.ToolItem{Content: call.Content}), strings.TrimSpace(output)):
		return ""
	}
	return output
}
