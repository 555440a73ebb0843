package hub

import (
	"fmt"
	"testing"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/protocol"
)

func (r *rig) spawn(parent string) string {
	r.t.Helper()
	return do(r, protocol.OpSessionSpawn, protocol.SessionSpawnInput{Parent: parent}).SessionID
}

func TestASubagentInheritsAndItsSpawnMayBeRetried(t *testing.T) {
	r, _ := startJob(t)
	dir := t.TempDir()
	parent := do(r, protocol.OpSessionCreate, protocol.SessionCreateInput{
		Name: "parent", Cwd: dir, Env: protocol.Env{"SECRET": "inherited"}, Permissions: protocol.PermissionsAllow,
		Hooks: []protocol.Hook{{Name: "h", Command: []string{"/bin/sh", "-c", ":"}}},
	})
	in := protocol.SessionSpawnInput{Origin: r.wire.Origin(), SessionID: uuid.NewString(), Parent: "parent", Name: "child"}
	child := do(r, protocol.OpSessionSpawn, in)
	equal(t, "options", fmt.Sprint(child.ParentSessionID, child.Cwd, child.Permissions, child.Hooks), fmt.Sprint(parent.SessionID, dir, parent.Permissions, parent.Hooks))
	r.remove(parent.SessionID)
	r.Kill()
	r.again()
	equal(t, "retry", do(r, protocol.OpSessionSpawn, in).CreatedAt, child.CreatedAt)
	r.dispatch("echo $SECRET", "child")
	r.expectReport(protocol.ReportCompleted, "inherited")
}

func TestASubagentNeverGetsMoreThanItsParent(t *testing.T) {
	t.Parallel()
	r := start(t)
	lead := do(r, protocol.OpSessionCreate, protocol.SessionCreateInput{Access: &protocol.Access{OutboundTo: []string{"team-*"}}}).SessionID
	refused(r, protocol.ErrAccessDenied, protocol.OpSessionSpawn, protocol.SessionSpawnInput{Parent: lead, Permissions: protocol.PermissionsAllow})
	refused(r, protocol.ErrAccessDenied, protocol.OpSessionSpawn, protocol.SessionSpawnInput{Parent: lead, Access: &protocol.Access{OutboundTo: []string{"*"}}})
	refused(r, protocol.ErrAccessDenied, protocol.OpSessionCreate, protocol.SessionCreateInput{ParentSessionID: lead, Permissions: protocol.PermissionsAllow})
	child := do(r, protocol.OpSessionSpawn, protocol.SessionSpawnInput{Parent: lead, Access: &protocol.Access{InboundFrom: []string{}}})
	equal(t, "access", fmt.Sprintf("%q %v", child.Access.OutboundTo, child.Access.InboundFrom != nil), `["team-*"] true`)
	grandchild := r.spawn(child.SessionID)

	permit := func(sessionID string, p protocol.Permissions) protocol.SessionUpdateInput {
		return protocol.SessionUpdateInput{SessionID: sessionID, UpdateID: string(p), Permissions: p}
	}
	refused(r, protocol.ErrAccessDenied, protocol.OpSessionUpdate, permit(grandchild, protocol.PermissionsAllow))
	do(r, protocol.OpSessionUpdate, permit(grandchild, protocol.PermissionsAsk))
	do(r, protocol.OpSessionUpdate, permit(lead, protocol.PermissionsDeny))
	// The retry gets its first answer, and widens nothing.
	equal(t, "retry", do(r, protocol.OpSessionUpdate, permit(grandchild, protocol.PermissionsAsk)).Permissions, protocol.PermissionsAsk)
	equal(t, "now", do(r, protocol.OpSessionQuery, protocol.SessionQueryInput{SessionID: grandchild}).Session.Permissions, protocol.PermissionsDeny)
	r.remove(lead)
	refused(r, protocol.ErrAccessDenied, protocol.OpSessionUpdate, permit(child.SessionID, protocol.PermissionsAsk))
}

func TestSubagentsAreBoundedInDepthAndNumber(t *testing.T) {
	t.Parallel()
	r := start(t)
	line := []string{r.agent("lead", protocol.BackendShell)}
	for range protocol.MaxSubagentDepth {
		line = append(line, r.spawn(line[len(line)-1]))
	}
	refused(r, protocol.ErrLimitExceeded, protocol.OpSessionSpawn, protocol.SessionSpawnInput{Parent: line[len(line)-1]})
	for range protocol.MaxSubagents - protocol.MaxSubagentDepth {
		r.spawn(line[1])
	}
	refused(r, protocol.ErrLimitExceeded, protocol.OpSessionSpawn, protocol.SessionSpawnInput{Parent: "lead"})
	do(r, protocol.OpSessionKill, protocol.SessionInput{SessionID: line[1]})
	refused(r, protocol.ErrSessionAborted, protocol.OpSessionSpawn, protocol.SessionSpawnInput{Parent: line[1]})
	r.spawn("lead")
}

func TestASubagentHearsFromItsParent(t *testing.T) {
	t.Parallel()
	r := start(t)
	do(r, protocol.OpSessionCreate, protocol.SessionCreateInput{Name: "lead[1]", Access: &protocol.Access{InboundFrom: []string{"me"}}})
	child := r.spawn("lead[1]")
	r.send("lead[1]", child, "hello")
	refused(r, protocol.ErrAccessDenied, protocol.OpMailSend, protocol.MailSendInput{From: r.person("lead1"), To: child})
}

func TestRemovingAnAncestorDoesNotLiftTheBounds(t *testing.T) {
	t.Parallel()
	r := start(t)
	child := r.spawn(r.agent("lead", protocol.BackendShell))
	deepest := r.spawn(r.spawn(child))
	r.remove(child)
	refused(r, protocol.ErrLimitExceeded, protocol.OpSessionSpawn, protocol.SessionSpawnInput{Parent: deepest})
}
