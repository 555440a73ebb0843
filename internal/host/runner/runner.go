// Package runner drives one session: it has the state machine decide events,
// commits them, and only then answers clients and acts on processes.
//
// No method blocks on a child or on a sync of the ledger. Each answers through
// a callback, which is called exactly once and with no lock held.
package runner

import (
	"path/filepath"
	"sync"
	"time"

	"github.com/runtimehost/runtime-host/internal/ancestry"
	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// Host is what all the runners of one epoch share.
type Host struct {
	*journal.Env
	Epoch    string
	Launcher backend.Launcher
	Tracker  backend.Tracker
	Slots    *Slots
	// MakeRoom, if set, frees a little of a full disk.
	MakeRoom func()
	// MakeRoomToEnd frees a little more, for the end of a turn that was stopped.
	MakeRoomToEnd func()
	// TimeZone, if set, names the host's. The default is UTC.
	TimeZone func() string
}

// Observer hears from a runner. It is called with the runner's lock held, so it
// must not call back, and may take only locks that are never held around a runner's.
type Observer interface {
	// Working precedes the commit of work that a new host would have to take up.
	Working()
	// Changed follows a commit that may have changed the session's summary.
	Changed(durable *session.State, end storage.Position)
	// Rested follows the checkpoint of a session that is idle or has closed.
	Rested(durable *session.State, end storage.Position)
	// SetBusy says whether the session now keeps its host from exiting for idleness.
	SetBusy(busy bool)
	// ClaimName reserves a name for the session. Release follows once the update has been answered, with its error.
	ClaimName(name string) (release func(error), err error)
	// Idle says that the session has nothing to do.
	Idle()
}

// Runner is one loaded session.
type Runner struct {
	host     *Host
	dir      string
	observer Observer
	journal  *journal.Journal[protocol.Event] // and the lock of all below
	secrets  secrets
	blobs    blobs

	durable, decided *session.State
	live             *session.Live
	loaded           bool

	inbox     inbox
	room      sync.Cond // reporters wait here while the inbox is full
	processes processes
	waiters   waiters
	watchers  map[*watcher]struct{}
	slot      *slotClaim
	pinning   bool // a timer will try pinSecrets again
	inherited inherited
	// lastPageFrom is the oldest inherited turn of the last page that had any.
	lastPageFrom ancestry.Place

	// What the batch being applied has changed.
	grew, active, changed bool
	touched               []string

	retry      retry
	parkTimer  func()
	parkTimers int // counts them, so that one can tell that it is out of date
	busy       bool
	closing    closing
}

// retry paces the attempts to record reports while storage fails.
type retry struct {
	delay time.Duration
	// alone keeps the reports out of the next batch, so that an urgent command needs only its own room.
	alone  bool
	cancel func()
}

// Codec is how a session's events are stored.
var Codec = journal.Codec[protocol.Event]{Append: protocol.Event.AppendJSON, Decode: decode, Keys: session.Keys}

// skipped stands for any output: the state needs only its seq and its position.
var skipped = new(protocol.Output)

func decode(record storage.Record) (protocol.Event, error) {
	if session.LineHasType(record.JSON, "output") {
		at, err := session.SpoolOfLine(record.JSON)
		return protocol.Event{EventHeader: protocol.EventHeader{Seq: record.Seq, Spool: at}, Body: skipped}, err
	}
	var e protocol.Event
	err := e.UnmarshalJSON(record.JSON)
	return e, err
}

// Open reads a session from its directory. It is inert until Start.
func Open(host *Host, dir string, observer Observer) (*Runner, error) {
	r := &Runner{host: host, dir: dir, observer: observer, secrets: secrets{env: host.Env, dir: dir}, blobs: blobs{host.FS, filepath.Join(dir, "blobs")}}
	var err error
	if r.journal, err = journal.Open(host.Env, new(journal.Mutex), dir, Codec, (*owner)(r)); err != nil {
		return nil, err
	}
	if r.durable.Session.SessionID == "" {
		r.journal.Close()
		return nil, &storage.Damage{Position: storage.Start(), Path: dir + "/" + storage.Start().File(), Reason: "the ledger does not begin with session_created"}
	}
	r.decided, r.live, r.loaded = r.durable.Clone(), session.NewLive(r.durable), true
	r.room.L = r.journal
	return r, nil
}

// Start completes whatever the last host left unfinished, and takes up the queue.
func (r *Runner) Start() {
	r.journal.Lock()
	defer r.journal.Unlock()
	r.observer.Changed(r.durable, r.journal.End())
	r.live.Held = r.host.Slots.onHold(r.Wake)
	if r.adopt() || r.durable.HasWork() {
		r.observer.Working()
		r.advance()
		r.journal.Wake()
	}
}

func (r *Runner) step() *session.Step {
	return &session.Step{State: r.decided, Live: r.live, Now: r.host.Now(), Epoch: r.host.Epoch, NewID: r.host.NewID}
}

// record appends what a step decided.
func (r *Runner) record(step *session.Step) {
	if len(step.Events) > 0 && r.decided.HasWork() {
		r.observer.Working()
	}
	for _, e := range step.Events {
		r.journal.Append(e)
	}
}

// advance records what the decided state owes, and gives up or claims a slot to match.
func (r *Runner) advance() {
	r.live.Held = r.live.Held && r.host.Slots.onHold(nil)
	for again := !r.closing.abandoned; again; again = r.updateSlot() {
		step := r.step()
		step.Advance(session.Backlog(!r.inbox.empty()))
		r.record(step)
	}
}

// locked runs a task under the lock, unless the runner has closed.
func (r *Runner) locked(task func()) {
	r.journal.Lock()
	defer r.journal.Unlock()
	if !r.closing.done {
		task()
	}
}

// armParkTimer starts the idle time afresh, so an agent that still sends updates is not parked.
func (r *Runner) armParkTimer() {
	if r.parkTimer != nil {
		r.parkTimer()
		r.parkTimer = nil
	}
	r.parkTimers++
	if ttl, this := r.durable.ParksAfter(), r.parkTimers; ttl > 0 && r.live.LateCalls == 0 {
		r.parkTimer = r.host.After(ttl, func() {
			r.locked(func() {
				if r.parkTimers != this {
					return // a later timer has taken over
				}
				if r.parkTimer = nil; r.decided.Seq == r.durable.Seq && r.inbox.empty() && r.live.LateCalls == 0 {
					_ = r.step().Park() // never refused while idle
				}
				r.wakeForReports()
			})
		})
	}
}

func (r *Runner) noteBusy() {
	agent := r.durable.Session.Agent
	wouldLoseConversation := r.durable.Session.Resident && agent.Prompted && !agent.CanResume
	lateWork := len(r.durable.LateInteractions) > 0 || r.live.LateCalls > 0
	if busy := r.durable.Run != nil && !r.durable.TurnIsHeld() || wouldLoseConversation || lateWork || r.durable.Undos.Current != nil; busy != r.busy {
		r.busy = busy
		r.observer.SetBusy(busy)
	}
}

func (r *Runner) idle() bool {
	return !r.decided.HasWork() && r.drained() && r.retry.cancel == nil && !r.journal.Spoiled() &&
		!r.live.Parking && !r.live.Reviving && r.live.Run.ID == ""
}

// drained reports whether no process, report or event is outstanding.
func (r *Runner) drained() bool {
	return !r.live.HasProcesses() && r.inbox.empty() && len(r.inbox.taken) == 0 && r.journal.Quiet()
}
