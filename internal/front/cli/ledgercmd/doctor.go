package ledgercmd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/health"
	"github.com/runtimehost/runtime-host/internal/host/config"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
)

// lowSpace is less than one turn's output may take.
const lowSpace = 256 << 20

func doctorCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say how things stand after a crash, and what to do next",
		Long: `Say who owns the root, whether the last host ended cleanly, what crashes cut
short, what runs and waits, and what to do next. It reads the files, asks a live
host whether it answers, and starts none.

The exit code is 1 if something needs mending: damage, a mistake in config.toml,
a full disk, a frozen host or a deadlock. A crash alone needs none, since the
next host recovers from it.`,
		Example: "  runtime-host doctor",
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := readRoot(a, func(r *rootReader) error {
				d, err := r.diagnose(cmd.Context())
				if err != nil {
					return err
				}
				if r.JSON {
					_ = r.jsonLine(compactJSON(d))
				} else {
					r.printDiagnosis(d)
				}
				if len(d.Problems) > 0 {
					return app.ExitStatus(app.ExitFailed)
				}
				return nil
			})
			if errors.Is(err, rootauth.ErrNoRoot) {
				return fmt.Errorf("%w. If the path is right, nothing has run yet: a root is made on first use", err)
			}
			return err
		},
	}
	a.JSONFlag(cmd)
	return cmd
}

// diagnosis is what doctor finds, and its JSON.
type diagnosis struct {
	Root   string `json:"root"`
	RootID string `json:"rootId"`
	Format int    `json:"format"`
	Live   bool   `json:"running"`
	// Host is the live one, or one that left its host.json behind.
	Host *rootauth.Info `json:"host,omitzero"`
	// Crashed is true until another host starts. Crashes has the earlier ones too, oldest first.
	Crashed bool           `json:"crashed"`
	Crashes []ledger.Crash `json:"crashes,omitzero"`
	// Status is the live host's answer, and Frozen says that none came.
	Status    *protocol.HostStatus `json:"status,omitzero"`
	Frozen    bool                 `json:"frozen,omitzero"`
	Deadlock  health.Deadlock      `json:"deadlock,omitzero"`
	FreeBytes *int64               `json:"freeBytes,omitzero"`
	Bytes     int64                `json:"bytes"`
	Tracking  trackingSpace        `json:"tracking,omitzero"`
	Ledgers   int                  `json:"ledgers"`
	// Sessions are those with unfinished work.
	Sessions []unfinishedWork `json:"sessions"`
	// OrphanedWorktrees are the paths of those whose session is gone.
	OrphanedWorktrees []string   `json:"orphanedWorktrees,omitzero"`
	Hub               *hubWork   `json:"hub,omitzero"`
	Problems          []string   `json:"problems"`
	Notes             []string   `json:"notes"`
	Next              []nextStep `json:"next"`

	busy   []protocol.Summary // of the sessions whose turn is on
	unread bool               // some log could not be read to its end
}

// hubWork counts what is open in the hub.
type hubWork struct {
	UnreadMail int `json:"unreadMail"`
	Channels   int `json:"channels"`
	Jobs       int `json:"jobs"`
	Dispatches int `json:"dispatches"`
	// PooledTasks are the ready ones that a host hands out by itself.
	PooledTasks int `json:"pooledTasks,omitzero"`
}

func hubWorkOf(s *ledger.Survey) *hubWork {
	work := &hubWork{Channels: len(s.Hub.Channels), Jobs: len(s.Hub.Jobs), Dispatches: len(s.Hub.Dispatches)}
	for _, inbox := range s.Hub.Inboxes {
		work.UnreadMail += len(inbox.Unread)
	}
	for id := range s.Hub.Pools {
		work.PooledTasks += s.Hub.Jobs[id].Counts.Ready
	}
	return work
}

type nextStep struct {
	Why     string `json:"why"`
	Command string `json:"command,omitzero"`
}

// unfinishedWork is a session's part of a diagnosis. Messages are excerpts.
type unfinishedWork struct {
	SessionID string `json:"sessionId"`
	Name      string `json:"name,omitzero"`
	// Turn is the one that runs, or the last one if a crash cut it short.
	Turn     *protocol.Turn `json:"turn,omitzero"`
	Message  string         `json:"message,omitzero"`
	CutShort bool           `json:"cutShort"`
	// Survival is what has become of its processes, with no host.
	Survival ledger.Survival `json:"survival,omitzero"`
	// CutEarlier are recent turns that a crash cut short, and that others have followed.
	CutEarlier []cutTurn `json:"cutEarlier,omitzero"`
	// WaitingFor is what keeps a live host from starting the admitted turn.
	WaitingFor protocol.WaitReason `json:"waitingFor,omitzero"`
	// EndsAs is how the next host will end the turn.
	EndsAs    string   `json:"endsAs,omitzero"`
	StopHooks []string `json:"stopHooks,omitzero"`
	Asks      int      `json:"asks,omitzero"`
	// Asking is the subject of the first of those.
	Asking string `json:"asking,omitzero"`
	// Unanswered are the subjects of those that a crash left open, between turns too.
	Unanswered  []string          `json:"unanswered,omitzero"`
	Runs        messageSample     `json:"runs"`
	Held        messageSample     `json:"held"`
	Retracts    messageSample     `json:"retracts"`
	PausedBy    protocol.PausedBy `json:"pausedBy,omitzero"`
	PausedUntil time.Time         `json:"pausedUntil,omitzero"`
	Later       messageSample     `json:"later,omitzero"`
	Schedules   messageSample     `json:"schedules,omitzero"`

	label    string
	lost     string // the turn to offer a retry of
	question bool   // what is asked first is no approval
}

type messageSample struct {
	Count int      `json:"count"`
	First []string `json:"first"`
}

func sampleOf(entries []protocol.Entry) messageSample {
	some := messageSample{len(entries), []string{}}
	for _, entry := range entries[:min(len(entries), 5)] {
		text := turntext.Cause(entry.Cause) + messageExcerpt(entry.Content, entry.From)
		if starts := turntext.Condition(entry); starts != "" {
			text += " (" + starts + ")"
		}
		some.First = append(some.First, text)
	}
	return some
}

func (w *unfinishedWork) addLater(f ledger.Forecast) {
	if w.PausedUntil, w.Schedules.Count = f.PausedUntil, len(f.Schedules); len(f.Later) > 0 {
		w.Later = sampleOf(f.Later)
	}
	for _, s := range f.Schedules[:min(len(f.Schedules), 5)] {
		w.Schedules.First = append(w.Schedules.First, turntext.Schedule(s)+": "+format.Content(s.Content))
	}
}

func (r *rootReader) diagnose(ctx context.Context) (*diagnosis, error) {
	root := r.root
	d := &diagnosis{
		Root: root.Path, RootID: root.RootID, Format: root.Format, Live: root.Live, Host: root.Host, Crashed: !root.Live && root.Host != nil,
		Sessions: []unfinishedWork{}, Problems: []string{}, Notes: []string{}, Next: []nextStep{},
	}
	d.Crashes = root.Crashes()
	d.Crashed = d.Crashed || len(d.recoveredCrashes()) < len(d.Crashes)
	d.checkSpace(r.App)
	if _, err := config.Load(root.Path); err != nil {
		d.Problems = append(d.Problems, strings.Split(err.Error(), "\n")...)
		d.advise("Correct "+config.FileName+", or move it away.", "")
	}
	repairable, lostInherited := false, false
	var hub *ledger.Survey
	err := r.surveys(logChoice{}, func(s *ledger.Survey) {
		d.Ledgers, d.Bytes = d.Ledgers+1, d.Bytes+s.Size()
		for _, fault := range faultsOf(s) {
			d.Problems, repairable = append(d.Problems, fault.describe(s)), repairable || fault.repairable()
			lostInherited = lostInherited || fault.Kind == "inherited"
		}
		d.addWorkspace(s)
		if s.End.Torn > 0 && !d.Live {
			d.Notes = append(d.Notes, tornRemark(s.Log, s.End))
		}
		switch {
		case s.Err != nil:
			d.unread = true
		case s.IsHub():
			hub, d.Hub = s, hubWorkOf(s)
		default:
			d.addSession(s, hub)
		}
	})
	if d.Live {
		d.checkHost(ctx, r.App, root.Status)
	}
	if repairable && d.Live {
		d.advise("End the host, which a repair needs. That cancels running turns.", r.CommandLine("shutdown"))
	}
	if repairable {
		d.advise("See what a repair would lose. It asks before it changes anything.", r.CommandLine("ledger", "repair"))
	}
	if lostInherited {
		d.advise("Put a backup of the inherited turns back, or go on without them. A repair can't mend them.", "")
	}
	d.adviseOnWork(r.App)
	d.checkWorktrees(root)
	return d, err
}

func (d *diagnosis) advise(why, command string) { d.Next = append(d.Next, nextStep{why, command}) }

func (d *diagnosis) checkSpace(a *app.App) {
	var disk syscall.Statfs_t
	if syscall.Statfs(d.Root, &disk) != nil {
		return
	}
	d.FreeBytes = new(int64(disk.Bavail) * int64(disk.Bsize)) //nolint:unconvert // its type differs between systems
	const writable = 2
	if syscall.Access(d.Root, writable) != nil {
		d.Notes = append(d.Notes, "the root is read-only: it can be read, but no host can start on it")
	} else if *d.FreeBytes < lowSpace {
		d.Problems = append(d.Problems, fmt.Sprintf("the disk has only %s free; once it is full, the host refuses work", format.Size(*d.FreeBytes)))
		d.advise("Make room on the disk, for example by removing old sessions.", a.CommandLine("session", "prune", "--older-than", "30d"))
	}
}

func (d *diagnosis) addSession(s, hub *ledger.Survey) {
	f := s.Forecast(hub)
	work := unfinishedWork{
		SessionID: s.Session.SessionID, Name: s.Session.Name, Turn: s.Running(), StopHooks: f.StopHooks,
		Runs: sampleOf(f.Runs), Held: sampleOf(f.Held), Retracts: sampleOf(f.Retracts), PausedBy: f.PausedBy, label: s.Label(),
		CutEarlier: earlierCuts(s), Survival: f.Survival, lost: lostTurn(s, f),
	}
	if s.State.Run != nil {
		d.busy = append(d.busy, s.State.Summary())
	}
	if last := s.State.Turn; last != nil && last.FailureClass == protocol.FailureHostRestarted && work.Turn == nil {
		work.Turn, work.CutShort = last, true
	} else if work.Turn != nil && !d.Live {
		work.CutShort, d.Crashed = !f.Survival.GoesOn() || f.Survival.TurnID == "", true
	}
	work.addInteractions(s.State.OpenInteractions(), d.Live || f.Survival.Agent)
	work.addLater(f)
	if f.Ends != nil {
		work.EndsAs = format.TurnState(*f.Ends)
	}
	if work.Turn != nil {
		work.Message = messageExcerpt(s.LastMessage.Content, s.LastMessage.From)
	}
	if work.Turn != nil || f.Survival.Fate != "" || work.PausedBy != "" || work.Runs.Count+work.Later.Count+work.Schedules.Count+work.Retracts.Count+work.Asks+len(work.Unanswered)+len(work.CutEarlier) > 0 {
		d.Sessions = append(d.Sessions, work)
	}
}

func (w *unfinishedWork) addInteractions(open []protocol.Interaction, answerable bool) {
	for i, asked := range open {
		subject := termtext.Excerpt(asked.Subject(), format.ExcerptWidth)
		if !answerable {
			w.Unanswered = append(w.Unanswered, subject)
		} else if i == 0 {
			w.Asks, w.Asking, w.question = len(open), subject, asked.Kind == protocol.InteractionQuestion
		}
	}
}

func (d *diagnosis) adviseOnWork(a *app.App) {
	if d.Hub != nil && d.Hub.PooledTasks > 0 && !d.Live {
		d.advise("The next host goes on with the jobs that have workers. To stop one first, cancel it.", a.CommandLine("job", "cancel", "JOB"))
	}
	willRun, cutShort, stillRuns, later := 0, false, false, false
	for _, work := range d.Sessions {
		willRun += work.Runs.Count
		later = later || work.Later.Count+work.Schedules.Count > 0 || work.Held.Count > 0 && !work.PausedUntil.IsZero()
		stillRuns = stillRuns || work.Survival.Fate == ledger.StillRunning
		if work.CutShort {
			cutShort = true
			d.advise("See how far the turn of "+work.label+" got.", a.CommandLine("logs", "-s", work.label))
		}
		if n := len(work.CutEarlier); n > 0 {
			cutShort = true
			turn := format.ShortID(work.CutEarlier[n-1].TurnID)
			d.advise("See how far an earlier turn of "+work.label+" got before a crash.", a.CommandLine("logs", turn, "-s", work.label))
		}
		if work.lost != "" && (work.CutShort || len(work.CutEarlier) > 0) {
			d.advise("Run it again, if that is safe. No host does so by itself.", a.CommandLine("retry", format.ShortID(work.lost), "-s", work.label))
		}
		if work.question {
			d.advise(work.label+" waits for an answer.", a.CommandLine("answer", "-s", work.label))
		} else if work.Asks > 0 {
			d.advise(work.label+" waits for an approval.", a.CommandLine("approve", "-s", work.label))
		}
		if work.Held.Count > 0 && work.PausedUntil.IsZero() {
			d.advise("Let the queue of "+work.label+" go on, or retract what should not run.", a.CommandLine("queue", "resume", "-s", work.label))
		}
	}
	switch {
	case stillRuns:
		why := "Start a host in time, which takes up what still runs"
		if willRun > 0 {
			why += " and goes on with " + format.Count(willRun, "waiting message")
		}
		d.advise(why+".", a.CommandLine("start"))
		d.advise("Or end what still runs.", a.CommandLine("shutdown"))
	case !d.Live && willRun > 0:
		d.advise(fmt.Sprintf("Start a host, which runs %s by itself. Any command that needs one starts it too.", format.Count(willRun, "waiting message")), a.CommandLine("start"))
		d.advise("Or start one with every queue paused, to retract first what should not run.", a.CommandLine("start", "--hold"))
	case !d.Live && later:
		d.advise("Start a host: work that is due later runs only while one does.", a.CommandLine("start"))
	case d.Crashed:
		d.advise("The next host recovers by itself. Any command that needs one starts it too.", a.CommandLine("start"))
	}
	if d.Crashed || cutShort || d.crashedRecently() {
		d.advise("See it all on one page.", a.CommandLine("ledger", "report", "-o", "report.html"))
	}
}
