package toolcall

import (
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
)

func TestReadings(t *testing.T) {
	for _, test := range []struct{ json, title, input, details string }{
		{``, "a tool call", "", ""},
		{`{"title":7,"kind":"edit","rawInput":null}`, "edit", "", ""},
		{`{"title":"ls","rawInput":{"command":"ls"}}`, "ls", "", ""},
		{`{"title":"List","rawInput":{"command":"ls","description":"look"}}`, "List", "ls", "$ ls\ndescription: look"},
		{`{"title":"List","rawInput":{"command":"ls","all":true}}`, "List", `{"command":"ls","all":true}`, "$ ls\nall: true"},
		{`{"title":"List","rawInput":["ls"]}`, "List", `["ls"]`, `["ls"]`},
		{`{"title":"Read","rawInput":{},"locations":[{"path":"a"}]}`, "Read", "", "a"},
		{`{"title":"Edit","locations":[{"path":"a"}],"content":[{"type":"diff","path":"b","newText":"z"}]}`, "Edit", "", "--- /dev/null\n+++ b\n@@ -0,0 +1 @@\n+z"},
		{`{"title":"Tidy up","rawInput":{"background":true,"command":"rm -r x"},"content":[{"type":"diff","path":"a.go","oldText":"1\n2\n","newText":"1\n3"}]}`,
			"Tidy up", `{"background":true,"command":"rm -r x"}`, "$ rm -r x\nbackground: true\n--- a.go\n+++ a.go\n@@ -1,2 +1,2 @@\n 1\n-2\n+3"},
	} {
		call := Of(protocol.Interaction{ToolCall: []byte(test.json)})
		if call.Title != test.title || call.Input() != test.input || call.Details() != test.details {
			t.Errorf("%s: title %q, input %q, details %q", test.json, call.Title, call.Input(), call.Details())
		}
	}
}
