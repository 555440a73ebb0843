package acp

import (
	"encoding/json"
	"strconv"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/protocol"
)

// replayPhase says whether updates may be history, which the ledger already has.
type replayPhase int

const (
	live replayPhase = iota
	replaying
	// replayed lasts until the first prompt, since an agent may answer session/load before its replay is over.
	replayed
)

// maxEarlyBytes bounds the updates that wait for the conversation to open.
const maxEarlyBytes = 4 << 20

// update is a session/update, with the fields of all the kinds that the host looks into.
type update struct {
	raw json.RawMessage
	// foreign marks an update of another conversation, such as a subagent's.
	foreign bool

	Kind       string          `json:"sessionUpdate"`
	Content    json.RawMessage `json:"content"`
	ToolCallID string          `json:"toolCallId"`
	Title      string          `json:"title"`
	ToolKind   string          `json:"kind"`
	Status     string          `json:"status"`
	Locations  json.RawMessage `json:"locations"`
	RawInput   json.RawMessage `json:"rawInput"`
	RawOutput  json.RawMessage `json:"rawOutput"`
	Entries    json.RawMessage `json:"entries"`

	ModeID        string         `json:"currentModeId"`
	ModelID       string         `json:"currentModelId"`
	ConfigOptions []configOption `json:"configOptions"`
}

func (a *agent) parseUpdate(m *message) *update {
	id := m.Params.SessionID
	u := &update{raw: m.Params.Update, foreign: id != a.conversation && id != "" && a.conversation != ""}
	decode(u.raw, u)
	return u
}

func (u *update) isConversation() bool {
	switch u.Kind {
	case "user_message_chunk", "agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan":
		return true
	}
	return false
}

func (a *agent) update(m *message) {
	u := a.parseUpdate(m)
	switch {
	case u.raw == nil:
	case a.replay == replaying && u.Kind != "available_commands_update":
	case a.replay == replayed && u.isConversation():
	case a.ready:
		a.record(u)
	case a.earlyBytes+len(u.raw) <= maxEarlyBytes:
		a.early, a.earlyBytes = append(a.early, u), a.earlyBytes+len(u.raw)
	}
	if !u.foreign {
		a.follow(u)
	}
}

// follow keeps up with an agent that changes its own mode or model.
func (a *agent) follow(u *update) {
	switch {
	case u.Kind == "current_mode_update" && u.ModeID != "":
		a.settings.mode.current = u.ModeID
	case u.Kind == "current_model_update" && u.ModelID != "":
		a.settings.model.current = u.ModelID
	case u.Kind == "config_option_update":
		a.settings.take(offered{ConfigOptions: u.ConfigOptions})
	default:
		return
	}
	a.tellChange()
}

func (a *agent) record(u *update) {
	t := a.turn
	// What an agent says before the prompt, as on a change of mode, is no part of the answer.
	if stream, text := u.text(); text != nil && t != nil && t.prompted {
		t.say(stream, text)
		return
	}
	full := u.raw
	slim, whole := fit(full, backend.MaxRecordBytes)
	if !whole {
		u = &update{raw: slim, foreign: u.foreign}
		decode(slim, u)
	}
	if t != nil {
		t.report.Record(u.event(t.job.TurnID))
	} else {
		a.report.Update(&protocol.AgentUpdate{Update: u.raw})
	}
	if !whole {
		a.spill(full)
	}
}

// text returns the JSON string of a chunk that is text, else nil.
func (u *update) text() (stream string, text json.RawMessage) {
	switch u.Kind {
	case "agent_message_chunk":
		stream = protocol.StreamMessage
	case "agent_thought_chunk":
		stream = protocol.StreamThought
	default:
		return "", nil
	}
	var block struct {
		Type string          `json:"type"`
		Text json.RawMessage `json:"text"`
	}
	decode(u.Content, &block)
	if u.foreign || block.Type != "text" || len(block.Text) == 0 || block.Text[0] != '"' {
		return "", nil
	}
	return stream, block.Text
}

func (u *update) event(turnID string) protocol.EventBody {
	switch {
	case u.foreign:
	case (u.Kind == "tool_call" || u.Kind == "tool_call_update") && u.ToolCallID != "":
		return &protocol.ToolCall{
			TurnID: turnID, ToolCallID: u.ToolCallID, Title: u.Title, Kind: u.ToolKind, Status: u.Status,
			Content: unlessNull(u.Content), Locations: unlessNull(u.Locations), RawInput: unlessNull(u.RawInput), RawOutput: unlessNull(u.RawOutput),
		}
	case u.Kind == "plan" && unlessNull(u.Entries) != nil:
		return &protocol.Plan{TurnID: turnID, Entries: u.Entries}
	}
	return &protocol.AgentUpdate{TurnID: turnID, Update: u.raw}
}

func unlessNull(raw json.RawMessage) json.RawMessage {
	if string(raw) == "null" {
		return nil
	}
	return raw
}

// say reports a JSON string as output. JavaScript cuts text between UTF-16
// units, so the first half of an emoji waits for the second.
func (t *turn) say(stream string, quoted []byte) {
	if half := t.halves[stream]; half != nil {
		delete(t.halves, stream)
		quoted = append(half, quoted[1:]...)
	}
	if cut := len(quoted) - len(`\ud83d"`); endsInFirstHalf(quoted) {
		if t.halves == nil {
			t.halves = map[string][]byte{}
		}
		t.halves[stream] = append([]byte{'"'}, quoted[cut:len(quoted)-1]...)
		quoted = append(quoted[:cut:cut], '"')
	}
	var text string
	if decode(quoted, &text); text != "" {
		t.report.Output(stream, []byte(text))
	}
}

func endsInFirstHalf(quoted []byte) bool {
	at := len(quoted) - len(`\ud83d"`)
	if at < 1 || quoted[at+1] != 'u' {
		return false
	}
	backslashes := 0
	for quoted[at-backslashes] == '\\' {
		backslashes++
	}
	unit, err := strconv.ParseUint(string(quoted[at+2:at+6]), 16, 16)
	return backslashes%2 == 1 && err == nil && 0xd800 <= unit && unit < 0xdc00
}
