package state

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// TestScripts runs testdata/*.txt. A line is a command and its input as JSON,
// and may end with "=>" and what the answer must hold: an error's code, or JSON
// whose objects need only be part of the answer's. Null stands for an absent
// field. Without "=>" the command must succeed. An agent's id is "@" and its name.
func TestScripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("there are no scripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			script, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			r := newRig(t)
			for n, line := range strings.Split(string(script), "\n") {
				if line != "" && line[0] != '#' {
					if problem := r.run(line); problem != "" {
						t.Fatalf("%s:%d: %s\n%s", file, n+1, line, problem)
					}
				}
			}
		})
	}
}

// rig is a hub in memory.
type rig struct {
	t      *testing.T
	state  *State
	log    []*Event
	byKey  map[string][]*Event
	agents map[string]protocol.Session
	paused map[string]bool
	// cut leaves out what Advance would add, as a crash may.
	cut bool
	now time.Time
	hop int
	ids int
}

func newRig(t *testing.T) *rig {
	return &rig{t: t, state: New(), byKey: map[string][]*Event{}, agents: map[string]protocol.Session{}, paused: map[string]bool{}, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (r *rig) step() *Step {
	return &Step{
		View: View{State: r.state, Find: func(key string) ([]*Event, error) { return r.byKey[key], nil }},
		Now:  r.now, Hop: r.hop, MaxHops: 2,
		NewID:     func() string { r.ids++; return fmt.Sprint("x", r.ids) },
		Held:      func(id string) bool { return r.paused[id[1:]] },
		LoadError: func(string) error { return protocol.Errorf(protocol.ErrSessionDamaged, "damaged") },
		Agent: func(ref string) (protocol.Session, error) {
			if agent, found := r.agents[strings.TrimPrefix(ref, "@")]; found {
				return agent, nil
			}
			return protocol.Session{}, protocol.Errorf(protocol.ErrNotFound, "no agent")
		},
	}
}

// take stores an event as a log would, and checks that a checkpoint and a clone hold all of the state.
func (r *rig) take(e *Event) {
	line, _ := e.Append(nil)
	e, err := Decode(line)
	if err != nil {
		r.t.Fatalf("%s: %v", line, err)
	}
	for _, key := range Keys(e) {
		r.byKey[key] = append(r.byKey[key], e)
	}
	if r.log = append(r.log, e); len(r.log) > 100 {
		r.state.Apply(e)
		return
	}
	before, clone, restored := spell(r.state), r.state.Clone(), New()
	_ = json.Unmarshal([]byte(before), restored)
	r.state.Apply(e)
	if restored.Apply(e); spell(clone) != before || spell(restored) != spell(r.state) {
		r.t.Fatalf("after %s a clone has changed, or a checkpoint differs", line)
	}
}

func spell(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func input[I any](text string) *I {
	in := new(I)
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(in); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return in
}

// decide runs a mutation, and returns its event.
func decide[I, R any](r *rig, op protocol.Op[I, R], text string, do func(*Step, *I) (*Event, error)) (*Event, error) {
	in := input[I](text)
	e, err := do(r.step(), in)
	if id := op.ID(in); id != nil && err == nil && e != nil {
		e.Mutation = &protocol.Mutation{ID: *id, Operation: op.Name, Fingerprint: "f"}
	}
	return r.record(e, err)
}

func (r *rig) record(e *Event, err error) (*Event, error) {
	if err == nil && e != nil && e.Seq == 0 {
		e.Seq, e.At = r.state.Seq+1, r.now
		r.take(e)
	}
	return e, err
}

func (r *rig) mutate(command, text string) (*Event, error) {
	switch command {
	case "send":
		return decide(r, protocol.OpMailSend, text, (*Step).Send)
	case "ack":
		return decide(r, protocol.OpMailAck, text, (*Step).Ack)
	case "channel":
		return decide(r, protocol.OpChannelCreate, text, (*Step).CreateChannel)
	case "post":
		return decide(r, protocol.OpChannelPost, text, (*Step).Post)
	case "close":
		e, _, err := r.step().CloseChannel(input[protocol.ChannelCloseInput](text))
		return r.record(e, err)
	case "expire":
		return r.record(r.step().Expire(text), nil)
	case "job":
		return decide(r, protocol.OpJobCreate, text, (*Step).CreateJob)
	case "update":
		return decide(r, protocol.OpJobUpdate, text, (*Step).UpdateJob)
	case "cancel":
		return decide(r, protocol.OpJobCancel, text, (*Step).CancelJob)
	case "complete", "fail": // a worker's open dispatch, as the host would
		open := r.state.OpenDispatches("@" + text)
		if len(open) != 1 {
			return nil, fmt.Errorf("%d dispatches are open", len(open))
		}
		verdict := Verdict{Outcome: protocol.ReportCompleted, Kept: Kept{Chunks: []protocol.OutputChunk{{Text: "last"}}}}
		if command == "fail" {
			verdict.Outcome, verdict.Why = protocol.ReportFailed, "exit code 1"
		}
		return r.record(r.step().ReportFor(open[0].DispatchID, verdict))
	case "keep": // keep WORKER AFTER THROUGH
		var after, through int64
		_, _ = fmt.Sscan(text, &text, &after, &through)
		part := Kept{Chunks: []protocol.OutputChunk{{Text: fmt.Sprint("to ", through)}}}
		return r.record(r.step().KeepPart(r.state.OpenDispatches("@" + text)[0].DispatchID, after, through, part), nil)
	case "task":
		return decide(r, protocol.OpTaskCreate, text, (*Step).CreateTask)
	case "dispatch":
		return decide(r, protocol.OpTaskDispatch, text, (*Step).Dispatch)
	case "report":
		return decide(r, protocol.OpTaskReport, text, (*Step).Report)
	case "abandon":
		return decide(r, protocol.OpTaskAbandon, text, (*Step).Abandon)
	case "overdue":
		return r.record(r.step().ExpireDispatch(text))
	case "remove":
		delete(r.agents, text)
		return r.record(r.step().Leave("@"+text), nil)
	case "deliver":
		e := &Event{Type: Delivered}
		for _, d := range r.state.OwedInOrder() {
			e.IDs = append(e.IDs, d.MessageID)
		}
		return r.record(e, nil)
	}
	panic("unknown command " + command)
}

func (r *rig) do(command, text string) (any, error) {
	switch v := r.step().View; command {
	case "agent":
		agent := input[protocol.Session](text)
		agent.SessionID = "@" + agent.Name
		r.agents[agent.Name] = *agent
	case "pause", "resume":
		r.paused[text] = command == "pause"
	case "cut":
		r.cut = *input[bool](text)
	case "working":
		tasks := map[string]string{}
		for _, d := range r.state.Dispatches {
			tasks[d.WorkerName] += d.TaskID
		}
		return strings.Trim(fmt.Sprint(tasks)[len("map"):], "[]"), nil
	case "output":
		id, cursor, _ := strings.Cut(text, " ")
		at, err := ParseOutputCursor(cursor)
		if err != nil {
			return nil, err
		}
		return v.Output(id, at)
	case "hop":
		r.hop = *input[int](text)
	case "sleep":
		r.now = r.now.Add(protocol.Millis(*input[int64](text)))
	case "repeat": // repeat N COMMAND…, where # is the round
		count, rest, _ := strings.Cut(text, " ")
		for n := range *input[int](count) {
			command, text, _ := strings.Cut(strings.ReplaceAll(rest, "#", fmt.Sprint(n)), " ")
			if _, err := r.do(command, text); err != nil {
				return nil, fmt.Errorf("round %d: %s", n, err.Error())
			}
		}
	case "owed":
		return append([]Delivery{}, r.state.OwedInOrder()...), nil
	case "open":
		return map[string]int{"jobs": len(r.state.Jobs), "tasks": len(r.state.Tasks), "dispatches": len(r.state.Dispatches), "channels": len(r.state.Channels), "inboxes": len(r.state.Inboxes),
			"pools": len(r.state.Pools) + len(r.state.Ready) + len(r.state.Load) + len(r.state.Cancelled)}, nil
	case "recorded":
		operation, id, _ := strings.Cut(text, " ")
		_, mutation, err := v.Recorded(operation, id)
		return mutation, err
	case "check":
		return v.Check("@" + text)
	case "read":
		return v.ReadChannel(input[protocol.ChannelReadInput](text), r.now)
	case "channels":
		in := input[protocol.ChannelListInput](text)
		return v.ListChannels(in.Agent, in.AfterChannelID, r.now)
	case "query":
		return v.QueryJob(text)
	case "show":
		return v.QueryTask(text)
	case "jobs":
		return v.ListJobs("", text)
	case "prune":
		return r.prune(*input[int64](text)), nil
	default:
		return r.mutate(command, text)
	}
	return nil, nil
}

func (r *rig) prune(olderThanMs int64) protocol.HubPruneResult {
	left := func(id string) bool { return r.agents[id[1:]].Name == "" }
	p, log := NewPruning(r.state, r.now.Add(-protocol.Millis(olderThanMs)), Event{At: r.now}, left), r.log
	for _, e := range log {
		p.Scan(e)
	}
	var kept []*Event
	for _, e := range log {
		kept = append(kept, p.Rewrite(e)...)
	}
	kept = append(kept, p.Finish()...)
	r.state, r.log, r.byKey = New(), nil, map[string][]*Event{}
	for _, e := range kept {
		r.take(e)
	}
	return p.Result
}

func (r *rig) run(line string) (problem string) {
	call, want, expects := strings.Cut(line, " => ")
	command, text, _ := strings.Cut(call, " ")
	answer, err := r.do(command, text)
	for !r.cut {
		if e, err := r.record(r.step().Advance()); err != nil {
			return err.Error()
		} else if e == nil {
			break
		}
	}
	switch {
	case err != nil && string(protocol.AsError(err).Code) != want:
		return err.Error()
	case err == nil && expects && (!json.Valid([]byte(want)) || !holds(*input[any](spell(answer)), *input[any](want))):
		return fmt.Sprintf("got %.2000s", spell(answer))
	}
	return ""
}

func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key := range want {
			ok = ok && holds(object[key], want[key])
		}
		return ok
	case []any:
		list, _ := got.([]any)
		return slices.EqualFunc(list, want, holds)
	}
	return reflect.DeepEqual(got, want)
}

func TestLargeAnswersFitAFrame(t *testing.T) {
	r, text := newRig(t), strings.Repeat("é", protocol.MaxMessageBytes/2)
	for _, line := range []string{
		`agent {"name":"a"}`, `agent {"name":"b"}`, `job {"jobId":"j","coordinator":"a"}`,
		`channel {"channelId":"c","creator":"a","kind":"conversation","participants":["b"]}`,
		`task {"taskId":"small","jobId":"j","spec":"whole"}`,
		`repeat 17 task {"taskId":"t#","jobId":"j","spec":"` + text + `"}`,
		`repeat 5 post {"envelopeId":"e#","channelId":"c","from":"a","text":"` + text + `"}`,
		`check b => {"count":4,"unread":5}`, `read {"channelId":"c"} => {"more":true}`,
	} {
		if problem := r.run(line); problem != "" {
			t.Fatalf("%.60s: %.200s", line, problem)
		}
	}
	job, _ := r.step().QueryJob("j")
	if _, err := protocol.AppendFrame(nil, &protocol.Response{RequestID: 1, OK: true, Result: job}); err != nil || !job.Shortened || job.Tasks[0].Spec != "whole" {
		t.Errorf("error %v, shortened %v, short spec %q", err, job.Shortened, job.Tasks[0].Spec)
	}
	if task, _ := r.step().QueryTask("t0"); task.Task.Spec != text {
		t.Errorf("task.query has %d bytes of the spec", len(task.Task.Spec))
	}
}
