package turnview

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

// How many lines are shown in passing, and before a decision.
const (
	diffLines    = 40
	requestLines = 200
)

// shownCall is what has been printed of a call, so that an update prints only what is new.
type shownCall struct {
	title, state   string
	opened, closed string // the ids of its latest requests for permission
	diff           [sha256.Size]byte
}

func (v *View) shownOf(toolCallID string) *shownCall {
	if v.calls[toolCallID] == nil {
		v.calls[toolCallID] = &shownCall{}
	}
	return v.calls[toolCallID]
}

// noteDiff reports whether the diff is new.
func (s *shownCall) noteDiff(diff string) bool {
	before := s.diff
	s.diff = sha256.Sum256([]byte(diff))
	return s.diff != before
}

// call shows a call's title, its approval, its diff, and its end unless that is plain success.
func (v *View) call(item *protocol.ToolItem, cut bool) {
	if _ = v.EndAnswer(); v.Quiet { // the next output meets the same error
		return
	}
	call, shown, asked := toolcall.OfItem(item), v.shownOf(item.ToolCallID), item.Permission
	title := termtext.Excerpt(call.Title, titleWidth)
	if title != shown.title {
		shown.title = title
		v.remark("tool", title)
	}
	switch {
	case asked == nil:
	case asked.Outcome == "" && asked.InteractionID != shown.opened && v.Full:
		shown.opened = asked.InteractionID
		shown.noteDiff(call.Diff())
		v.remark("question "+turntext.ShortID(asked.InteractionID), title)
		v.quote(call.Details(), everyLine)
	case asked.Outcome != "" && asked.InteractionID != shown.closed:
		shown.closed = asked.InteractionID
		v.diff(call, shown)
		v.remark("permission", title+": "+approval(item))
	}
	if isOpen(item) {
		return
	}
	if v.diff(call, shown); cut && item.ToolKind == "edit" && item.Content == nil && shown.state == "" {
		v.Line("  The change is too large to show here; 'logs --json' has it.")
	}
	wentWell := item.Status == protocol.ToolCompleted && *cmp.Or(item.ExitCode, new(0)) == 0
	state := call.State()
	if state != shown.state && !wentWell && item.Approval != protocol.ApprovalDenied {
		v.remark("tool "+termtext.Excerpt(state, titleWidth), title)
	}
	shown.state = state
}

func isOpen(item *protocol.ToolItem) bool {
	return item.Status == protocol.ToolPending || item.Status == protocol.ToolInProgress
}

// approval is how a request for permission ended, as in "allowed (Always)".
func approval(item *protocol.ToolItem) string {
	outcome := cmp.Or(string(item.Approval), string(item.Permission.Outcome))
	if option, chosen := (protocol.Interaction{Options: item.Permission.Options}).OptionByID(item.Permission.OptionID); chosen {
		return fmt.Sprintf("%s (%s)", outcome, termtext.Excerpt(option.Name, titleWidth))
	}
	return outcome
}

func (v *View) diff(call toolcall.Call, shown *shownCall) {
	switch diff := call.Diff(); {
	case diff == "" || !shown.noteDiff(diff):
	case v.Full:
		v.quote(diff, everyLine)
	case !v.quote(diff, diffLines):
		v.Line("  That is not all of it; 'logs' has the rest.")
	}
}

// diffsOfOpenCalls shows the changes of the calls that an agent never ended.
func (v *View) diffsOfOpenCalls(turnID string) {
	turn, _ := v.fold.Turn(turnID)
	for _, item := range turn.Items {
		if call, ok := item.Body.(*protocol.ToolItem); ok && isOpen(call) && !v.Quiet {
			v.diff(toolcall.OfItem(call), v.shownOf(call.ToolCallID))
		}
	}
}

// Request shows what an agent asks, even if the view is quiet. It reports whether it showed all.
func (v *View) Request(request protocol.Interaction) (whole bool) {
	_ = v.EndAnswer() // the next output meets the same error
	if request.Kind == protocol.InteractionQuestion {
		v.Line("The agent asks:")
		whole = v.quote(request.Message, requestLines)
		if request.URL != "" {
			v.Line("Open this in a browser: " + request.URL)
		}
		return whole
	}
	item := conversation.ToolOf(request)
	call := toolcall.OfItem(item)
	v.shownOf(item.ToolCallID).noteDiff(call.Diff())
	title := termtext.Excerpt(call.Title, lineWidth)
	v.Line("The agent asks for permission: " + title)
	return v.quote(call.Details(), requestLines) && title == termtext.Line(call.Title)
}
