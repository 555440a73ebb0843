package formats_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
)

const (
	files    = `"sessionId":"00000002-0000-4000-8000-000000000000"`
	later    = `"sessionId":"00000003-0000-4000-8000-000000000000"`
	survivor = `"sessionId":"00000004-0000-4000-8000-000000000000"`
	talker   = `"sessionId":"00000005-0000-4000-8000-000000000000"`
	tracked  = `"turnId":"60365a44-f729-4c1b-84e4-56c59de1cfa3"`
	batch    = `"jobId":"321e95cc-417d-44d7-beb0-f2e868c4c841"`
)

// v02 is what a host must say of testdata/roots/format-1-v0.2. No step may write in a session's directory, which is outside the root.
var v02 = []step{
	{"host.status", `{}`, `"rootId":"85beb555-0cb3-4ba2-8634-4de278bee3ee"`},
	{"turn.wait", `{` + later + `,"turnId":"67410053-fcf9-453c-aa9a-f5a3d865b7c0"}`, `"failureClass":"host_restarted"`},
	{"host.summaries", `{}`, `"queued":1,"notDue":1,"nextAt":"2999-01-01T00:00:00Z"`},
	{"session.query", `{"name":"later"}`, `"title":"Work for later"`},
	{"session.events", `{` + later + `}`, `"text":"edited\n"`},
	{"schedule.list", `{}`, `"schedules":[]`},
	{"session.events", `{` + survivor + `}`, `"type":"turn_adopted"`},
	{"session.query", `{"name":"agent"}`, `"used":10`},
	{"conversation.read", `{` + talker + `}`, `00023\n"`},
	{"conversation.read", `{` + talker + `}`, `"optionId":"yes"`},
	{"turn.undo", `{` + old + `,` + files + `,` + tracked + `,"undoId":"f0590bd0-79a7-4a60-a9eb-e2719e0eafd5"}`, `"restored":["a.txt","b.txt"],"deleted":["b.txt"]`},

	{"session.create", `{"sessionId":"00000006-0000-4000-8000-000000000000"}`, `operation_conflict`},
	{"mail.send", `{"mailId":"33d4a587-716d-4b64-b4fd-ec80df6b76da","from":"me","to":"later","body":"the id of a pruned mail"}`, `operation_conflict`},
	{"mail.check", `{"agent":"me"}`, `"count":0`},
	{"channel.read", `{"channelId":"talk"}`, `"reason":"decided"`},
	{"job.query", `{"jobId":"dropped"}`, `"cancelled":true`},
	{"job.query", `{"jobId":"pool"}`, `"workers":["00000003-0000-4000-8000-000000000000"]`},
	{"job.output", `{` + batch + `}`, `"text":"00000000`},
}

func TestARootOfRelease02OpensWhole(t *testing.T) {
	opensWhole(t, "format-1-v0.2", v02, func(t *testing.T, c *client.Client) {
		if _, err := exec.LookPath("git"); err != nil {
			t.Skip("a turn's patch needs git")
		}
		changes := hosttest.Must(c.Call(hosttest.Context(t), "turn.changes", json.RawMessage(`{`+files+`,`+tracked+`}`)))(t)
		if !strings.Contains(string(changes), `-one\n+two\n`) {
			t.Errorf("the turn's changes are %s", changes)
		}
	})
}
