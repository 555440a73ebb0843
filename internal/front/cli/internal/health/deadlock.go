package health

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// Link is one session of a deadlock, and what it waits for.
type Link struct {
	SessionID string `json:"sessionId"`
	Name      string `json:"name,omitzero"`
	// WaitsFor is the id of the next link's session. It waits by way of JobID, or for that session's slot, if those are set.
	WaitsFor string `json:"waitsFor"`
	JobID    string `json:"jobId,omitzero"`
	Slot     bool   `json:"slot,omitzero"`
}

func (l Link) label() string {
	return format.SessionLabel(protocol.Session{SessionID: l.SessionID, Name: l.Name})
}

// Deadlock is a cycle of sessions whose turns wait for each other. The first one's turn has started.
type Deadlock []Link

func (d Deadlock) String() string {
	steps := make([]string, len(d))
	for i, link := range d {
		awaited := d[(i+1)%len(d)].label()
		if link.Slot {
			awaited = "the slot that " + awaited + " holds"
		} else if link.JobID != "" {
			awaited = fmt.Sprintf("job %s, which needs %s", turntext.ShortID(link.JobID), awaited)
		}
		steps[i] = link.label() + " waits for " + awaited
	}
	return "a deadlock: " + strings.Join(steps, "; ")
}

// Advice is how to end it.
func (d Deadlock) Advice(a *app.App) (why, command string) {
	return "Stop one of the turns that wait for each other.", a.CommandLine("stop", "-s", d[0].label())
}

// FindDeadlock returns one deadlock among a local root's sessions, or nil. It knows the waits that [NoteWait] was told of.
func FindDeadlock(ctx context.Context, c *client.Client, root string, host protocol.HostStatus, sessions []protocol.Summary) Deadlock {
	notes := readNotes(root)
	if len(notes) == 0 {
		return nil
	}
	g := newWaitGraph(host, sessions)
	for _, note := range notes {
		if note.JobID == "" {
			g.add(Link{SessionID: note.From, WaitsFor: note.SessionID})
		} else if job, err := c.QueryJob(ctx, note.JobID); err == nil {
			for _, needed := range neededBy(job) {
				g.add(Link{SessionID: note.From, WaitsFor: needed, JobID: note.JobID})
			}
		}
	}
	return g.cycle()
}

// neededBy lists the sessions without which a job can't end.
func neededBy(job protocol.JobQueryResult) (sessionIDs []string) {
	for _, dispatch := range job.Dispatches {
		if dispatch.Status == protocol.DispatchOpen {
			sessionIDs = append(sessionIDs, dispatch.Worker)
		}
	}
	if len(sessionIDs) == 0 && job.Status == protocol.JobActive && len(job.Workers) == 0 {
		return []string{job.Coordinator} // to dispatch what is ready
	}
	return sessionIDs
}

// waitGraph says who waits for whom. Its lists and keys are session ids.
type waitGraph struct {
	names             map[string]string
	started, needSlot []string
	links             map[string][]Link
}

func newWaitGraph(host protocol.HostStatus, sessions []protocol.Summary) *waitGraph {
	g := &waitGraph{names: map[string]string{}, links: map[string][]Link{}}
	for _, s := range sessions {
		turn, id := source.RunningTurn(s.Turn), s.Session.SessionID
		switch {
		case turn == nil:
			continue
		case turn.Status != protocol.StatusAdmitted:
			g.started = append(g.started, id)
		case WaitingFor(*turn, host) == protocol.WaitSlot && time.Since(turn.AdmittedAt) > settleTime:
			g.needSlot = append(g.needSlot, id)
		}
		g.names[id] = s.Session.Name
	}
	return g
}

func (g *waitGraph) add(link Link) {
	if slices.Contains(g.started, link.SessionID) {
		g.links[link.SessionID] = append(g.links[link.SessionID], link)
	}
}

// stuck returns those that can't go on. A command needs all that it waits for, and a slot may come from any running turn.
func (g *waitGraph) stuck() map[string]bool {
	stuck := map[string]bool{}
	for _, id := range slices.Concat(g.started, g.needSlot) {
		stuck[id] = true
	}
	for before := -1; before != len(stuck); {
		before = len(stuck)
		for _, id := range g.started {
			if !slices.ContainsFunc(g.links[id], func(l Link) bool { return stuck[l.WaitsFor] }) {
				delete(stuck, id)
			}
		}
		if slices.ContainsFunc(g.started, func(id string) bool { return !stuck[id] }) {
			for _, id := range g.needSlot {
				delete(stuck, id)
			}
		}
	}
	return stuck
}

func (g *waitGraph) cycle() Deadlock {
	stuck := g.stuck()
	first := slices.IndexFunc(g.started, func(id string) bool { return stuck[id] })
	if first < 0 {
		return nil
	}
	var path Deadlock
	for id := g.started[first]; ; id = path[len(path)-1].WaitsFor {
		if at := slices.IndexFunc(path, func(l Link) bool { return l.SessionID == id }); at >= 0 {
			return path[at:]
		}
		link := Link{SessionID: id, WaitsFor: g.started[first], Slot: true}
		if at := slices.IndexFunc(g.links[id], func(l Link) bool { return stuck[l.WaitsFor] }); at >= 0 {
			link = g.links[id][at]
		}
		link.Name = g.names[id]
		path = append(path, link)
	}
}
