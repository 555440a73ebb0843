package acp

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/acptest"
	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/protocol/conversation"
)

// answer takes a form's content as JSON.
func answer(s *agenttest.Session, question protocol.Interaction, optionID, content string) error {
	input := protocol.InteractionAnswerInput{SessionID: s.ID, InteractionID: question.InteractionID, OptionID: optionID}
	_ = json.Unmarshal([]byte(content), &input.Content)
	_, err := do(s, protocol.OpInteractionAnswer, input)
	return err
}

func mustAnswer(s *agenttest.Session, question protocol.Interaction, optionID, content string) {
	s.T.Helper()
	if err := answer(s, question, optionID, content); err != nil {
		s.T.Fatal(err)
	}
}

func lateQuestion(s *agenttest.Session) (question protocol.Interaction) {
	s.T.Helper()
	hosttest.Eventually(s.T, "a late question", func() bool { return len(s.Snapshot().LateInteractions) > 0 })
	return s.Snapshot().LateInteractions[0]
}

func TestARequestShowsAllThatIsKnownOfItsCall(t *testing.T) {
	s := start(t, options{})
	turn := s.Begin("edit a.go")
	request := s.Question()
	agenttest.Equal(t, "the diff", asJSON(conversation.Diffs(conversation.ToolOf(request))), `[{"Path":"a.go","OldText":"same\nold\n","NewText":"same\nnew\n"}]`)
	summary := hosttest.Must(do(s, protocol.OpHostSubscribe, protocol.HostSubscribeInput{}))(t).Sessions[0]
	agenttest.Equal(t, "the summary", summary.Running+"|"+summary.Asking, "edit a.go|Edit a.go")
	mustAnswer(s, request, "no", "")
	s.Wait(turn)
	agenttest.Equal(t, "the approval", itemsOf[*protocol.ToolItem](s)[0].Approval, protocol.ApprovalDenied)
}

func TestNoPolicyChoosesAmongSeveralAnswers(t *testing.T) {
	s := start(t, options{Permissions: protocol.PermissionsAllow})
	turn := s.Begin("ask; choose")
	request := s.Question()
	agenttest.Equal(t, "the request that waits", request.Subject(), "Deploy")
	mustAnswer(s, request, "staging", "")
	agenttest.Equal(t, "the answers", s.Reply(turn), "yesstaging")
}

func TestAFormIsHeldToItsSchemaAndAnsweredOnce(t *testing.T) {
	s := start(t, options{Questions: true, Permissions: protocol.PermissionsDeny})
	turn := s.Begin("form")
	question, seq := s.Question(), s.Snapshot().Seq
	for content, words := range map[string]string{
		``: "content.port is missing", `{"port":"many"}`: "content.port", `{"port":0}`: "at least 1",
		`{"port":1,"level":"odd"}`: "use one of: quiet, loud", `{"port":1,"colour":1}`: "content.colour is unknown",
	} {
		wantRefusal(t, answer(s, question, "accept", content), protocol.ErrInvalidRequest, words)
	}
	wantRefusal(t, answer(s, question, "decline", `{"port":1}`), protocol.ErrInvalidRequest, "content")
	agenttest.Equal(t, "the seq after the refusals", s.Snapshot().Seq, seq)
	mustAnswer(s, question, "accept", `{"port":8080,"level":"loud"}`)
	agenttest.Equal(t, "what the agent got", s.Reply(turn), `{"action":"accept","content":{"level":"loud","port":8080}}`)
	s.Host.Restart()
	mustAnswer(s, question, "accept", `{"level":"loud","port":8080.0}`)
	wantRefusal(t, answer(s, question, "accept", `{"port":1}`), protocol.ErrAlreadyResolved)

	turn = s.Begin(`request elicitation/create {"mode":"url","message":"Sign in","url":"https://example.com/a","elicitationId":"e"}`)
	question = s.Question()
	mustAnswer(s, question, "decline", "")
	agenttest.Equal(t, "the second", question.URL+s.Reply(turn), `https://example.com/a{"action":"decline"}`)
}

func TestQuestionsAreOfferedOnlyOnRequest(t *testing.T) {
	s := start(t, options{})
	agenttest.Contains(t, s.Do("form"), "-32601")
	agenttest.Equal(t, "whether they were offered", strings.Contains(read(s, acptest.InputFile), `"elicitation"`), false)
}

func TestQwensRequestWithQuestionsBecomesAForm(t *testing.T) {
	s := start(t, options{Questions: true, Permissions: protocol.PermissionsAllow})
	turn := s.Begin(`request session/request_permission {"options":[{"optionId":"go","kind":"allow_once"}],"toolCall":{"toolCallId":"q","_meta":{"qwenQuestions":[` +
		`{"question":"Which?","header":"Tools","multiSelect":true,"options":[{"label":"a"},{"label":"b"}]},{"question":"Why?","header":"Reason","options":[{"label":"c"}]}]}}}`)
	mustAnswer(s, s.Question(), "accept", `{"answer1":["a","b"],"other2":"because"}`)
	agenttest.Equal(t, "the reply", s.Reply(turn), `{"answers":{"0":"a, b","1":"because"},"outcome":{"optionId":"go","outcome":"selected"}}`)
}

func TestWorkBetweenTurnsBelongsToTheLastAndMayAsk(t *testing.T) {
	s := start(t, options{IdleTTLMs: new(int64(0))})
	first := s.Wait(s.Begin("end; await later; ask Run the slow tests; say , all green"))
	create(s, "later", "")
	question := lateQuestion(s)
	agenttest.Equal(t, "its turn", question.TurnID, first.TurnID)
	agenttest.Equal(t, "the turn's status", s.Snapshot().Turn.Status, protocol.StatusCompleted)
	s.Update(protocol.SessionUpdateInput{IdleTTLMs: new(int64(1))})
	_, err := do(s, protocol.OpSessionUpdate, protocol.SessionUpdateInput{SessionID: s.ID, Archived: new(true)})
	wantRefusal(t, err, protocol.ErrSessionBusy)

	s.Do("say second")
	s.Do("say third")
	s.Update(protocol.SessionUpdateInput{IdleTTLMs: new(int64(0))})
	mustAnswer(s, question, "yes", "")
	hosttest.Eventually(t, "the late words", func() bool { return strings.Contains(asJSON(itemsOf[*protocol.MessageItem](s)), "yes, all green") })
	turns := page(s, protocol.ConversationReadInput{}).Turns
	asked, ended := turns[0].Items[1], turns[2].Items[2]
	agenttest.Equal(t, "the call as it was asked", asJSON([]any{asked.Late, asked.Body.(*protocol.ToolItem).Approval}), `[true,"allowed"]`)
	agenttest.Equal(t, "the call as it ended", asJSON([]any{ended.Late, ended.Body.(*protocol.ToolItem).Title, ended.Body.(*protocol.ToolItem).Status}), `[true,"Run the slow tests","completed"]`)
	wantAgents(s, 1, 1)
}

func TestALateQuestionObeysThePolicyAndEndsWithItsAgent(t *testing.T) {
	s := start(t, options{Permissions: protocol.PermissionsDeny})
	s.Do("end; ask")
	hosttest.Eventually(t, "the refusal", func() bool { return asJSON(itemsOf[*protocol.MessageItem](s)) == `[{"text":"no"}]` })
	s.Update(protocol.SessionUpdateInput{Permissions: protocol.PermissionsAsk})
	for _, end := range []func(){s.Park, func() { s.Host.Kill(); s.Host.Start() }} {
		s.Do(`end; request session/request_permission {"toolCall":{"toolCallId":"c"},"options":[{"optionId":"yes","kind":"allow_once"}]}`) // and no word of the call's end
		question := lateQuestion(s)
		end()
		wantRefusal(t, answer(s, question, "yes", ""), protocol.ErrAlreadyResolved, "cancelled")
		calls := itemsOf[*protocol.ToolItem](s)
		agenttest.Equal(t, "its call", calls[len(calls)-1].Status, protocol.ToolCancelled)
	}
}

func TestASwitchOfModeThatAPersonAllowedLasts(t *testing.T) {
	const asks = `request session/request_permission {"options":[{"optionId":"go","kind":"allow_once"}],"toolCall":{"toolCallId":"p","kind":"switch_mode"}}; switch code`
	s := start(t, options{Mode: "ask", Permissions: protocol.PermissionsAllow})
	s.Do(asks)
	agenttest.Equal(t, "after the policy allowed it", s.Do("settings"), "ask/small")
	s.Update(protocol.SessionUpdateInput{Permissions: protocol.PermissionsAsk})
	turn := s.Begin(asks)
	mustAnswer(s, s.Question(), "go", "")
	s.Wait(turn)
	s.Park()
	agenttest.Equal(t, "after a person did", s.Do("settings"), "code/small")
}

func TestHooksHearWhatWaitsAndHowATurnWent(t *testing.T) {
	note := []string{"sh", "-c", "cat >> heard"}
	s := start(t, options{Permissions: protocol.PermissionsAllow, HookBudgetMs: new(hosttest.Patience.Milliseconds()), Hooks: []protocol.Hook{
		{Name: "bell", Command: note, On: []protocol.HookPhase{protocol.PhaseWaiting}}, {Name: "end", Command: note, On: []protocol.HookPhase{protocol.PhaseStop}},
	}})
	heard := func(count int) []string {
		hosttest.Eventually(t, "the hooks", func() bool { return len(agenttest.Events[*protocol.HookFinished](s)) >= count })
		return strings.Split(strings.TrimSpace(read(s, "heard")), "\n")
	}
	const script = "ask; choose; end; await later; choose"
	turn := s.Begin(script)
	question := s.Question()
	agenttest.Contains(t, heard(1)[0], `"phase":"waiting"`, question.InteractionID, `"message":"`+script)
	mustAnswer(s, question, "staging", "")
	s.Wait(turn)
	create(s, "later", "")
	lines := heard(3)
	agenttest.Equal(t, "the number of runs", len(lines), 3)
	agenttest.Contains(t, lines[1], `"phase":"stop"`, `"durationMs":`)
	agenttest.Contains(t, lines[2], lateQuestion(s).InteractionID, turn.RunID)
}

func TestARefusedLateCallKeepsNoAgentFromBeingParked(t *testing.T) {
	s := start(t, options{})
	s.Do(`end; request session/request_permission {"toolCall":{"toolCallId":"c"},"options":[{"optionId":"no","kind":"reject_once"}]}`)
	question := lateQuestion(s)
	s.Update(protocol.SessionUpdateInput{IdleTTLMs: new(int64(1))})
	mustAnswer(s, question, "no", "")
	hosttest.Eventually(t, "the park", func() bool { return s.Snapshot().Session.State == protocol.StateParked })
}
