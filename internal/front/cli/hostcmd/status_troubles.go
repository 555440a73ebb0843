package hostcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/health"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/source"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// crashIsNews is how long status mentions a crash.
const crashIsNews = 24 * time.Hour

// troubles is the part of status that doctor explains.
type troubles struct {
	Damaged    []protocol.Session `json:"damaged,omitzero"`
	HubDamaged bool               `json:"hubDamaged,omitzero"`
	Crash      *ledger.Crash      `json:"crash,omitzero"`
	Deadlock   health.Deadlock    `json:"deadlock,omitzero"`
}

// localRoot is nil if the files are out of reach.
func localRoot(a *app.App) *ledger.Root {
	path, err := a.RootDir()
	if a.SSH != "" || err != nil {
		return nil
	}
	root, _ := ledger.Open(path) // opening a source says what is wrong
	return root
}

// openUnlessFrozen is [source.Open], but doesn't wait for a host that is stopped, nor in silence for any other.
func openUnlessFrozen(ctx context.Context, a *app.App) (source.Source, error) {
	root := localRoot(a)
	if root == nil || !root.Live {
		return source.Open(ctx, a)
	}
	suspect := health.Suspect(root.Status)
	if suspect.Stopped {
		c, _, err := health.Probe(ctx, a, root.Status)
		if frozen, is := errors.AsType[*health.Frozen](err); is {
			_, command := frozen.Advice()
			return nil, fmt.Errorf("%w; to go on: %s", err, command)
		}
		if err == nil {
			return source.Host{Client: c}, nil
		}
	}
	notice := time.AfterFunc(app.UnexplainedDelay, func() { a.Notef("%v; still waiting", suspect) })
	defer notice.Stop()
	return source.Open(ctx, a)
}

func findTroubles(ctx context.Context, a *app.App, src source.Source, host *protocol.HostStatus, summaries []protocol.Summary) (t troubles) {
	damaged := map[string]bool{}
	if root := localRoot(a); root != nil {
		var logs []ledger.Log
		if hub, ok := root.Hub(); ok {
			logs = append(logs, hub)
		}
		for _, s := range slices.Backward(summaries) {
			logs = append(logs, root.Ledger(s.Session.SessionID))
		}
		for _, log := range ledger.SpotCheck(logs) {
			damaged[log.Session.SessionID], t.HubDamaged = true, t.HubDamaged || log.IsHub()
		}
		if crashes := root.Crashes(); len(crashes) > 0 && crashes[len(crashes)-1].Within(crashIsNews) {
			t.Crash = &crashes[len(crashes)-1]
		}
		if live, ok := src.(source.Host); ok {
			t.Deadlock = health.FindDeadlock(ctx, live.Client, root.Path, *host, summaries)
		}
	}
	for _, s := range summaries {
		if s.Session.State == protocol.StateDamaged || damaged[s.Session.SessionID] {
			s.Session.State = protocol.StateDamaged
			t.Damaged = append(t.Damaged, s.Session)
		}
	}
	return t
}

func printTroubles(a *app.App, t troubles, host *protocol.HostStatus) error {
	var lines []string
	if host != nil && host.WaitingTurns > 0 && host.WaitingFor != "" {
		lines = append(lines, fmt.Sprintf("%s waiting for %s", termtext.Count(host.WaitingTurns, "turn"), health.Awaited(host.WaitingFor, *host)))
	}
	if t.Deadlock != nil {
		_, command := t.Deadlock.Advice(a)
		lines = append(lines, fmt.Sprintf("%v; to end it: %s", t.Deadlock, command))
	}
	if names := t.damagedNames(); names != "" {
		lines = append(lines, fmt.Sprintf("damaged: %s; '%s' says where", names, a.CommandLine("ledger", "verify")))
	}
	if c := t.Crash; c != nil {
		what := "the last host crashed"
		if !c.FollowedAt.IsZero() {
			what = "a host crashed, and the next one started " + format.Ago(c.FollowedAt)
		}
		lines = append(lines, fmt.Sprintf("%s; '%s' says what that cut short", what, a.CommandLine("doctor")))
	}
	for _, line := range lines {
		if err := a.Printf("%s", line); err != nil {
			return err
		}
	}
	return nil
}

func (t troubles) damagedNames() string {
	const shown = 5
	var names []string
	if t.HubDamaged {
		names = append(names, "the hub")
	}
	for _, session := range t.Damaged[:min(len(t.Damaged), shown)] {
		names = append(names, format.SessionLabel(session))
	}
	if more := len(t.Damaged) - shown; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
