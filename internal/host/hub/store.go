package hub

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/hub/state"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/storage"
)

// The log is created, and replaced, by renames in the root. What a crash leaves:
//
//	hub   hub.old   the next host
//	yes   any       uses hub, and deletes hub.old and hub.new
//	no    yes       renames hub.old back: the pruning did not happen
//	no    no        has no log until the first event
const (
	logDir = "hub"
	newDir = "hub.new"
	oldDir = "hub.old"
)

// store is the hub's log and the two states built from it.
type store struct {
	// journal is nil until the log is open, and in a root that has none.
	journal          *journal.Journal[*state.Event]
	durable, decided *state.State
	// hub is nil while the log is replayed.
	hub *Hub
	// checked is set once it is known whether the log exists.
	checked bool
	damage  error
	// advanced is set while the decided state is known to owe no event.
	advanced bool
	// touched lists the waiters' topics that the batch being applied has changed.
	touched []string
}

func emptyStore() *store {
	return &store{durable: state.New(), decided: state.New()}
}

func decode(record storage.Record) (*state.Event, error) { return state.Decode(record.JSON) }

func (h *Hub) path(dir string) string { return filepath.Join(h.Sessions.Root, dir) }

func (h *Hub) openStore(dir string) (st *store, err error) {
	st = &store{checked: true}
	codec := journal.Codec[*state.Event]{Append: (*state.Event).Append, Decode: decode, Keys: state.Keys}
	st.journal, err = journal.Open(h.env, &h.mu, h.path(dir), codec, st)
	return st, err
}

// open reads the log, if there is one and it has not been read.
func (h *Hub) open() error {
	if h.used = true; h.store.checked {
		return h.store.damage
	}
	exists, err := h.recoverDirs()
	if err != nil || !exists {
		h.store.checked = err == nil
		return err
	}
	st, err := h.openStore(logDir)
	if _, damaged := errors.AsType[*storage.Damage](err); damaged {
		h.env.Log.Error("the hub's log can't be opened; sessions work, but mail, channels and tasks don't", "error", err)
		h.store.checked, h.store.damage = true, err
	}
	if err != nil {
		return err
	}
	st.hub, st.decided = h, st.durable.Clone()
	h.store = st
	h.resumeWork(st.durable)
	return nil
}

// recoverDirs undoes or finishes a pruning that a crash cut short (see logDir),
// and makes the log's name durable.
func (h *Hub) recoverDirs() (exists bool, err error) {
	files := h.env.FS
	if exists, err = fsys.Exists(files, h.path(logDir)); err == nil && !exists {
		if exists, err = fsys.Exists(files, h.path(oldDir)); exists {
			err = files.Rename(h.path(oldDir), h.path(logDir))
		}
	}
	if err != nil || !exists {
		return false, err
	}
	if err := files.SyncDir(h.Sessions.Root); err != nil {
		return false, err
	}
	if err := errors.Join(files.RemoveAll(h.path(oldDir)), files.RemoveAll(h.path(newDir))); err != nil {
		h.env.Log.Warn("deleting what a pruning left failed; the next host tries again", "error", err)
	}
	return true, nil
}

// stage makes an empty log in newDir.
func (h *Hub) stage() error {
	files := h.env.FS
	if err := errors.Join(files.RemoveAll(h.path(newDir)), files.Mkdir(h.path(newDir))); err != nil {
		return err
	}
	return h.env.Dir(h.path(newDir)).Create(new(storage.Batch))
}

// create makes the log, for the root's first event.
func (h *Hub) create() error {
	err := h.stage()
	if err == nil {
		err = h.env.FS.Rename(h.path(newDir), h.path(logDir))
	}
	h.store.checked = false
	return cmp.Or(err, h.open())
}

// resumeWork starts the deliveries, watches and timers that a state calls for. It may be repeated.
func (h *Hub) resumeWork(s *state.State) {
	for _, d := range s.OwedInOrder() {
		h.enqueue(d)
	}
	agents := sortedKeys(s.Inboxes)
	for _, id := range sortedKeys(s.Dispatches) {
		h.armDispatchExpiry(id)
		if d := s.Dispatches[id]; d.Spec == "" {
			agents = append(agents, d.Worker)
		} else if _, owed := s.Owed[d.Spec]; !owed {
			h.watchDispatch(id)
		}
	}
	for _, id := range sortedKeys(s.Channels) {
		h.armChannelExpiry(id)
	}
	h.watchSessions(agents...)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func (st *store) hasLog() bool { return st.journal != nil }

func findNothing(string) ([]*state.Event, error) { return nil, nil }

func (st *store) durableView() state.View {
	if !st.hasLog() {
		return state.View{State: st.durable, Find: findNothing}
	}
	return state.View{State: st.durable, Find: st.journal.FindDurable}
}

func (st *store) decidedView() state.View {
	if !st.hasLog() {
		return state.View{State: st.decided, Find: findNothing}
	}
	return state.View{State: st.decided, Find: st.journal.Find}
}

// quiet reports whether nothing is being written or waits to be.
func (st *store) quiet() bool { return !st.hasLog() || st.journal.Quiet() }

// afterSync calls done once all that has been appended is durable or has failed.
func (st *store) afterSync(done func(error)) {
	if st.hasLog() {
		st.journal.After(done)
	} else {
		done(nil)
	}
}

func (st *store) rest() {
	if st.hasLog() {
		st.journal.Rest()
	}
}

func (st *store) close() {
	if st.hasLog() {
		st.journal.Rest()
		st.journal.Close()
	}
}

// Restore implements [journal.Owner].
func (st *store) Restore(checkpoint []byte) error {
	if st.durable = state.New(); checkpoint == nil {
		return nil
	}
	return json.Unmarshal(checkpoint, st.durable)
}

// Checkpoint implements [journal.Owner].
func (st *store) Checkpoint() ([]byte, error) { return json.Marshal(st.durable) }

// Prepare implements [journal.Owner].
func (st *store) Prepare() {}

// Apply implements [journal.Owner]. Only now, that an event is durable, does the hub act on it.
func (st *store) Apply(e *state.Event) {
	st.durable.Apply(e)
	h := st.hub
	if h == nil {
		return
	}
	for _, d := range e.Deliveries() {
		h.enqueue(d)
	}
	for _, c := range e.Mails {
		st.touched = append(st.touched, inboxTopic(c.Reader))
	}
	if id := e.ChannelID(); id != "" {
		h.armChannelExpiry(id)
		st.touched = append(st.touched, channelTopic(id))
	}
	if e.Dispatch != nil && !e.Dispatch.ExpiresAt.IsZero() {
		h.armDispatchExpiry(e.Dispatch.DispatchID)
	}
	if e.Type == state.TaskReported {
		h.unwatchDispatch(e.Dispatch.DispatchID)
	}
	if e.Type == state.TaskReported || e.Type == state.JobCancelled {
		st.touched = append(st.touched, jobTopic(e.Job.JobID))
	}
}

// Settled implements [journal.Owner].
func (st *store) Settled(err error) {
	h := st.hub
	if err != nil {
		h.env.Log.Error("writing the hub's log failed; nothing in that batch is acknowledged", "error", err)
		st.decided, st.advanced = st.durable.Clone(), false
	}
	h.waiters.wake(st.touched)
	st.touched, h.used = nil, true
	if h.draining { // closing has to wait for this batch's callbacks
		h.env.Go(func() { h.locked(func() {}) })
	} else {
		h.afterChange()
	}
}
