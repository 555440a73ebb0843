package formats_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/protocol"
)

// typesIn returns the types of the events in some logs of every sample.
func typesIn(t *testing.T, logs string) map[string]bool {
	found := map[string]bool{}
	for _, path := range hosttest.Must(filepath.Glob(filepath.Join(samples, "*", logs, "*.jsonl")))(t) {
		for line := range bytes.Lines(hosttest.Must(os.ReadFile(path))(t)) {
			var event struct{ Type string }
			if json.Unmarshal(line, &event) == nil { // a torn line counts for nothing
				found[event.Type] = true
			}
		}
	}
	return found
}

func TestEveryTypeOfEventIsInASampleRoot(t *testing.T) {
	const advice = "no sample root has %s; add one that a host wrote, as testdata/roots/README.md says"
	found := typesIn(t, "sessions/*")
	for _, body := range protocol.EventBodies() {
		if !found[body.EventType()] {
			t.Errorf(advice, body.EventType())
		}
	}

	// The hub's types are constants, which only the source lists.
	source := hosttest.Must(os.ReadFile("../../internal/host/hub/state/event.go"))(t)
	declared := regexp.MustCompile(`\sType = "(\w+)"`).FindAllSubmatch(source, -1)
	if found = typesIn(t, "hub"); len(declared) < len(found) {
		t.Errorf("the samples have %d types of the hub's, and only %d were found in its source", len(found), len(declared))
	}
	for _, match := range declared {
		if !found[string(match[1])] {
			t.Errorf(advice, match[1])
		}
	}
}
