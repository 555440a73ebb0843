package registry

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/internal/host/registry/catalogfile"
	"github.com/runtimehost/runtime-host/internal/host/runner"
	"github.com/runtimehost/runtime-host/internal/journal"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

// catalogRig has a catalog with no ledgers behind it, and what it must hold.
type catalogRig struct {
	*testing.T
	*Registry
	want map[string]*catalogfile.Record
	seq  int64
}

func newCatalogRig(t *testing.T, sessions int) *catalogRig {
	env := journal.RealEnv(slog.Default())
	env.After = func(time.Duration, func()) func() { return func() {} }
	r := &catalogRig{T: t, Registry: New(Options{Host: &runner.Host{Env: env}, Root: t.TempDir(), Busy: func(int) {}}), want: map[string]*catalogfile.Record{}}
	if err := r.Audit(); err != nil {
		t.Fatal(err)
	}
	for n := range sessions {
		r.change(n)
	}
	r.saveCatalog(false)
	return r
}

func idOf(n int) string { return fmt.Sprintf("session-%05d", n) }

// change gives the nth session a new record, in which all that an entry has varies.
func (r *catalogRig) change(n int) {
	r.seq++
	record := &catalogfile.Record{End: storage.Position{Seq: r.seq}, HasWork: r.seq%2 == 0}
	record.Session = protocol.Session{SessionID: idOf(n), Name: fmt.Sprint("name ", r.seq), CreatedAt: time.Unix(int64(n/3), 0).UTC(), Title: "two\nlines", State: protocol.StateIdle}
	if n%10 > 0 {
		record.Session.ParentSessionID = idOf(n - n%10 + (n%10-1)/2)
	}
	if r.seq%3 == 0 {
		record.Schedules, record.NextAt, record.Turn = 1, time.Unix(4e9, 0).UTC(), &protocol.Turn{Status: protocol.StatusRunning}
	} else if r.seq%5 == 0 {
		record.Session.State, record.Turn = protocol.StateDamaged, &protocol.Turn{Status: protocol.StatusCompleted, ExitCode: new(0)}
	}
	r.want[idOf(n)] = record
	r.catalog.put(newEntry(record))
	r.catalog.rest(idOf(n))
}

func (r *catalogRig) remove(n int) {
	delete(r.want, idOf(n))
	r.catalog.drop(idOf(n))
}

func (r *catalogRig) file() []byte {
	data, err := os.ReadFile(r.catalog.file.Path())
	if err != nil {
		r.Fatal(err)
	}
	return data
}

// layout counts how often a listing goes on to another block, and the records that are in none.
func (r *catalogRig) layout() (runs, unpacked int) {
	var last *block
	for _, e := range r.catalog.order {
		if e.record != nil {
			unpacked++
		} else if e.block != last {
			runs, last = runs+1, e.block
		}
	}
	return runs, unpacked
}

func TestTheCatalogAndItsFileKeepUpWithAnyChanges(t *testing.T) {
	const sessions = 600
	r, random := newCatalogRig(t, sessions), rand.New(rand.NewPCG(1, 2))
	for round := range 12 {
		for range 300 {
			if n := random.IntN(sessions); random.IntN(20) == 0 {
				r.remove(n)
			} else {
				r.change(n)
			}
		}
		r.catalog.repack()
		r.saveCatalog(false)

		ids := slices.Sorted(maps.Keys(r.want))
		listed, _ := r.SummariesAfter("")
		next := New(r.Options)
		read, _ := next.catalog.read(ids)
		for i, summary := range slices.Collect(listed) {
			want := r.want[ids[i]]
			if !reflect.DeepEqual(summary, want.Summary) {
				t.Fatalf("round %d: listed %+v, want %+v", round, summary, want.Summary)
			}
			if text, _ := json.Marshal(want); read[i] == nil || !bytes.Equal(new(unpacker).text(read[i]), text) {
				t.Fatalf("round %d: the file has lost %s", round, text)
			}
			if read[i].record, read[i].block, read[i].inBlock = want, nil, 0; *read[i] != *newEntry(want) {
				t.Fatalf("round %d: read %+v, want %+v", round, read[i], newEntry(want))
			}
		}
		runs, unpacked := r.layout()
		if len(r.catalog.order) != len(ids) || unpacked >= defaultBlockRecords || runs > 4*(len(ids)/defaultBlockRecords+1) {
			t.Fatalf("round %d: %d entries for %d sessions, in %d runs of blocks, and %d in none", round, len(r.catalog.order), len(ids), runs, unpacked)
		}
		if records := next.catalog.file.Records(); records < len(ids) || records > 3*len(ids) {
			t.Fatalf("round %d: the file has %d records for %d sessions", round, records, len(ids))
		}
	}
}

func TestAChangeOfOneSessionAppendsOneRecord(t *testing.T) {
	r := newCatalogRig(t, 1000)
	before := r.file()
	r.change(7)
	r.saveCatalog(true)
	if added, kept := bytes.CutPrefix(r.file(), before); !kept || bytes.Count(added, []byte("\n")) != 2 {
		t.Errorf("the file went from %d to %d bytes, and its start was kept: %v", len(before), len(r.file()), kept)
	}
}

func TestARemovedSessionLeavesASmallFileAtOnceAndALargeOneAtTheExit(t *testing.T) {
	for sessions, atOnce := range map[int]bool{20: true, 1000: false} {
		r := newCatalogRig(t, sessions)
		r.remove(9)
		for _, exiting := range []bool{false, true} {
			if r.saveCatalog(exiting); bytes.Contains(r.file(), []byte(idOf(9))) == (atOnce || exiting) {
				t.Errorf("of %d sessions, exiting %v: want it gone: %v", sessions, exiting, atOnce || exiting)
			}
		}
	}
}

func TestAFamilyIsAllBelowTheTopmostAncestorEvenIfThatIsGone(t *testing.T) {
	r := newCatalogRig(t, 100)
	r.remove(41) // the parent of 43 and 44
	for of, want := range map[int]string{39: "30 31 32 33 34 35 36 37 38 39", 45: "40 42 45 46", 49: "43 44 47 48 49", 100: ""} {
		family, err := r.Family(idOf(of))
		var got []string
		for _, summary := range family {
			got = append(got, strings.TrimPrefix(summary.Session.SessionID, "session-000"))
		}
		if strings.Join(got, " ") != want || err != nil {
			t.Errorf("the family of %d is %v (%v), want %s", of, got, err, want)
		}
	}
}
