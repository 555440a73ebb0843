package subagent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/host/hub/state"
	"github.com/runtimehost/runtime-host/protocol"
)

// tree is one family of sessions at one moment.
type tree struct {
	sessions map[string]protocol.Session
	children map[string][]string // also of a parent that is gone
}

func newTree(summaries []protocol.Summary) tree {
	t := tree{map[string]protocol.Session{}, map[string][]string{}}
	for _, summary := range summaries {
		s := summary.Session
		if t.sessions[s.SessionID] = s; s.ParentSessionID != "" {
			t.children[s.ParentSessionID] = append(t.children[s.ParentSessionID], s.SessionID)
		}
	}
	return t
}

// lineage lists a session and its ancestors, the topmost last.
func (t tree) lineage(id string) (ids []string) {
	for ; id != ""; id = t.sessions[id].ParentSessionID {
		ids = append(ids, id)
	}
	return ids
}

// branch lists a session and all below it.
func (t tree) branch(id string) []string {
	ids := []string{id}
	for i := 0; i < len(ids); i++ {
		ids = append(ids, t.children[ids[i]]...)
	}
	return ids
}

func (t tree) checkRoom(parent protocol.Session) error {
	lineage := t.lineage(parent.SessionID)
	lead := lineage[len(lineage)-1]
	living := slices.DeleteFunc(t.branch(lead)[1:], func(id string) bool { return t.sessions[id].State == protocol.StateAborted })
	switch {
	case parent.State == protocol.StateAborted:
		return protocol.Errorf(protocol.ErrSessionAborted, "the parent was killed, and starts no subagents; name another")
	case t.sessions[lead].SessionID == "": // or a removal would start the count and the depth afresh
		return protocol.Errorf(protocol.ErrLimitExceeded, "the parent is a subagent below the removed session %s, so its depth is unknown and it starts no subagents; name another", lead)
	case len(lineage) > protocol.MaxSubagentDepth:
		return protocol.Errorf(protocol.ErrLimitExceeded, "the parent is a subagent at the greatest depth, %d; do the work there, or ask its own parent", protocol.MaxSubagentDepth)
	case len(living) >= protocol.MaxSubagents:
		return protocol.Errorf(protocol.ErrLimitExceeded, "the session %s has its limit of %d subagents below it; use one of them again, or kill or remove some", lead, protocol.MaxSubagents)
	}
	return nil
}

// tooWide returns the updates that bring a branch within its ancestors' permissions.
func (t tree) tooWide(id string) (updates []*protocol.SessionUpdateInput) {
	for _, id := range t.branch(id) {
		has := t.sessions[id].Permissions
		may := has
		for _, ancestor := range t.lineage(id) {
			if p := t.sessions[ancestor].Permissions; p != "" && width(p) < width(may) {
				may = p
			}
		}
		if may != has {
			updates = append(updates, &protocol.SessionUpdateInput{SessionID: id, Permissions: may})
		}
	}
	return updates
}

func width(p protocol.Permissions) int {
	return slices.Index([]protocol.Permissions{protocol.PermissionsDeny, protocol.PermissionsAsk, protocol.PermissionsAllow}, p)
}

func checkPermissions(wanted, most protocol.Permissions) error {
	if width(wanted) > width(most) {
		return protocol.Errorf(protocol.ErrAccessDenied, "permissions is %q, and a subagent gets no more than its parent's %q; ask for that, or less", wanted, most)
	}
	return nil
}

// narrowAccess gives a subagent the lists that it names, and else its parent's.
// Unlike the parent's own, the inbound one may always have the parent's name.
func narrowAccess(wanted *protocol.Access, of protocol.Session) (*protocol.Access, error) {
	if of.Access == nil {
		return wanted, nil
	}
	parent := *of.Access
	if wanted = cmp.Or(wanted, &protocol.Access{}); of.Name != "" && !state.Matches(parent.InboundFrom, of.Name) {
		literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(of.Name)
		parent.InboundFrom = append(slices.Clone(parent.InboundFrom), literal)
	}
	outbound, outErr := narrowList("outboundTo", wanted.OutboundTo, parent.OutboundTo)
	inbound, inErr := narrowList("inboundFrom", wanted.InboundFrom, parent.InboundFrom)
	return &protocol.Access{OutboundTo: outbound, InboundFrom: inbound}, cmp.Or(outErr, inErr)
}

func narrowList(field string, wanted, parent []string) ([]string, error) {
	if wanted == nil {
		return parent, nil
	}
	for _, glob := range wanted {
		if parent != nil && !slices.ContainsFunc(parent, func(wide string) bool { return covers(wide, glob) }) {
			return nil, protocol.Errorf(protocol.ErrAccessDenied, "access.%s has %.140q, which may match more than the parent's list does; use the parent's patterns, or names that they match", field, glob)
		}
	}
	return wanted, nil
}

// covers reports whether one glob is sure to match all that another does. If
// the wide one has only stars, it may match the other's wildcards as text.
func covers(wide, narrow string) bool {
	name := !strings.ContainsAny(narrow, `*?[\`)
	onlyStars := !strings.ContainsAny(wide, `?[\`) && !strings.ContainsAny(narrow, `[\`)
	return wide == narrow || wide == "*" || (name || onlyStars) && state.Matches([]string{wide}, narrow)
}
