package ledgercmd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/health"
	"github.com/runtimehost/runtime-host/internal/host/config"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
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
