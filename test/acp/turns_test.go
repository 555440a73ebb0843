package acp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestABurstKeepsItsOrderAndIsJoined(t *testing.T) {
	const chunks = 100_000
	s := start(t, options{}, "--banner")
	var want strings.Builder
	for i := range chunks {
		fmt.Fprint(&want, i, " ")
	}
	agenttest.Equal(t, "the answer", s.Do(fmt.Sprintf("burst %d; exit", chunks)), want.String())
	if lines := len(agenttest.Events[*protocol.Output](s)); lines >= chunks {
		t.Errorf("%d chunks took %d lines", chunks, lines)
	}
}

func TestLinesOf16MiBLoseNothing(t *testing.T) {
	const size = 16 << 20
	s := start(t, options{})
	turn := s.Begin(fmt.Sprintf("big %d; bigtool %d; say .", size, size))
	agenttest.Equal(t, "the answer", s.Reply(turn), strings.Repeat("x", size)+".")
	var whole struct{ RawOutput string }
	if err := json.Unmarshal([]byte(s.Output(turn, protocol.StreamUpdate)), &whole); err != nil {
		t.Fatal(err)
	}
	agenttest.Equal(t, "the tool's output", len(whole.RawOutput), size)
	agenttest.Equal(t, "the tool's status", agenttest.Events[*protocol.ToolCall](s)[1].Status, "completed")
}

func TestALineOverTheLimitEndsTheAgent(t *testing.T) {
	s := start(t, options{})
	agenttest.Contains(t, s.Wait(s.Begin(fmt.Sprint("big ", 64<<20))).Message, "more than 64 MiB")
	agenttest.Equal(t, "the next answer", s.Do("say back"), "back")
}

func TestTheDeepestUpdatesReachAClient(t *testing.T) {
	s := start(t, options{})
	for levels := 22; levels <= 24; levels++ {
		deep := strings.Repeat("[", levels) + strings.Repeat("]", levels)
		turn := s.Begin(`update {"sessionUpdate":"x","a":` + deep + `}; ` +
			`raw {"id":"q","method":"session/request_permission","params":{"options":[{"optionId":"a"}],"toolCall":{"rawInput":` + deep + `}}}; wait`)
		s.Question()
		s.Stop(turn)
		agenttest.Equal(t, "updates in the stream", strings.Count(s.Output(turn, protocol.StreamUpdate), deep), map[int]int{24: 2}[levels])
	}
	agenttest.Equal(t, "updates as events", len(agenttest.Events[*protocol.AgentUpdate](s)), 3)
}

func TestSteeringThatIsDeclinedBecomesAFollowUp(t *testing.T) {
	s := start(t, options{}, "--steerable")
	turn := prompted(s, "wait")
	for _, text := range []string{"decline", "left"} {
		input := protocol.SubmitInput{SessionID: s.ID, MessageID: text, Content: protocol.Content{Text: text}, Placement: protocol.CurrentTurn}
		agenttest.Equal(t, "disposition", hosttest.Must(s.Client.Submit(hosttest.Context(t), input))(t).Disposition, protocol.DispositionSteering)
	}
	agenttest.Equal(t, "the answer", s.Reply(turn), "left")
	var next protocol.Turn
	hosttest.Eventually(t, "the follow-up", func() bool { next = *s.Snapshot().Turn; return next.TurnID != turn.TurnID })
	agenttest.Equal(t, "the follow-up's answer", s.Reply(next), "heard: decline")
	agenttest.Equal(t, "steering events", len(agenttest.Events[*protocol.SteeringMessage](s)), 1)
}

func TestAQuestionOutlivesItsClientAndTheFirstAnswerWins(t *testing.T) {
	s := start(t, options{})
	turn := s.Begin("ask")
	s.Question()
	s.Client.Close()
	s.Client = s.Host.Client()
	question := s.Question()
	agenttest.Equal(t, "the first answer", s.Answer(question, protocol.OptionRejectOnce), nil)
	agenttest.Equal(t, "its retry", s.Answer(question, protocol.OptionRejectOnce), nil)
	wantRefusal(t, s.Answer(question, protocol.OptionAllowOnce), protocol.ErrAlreadyResolved)
	agenttest.Equal(t, "what the agent heard", s.Reply(turn), "no")
}

func TestAPolicyAlsoAnswersAnOpenQuestion(t *testing.T) {
	s := start(t, options{Permissions: protocol.PermissionsDeny})
	agenttest.Equal(t, "under deny", s.Do("ask"), "no")
	s.Update(protocol.SessionUpdateInput{Permissions: protocol.PermissionsAsk})
	turn := s.Begin("ask; ask")
	s.Question()
	s.Update(protocol.SessionUpdateInput{Permissions: protocol.PermissionsAllow})
	agenttest.Equal(t, "under allow", s.Reply(turn), "yesyes")
}

func TestWhateverEndsATurnCancelsItsQuestion(t *testing.T) {
	s := start(t, options{})
	for _, end := range []func(protocol.Turn){
		func(turn protocol.Turn) { s.Stop(turn) },
		func(protocol.Turn) { s.Host.Restart() },
		func(protocol.Turn) { s.Host.Kill(); s.Host.Start() },
	} {
		turn := s.Begin("ask")
		question := s.Question()
		end(turn)
		s.Wait(turn)
		agenttest.Equal(t, "open questions", len(s.Snapshot().Interactions), 0)
		wantRefusal(t, s.Answer(question, protocol.OptionAllowOnce), protocol.ErrAlreadyResolved, "cancelled")
	}
}
