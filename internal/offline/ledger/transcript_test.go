package ledger

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
)

// agentTurn is a turn that has started, to which a test adds what an agent would.
func agentTurn(t *testing.T) *scribe {
	s := newScribe(t, protocol.SessionCreateInput{})
	s.submit("go")
	s.start()
	return s
}

func (s *scribe) record(body protocol.EventBody) {
	e := protocol.Event{EventHeader: protocol.EventHeader{Seq: s.State.Seq + 1, At: s.Now, HostEpoch: s.Epoch}, Body: body}
	s.State.Apply(e)
	s.Events = append(s.Events, e)
}

func (s *scribe) delta(callID, text string) {
	meta, _ := json.Marshal(map[string]any{"terminal_output_delta": map[string]string{"data": text}})
	s.record(&protocol.ToolCall{ToolCallID: callID, Meta: meta})
}

func textContent(text string) json.RawMessage {
	content, _ := json.Marshal([]any{map[string]any{"type": "content", "content": map[string]string{"type": "text", "text": text}}})
	return content
}

func TestSearchFindsEachLineOfACallOnce(t *testing.T) {
	s := agentTurn(t)
	s.record(&protocol.ToolCall{ToolCallID: "deltas", Title: "needle title", RawInput: json.RawMessage(`{"command":"make needle"}`)})
	for _, piece := range []string{"nee", "dle twice\nneedle twice\nneedle la", "st"} {
		s.delta("deltas", piece)
	}
	s.record(&protocol.ToolCall{ToolCallID: "deltas", Status: "completed", Content: textContent("```\nneedle twice\nneedle twice\nneedle last\n```")})

	s.record(&protocol.ToolCall{ToolCallID: "window", Content: textContent("a ")})
	const path = "/content/0/content/text"
	s.record(&protocol.ToolProgress{TurnID: s.State.Turn.TurnID, ToolCallID: "window", Edits: []protocol.ToolEdit{{Path: path, Text: "needle kept\nneedle scrolled off\n"}}})
	s.record(&protocol.ToolCall{ToolCallID: "window", Status: "completed", Content: textContent("a needle kept\n")})
	s.finish()

	want := []string{"needle title", "$ make needle", "needle twice", "needle twice", "needle last", "needle scrolled off", "a needle kept"}
	if got := matches(t, s.write(oneSegment), "needle", PatternOptions{}); !slices.Equal(got, want) {
		t.Errorf("found %q", got)
	}
}

func TestCallsThatOutlastTheBacklogAreSearchedWholeAndOnce(t *testing.T) {
	s := agentTurn(t)
	s.record(&protocol.ToolCall{ToolCallID: "idle", Title: "needle idle"})
	s.say("message", "between\n")
	want := []string{"needle idle"}
	for i := range backlogBytes>>20 + 2 {
		want = append(want, fmt.Sprint("needle ", i))
		s.delta("flood", want[i+1]+"\n"+strings.Repeat(strings.Repeat(".", 1023)+"\n", 1024))
	}
	s.record(&protocol.ToolCall{ToolCallID: "idle", Status: "completed"})
	s.finish()
	log := s.write(oneSegment)

	got := matches(t, log, "needle", PatternOptions{})
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("found %q", got)
	}
	var read, saidAt int64
	log.root.OnRead = func(bytes int64) { read += bytes }
	_, err := log.Transcript(func(p Passage) error {
		if p.Kind == Said {
			saidAt = read
		}
		return nil
	})
	if check(t, err); saidAt == 0 || saidAt > backlogBytes+1<<20+1<<16 {
		t.Errorf("what followed an open call was held for %d bytes of %d", saidAt, read)
	}
}

func TestLateWordsStayWithTheirTurnOnceTheNextIsAdmitted(t *testing.T) {
	s := agentTurn(t)
	s.submit("next")
	s.finish()
	s.record(&protocol.AgentUpdate{Update: json.RawMessage(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"late"}}`)})
	var got []string
	_, err := s.write(oneSegment).Transcript(func(p Passage) error {
		got = append(got, p.Content.Text+p.Text+string(p.Turn.Status))
		return nil
	})
	if check(t, err); !slices.Equal(got, []string{"go", "completed", "late", "next"}) {
		t.Errorf("the passages are %q", got)
	}
}
