//go:build realagents && linux

package agents

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/agenttest"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// TestConversation takes one session through every step, since each start of an agent costs seconds.
func TestConversation(t *testing.T) {
	forEachAgent(t, func(t *testing.T, r *rig) {
		s := r.create(t, protocol.SessionCreateInput{})
		writeFile(t, filepath.Join(s.Cwd, "slow.sh"), "trap '' TERM HUP\nsetsid sleep 1000 &\ntouch started\nwait\n")
		writeFile(t, filepath.Join(s.Cwd, "gate.sh"), "touch at-gate\nuntil [ -e gate ]; do sleep 0.05; done\n")
		runSteps(t, s, []step{
			{"prompt", r.prompt},
			{"approval", r.approval},
			{"refusal", r.refusal},
			{"steering", r.steering},
			{"stop", r.stop},
			{"park", r.park},
			{"crash", r.crash},
			{"choices", r.choices},
		})
	})
}

func (r *rig) prompt(t *testing.T, s *agenttest.Session) {
	agenttest.Equal(t, "the answer", s.Do("[[say héllo 😀]]"), "héllo 😀")
	now := s.Snapshot()
	agenttest.Equal(t, "the stop reason", now.Turn.StopReason, "end_turn")
	agenttest.Equal(t, "the state", now.Session.State, protocol.StateIdle)
}

func (r *rig) approval(t *testing.T, s *agenttest.Session) {
	turn := s.Begin("[[run touch approved && expr 6 + 36]]")
	question := s.Question()
	agenttest.Contains(t, string(question.ToolCall), "touch approved")
	agenttest.Equal(t, "the tool has run unasked", s.Has("approved"), false)
	agenttest.Equal(t, "the second client's answer", s.Answer(question, protocol.OptionAllowOnce), nil)
	agenttest.Contains(t, s.Reply(turn), "the tool said", "42")
	agenttest.Equal(t, "the tool has run", s.Has("approved"), true)
	calls := agenttest.Events[*protocol.ToolCall](s)
	agenttest.Equal(t, "the tool's last status", calls[len(calls)-1].Status, "completed")
}

func (r *rig) refusal(t *testing.T, s *agenttest.Session) {
	turn := s.Begin("[[run touch refused]]")
	agenttest.Equal(t, "the second client's answer", s.Answer(s.Question(), protocol.OptionRejectOnce), nil)
	if r.quitsOnRefusal {
		agenttest.Contains(t, s.Wait(turn).Message, "permission was refused")
	} else {
		s.Reply(turn)
	}
	agenttest.Equal(t, "the tool has run", s.Has("refused"), false)
}

// steering joins the turn if the agent offers the extension, and else runs as the next.
func (r *rig) steering(t *testing.T, s *agenttest.Session) {
	agenttest.Equal(t, "the agent is steerable", s.Snapshot().Session.Agent.Steerable, r.steerable)
	turn := s.Begin("[[run sh gate.sh]]")
	agenttest.Equal(t, "the second client's answer", s.Answer(s.Question(), protocol.OptionAllowOnce), nil)
	hosttest.Eventually(t, "the tool", func() bool { return s.Has("at-gate") })
	hosttest.Must(s.Client.Submit(hosttest.Context(t), protocol.SubmitInput{
		SessionID: s.ID, Content: protocol.Content{Text: "[[say turned]]"}, Placement: protocol.CurrentTurn,
	}))(t)
	if r.steerable {
		hosttest.Eventually(t, "the steering", func() bool { return len(agenttest.Events[*protocol.SteeringMessage](s)) == 1 })
	}
	writeFile(t, filepath.Join(s.Cwd, "gate"), "")
	s.Reply(turn)
	hosttest.Eventually(t, "an empty queue", func() bool { return len(s.Snapshot().Queue.Followup) == 0 })
	last := *s.Snapshot().Turn
	agenttest.Equal(t, "the steering joined the turn", last.TurnID == turn.TurnID, r.steerable)
	agenttest.Equal(t, "the last answer", s.Reply(last), "turned")
}

func (r *rig) stop(t *testing.T, s *agenttest.Session) {
	turn := s.Begin("[[stall]]")
	hosttest.Eventually(t, "the answer's start", func() bool { return s.Output(turn, protocol.StreamMessage) != "" })
	agenttest.Equal(t, "a stop mid-answer", s.Stop(turn).Status, protocol.StatusCancelled)

	turn = s.Begin("[[run touch stopped]]")
	s.Question()
	agenttest.Equal(t, "a stop mid-question", s.Stop(turn).Status, protocol.StatusCancelled)
	agenttest.Equal(t, "the next answer", s.Do("[[say still here]]"), "still here")
	agenttest.Equal(t, "the tool has run", s.Has("stopped"), false)
	agenttest.Equal(t, "starts and ends of the agent", len(agenttest.Events[*protocol.SessionStateChanged](s)), 1)
}

// memory logs and returns the processes that aren't the host or a keeper.
func (r *rig) memory(t *testing.T, state string) (ofAgent []process) {
	host := hosttest.Must(filepath.EvalSymlinks(r.host.Binary))(t)
	var ofHost []process
	for _, p := range processes() {
		if p.program == host {
			ofHost = append(ofHost, p)
		} else {
			ofAgent = append(ofAgent, p)
		}
	}
	t.Logf("memory when %s: the agent has %s; the host and its keepers, %s", state, total(ofAgent), total(ofHost))
	return ofAgent
}

func (r *rig) park(t *testing.T, s *agenttest.Session) {
	agenttest.Equal(t, "an idle agent has processes", len(r.memory(t, "idle")) > 0, true)
	s.Park()
	agenttest.Equal(t, "a parked agent's processes", len(r.memory(t, "parked")), 0)
	agenttest.Equal(t, "the revive", s.Revive(false), nil)
	agenttest.Contains(t, s.Do("[[recall]]"), "say héllo 😀|run touch approved", "say still here")
	said := 0
	for _, output := range agenttest.Events[*protocol.Output](s) {
		if output.Text == "still here" {
			said++
		}
	}
	agenttest.Equal(t, "records of an old answer", said, 1)
}

func (r *rig) crash(t *testing.T, s *agenttest.Session) {
	turn := s.Begin("[[run sh slow.sh]]")
	agenttest.Equal(t, "the second client's answer", s.Answer(s.Question(), protocol.OptionAllowOnce), nil)
	hosttest.Eventually(t, "the tool", func() bool {
		return s.Has("started") && slices.ContainsFunc(processes(), func(p process) bool { return strings.HasPrefix(p.command, "sleep 1000") })
	})
	r.host.Kill()
	awaitNoProcess(t)
	r.host.Start()
	agenttest.Equal(t, "the failure", s.Wait(turn).FailureClass, protocol.FailureHostRestarted)
	agenttest.Contains(t, s.Do("[[recall]]"), "say héllo 😀", "run sh slow.sh")
}

func (r *rig) choices(t *testing.T, s *agenttest.Session) {
	info := s.Snapshot().Session.Agent
	for id, choices := range map[string][]protocol.Choice{r.otherMode: info.Modes, r.otherModel: info.Models} {
		if !slices.ContainsFunc(choices, func(c protocol.Choice) bool { return c.ID == id }) || id == info.Mode || id == info.Model {
			t.Fatalf("%s is not another choice in %+v", id, info)
		}
	}
	s.Update(protocol.SessionUpdateInput{Mode: r.otherMode, Model: r.otherModel})
	for range 2 {
		agenttest.Equal(t, "the model that was asked", s.Do("[[model]]"), r.otherModelName)
		info = s.Snapshot().Session.Agent
		agenttest.Equal(t, "the mode and model", info.Mode+" "+info.Model, r.otherMode+" "+r.otherModel)
		s.Park()
	}
}

func TestRunFromTheCommandLine(t *testing.T) {
	forEachAgent(t, func(t *testing.T, r *rig) {
		dir := hosttest.TempDir(t)
		var stdout, stderr strings.Builder
		cmd := r.command(dir, "run", "--agent", r.name, "--mode", r.askMode, "--permissions", "allow", "[[run touch made && expr 6 + 36]]")
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		if err := cmd.Run(); err != nil {
			t.Fatalf("%v\n%s", err, &stderr)
		}
		agenttest.Contains(t, stdout.String(), "the tool said", "42")
		agenttest.Contains(t, stderr.String(), "touch made")
		again := hosttest.Must(r.command(dir, "run", "--agent", r.name, "[[recall]]").Output())(t)
		agenttest.Equal(t, "a second run's answer", string(again), "run touch made && expr 6 + 36\n")
	})
}

func TestLoginNeeded(t *testing.T) {
	forEachAgent(t, func(t *testing.T, r *rig) {
		if r.login == nil {
			t.Skip("it starts without a key")
		}
		r.env = bareEnv(t)
		s := r.create(t, protocol.SessionCreateInput{})
		ended := s.Wait(s.Begin("hello"))
		agenttest.Equal(t, "the failure", ended.FailureClass, protocol.FailureAgent)
		agenttest.Contains(t, ended.Message, append(r.login, "needs a login")...)
	})
}
