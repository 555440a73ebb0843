//go:build realagents && linux

package agents

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

// TestWholeAgent checks that an app gets all of an agent through the host. Its steps share one conversation.
func TestWholeAgent(t *testing.T) {
	forEachAgent(t, func(t *testing.T, r *rig) {
		r.tap = tap(filepath.Join(hosttest.TempDir(t), "stdout"))
		s := r.create(t, protocol.SessionCreateInput{Questions: true}, r.tap.wrapper()...)
		steps := []step{{"command", r.failingCommand}, {"edit", r.edit}, {"question", r.question}, {"images", r.images}}
		switch r.name {
		case "claude":
			steps = append(steps, step{"background", r.background})
		case "opencode":
			steps = append(steps, step{"progress", r.progress})
		}
		// The wire comes before any restart, after which an agent may replay what the ledger already has.
		runSteps(t, s, append(steps, step{"effort", r.effort}, step{"wire", r.wire}, step{"env", r.newKey}, step{"cwd", r.newDirectory}))
	})
}

func lastTurn(s *agenttest.Session) protocol.ConversationTurn {
	input := protocol.ConversationReadInput{SessionID: s.ID, Limit: 1}
	return hosttest.Must(client.Do(hosttest.Context(s.T), s.Client, protocol.OpConversationRead, input))(s.T).Turns[0]
}

// lastItem returns the last turn's last item of a kind, or nil.
func lastItem[B protocol.ItemBody](s *agenttest.Session) (body B, late bool) {
	for _, item := range lastTurn(s).Items {
		if found, ok := item.Body.(B); ok {
			body, late = found, item.Late
		}
	}
	return body, late
}

// allow approves a request once a person would have seen the words in it.
func allow(s *agenttest.Session, request protocol.Interaction, words ...string) {
	s.T.Helper()
	call := toolcall.Of(request)
	agenttest.Contains(s.T, call.Title+"\n"+call.Details(), words...)
	agenttest.Equal(s.T, "the second client's answer", s.Answer(request, protocol.OptionAllowOnce), nil)
}

// doAllowed does a turn with one request for permission, and returns that call from conversation.read.
func doAllowed(s *agenttest.Session, order string, words ...string) *protocol.ToolItem {
	s.T.Helper()
	turn := s.Begin("[[" + order + "]]")
	allow(s, s.Question(), words...)
	s.Reply(turn)
	call, _ := lastItem[*protocol.ToolItem](s)
	agenttest.Equal(s.T, "the approval", call.Approval, protocol.ApprovalAllowed)
	return call
}

func (r *rig) failingCommand(t *testing.T, s *agenttest.Session) {
	writeFile(t, filepath.Join(s.Cwd, "fail.sh"), "echo out of stock\nexit 3\n")
	call := doAllowed(s, "run sh fail.sh", "sh fail.sh")
	if output := conversation.ToolOutput(call); !regexp.MustCompile(r.failedOutput).MatchString(output) {
		t.Errorf("the output is %q, not %s", output, r.failedOutput)
	}
	agenttest.Equal(t, "the call's state", toolcall.OfItem(call).State(), r.failedState)

	turn := lastTurn(s).Turn
	agenttest.Equal(t, "the turn has usage", turn.Usage != nil, true)
	agenttest.Equal(t, "its tokens", [2]int64{turn.Usage.InputTokens, turn.Usage.OutputTokens}, [2]int64{r.repliesCounted * inputTokens, r.repliesCounted * outputTokens})
	hosttest.Eventually(t, "the context's use", func() bool {
		context := s.Snapshot().Session.Agent.Usage
		return context != nil && context.Used >= inputTokens && context.Size > context.Used
	})
	agenttest.Equal(t, "the turn has a cost", turn.CostSoFar != nil && turn.CostSoFar.Amount > 0, r.tellsCost)
}

func (r *rig) edit(t *testing.T, s *agenttest.Session) {
	if r.askEditMode != "" {
		s.Update(protocol.SessionUpdateInput{Mode: r.askEditMode})
		defer s.Update(protocol.SessionUpdateInput{Mode: r.askMode})
	}
	path := filepath.Join(s.Cwd, "note.txt")
	for _, change := range []struct{ order, lines string }{{r.writeOrder, "\n+old"}, {r.editOrder, "\n-old\n+new"}} {
		call := doAllowed(s, "call "+fmt.Sprintf(change.order, path), "+++ "+path, change.lines)
		agenttest.Contains(t, toolcall.OfItem(call).Diff(), "+++ "+path, change.lines)
	}
	agenttest.Equal(t, "the file", string(hosttest.Must(os.ReadFile(path))(t)), "new\n")
}

// progress feeds a command its next line only when the agent has sent the last, so that it sends one update for each.
func (r *rig) progress(t *testing.T, s *agenttest.Session) {
	path := filepath.Join(s.Cwd, "lines")
	agenttest.Equal(t, "making a pipe", syscall.Mkfifo(path, 0o600), nil)
	pipe := hosttest.Must(os.OpenFile(path, os.O_RDWR, 0))(t)
	defer pipe.Close()
	wireBefore, ledgerBefore := len(r.tap.read(t)), len(ledger(s))
	turn := s.Begin("[[run cat lines]]")
	allow(s, s.Question(), "cat lines")
	var all strings.Builder
	for i := range 200 {
		line := fmt.Sprintf("line %d of %s", i, strings.Repeat("many ", 21))
		hosttest.Must(fmt.Fprintln(pipe, line))(t)
		fmt.Fprintln(&all, line)
		hosttest.Eventually(t, "the line's update", func() bool {
			wire := r.tap.read(t)
			return bytes.Contains(wire[max(0, len(wire)-64<<10):], []byte(line))
		})
	}
	pipe.Close()
	s.Reply(turn)
	call, _ := lastItem[*protocol.ToolItem](s)
	agenttest.Equal(t, "the output", conversation.ToolOutput(call), all.String())
	sent, kept := len(r.tap.read(t))-wireBefore, len(ledger(s))-ledgerBefore
	t.Logf("%d KB of output took %d KB on the wire and %d KB of ledger", all.Len()/1000, sent/1000, kept/1000)
	agenttest.Equal(t, "the ledger is under an eighth of the wire", kept < sent/8, true)
}

func (r *rig) question(t *testing.T, s *agenttest.Session) {
	tools := r.model.heard(t, "run sh fail.sh").tools
	asking := slices.DeleteFunc(slices.Clone(tools), func(name string) bool {
		return !regexp.MustCompile(`(?i)question|ask_?user|user_?input`).MatchString(name)
	})
	agenttest.Equal(t, "the tool for questions that the agent offers its model", strings.Join(asking, " "), r.askTool)
	if r.askTool == "" {
		return
	}
	if r.askOption != "" {
		s.Update(protocol.SessionUpdateInput{Config: choice(r.askOption, "plan")})
		defer s.Update(protocol.SessionUpdateInput{Config: choice(r.askOption, "default")})
	}
	question := object{"question": "Which bird?", "header": "Bird", "options": []object{
		{"label": "Héron", "description": "Grey"}, {"label": "Egret", "description": "White"},
	}}
	maps.Copy(question, r.askFields)
	order := "call " + r.askTool + " " + jsonText(object{"questions": []object{question}})
	// Each form has a field for the choices, and then one for a person's own words.
	for at, answer := range []string{"Egret", "a stork"} {
		turn := s.Begin("[[" + order + "]]")
		asked := s.Question()
		form := asked.Form()
		agenttest.Equal(t, "the kind", asked.Kind, protocol.InteractionQuestion)
		agenttest.Equal(t, "the form's fields", len(form), 2)
		agenttest.Contains(t, asked.Message+form[0].Title+form[0].Description, "Which bird?")
		agenttest.Contains(t, fmt.Sprint(form[0].Choices), "Héron", "Grey", "Egret", "White")
		content := protocol.FormContent{form[at].Name: json.RawMessage(jsonText(answer))}
		if form[0].Required && at > 0 {
			content[form[0].Name] = json.RawMessage(jsonText(form[0].Choices[len(form[0].Choices)-1].ID))
		}
		input := protocol.InteractionAnswerInput{SessionID: s.ID, InteractionID: asked.InteractionID, OptionID: protocol.OptionAccept, Content: &content}
		agenttest.Equal(t, "the second client's answer", s.Host.Client().AnswerInteraction(hosttest.Context(t), input), nil)
		reply := s.Reply(turn)
		agenttest.Contains(t, reply, "the tool said", answer)
		agenttest.Equal(t, "the model heard of the other choice", strings.Contains(reply, "Héron"), false)
		item, _ := lastItem[*protocol.QuestionItem](s)
		agenttest.Equal(t, "the answer in the conversation", jsonText(item.Content), jsonText(content))
	}
}

func choice(id, value string) protocol.Config {
	config := protocol.Config{}
	config.Set(id, value)
	return config
}

func (r *rig) images(t *testing.T, s *agenttest.Session) {
	const name = "un héron gris.png"
	for i, kind := range []protocol.RefKind{protocol.RefWorkspaceFile, protocol.RefBlob} {
		var picture bytes.Buffer
		agenttest.Equal(t, "making a picture", png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40+i, 40))), nil)
		encoded, ref := base64.StdEncoding.EncodeToString(picture.Bytes()), protocol.AttachmentRef{Kind: kind, RelativePath: name}
		if kind == protocol.RefBlob {
			put := protocol.BlobPutInput{SessionID: s.ID, Base64: encoded}
			ref.RelativePath = hosttest.Must(client.Do(hosttest.Context(t), s.Client, protocol.OpBlobPut, put))(t).BlobID
		} else {
			writeFile(t, filepath.Join(s.Cwd, name), picture.String())
		}
		order := "say " + string(kind)
		s.Reply(hosttest.Must(s.Client.StartTurn(hosttest.Context(t), protocol.TurnStartInput{SessionID: s.ID, TurnID: uuid.NewString(), Content: protocol.Content{
			Text:        "[[" + order + "]]",
			Attachments: []protocol.Attachment{{Kind: "image", Name: name, MimeType: "image/png", Bytes: int64(picture.Len()), Ref: ref}},
		}}))(t))
		agenttest.Equal(t, "the model got the "+string(kind), bytes.Contains(r.model.heard(t, order).body, []byte(encoded)), true)
	}
}

// background relies on Claude telling its model the description of a command that has ended. This one is an order.
func (r *rig) background(t *testing.T, s *agenttest.Session) {
	writeFile(t, filepath.Join(s.Cwd, "gate.sh"), "until [ -e gate ]; do sleep 0.05; done\n")
	writeFile(t, filepath.Join(s.Cwd, "late.sh"), "touch late\necho better late\n")
	doAllowed(s, `call Bash {"command":"sh gate.sh","run_in_background":true,"description":"\u005b[run sh late.sh]\u005d"}`, "sh gate.sh")
	turnID := s.Snapshot().Turn.TurnID
	writeFile(t, filepath.Join(s.Cwd, "gate"), "")
	hosttest.Eventually(t, "a request between turns", func() bool { return len(s.Snapshot().LateInteractions) > 0 })
	agenttest.Equal(t, "the tool has run unasked", s.Has("late"), false)
	allow(s, s.Snapshot().LateInteractions[0], "sh late.sh")
	hosttest.Eventually(t, "the late words", func() bool {
		message, late := lastItem[*protocol.MessageItem](s)
		return late && message.Text == "the tool said: better late"
	})
	call, late := lastItem[*protocol.ToolItem](s)
	agenttest.Equal(t, "the late call", fmt.Sprint(late, " ", toolcall.OfItem(call).State(), ": ", conversation.ToolOutput(call)), "true allowed, completed: better late")
	turn := lastTurn(s).Turn
	agenttest.Equal(t, "the turn that it belongs to", turn.TurnID+" "+string(turn.Status), turnID+" completed")
}

func (r *rig) effort(t *testing.T, s *agenttest.Session) {
	if r.effortOption != "" {
		for _, level := range []string{"low", "high"} {
			// With a new model, the option is first chosen before the agent has offered it.
			s.Update(protocol.SessionUpdateInput{Model: r.effortModel, Config: choice(r.effortOption, level)})
			s.Do("[[say " + level + "]]")
			agenttest.Equal(t, "the effort that the model was asked for", r.model.heard(t, "say "+level).effort(), level)
		}
	}
	var offered string
	for _, option := range s.Snapshot().Session.Agent.Options {
		if option.Category == "thought_level" {
			offered = option.ID
		}
	}
	agenttest.Equal(t, "the option for effort", offered, r.effortOption)
}

const rotatedKey = "rotated-key"

func (r *rig) newKey(t *testing.T, s *agenttest.Session) {
	env := maps.Clone(r.env)
	env[r.keyVariable] = rotatedKey
	s.Update(protocol.SessionUpdateInput{Env: env})
	agenttest.Contains(t, s.Do("[[recall]]"), "run sh fail.sh")
	agenttest.Contains(t, fmt.Sprint(r.model.heard(t, "recall").header), rotatedKey)
	agenttest.Equal(t, "the key is in the ledger", bytes.Contains(ledger(s), []byte(rotatedKey)), false)
}

func (r *rig) newDirectory(t *testing.T, s *agenttest.Session) {
	old, moved := s.Cwd, hosttest.TempDir(t)
	s.Update(protocol.SessionUpdateInput{Cwd: moved})
	turn := s.Begin("[[recall]]")
	if r.boundToDirectory {
		agenttest.Contains(t, s.Wait(turn).Message, "It began in "+old, "session update --cwd", "session revive --fresh")
		s.Update(protocol.SessionUpdateInput{Cwd: old})
		turn, moved = s.Begin("[[recall]]"), old
	}
	agenttest.Contains(t, s.Reply(turn), "run sh fail.sh")
	heard := r.model.heard(t, "recall")
	agenttest.Contains(t, fmt.Sprint(heard.header), rotatedKey)
	if r.effortOption != "" {
		agenttest.Equal(t, "the effort after the restarts", heard.effort(), "high")
	}
	agenttest.Contains(t, conversation.ToolOutput(doAllowed(s, "run touch here && pwd", "pwd")), moved)
}
