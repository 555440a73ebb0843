package ledger

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/internal/fsys"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestTheCatalogStandsInOnlyForALedgerThatIsAsItWas(t *testing.T) {
	for name, change := range map[string]func(Log){
		"unchanged": nil,
		"edited": func(log Log) {
			spoil(t, log, 6)
		},
		"without a segment": func(log Log) {
			check(t, os.Remove(filepath.Join(log.dir().Path, log.segmentsFrom(1)[1])))
		},
	} {
		segmentBytes := int64(900)
		if name == "edited" {
			segmentBytes = oneSegment // or the check of the segments would meet the edit
		}
		log := threeTurns(t).write(segmentBytes)
		for _, file := range log.segmentsFrom(1) {
			check(t, os.Chtimes(filepath.Join(log.dir().Path, file), time.Time{}, time.Unix(1e9, 0)))
		}
		entries := []catalogEntry{{log.Summary(), log.Survey(nil).End.Position}}
		check(t, fsys.WriteCache(fsys.OS, filepath.Join(log.root.Path, "cache", "catalog"), entries))
		want := protocol.StateIdle
		if change != nil {
			change(log)
			want = protocol.StateDamaged
		}
		read := false
		log.root.OnRead = func(int64) { read = true }
		logs, err := log.root.Sessions()
		check(t, err)
		if got := logs[0].Summary().Session; got.State != want || got.Name != "three" || read != (change != nil) {
			t.Errorf("%s: %q is %s, and the ledger was read: %v", name, got.Name, got.State, read)
		}
	}
}
