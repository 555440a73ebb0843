package ledger

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/internal/host/registry/catalogfile"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/host/session"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

func segmentPath(log Log, n int) string { return filepath.Join(log.dir().Path, log.segmentsFrom(1)[n]) }

// age makes a ledger older than any cache.
func age(t *testing.T, log Log) {
	for n := range log.segmentsFrom(1) {
		check(t, os.Chtimes(segmentPath(log, n), time.Time{}, time.Unix(1e9, 0)))
	}
}

// listed returns the root's only summary, and how many lines were read for it.
func listed(t *testing.T, root *Root) (_ protocol.Summary, lines int) {
	root.OnRead = func(int64) { lines++ }
	logs, err := root.Sessions()
	check(t, err)
	summary := Summaries(logs)[0]
	return summary, lines
}

func TestTheCatalogStandsInOnlyForALedgerThatIsAsItWas(t *testing.T) {
	for name, change := range map[string]func(Log){
		"unchanged":         nil,
		"edited":            func(log Log) { spoil(t, log, 6) },
		"without a segment": func(log Log) { check(t, os.Remove(segmentPath(log, 1))) },
		"with a segment cut short": func(log Log) {
			check(t, os.Truncate(segmentPath(log, 1), log.segments()[1].size-1))
			age(t, log)
		},
	} {
		log := threeTurns(t).write(900)
		age(t, log)
		text, err := json.Marshal(catalogfile.Record{Summary: log.Summary(), End: log.Survey(nil).End.Position})
		check(t, err)
		check(t, catalogfile.In(fsys.OS, log.root.Path).Replace(slices.Values([][]byte{text})))
		want := protocol.StateIdle
		if change != nil {
			change(log)
			want = protocol.StateDamaged
		}
		if got, lines := listed(t, log.root); got.Session.State != want || got.Session.Name != "three" || lines > 0 != (change != nil) {
			t.Errorf("%s: %q is %s, and %d lines were read", name, got.Session.Name, got.Session.State, lines)
		}
	}
}

// folder is a journal's owner that only folds.
type folder struct {
	journal.Owner[protocol.Event]
	state session.State
}

func (f *folder) Restore([]byte) error        { return nil }
func (f *folder) Apply(e protocol.Event)      { f.state.Apply(e) }
func (f *folder) Checkpoint() ([]byte, error) { return json.Marshal(&f.state) }

func TestACheckpointShortensAListingAndNeverChangesIt(t *testing.T) {
	const turns, perTurn = 10, 4
	grow := func(s *scribe, log Log) {
		s.submit("on", "queued")
		s.start()
		file, err := log.dir().Open(log.Survey(nil).End.Position, nil)
		check(t, err)
		defer file.Close()
		var batch storage.Batch
		for _, e := range s.Events[1+turns*perTurn:] {
			check(t, batch.Add(e.AppendJSON))
		}
		_, err = file.Commit(&batch)
		check(t, err)
	}
	for _, c := range []struct {
		name      string
		change    func(*scribe, Log)
		damaged   bool
		readsMost int // lines, or -1 for any number
	}{
		{"current", func(*scribe, Log) {}, false, 0},
		{"behind", grow, false, 2*perTurn + 3},
		{"missing", func(_ *scribe, log Log) { check(t, os.Remove(journal.CheckpointPath(log.dir()))) }, false, -1},
		{"broken", func(_ *scribe, log Log) { check(t, os.Truncate(journal.CheckpointPath(log.dir()), 100)) }, false, -1},
		{"ahead", func(_ *scribe, log Log) {
			at, err := log.dir().Locate(1 + turns*perTurn)
			check(t, err)
			check(t, os.Truncate(filepath.Join(log.dir().Path, at.File()), at.Offset))
		}, false, -1},
		{"an old line edited", func(_ *scribe, log Log) { spoil(t, log, 6) }, true, -1},
		{"a line edited, and more added", func(s *scribe, log Log) { grow(s, log); spoil(t, log, turns*perTurn) }, true, -1},
		{"a later line edited", func(s *scribe, log Log) { grow(s, log); spoil(t, log, 3+turns*perTurn) }, true, -1},
		{"a segment gone", func(_ *scribe, log Log) { check(t, os.Remove(segmentPath(log, 2))) }, true, -1},
	} {
		s := newScribe(t, protocol.SessionCreateInput{Name: "long"})
		for range turns {
			s.submit("say")
			s.start()
			s.say("stdout", strings.Repeat("x", 20<<10))
			s.finish()
		}
		log := s.write(50 << 10)
		j, err := journal.Open(journal.RealEnv(slog.Default()), new(journal.Mutex), log.dir().Path, runner.Codec, new(folder))
		check(t, err)
		j.Checkpoint()
		j.Close()
		age(t, log)
		c.change(s, log)

		got, lines := listed(t, log.root)
		check(t, os.RemoveAll(filepath.Join(log.dir().Path, journal.CacheDir)))
		want, _ := listed(t, log.root)
		if !reflect.DeepEqual(got, want) || got.Session.State == protocol.StateDamaged != c.damaged || c.readsMost >= 0 && lines > c.readsMost {
			t.Errorf("%s: %d lines were read for\n%+v, and without the checkpoint it is\n%+v", c.name, lines, got, want)
		}
	}
}
