package conversation_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

var updateGolden = flag.Bool("update-golden", false, "rewrite testdata/golden from this package")

// eachGoldenLedger gives the files that the TypeScript client's tests read too; see the README there.
func eachGoldenLedger(t *testing.T, test func(t *testing.T, prefix, sessionID string, events []protocol.Event)) {
	paths, _ := filepath.Glob("../../testdata/golden/folds/*.events.jsonl")
	if len(paths) == 0 {
		t.Fatal("there are no golden ledgers")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			ledger, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var events []protocol.Event
			for line := range bytes.Lines(ledger) {
				events = append(events, protocol.Event{})
				if err := json.Unmarshal(line, &events[len(events)-1]); err != nil {
					t.Fatal(err)
				}
			}
			test(t, strings.TrimSuffix(path, "events.jsonl"), events[0].Body.(*protocol.SessionCreated).Session.SessionID, events)
		})
	}
}

// goldenChange is a change as the TypeScript fold gives it, and what the helpers read in a call.
type goldenChange struct {
	Kind       string              `json:"kind"`
	TurnID     string              `json:"turnId"`
	Status     protocol.TurnStatus `json:"status"`
	Text       string              `json:"text,omitzero"`
	Item       *protocol.Item      `json:"item,omitzero"`
	ToolOutput string              `json:"toolOutput,omitzero"`
	Diffs      []goldenDiff        `json:"diffs,omitzero"`
}

type goldenDiff struct {
	Path    string  `json:"path"`
	OldText *string `json:"oldText,omitzero"`
	NewText string  `json:"newText"`
}

func goldenChangeOf(c conversation.Change) goldenChange {
	kinds := map[conversation.ChangeKind]string{
		conversation.TurnChanged: "turn_changed", conversation.ItemAdded: "item_added", conversation.ItemGrew: "item_grew", conversation.ItemChanged: "item_changed",
	}
	change := goldenChange{Kind: kinds[c.Kind], TurnID: c.Turn.TurnID, Status: c.Turn.Status, Text: c.Text}
	if c.Kind != conversation.TurnChanged {
		change.Item = new(c.Item())
	}
	if call, ok := c.Item().Body.(*protocol.ToolItem); ok {
		change.ToolOutput = conversation.ToolOutput(call)
		for _, diff := range conversation.Diffs(call) {
			change.Diffs = append(change.Diffs, goldenDiff(diff))
		}
	}
	return change
}

func TestGoldenConversations(t *testing.T) {
	eachGoldenLedger(t, func(t *testing.T, prefix, sessionID string, events []protocol.Event) {
		fold := conversation.New(sessionID, conversation.Limits{})
		var steps [][]goldenChange
		for _, event := range events {
			changes := []goldenChange{}
			for _, change := range fold.Apply(event) {
				changes = append(changes, goldenChangeOf(change))
			}
			steps = append(steps, changes)
		}
		compareGolden(t, prefix+"changes.jsonl", steps)
		compareGolden(t, prefix+"turns.jsonl", fold.Turns())
	})
}

func TestGoldenPageAndTheRestEqualTheWhole(t *testing.T) {
	eachGoldenLedger(t, func(t *testing.T, prefix, sessionID string, events []protocol.Event) {
		host := conversation.New(sessionID, conversation.Limits{})
		for _, event := range events {
			host.Apply(event)
			var page protocol.ConversationReadResult
			if err := json.Unmarshal([]byte(goldenLine(t, protocol.ConversationReadResult{Turns: host.Turns(), Seq: host.Seq()})), &page); err != nil {
				t.Fatal(err)
			}
			fold := conversation.New(sessionID, conversation.Limits{})
			fold.Load(page)
			for _, later := range events {
				fold.Apply(later)
			}
			if compareGolden(t, prefix+"turns.jsonl", fold.Turns()); t.Failed() {
				t.Fatalf("that is from the page at event %d", page.Seq)
			}
		}
	})
}

// goldenLine sorts the keys, since their order in an agent's JSON means nothing.
func goldenLine(t *testing.T, value any) string {
	t.Helper()
	var tree any
	line, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(line, &tree)
	}
	if err != nil {
		t.Fatal(err)
	}
	line, _ = json.Marshal(tree)
	return string(line) + "\n"
}

func compareGolden[T any](t *testing.T, path string, values []T) {
	t.Helper()
	var got []string
	for _, value := range values {
		got = append(got, goldenLine(t, value))
	}
	if *updateGolden && strings.HasPrefix(t.Name(), "TestGoldenConversations") {
		if err := os.WriteFile(path, []byte(strings.Join(got, "")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	// Each list ends with an empty string, so a missing line differs too.
	got, want := append(got, ""), strings.SplitAfter(string(file), "\n")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("%s:%d differs; if that is meant, run with -update-golden\n got: %swant: %s", path, i+1, got[i], want[i])
			return
		}
	}
}
