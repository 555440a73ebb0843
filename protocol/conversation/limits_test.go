package conversation_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

// feeder numbers the events of one turn.
type feeder struct{ *conversation.Fold }

func (f feeder) feed(body protocol.EventBody) []conversation.Change {
	return f.Apply(protocol.Event{EventHeader: protocol.EventHeader{Seq: f.Seq() + 1}, Body: body})
}

func begin(limits conversation.Limits) feeder {
	f := feeder{conversation.New("s", limits)}
	f.feed(&protocol.TurnAdmitted{TurnID: "t", SourceMessages: []protocol.SourceMessage{{MessageID: "m"}}})
	return f
}

func TestALimitedFoldPassesAllTextOnAndKeepsItsEnd(t *testing.T) {
	f := begin(conversation.Limits{ItemBytes: 100, TurnBytes: 4000})
	var sent, streamed strings.Builder
	for n := range 5000 {
		text := fmt.Sprintf("é%d ", n)
		sent.WriteString(text)
		for _, change := range f.feed(&protocol.Output{Stream: []string{"stdout", "stderr"}[n/50%2], Text: text}) {
			streamed.WriteString(change.Text)
		}
	}
	turn := f.Turns()[0]
	last := turn.Items[len(turn.Items)-1]
	kept := last.Body.(*protocol.OutputItem).Text
	switch {
	case streamed.String() != sent.String():
		t.Error("the changes lack some of the text")
	case f.Bytes("t") > 4000 || len(turn.Items)+turn.OmittedItems != 101 || turn.Items[0].Body.ItemKind() != "user":
		t.Errorf("%d bytes are kept in %d items, and %d were omitted", f.Bytes("t"), len(turn.Items), turn.OmittedItems)
	case !last.Cut || len(kept) < 97 || len(kept) > 100 || !strings.HasSuffix(sent.String(), kept):
		t.Errorf("the last item is %+v, with %q", last.ItemHeader, kept)
	}
}

func TestACallThatOutgrowsTheLimitGoesOnShowingItsEnd(t *testing.T) {
	f := begin(conversation.Limits{ItemBytes: 200})
	f.feed(&protocol.ToolCall{ToolCallID: "c", Content: json.RawMessage(`[{"content":{"text":""}}]`), RawInput: json.RawMessage(`{"command":"make"}`)})
	var all strings.Builder
	for n := range 500 {
		line := fmt.Sprintf("line %d\n", n)
		all.WriteString(line)
		f.feed(&protocol.ToolProgress{TurnID: "t", ToolCallID: "c", Edits: []protocol.ToolEdit{{Path: "/content/0/content/text", Text: line}}})
	}
	item := f.Turns()[0].Items[1]
	call := item.Body.(*protocol.ToolItem)
	if want := all.String()[all.Len()-200:]; !item.Cut || conversation.ToolOutput(call) != want || call.RawInput == nil {
		t.Errorf("got %+v", call)
	}
}

func TestWordsThatComeDuringTheStopHooksOrBeforeTheNextPromptAreTheLastTurns(t *testing.T) {
	f := begin(conversation.Limits{})
	late := func(text string) {
		f.feed(&protocol.AgentUpdate{Update: fmt.Appendf(nil, `{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}`, text)})
	}
	f.feed(&protocol.Output{Stream: "message", Text: "answer"})
	before := f.Turns()
	f.feed(&protocol.TurnFinalizing{Turn: protocol.Turn{TurnID: "t", Status: protocol.StatusCompleted}})
	late("one ")
	f.feed(&protocol.TurnEnded{Turn: protocol.Turn{TurnID: "t", Status: protocol.StatusCompleted}})
	f.feed(&protocol.TurnAdmitted{TurnID: "next"})
	late("two")
	turns := f.Turns()
	if last := turns[0].Items[2]; !last.Late || last.Body.(*protocol.MessageItem).Text != "one two" || len(turns[1].Items) != 0 || len(before[0].Items) != 2 {
		t.Errorf("got %+v", turns)
	}
}

func TestAHugeTitleIsCut(t *testing.T) {
	f := begin(conversation.Limits{ItemBytes: 1 << 20})
	huge := strings.Repeat("x", 3<<20)
	f.feed(&protocol.ToolCall{ToolCallID: "c", Title: huge, Name: huge, Kind: huge, Status: huge})
	if !f.Turns()[0].Items[1].Cut || f.Bytes("t") > 2<<20 {
		t.Errorf("%d bytes are kept", f.Bytes("t"))
	}
}

func TestAnEarlierPageThatWasReadLaterGetsNoEventTwice(t *testing.T) {
	host := begin(conversation.Limits{})
	host.feed(&protocol.TurnEnded{Turn: protocol.Turn{TurnID: "t", Status: protocol.StatusCompleted}})
	host.feed(&protocol.TurnAdmitted{TurnID: "next"})
	app := feeder{conversation.New("s", conversation.Limits{})}
	app.Load(protocol.ConversationReadResult{Turns: host.Turns()[1:], Seq: host.Seq()})
	late := &protocol.AgentUpdate{Update: []byte(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"late"}}`)}
	host.feed(late)
	app.Load(protocol.ConversationReadResult{Turns: host.Turns()[:1], Seq: host.Seq()})
	app.feed(late)
	if text := app.Turns()[0].Items[1].Body.(*protocol.MessageItem).Text; text != "late" {
		t.Errorf("got %q", text)
	}
}
