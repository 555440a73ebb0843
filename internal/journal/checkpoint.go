package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/journal/index"
	"github.com/runtimehost/runtime-host/internal/shortage"
	"github.com/runtimehost/runtime-host/storage"
)

// CacheDir is the directory, inside a log's, of all that can be rebuilt from it.
const CacheDir = "cache"

const (
	// checkpointVersion changes with the form of any owner's state, or with its keys. Other versions are rebuilt.
	checkpointVersion = 7

	// These bound what opening a log replays.
	checkpointEvents = 2048
	checkpointBytes  = 16 << 20

	// While a log is replayed, its index is flushed every so many entries.
	rebuildEntries = 1 << 16
)

// checkpointFile is the state as of one line. That line's checksum ties it to the log.
type checkpointFile struct {
	Version int              `json:"version"`
	Last    storage.Position `json:"last"`
	Sum     uint32           `json:"sum"`
	Index   index.Manifest   `json:"index"`
	State   json.RawMessage  `json:"state"`
}

// checkpointMark counts what the log has gained since the last checkpoint, whose size is also kept.
type checkpointMark struct{ events, bytes, size int64 }

var errStale = errors.New("the checkpoint does not match the log")

// Open recovers the log at path and brings the owner's durable state up to date.
// Damage in the part that it reads is a *storage.Damage. The caller may hold mu, but need not.
func Open[E any](env *Env, mu *Mutex, path string, codec Codec[E], owner Owner[E]) (*Journal[E], error) {
	j := &Journal[E]{Mutex: mu, env: env, dir: env.Dir(path), codec: codec, owner: owner}
	from, err := j.restore()
	if shortage.Of(err) != "" {
		return nil, err // the checkpoint may well be good, and a replay of the whole log is slow
	} else if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			env.Log.Warn("rebuilding a cache from its log", "log", path, "reason", err)
		}
		from, j.saved, j.last = storage.Start(), checkpointMark{}, storage.Record{}
		j.index = index.Open(env.FS, j.cacheDir(), index.Manifest{})
		if err := owner.Restore(nil); err != nil {
			return nil, err
		}
	}
	if j.log, err = j.dir.Open(from, j.replay); err != nil {
		j.index.Close()
		return nil, err
	}
	j.end = j.log.End()
	if j.log.Torn != "" {
		env.Log.Warn("cutting a torn tail, which was never acknowledged", "savedAs", j.log.Torn)
	}
	if j.checkpointDue() {
		j.Checkpoint()
	}
	j.release() // many logs are opened only to be read
	return j, nil
}

func (j *Journal[E]) cacheDir() string { return filepath.Join(j.dir.Path, CacheDir) }

// CheckpointPath is where a log's checkpoint is kept.
func CheckpointPath(dir storage.Dir) string { return filepath.Join(dir.Path, CacheDir, "checkpoint") }

// ReadCheckpoint returns a log's saved state and the position after it, if the log still matches. It writes nothing.
func ReadCheckpoint(dir storage.Dir) (state []byte, next storage.Position, err error) {
	c, last, err := readCheckpoint(fsys.OS, dir)
	return c.State, last.Next, err
}

// ReadIndex is [ReadCheckpoint] with the index of the lines so far, which must not be flushed or swept.
func ReadIndex(dir storage.Dir) (state []byte, x *index.Index, next storage.Position, err error) {
	c, last, err := readCheckpoint(fsys.OS, dir)
	return c.State, index.Open(fsys.OS, filepath.Join(dir.Path, CacheDir), c.Index), last.Next, err
}

func readCheckpoint(files fsys.FS, dir storage.Dir) (c checkpointFile, last storage.Record, err error) {
	if err := fsys.ReadSealed(files, CheckpointPath(dir), &c); err != nil {
		return c, last, err
	}
	reader := dir.NewReader(c.Last)
	defer reader.Close()
	if last, err = reader.Next(); shortage.Of(err) != "" {
		return c, last, err
	} else if err != nil || last.Sum != c.Sum || c.Version != checkpointVersion {
		return c, last, errStale
	}
	return c, last, nil
}

func (j *Journal[E]) restore() (storage.Position, error) {
	c, last, err := readCheckpoint(j.env.FS, j.dir)
	if err != nil {
		return storage.Position{}, err
	}
	j.last, j.saved.size = last, int64(len(c.State))
	j.last.JSON = nil
	j.index = index.Open(j.env.FS, j.cacheDir(), c.Index)
	return last.Next, j.owner.Restore(c.State)
}

func (j *Journal[E]) replay(record storage.Record) error {
	event, err := j.decode(record)
	if err != nil {
		return err
	}
	j.applyDurable(record, event, j.codec.Keys(event))
	if j.index.Unflushed() >= rebuildEntries {
		_, _ = j.index.Flush(0, record.Sum) // on a full disk the entries stay in memory
	}
	return nil
}

func (j *Journal[E]) decode(record storage.Record) (E, error) {
	event, err := j.codec.Decode(record)
	if err != nil {
		err = &storage.Damage{Position: record.Position, Path: filepath.Join(j.dir.Path, record.File()), Reason: err.Error()}
	}
	return event, err
}

// checkpointDue waits for the log to gain twice the last checkpoint's size, so
// that a large state adds only a constant to the cost of an event.
func (j *Journal[E]) checkpointDue() bool {
	events := int64(cmp.Or(j.env.CheckpointEvents, checkpointEvents))
	if owner, ok := j.owner.(Weighty); ok {
		events += 2 * int64(owner.Weight()) // until then a replay is no slower than a checkpoint
	}
	return (j.saved.events >= events || j.saved.bytes >= checkpointBytes) && j.saved.bytes >= 2*j.saved.size
}

// Checkpoint saves the durable state, if it has changed. A failure is only
// logged: the next start is slower, and no more.
func (j *Journal[E]) Checkpoint() {
	if j.saved.events == 0 {
		return
	}
	err := j.writeCheckpoint()
	if errors.Is(err, index.ErrCorrupt) {
		if err = j.rebuildIndex(err); err == nil {
			err = j.writeCheckpoint()
		}
	}
	if err != nil {
		j.env.Log.Warn("writing a checkpoint failed", "log", j.dir.Path, "error", err)
	}
	j.saved.events, j.saved.bytes = 0, 0
}

func (j *Journal[E]) writeCheckpoint() error {
	c := checkpointFile{Version: checkpointVersion, Last: j.last.Position, Sum: j.last.Sum}
	var err error
	if c.Index, err = j.index.Flush(cmp.Or(j.env.CheckpointEvents, checkpointEvents)/8, c.Sum); err != nil {
		return err
	}
	if c.State, err = j.owner.Checkpoint(); err != nil {
		return err
	}
	j.saved.size = int64(len(c.State))
	if err := fsys.WriteCache(j.env.FS, CheckpointPath(j.dir), c); err != nil {
		return err
	}
	return j.index.Sweep()
}

func (j *Journal[E]) rebuildIndex(reason error) error {
	j.env.Log.Warn("rebuilding an index from its log", "log", j.dir.Path, "reason", reason)
	j.index.Close()
	fresh := index.Open(j.env.FS, j.cacheDir(), index.Manifest{})
	var failure error
	_, err := j.readFiles(storage.Start(), j.end, func(record storage.Record) bool {
		var event E
		if event, failure = j.decode(record); failure != nil {
			return false
		}
		for _, key := range j.codec.Keys(event) {
			fresh.Add(key, record.Position)
		}
		if fresh.Unflushed() >= rebuildEntries {
			_, _ = fresh.Flush(0, record.Sum) // on a full disk the entries stay in memory
		}
		return true
	})
	if err = cmp.Or(err, failure); err != nil {
		fresh.Close()
		return err
	}
	j.index = fresh
	j.saved.events++ // so that the next checkpoint is written
	return nil
}
