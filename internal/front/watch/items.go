package watch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/formtext"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

// How much of a call the transcript shows.
const (
	maxDiffLines   = 40
	maxOutputLines = 5
	maxPartBytes   = 400 // of its title, its input, or one of those lines
)

// itemLine words an item that is drawn whole. It reports false for one of a kind that this version doesn't know.
func itemLine(item protocol.Item) (l line, known bool) {
	switch b := item.Body.(type) {
	case *protocol.UserItem:
		if b.Steering {
			return remark("» ", cyan, "steered: "+messageText(b.Content, b.From)), true
		}
		return remark("› ", bold, messageText(b.Content, b.From)), true
	case *protocol.NoticeItem:
		if b.Undo != nil && b.Severity == "info" {
			return remark("↶ ", cyan, b.Text), true
		}
		return remark("! ", cmp.Or(map[string]style{"info": faint, "error": red}[b.Severity], yellow), b.Text), true
	case *protocol.ToolItem:
		l = callLine(b, item.Cut)
	case *protocol.PlanItem:
		l = planLine(b)
	case *protocol.QuestionItem:
		l = line{mark: "? ", style: cyan, text: clip(oneLine(b.Message), maxPartBytes) + " · " + clip(oneLine(formtext.Answer(b)), maxLineBytes)}
		if b.URL != "" {
			l = l.over(line{mark: "  ", style: faint, text: clip(b.URL, maxLineBytes)})
		}
	default:
		return l, false
	}
	l.item = item.Seq
	return l, true
}

func callLine(item *protocol.ToolItem, cut bool) line {
	call := toolcall.OfItem(item)
	l := line{mark: "• ", style: blue, text: clip(oneLine(call.Title), maxPartBytes) + " · " + clip(call.State()+chosenOption(item), maxPartBytes)}
	switch {
	case item.Permission != nil && item.Permission.Outcome == "":
		l.style = yellow
		return l // the request has a place of its own, with all the rest
	case item.Approval == protocol.ApprovalDenied || item.Status == protocol.ToolFailed || item.ExitCode != nil && *item.ExitCode != 0:
		l.mark, l.style = "✗ ", red
	case item.Status == protocol.ToolCancelled:
		l.mark, l.style = "■ ", yellow
	case item.Status == protocol.ToolCompleted:
		l.mark = "✓ "
	}
	below := diffLines(call.Diff())
	if input := call.Input(); input != "" && below == nil {
		below = append(below, line{mark: "  ", style: faint, text: clip(oneLine(input), maxPartBytes)})
	}
	output := endLines(conversation.ToolOutput(item), "  │ ")
	if cut && output == nil && len(conversation.Diffs(item)) == 0 && item.ToolKind == "edit" {
		output = []line{{mark: "  ", style: faint, text: "… too long to show; 'runtime-host logs' has it"}}
	}
	return l.over(append(below, output...)...)
}

// chosenOption names the answer to a request where "allowed" or "denied" doesn't tell which it was.
func chosenOption(item *protocol.ToolItem) string {
	if item.Permission == nil {
		return ""
	}
	request := protocol.Interaction{Options: item.Permission.Options}
	option, answered := request.OptionByID(item.Permission.OptionID)
	once := option.Kind == protocol.OptionAllowOnce || option.Kind == protocol.OptionRejectOnce
	if !answered || once && len(request.OptionsOfKind(option.Kind)) == 1 {
		return ""
	}
	return " (" + cmp.Or(option.Name, option.Kind) + ")"
}

func diffLines(diff string) (lines []line) {
	if diff == "" {
		return nil
	}
	parts := strings.SplitN(diff, "\n", maxDiffLines+1)
	for i, text := range parts {
		if i == maxDiffLines {
			more := termtext.Count(strings.Count(text, "\n")+1, "more line")
			return append(lines, line{mark: "  ", style: faint, text: "… " + more + " in 'runtime-host logs'"})
		}
		lines = append(lines, line{mark: "  ", style: diffStyle(parts, i), text: clip(text, maxPartBytes)})
	}
	return lines
}

// diffStyle colours a line of a unified diff. A file's two names come as a pair, which tells them from a removed "-- comment".
func diffStyle(diff []string, at int) style {
	names := func(at int) bool {
		return at >= 0 && at+1 < len(diff) && strings.HasPrefix(diff[at], "--- ") && strings.HasPrefix(diff[at+1], "+++ ")
	}
	if names(at) || names(at-1) {
		return faint
	}
	return map[string]style{"+": green, "-": red, "@": cyan}[utf8cut.Head(diff[at], 1)]
}

// endLines is the last lines of what a program printed.
func endLines(output, mark string) (lines []line) {
	if output = strings.TrimRight(output, "\r\n"); output == "" {
		return nil
	}
	parts := strings.Split(utf8cut.Tail(output, maxLineBytes), "\n")
	for _, text := range parts[max(len(parts)-maxOutputLines, 0):] {
		if text = lastDrawn(text); len(text) > maxPartBytes {
			text = "…" + utf8cut.Tail(text, maxPartBytes)
		}
		lines = append(lines, line{mark: mark, style: faint, text: strings.Clone(text), printed: true})
	}
	return lines
}

func planLine(plan *protocol.PlanItem) line {
	var steps []struct{ Content, Status string }
	_ = json.Unmarshal(plan.Entries, &steps) // whatever part fits is enough
	var text strings.Builder
	for _, step := range steps {
		fmt.Fprintln(&text, cmp.Or(map[string]string{"completed": "[x]", "in_progress": "[>]"}[step.Status], "[ ]"), oneLine(step.Content))
	}
	return remark("≡ ", faint, cmp.Or(text.String(), "no plan"))
}

// blockText stands for what an agent says that isn't text.
func blockText(block json.RawMessage) string {
	var about struct{ Type, Name, URI string }
	_ = json.Unmarshal(block, &about) // a field of another type stays empty
	return "[" + utf8cut.Clip(strings.TrimSpace(about.Type+" "+cmp.Or(about.Name, about.URI)), maxPartBytes) + "]"
}

func endLine(turn protocol.Turn) line {
	mark, s, text := "✓ ", green, string(turn.Status)
	switch turn.Status {
	case protocol.StatusFailed:
		mark, s = "✗ ", red
	case protocol.StatusCancelled:
		mark, s = "■ ", yellow
	case protocol.StatusCompleted:
		if turntext.StoppedEarly(turn) {
			mark, s, text = "■ ", yellow, "stopped early"
		}
	}
	if reason := endReason(turn); reason != "" {
		text += " (" + reason + ")"
	}
	// A crash's turn ends when the next host starts, which says nothing of how long it ran.
	if took := turn.EndedAt.Sub(turn.StartedAt); !turn.StartedAt.IsZero() && took >= time.Second && turn.FailureClass != protocol.FailureHostRestarted {
		text += " after " + duration(took)
	}
	if turn.Usage != nil {
		text += ", " + tokens(turn.Usage.TotalTokens) + " tokens"
	}
	if turn.Changes != nil {
		text += ", " + turntext.Changed(turn.Changes)
	}
	if turn.Message != "" {
		text += ": " + turn.Message
	}
	return remark(mark, s, text)
}

func endReason(turn protocol.Turn) string {
	switch {
	case turn.FailureClass == protocol.FailureExitCode && turn.ExitCode != nil:
		return fmt.Sprint("exit ", *turn.ExitCode)
	case turn.FailureClass == protocol.FailureSignal:
		return turn.Signal
	case turntext.StoppedEarly(turn):
		return turntext.EarlyStop(turn.StopReason)
	}
	return strings.ReplaceAll(cmp.Or(string(turn.AbortSource), string(turn.FailureClass)), "_", " ")
}

func messageText(content protocol.Content, from *protocol.Sender) string {
	if from != nil {
		return "mail from " + cmp.Or(from.Name, turntext.ShortID(from.SessionID))
	}
	var text strings.Builder
	if n := len(content.Quotes); n > 0 {
		text.WriteString("[" + termtext.Count(n, "quote") + "] ")
	}
	for _, file := range content.Attachments {
		name := file.Name
		if file.Ref.Kind != protocol.RefBlob { // whose path is only an id
			name = cmp.Or(name, file.Ref.RelativePath)
		}
		text.WriteString("[" + cmp.Or(name, file.Kind) + "] ")
	}
	return text.String() + cmp.Or(content.DisplayText, content.Text)
}
