package ledgercmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

func describeProgress(b *protocol.ToolProgress) string {
	change := termtext.Count(len(b.Edits), "edit")
	if at := slices.IndexFunc(b.Edits, func(edit protocol.ToolEdit) bool { return edit.Text != "" }); at >= 0 {
		change = b.Edits[at].Text
	}
	return termtext.Excerpt(b.ToolCallID+": "+change, eventWidth)
}

func describeLog(b *protocol.AgentLog) string {
	text := termtext.Excerpt(b.Text, eventWidth)
	if b.DroppedBytes > 0 {
		return fmt.Sprintf("(after %s that were not kept) %s", format.Size(b.DroppedBytes), text)
	}
	return text
}

func describeStatus(b *protocol.AgentStatus) string {
	var words []string
	if b.Title != nil {
		words = append(words, "title: "+termtext.Excerpt(*b.Title, format.ExcerptWidth))
	}
	if u := b.Usage; u != nil {
		words = append(words, fmt.Sprintf("context: %d of %d tokens", u.Used, u.Size)+spentRemark(protocol.Turn{CostSoFar: u.Cost}))
	}
	if b.Commands != nil {
		words = append(words, termtext.Count(len(b.Commands), "command"))
	}
	return strings.Join(words, "; ")
}

func describeInteraction(asked protocol.Interaction) string {
	return turntext.ShortID(asked.InteractionID) + "  " + termtext.Excerpt(asked.Subject(), eventWidth)
}

// spentRemark follows a turn's state. It is empty unless an agent counted.
func spentRemark(t protocol.Turn) (remark string) {
	if t.Usage != nil {
		remark = ", " + termtext.Count(int(t.Usage.TotalTokens), "token")
	}
	if t.CostSoFar != nil {
		remark += ", " + format.Cost(t.CostSoFar) + " so far"
	}
	return remark
}
