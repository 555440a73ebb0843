package watch_test

import (
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestListSaysWhatSessionsDo(t *testing.T) {
	r := newRig(t)
	busy, agent, broken, held := r.shell("busy"), r.agent("agent"), r.shell("broken"), r.shell("held")
	r.update(protocol.SessionUpdateInput{SessionID: busy, Title: new("Nightly")})
	r.submit(busy, forever)
	r.prompt(agent, update(`"sessionUpdate":"session_info_update","title":"Its own"`)+"ask Push")
	r.submit(broken, "exit 1")
	gate := hosttest.NewGate(t) // a failure pauses only what is queued by then
	r.submit(held, gate.Script()+"; exit 1", "true")
	gate.Open()
	term := r.watch("-s", "busy")
	term.see(`1 to answer  1 running  2 failed  4 sessions`, `^  agent .* \? Push · Its own *\n▸ busy .* › sleep 600 · Nightly *$`, `^─ busy · Nightly`)
	term.resize(120, 24)
	term.see(`^  agent .*\n    \? Push · Its own +│.*\n▸ busy .*\n    › sleep 600 · Nightly +│`)
	term.resize(120, 8)
	term.press("G")
	term.see(`SESSION 4/4`, `^▸ (broken|held)`, `!^  agent`)
	term.press("/", "failed")
	term.see(`2 of 4 sessions`)
	term.press(ctrl('u'), "night")
	term.see(`1 of 4 sessions`, `^▸ busy`)
}

func TestListSaysWhyAWorkerIsAway(t *testing.T) {
	r := newRig(t)
	worker := hosttest.Must(r.Client().CreateSession(t.Context(), protocol.SessionCreateInput{Name: "box2/builder", Backend: &protocol.Backend{Kind: protocol.BackendExternal}}))(t)
	r.update(protocol.SessionUpdateInput{SessionID: worker.SessionID, Unavailable: new("unreachable")})
	term := r.watch()
	term.see(`box2/builder .* away .* unreachable`)
	r.update(protocol.SessionUpdateInput{SessionID: worker.SessionID, Unavailable: new("")})
	term.see(`box2/builder .* idle`, `!unreachable`)
}

func TestArchivedSessionsAreHidden(t *testing.T) {
	r := newRig(t)
	old, current := r.shell("old"), r.shell("current")
	r.submit(old, "exit 1")
	r.awaitEnd(old)
	r.update(protocol.SessionUpdateInput{SessionID: old, Archived: new(true)})
	term := r.watch()
	term.see(`1 session  1 archived`, `^▸ current`, `A show archived`, `!old`, `!failed`)
	term.press("?")
	term.see(`A +show or hide the archived`)
	term.press(esc, "A", down)
	term.see(`2 sessions`, `^▸ old .* archived`, `^─ old · archived`)
	term.press("A")
	term.see(`^▸ current`, `!old`)
	r.update(protocol.SessionUpdateInput{SessionID: current, Archived: new(true)})
	term.see(`^─ current · archived`, `!▸`)
	r.watch().see(`Every session is archived`)
}

func TestRenamedSessionKeepsItsPlace(t *testing.T) {
	r := newRig(t)
	r.shell("job-c")
	id := r.shell("job-b")
	r.shell("job-a")
	term := r.watch()
	term.see(`^▸ job-a`)
	term.press("/", "job", down, enter)
	term.see(`^▸ job-b`, `esc show all`)
	r.update(protocol.SessionUpdateInput{SessionID: id, Name: "zebra"})
	term.see(`^  job-a.*\n▸ zebra.*\n  job-c`, `^─ zebra`)
}

func TestListSaysWhatATurnWaitsFor(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t, "--max-running", "1")
	r := &rig{h, t, h.Client()}
	r.submit(r.shell("first"), forever)
	term := r.watch()
	term.see(`first +shell +running`)
	r.submit(r.shell("second"), "true")
	term.see(`second +shell +waiting .* for a free slot › true`)
}
