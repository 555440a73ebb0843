// Package formats_test opens a root of each released format.
package formats_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
)

const (
	samples = "../../testdata/roots"

	build = `"sessionId":"00000001-0000-4000-8000-000000000000"`
	agent = `"sessionId":"00000002-0000-4000-8000-000000000000"`
	old   = `"originHostEpoch":"an-earlier-one"`
)

type step struct{ operation, input, want string }

// format1 is what a host must say of testdata/roots/format-1, in this order.
var format1 = []step{
	{"host.status", `{}`, `"rootId":"e32a0f6d-86a4-4665-9de2-91ff3126c792"`},
	{"session.query", `{"name":"person"}`, `"kind":"external"`},
	{"session.query", `{"name":"agent"}`, `"state":"parked"`},
	{"session.query", `{"name":"agent"}`, `"mailId":"mail"`},
	{"session.events", `{` + agent + `}`, `"outcome":"answered","optionId":"yes"`},
	{"session.create", `{"sessionId":"00000004-0000-4000-8000-000000000000"}`, `operation_conflict`},
	{"session.events", `{` + build + `}`, `"text":"heard left\n"`},
	{"turn.wait", `{` + build + `,"turnId":"cut-short"}`, `"failureClass":"host_restarted"`},
	{"message.query", `{` + build + `,"messageId":"steer"}`, `"state":"steered","turnId":"first"`},

	// Retries are still recognised, so fingerprints have kept their meaning.
	{"session.create", `{` + old + `,"sessionId":"00000003-0000-4000-8000-000000000000","name":"person","cwd":"/","backend":{"kind":"external"}}`, `"name":"person"`},
	{"queue.retract", `{` + old + `,` + build + `,"retractId":"retract"}`, `"text":"echo never"`},
	{"turn.message.submit", `{` + old + `,` + build + `,"messageId":"waits","placement":"next_turn","content":{"text":"echo $WHO"}}`, `"queueRevision":5`},
	{"mail.send", `{` + old + `,"mailId":"mail","from":"person","to":"agent","body":"hello"}`, `"mailId":"mail"`},

	{"mail.check", `{"agent":"agent"}`, `"count":1`},
	{"channel.read", `{"channelId":"talk"}`, `"text":"ready"`},
	{"task.report", `{"dispatchId":"dispatch","outcome":"completed"}`, `"status":"completed"`},
	{"job.query", `{"jobId":"job"}`, `"status":"completed"`},
	{"queue.resume", `{` + build + `,"resumeId":"go-on"}`, `"queueRevision":7`},
}

func TestARootOfFormat1OpensWhole(t *testing.T) {
	opensWhole(t, "format-1", format1, func(t *testing.T, c *client.Client) {
		hosttest.Eventually(t, "the waiting message to run with its own environment", func() bool {
			events, _ := c.Call(hosttest.Context(t), "session.events", json.RawMessage(`{`+build+`}`))
			return strings.Contains(string(events), `"text":"message\n"`)
		})
	})
}

// opensWhole takes a copy of a sample through some steps and a further check, with and without its caches.
func opensWhole(t *testing.T, sample string, steps []step, further func(*testing.T, *client.Client)) {
	for _, name := range []string{"with its caches", "without"} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.New(t)
			if err := os.CopyFS(h.Root, os.DirFS(filepath.Join(samples, sample))); err != nil {
				t.Fatal(err)
			}
			caches, _ := filepath.Glob(filepath.Join(h.Root, "sessions/*/cache"))
			for _, cache := range append(caches, filepath.Join(h.Root, "cache"), filepath.Join(h.Root, "hub/cache")) {
				if name == "without" {
					_ = os.RemoveAll(cache)
				}
			}
			h.Start()
			c := h.Client()
			for _, step := range steps {
				result, err := c.Call(hosttest.Context(t), step.operation, json.RawMessage(step.input))
				if err != nil {
					result = []byte(err.Error())
				}
				if !strings.Contains(string(result), step.want) {
					t.Errorf("%s %s: got %.2000s, want %s", step.operation, step.input, result, step.want)
				}
			}
			further(t, c)
			h.Stop()
			if said, err := h.Command("ledger", "verify").CombinedOutput(); err != nil {
				t.Errorf("ledger verify: %v\n%s", err, said)
			}
		})
	}
}
