package conversation

import (
	"slices"

	"github.com/runtimehost/runtime-host/protocol"
)

// ask adds a question as an item, and a request for permission to its call's item.
func (f *Fold) ask(t *turn, interaction protocol.Interaction) {
	asked := protocol.Asked{InteractionID: interaction.InteractionID, Options: interaction.Options}
	if interaction.Kind == protocol.InteractionQuestion {
		t.open[asked.InteractionID] = f.add(t, &protocol.QuestionItem{Asked: asked, Message: interaction.Message, Schema: interaction.Schema, URL: interaction.URL}, "")
		return
	}
	update := callOf(interaction.ToolCall)
	e, kind := t.calls[update.ToolCallID], ItemChanged
	if e == nil || update.ToolCallID == "" || e.hasEnded() {
		e, kind = f.addCall(t, update.ToolCallID), ItemAdded
	}
	output, _ := e.mergeCall(update)
	// A call that asks again shows its latest request.
	call := e.item.Body.(*protocol.ToolItem)
	if call.Permission != nil {
		delete(t.open, call.Permission.InteractionID)
	}
	call.Permission, call.Approval = &asked, ""
	t.open[asked.InteractionID] = e
	f.note(kind, t, e, output)
}

func (f *Fold) close(closed *protocol.InteractionClosed) {
	for _, t := range slices.Backward(f.turns) {
		e := t.open[closed.InteractionID]
		if e == nil {
			continue
		}
		delete(t.open, closed.InteractionID)
		asked := e.asked()
		asked.Outcome, asked.OptionID, asked.ByPolicy = closed.Outcome, closed.OptionID, closed.ByPolicy
		switch b := e.item.Body.(type) {
		case *protocol.QuestionItem:
			b.Content = closed.Content
		case *protocol.ToolItem:
			b.Approval = approvalOf(asked)
		}
		f.note(ItemChanged, t, e, "")
		return
	}
}

func approvalOf(asked *protocol.Asked) protocol.Approval {
	chosen, answered := protocol.Interaction{Options: asked.Options}.OptionByID(asked.OptionID)
	switch {
	case answered && chosen.Allows():
		return protocol.ApprovalAllowed
	case answered || asked.ByPolicy: // the policy deny cancels a request that it can't refuse
		return protocol.ApprovalDenied
	}
	return ""
}
