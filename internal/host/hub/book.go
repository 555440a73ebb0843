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

// The log comes, and is replaced, by renames in the root. What a crash leaves:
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

// book is a log and its two states. Without a log, its journal is only a lock.
type book struct {
	*journal.Journal[*state.Event]
	durable, decided *state.State
	// hub is nil while the log is replayed.
	hub *Hub
	// looked is set once it is known whether the log exists.
	looked, exists bool
	damage         error
	// touched is what the batch being applied has changed, for waiters.
	touched []string
}

func blankBook() *book {
	return &book{Journal: new(journal.Journal[*state.Event]), durable: state.New(), decided: state.New()}
}

func decode(record storage.Record) (*state.Event, error) { return state.Decode(record.JSON) }

func (h *Hub) path(dir string) string { return filepath.Join(h.Sessions.Root, dir) }

func (h *Hub) readBook(dir string) (b *book, err error) {
	b = &book{looked: true, exists: true}
	codec := journal.Codec[*state.Event]{Append: (*state.Event).Append, Decode: decode, Keys: state.Keys}
	b.Journal, err = journal.Open(h.env, h.path(dir), codec, b)
	return b, err
}

// install hands the lock over to another book. The old one stays locked until
// that is released, so its answers too go out with no lock held.
func (h *Hub) install(b *book) {
	b.Lock()
	b.Later(h.book.Swap(b).Unlock)
}

// open reads the log, if there is one and it has not been read.
func (h *Hub) open() error {
	blank := h.book.Load()
	if h.used = true; blank.looked {
		return blank.damage
	}
	exists, err := h.tidy()
	if err != nil || !exists {
		blank.looked = err == nil
		return err
	}
	b, err := h.readBook(logDir)
	if _, damaged := errors.AsType[*storage.Damage](err); damaged {
		h.env.Log.Error("the hub's log can't be opened; sessions work, but mail, channels and tasks don't", "error", err)
		blank.looked, blank.damage = true, err
	}
	if err != nil {
		return err
	}
	b.hub, b.decided = h, b.durable.Clone()
	h.install(b)
	h.takeUp(b.durable)
	return nil
}

// tidy follows the table above, and makes the log's name durable.
func (h *Hub) tidy() (exists bool, err error) {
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

// stage makes an empty log beside the real one.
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
	h.book.Load().looked = false
	return cmp.Or(err, h.open())
}

// takeUp starts whatever a state calls for. It may be repeated.
func (h *Hub) takeUp(s *state.State) {
	for _, d := range s.OwedInOrder() {
		h.post(d)
	}
	agents := sortedKeys(s.Inboxes)
	for _, id := range sortedKeys(s.Dispatches) {
		if d := s.Dispatches[id]; d.Spec == "" {
			agents = append(agents, d.Worker)
		} else if _, owed := s.Owed[d.Spec]; !owed {
			h.follow(id)
		}
	}
	for _, id := range sortedKeys(s.Channels) {
		h.armExpiry(id)
	}
	h.watchSessions(agents...)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func (b *book) view(s *state.State, find func(string) ([]*state.Event, error)) state.View {
	if !b.exists {
		find = func(string) ([]*state.Event, error) { return nil, nil }
	}
	return state.View{State: s, Find: find}
}

func (b *book) rest() {
	if b.exists {
		b.Rest()
	}
}

func (b *book) close() {
	if b.exists {
		b.Rest()
		b.Close()
	}
}

// Restore implements [journal.Owner].
func (b *book) Restore(checkpoint []byte) error {
	if b.durable = state.New(); checkpoint == nil {
		return nil
	}
	return json.Unmarshal(checkpoint, b.durable)
}

// Checkpoint implements [journal.Owner].
func (b *book) Checkpoint() ([]byte, error) { return json.Marshal(b.durable) }

// Prepare implements [journal.Owner].
func (b *book) Prepare() {}

// Apply implements [journal.Owner]. Only now, that an event is durable, does the hub act on it.
func (b *book) Apply(e *state.Event) {
	b.durable.Apply(e)
	h := b.hub
	if h == nil {
		return
	}
	for _, d := range e.Deliveries() {
		h.post(d)
	}
	for _, c := range e.Mails {
		b.touched = append(b.touched, inboxTopic(c.Reader))
	}
	if id := e.ChannelID(); id != "" {
		h.armExpiry(id)
		b.touched = append(b.touched, channelTopic(id))
	}
	if e.Type == state.TaskReported {
		h.unfollow(e.Dispatch.DispatchID)
		b.touched = append(b.touched, jobTopic(e.Job.JobID))
	}
}

// Settled implements [journal.Owner].
func (b *book) Settled(err error) {
	h := b.hub
	if err != nil {
		h.env.Log.Error("writing the hub's log failed; nothing in that batch is acknowledged", "error", err)
		b.decided = b.durable.Clone()
	}
	h.waiters.wake(b.touched)
	b.touched, h.used = nil, true
	if h.draining { // closing has to wait for this batch's callbacks
		h.env.Go(func() { h.locked(func() {}) })
	} else {
		h.settle()
	}
}
