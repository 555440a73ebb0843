package watch

import (
	"context"
	"slices"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// inheritedTurns is how many of them are shown.
const inheritedTurns = 20

// startOf makes a transcript for a tail that is a whole ledger, with the last turns that its session began with.
func (f *follower) startOf(ctx context.Context, tail []protocol.Event) *transcript {
	t := newTranscript()
	created, ok := tail[0].Body.(*protocol.SessionCreated)
	if !ok || created.Inherited == nil {
		return t
	}
	in := protocol.ConversationReadInput{SessionID: f.sessionID, Limit: inheritedTurns}
	for _, event := range slices.Backward(tail) {
		if admitted, ok := event.Body.(*protocol.TurnAdmitted); ok {
			in.BeforeTurnID = admitted.TurnID
		}
	}
	page, err := client.Do(ctx, f.client, protocol.OpConversationRead, in)
	if err != nil {
		t.add(remark("! ", yellow, "the inherited turns can't be read: "+explain(err)))
	} else if page.More {
		t.add(remark("… ", faint, "'runtime-host ledger transcript' has what came before"))
	}
	for _, turn := range page.Turns {
		if turn.Inherited { // its first own turn may have begun meanwhile
			t.addInherited(turn)
		}
	}
	origin := "imported here"
	if from := created.Session.ForkedFrom; from != nil {
		origin = "forked here from the session " + turntext.ShortID(from.SessionID)
	}
	t.add(remark("↑ ", cyan, origin))
	return t
}

func (t *transcript) addInherited(turn protocol.ConversationTurn) {
	t.add(remark("↑ ", cyan, "inherited turn "+turntext.ShortID(turn.Turn.TurnID)))
	for _, item := range turn.Items {
		switch b := item.Body.(type) {
		case *protocol.OutputItem:
			t.write(line{item: item.Seq, printed: true}, b.Text)
		case *protocol.MessageItem:
			t.speak(line{item: item.Seq}, b.Speech, b.Text)
		case *protocol.ThoughtItem:
			t.speak(line{item: item.Seq, style: faint}, b.Speech, b.Text)
		default:
			t.addWhole(item)
		}
	}
	t.add(endLine(turn.Turn))
	t.add(line{})
}
