package watch_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func (r *rig) touch(sessionID, name string) {
	r.t.Helper()
	if err := os.WriteFile(filepath.Join(r.snapshot(sessionID).Session.Cwd, name), nil, 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func TestMessagesPlanAndUsage(t *testing.T) {
	r := newRig(t)
	id := r.agent("one")
	r.prompt(id, "plan old step; message a Hel; message a lo; message b Bye; plan new step; "+
		update(`"sessionUpdate":"agent_message_chunk","content":{"type":"image","mimeType":"image/png","data":"AA=="}`)+
		update(`"sessionUpdate":"usage_update","used":12400,"size":1000000,"cost":{"amount":0.4,"currency":"USD"}`)+
		`end {"usage":{"totalTokens":950,"inputTokens":900,"outputTokens":50}}; await more; say one more thing`)
	term := r.watch()
	term.see(`^› go *\nHello *\n *\nBye *\n≡ \[ \] new step *\n\[image\] *\n✓ completed.*, 950 tokens`, `!old step`, `^─ one · context 12k/1M · 0\.40 USD`)
	r.touch(id, "more")
	term.see(`tokens *\n↳ after the turn's end *\none more thing`)
}

func TestACallIsShownOnceAsItChanges(t *testing.T) {
	r := newRig(t)
	id := r.agent("one")
	const call = `"sessionUpdate":"tool_call_update","toolCallId":"c",`
	r.prompt(id, update(`"sessionUpdate":"tool_call","toolCallId":"c","title":"Check","status":"in_progress","rawInput":{"command":"make check"}`)+
		update(call+`"_meta":{"terminal_output_delta":{"data":"1%\r\u001b[1m99%\n"}}`)+"await end; "+
		update(call+`"status":"failed","_meta":{"terminal_exit":{"exit_code":2}}`)+"grow 30; wait")
	term := r.watch()
	term.see(`^• Check · in progress *\n  make check *\n  │ 99% *$`)
	r.touch(id, "end")
	term.resize(100, 24)
	term.see(`^› go *\n✗ Check · failed, exit code 2 *\n.*\n.*99% *\n• Build · in progress *\n  │ line 0+25 *\n(.*\n){3}  │ line 0+29 *$`)
	r.Kill()
	r.Start()
	term.see(`^■ Build · cut off`, `!in progress`, `✗ failed \(host restarted\)`)
}

func TestAnAnswerThatIsCutOffSaysSo(t *testing.T) {
	r := newRig(t)
	r.submit(r.agent("one"), "say half; stop max_tokens", "stop refusal")
	r.watch().see(`^■ stopped early \(token limit\)`, `^■ stopped early \(refusal\)`, `!completed`)
}

func TestACallThatBeganBeforeWhatIsRead(t *testing.T) {
	r := newRig(t)
	id := r.agent("one")
	const call = `"sessionUpdate":"tool_call_update","toolCallId":"c",`
	r.prompt(id, update(`"sessionUpdate":"tool_call","toolCallId":"c","title":"Long build","status":"in_progress"`)+
		strings.Repeat("big 30000; think .; ", 60)+update(call+`"_meta":{"terminal_output_delta":{"data":"linked\n"}}`)+"ask Go on")
	r.watch().see(`Approval needed`)
	late := r.watch()
	late.see(`Approval needed`)
	late.press(strings.Repeat(pageUp, 2000))
	late.see(`has what came before *\n• Long build · in progress *\n  │ linked`)
}

func TestDiffsHaveColours(t *testing.T) {
	r := newRig(t)
	r.prompt(r.agent("one"), "edit a.txt")
	term := r.watch()
	coloured := func() {
		t.Helper()
		if removed, added := term.colour("-old"), term.colour("+new"); removed != ansi.Red || added != ansi.Green {
			t.Errorf("the colours are %v and %v", removed, added)
		}
	}
	term.see(`^• Edit a\.txt · waiting for approval`, `Approval needed ─+\nEdit a\.txt *\n--- a\.txt *\n(.*\n){2} same *\n-old *\n\+new *\n1 Always`, `y approve`)
	coloured()
	term.press("y")
	term.see(`^✓ Edit a\.txt · allowed, completed *\n(.*\n){4}  -old *\n  \+new`, `!waiting`, `!Approval`)
	coloured()
}

func TestLogShowsWhileATurnIsSilent(t *testing.T) {
	r := newRig(t)
	id := r.agent("one")
	r.prompt(id, "log waiting for your quota; await quota; say at last; wait")
	term := r.watch()
	term.see(`^log: waiting for your quota`)
	r.touch(id, "quota")
	term.see(`^at last`, `!log:`)
}

func TestAttachmentsGoByName(t *testing.T) {
	r := newRig(t)
	id, ctx := r.agent("one"), hosttest.Context(t)
	blob := hosttest.Must(client.Do(ctx, r.c, protocol.OpBlobPut, protocol.BlobPutInput{SessionID: id, Base64: base64.StdEncoding.EncodeToString([]byte("png"))}))(t)
	file := protocol.Attachment{Kind: "image", Name: "my shot.png", MimeType: "image/png", Bytes: 3, Ref: protocol.AttachmentRef{Kind: protocol.RefBlob, RelativePath: blob.BlobID}}
	for range 2 {
		hosttest.Must(r.c.Submit(ctx, protocol.SubmitInput{SessionID: id, Content: protocol.Content{Text: "wait", Attachments: []protocol.Attachment{file}}}))(t)
	}
	r.watch().see(`^› \[my shot\.png\] wait`, `1\. \[my shot\.png\] wait`)
}
