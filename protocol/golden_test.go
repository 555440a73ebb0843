package protocol_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// The TypeScript client's tests read the same files; see the README there.
const goldenDir = "../testdata/golden"

var updateGolden = flag.Bool("update-golden", false, "rewrite testdata/golden from this package")

func goldenFrames() []protocol.Frame {
	const sessionID, epoch = "0b5f6c1e-7a52-4d0c-9a37-5d1f0e8c2b64", "6d0c1a9e-3f41-4b7a-8c25-e19b7f40d3a2"
	at := time.Date(2026, 1, 2, 3, 4, 5, 600_000_000, time.UTC)
	origin := protocol.Origin{OriginHostEpoch: epoch}
	event := func(seq int64, body protocol.EventBody) protocol.Frame {
		header := protocol.EventHeader{Seq: seq, At: at, HostEpoch: epoch}
		return &protocol.EventFrame{SubscriptionID: "1", SessionID: sessionID, Event: protocol.Event{EventHeader: header, Body: body}}
	}
	session := protocol.Session{
		SessionID: sessionID, Name: "build", Backend: protocol.Backend{Kind: protocol.BackendShell}, Cwd: "/srv/project",
		State: protocol.StateIdle, CreatedAt: at, OnFailure: protocol.OnFailurePause, Permissions: protocol.PermissionsAsk,
	}
	return []protocol.Frame{
		&protocol.Hello{ProtocolMin: 1, ProtocolMax: 1, ClientName: "golden"},
		&protocol.Request{RequestID: "first", Operation: "host.status"},
		&protocol.Request{RequestID: 2, Operation: "turn.message.submit", Input: protocol.SubmitInput{
			Origin: origin, SessionID: sessionID, MessageID: "m-1", Placement: protocol.NextTurn,
			Content: protocol.Content{Text: "echo é 漢 🙂", Quotes: []protocol.Quote{{Text: "earlier"}}}, Env: protocol.Env{"PATH": "/bin"},
		}},
		// An empty list is not an absent one.
		&protocol.Request{RequestID: 300, Operation: "queue.retract", Input: protocol.QueueRetractInput{Origin: origin, SessionID: sessionID, RetractID: "r-1", EntryIDs: []string{}}},
		&protocol.Request{RequestID: 70_000, Operation: "session.events", Input: protocol.SessionEventsInput{SessionID: sessionID, AfterSeq: 1<<53 - 1}},

		&protocol.Accepted{RootID: "root", HostEpoch: epoch, ConnectionID: "1", SelectedProtocol: 1, Version: "1.2.3", Features: []string{"core"}},
		&protocol.Incompatible{ProtocolMin: 2, ProtocolMax: 3},
		&protocol.Response{RequestID: "first", OK: true, Result: protocol.Snapshot{Seq: 1, Session: session}},
		&protocol.Response{RequestID: 2, Error: &protocol.Error{Code: protocol.ErrOutcomeUnknown, Message: "send it again", Recorded: new(false)}},
		&protocol.SummaryFrame{SubscriptionID: "2", SessionID: sessionID, Summary: &protocol.Summary{Session: session}},
		&protocol.SummaryFrame{SubscriptionID: "2", SessionID: sessionID},
		&protocol.MailFrame{SessionID: sessionID, Mail: protocol.Mail{MailID: "m", Mailbox: "session:" + sessionID, From: sessionID, Body: "hi", At: at}},
		&protocol.ClosedFrame{SubscriptionID: "1", Reason: protocol.ClosedHostDraining, Restarting: true},
		&protocol.ErrorFrame{Error: protocol.Error{Code: protocol.ErrInvalidFrame, Message: "the frame has no kind"}},
		event(1<<40, &protocol.Output{TurnID: "t", Stream: "stdout", Base64: "/wA="}),
		// JavaScript's decoders drop a byte order mark from a long string, and refuse __proto__.
		event(7, &protocol.Output{TurnID: "t", Stream: "stdout", Text: "\ufeff" + strings.Repeat("a,b\r\n", 50)}),
		event(8, &protocol.ToolCall{TurnID: "t", ToolCallID: "c", RawInput: json.RawMessage(`{"__proto__":{"x":[1.5,-2,null,"s"]}}`)}),
	}
}

func TestGoldenFrames(t *testing.T) {
	var lines []byte
	for _, frame := range goldenFrames() {
		from, decode := "host", protocol.DecodeHostFrame
		if slices.ContainsFunc(protocol.ClientFrames(), func(f protocol.Frame) bool { return f.FrameKind() == frame.FrameKind() }) {
			from, decode = "client", protocol.DecodeClientFrame
		}
		body, err := protocol.AppendFrame(nil, frame)
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := decode(body)
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := protocol.AppendFrame(nil, decoded); !bytes.Equal(again, body) {
			t.Errorf("a %s changes when it is decoded and encoded again", frame.FrameKind())
		}
		var text json.RawMessage
		if err := protocol.Raw(body).Decode(&text); err != nil {
			t.Fatal(err)
		}
		lines = appendLine(t, lines, map[string]any{"from": from, "frame": text, "hex": hex.EncodeToString(body)})
	}
	compareGolden(t, filepath.Join(goldenDir, "frames.jsonl"), lines)
}

func TestGoldenFolds(t *testing.T) {
	unseen := map[reflect.Type]bool{}
	for _, body := range protocol.EventBodies() {
		unseen[reflect.TypeOf(body)] = true
	}
	ledgers, _ := filepath.Glob(filepath.Join(goldenDir, "folds", "*.events.jsonl"))
	for _, path := range ledgers {
		ledger, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var snapshot protocol.Snapshot
		var lines []byte
		for line := range bytes.Lines(ledger) {
			var event protocol.Event
			if err := json.Unmarshal(line, &event); err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			delete(unseen, reflect.TypeOf(event.Body))
			snapshot.Apply(event)
			lines = appendLine(t, lines, snapshot.Clone())
		}
		compareGolden(t, strings.TrimSuffix(path, "events.jsonl")+"snapshots.jsonl", lines)
	}
	for body := range unseen {
		t.Errorf("no golden ledger has a %v; %s/README.md says how to add one", body, goldenDir)
	}
}

func appendLine(t *testing.T, lines []byte, value any) []byte {
	t.Helper()
	line, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return append(append(lines, line...), '\n')
}

func compareGolden(t *testing.T, path string, got []byte) {
	t.Helper()
	if *updateGolden {
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	// Each list ends with an empty string, so a missing line differs too.
	gotLines, wantLines := strings.Split(string(got), "\n"), strings.Split(string(want), "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s:%d differs; if that is meant, run with -update-golden\n got: %s\nwant: %s", path, i+1, gotLines[i], wantLines[i])
		}
	}
}
