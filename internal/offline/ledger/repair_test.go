package ledger

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/runtimehost/runtime-host/internal/fsys"
)

func repair(t *testing.T, log Log) (plan *Repair, kept string) {
	t.Helper()
	plan, err := PlanRepair(log.Survey(nil))
	check(t, err)
	kept, err = plan.Apply()
	check(t, err)
	return plan, kept
}

func wantSoundAndStill(t *testing.T, log Log) {
	t.Helper()
	s := log.Survey(nil)
	if !s.Sound() {
		t.Fatalf("after the repair: %v, strays %v", s.Err, s.Strays)
	}
	if runs := s.Forecast(nil).Runs; len(runs) > 0 {
		t.Fatalf("%q would run a second time", runs[0].Content.Text)
	}
}

func TestARepairAtAnyLineKeepsACopyAndRunsNothingTwice(t *testing.T) {
	for seq := int64(2); seq <= 15; seq++ {
		log := threeTurns(t).write(900)
		spoil(t, log, seq)
		caches := []string{filepath.Join(log.dir().Path, "cache"), filepath.Join(log.root.Path, "cache")}
		for _, dir := range caches {
			check(t, os.Mkdir(dir, 0o700))
		}
		before := map[string]string{}
		for _, name := range log.segmentsFrom(log.Survey(nil).End.Segment) {
			data, _ := os.ReadFile(filepath.Join(log.dir().Path, name))
			before[name] = string(data)
		}

		plan, kept := repair(t, log)
		wantSoundAndStill(t, log)
		if plan.Events != seq-1 || plan.Loss.Lines != 16-seq {
			t.Errorf("at %d it keeps %d lines and loses %d", seq, plan.Events, plan.Loss.Lines)
		}
		for name, want := range before {
			if got, _ := os.ReadFile(filepath.Join(kept, name)); string(got) != want {
				t.Errorf("at %d the copy of %s differs", seq, name)
			}
		}
		for _, dir := range caches {
			if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s is still there", dir)
			}
		}
	}
}

func TestASessionWithNoGoodLineIsTakenOutWhole(t *testing.T) {
	log := threeTurns(t).write(oneSegment)
	spoil(t, log, 1)
	plan, kept := repair(t, log)
	left, err := log.root.Sessions()
	check(t, err)
	_, err = os.Stat(filepath.Join(kept, log.Session.SessionID, "0000000000000001.jsonl"))
	if len(left) > 0 || err != nil || plan.Loss.Turns != 3 || plan.Loss.Messages != 3 {
		t.Errorf("%d sessions are left; the copy: %v; the loss: %+v", len(left), err, plan.Loss)
	}
}

// dyingFS carries out so many changes, and then no more.
type dyingFS struct {
	fsys.FS
	left int
}

var errDied = errors.New("interrupted")

func (f *dyingFS) step(do func() error) error {
	if f.left--; f.left < 0 {
		return errDied
	}
	return do()
}

func (f *dyingFS) Rename(from, to string) error {
	return f.step(func() error { return f.FS.Rename(from, to) })
}

func (f *dyingFS) RemoveAll(path string) error {
	return f.step(func() error { return f.FS.RemoveAll(path) })
}

func (f *dyingFS) Open(path string, flag int) (file fsys.File, err error) {
	err = f.step(func() error { file, err = f.FS.Open(path, flag); return err })
	return file, err
}

// Without its second segment and all after it, this ledger would look whole, with two messages to run.
func TestAnInterruptedCutStaysDamagedUntilItIsRunAgain(t *testing.T) {
	for steps := 0; ; steps++ {
		log := threeTurns(t).write(900)
		check(t, os.Remove(filepath.Join(log.dir().Path, log.files()[1].Name())))
		markers, _ := filepath.Glob(filepath.Join(log.dir().Path, "*.newest"))
		check(t, os.Remove(markers[0]))
		plan, err := PlanRepair(log.Survey(nil))
		check(t, err)

		dir := log.dir()
		dir.FS = &dyingFS{fsys.OS, steps}
		err = dir.Cut(plan.Damage().Position, &plan.closing)
		if !log.Survey(nil).Sound() {
			repair(t, log)
		}
		wantSoundAndStill(t, log)
		if !errors.Is(err, errDied) {
			check(t, err)
			return
		}
	}
}
