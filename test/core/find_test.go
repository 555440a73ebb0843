package core_test

import (
	"fmt"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestTurnsAreFoundByTheStartOfAnID(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	s := shelltest.New(t, h)
	first := s.Submit("Job-1", "true").TurnID
	var newest []string
	for n := 10; n < 65; n++ {
		s.Submit(fmt.Sprint("Job-", n), "true")
		newest = append([]string{fmt.Sprint("Job-", n)}, newest...)
	}
	s.Drain()
	for range 2 {
		for prefix, want := range map[string][]string{
			first:     {"Job-1"},
			first[:8]: {"Job-1"},
			"Job-1":   {"Job-1"}, // a whole id means no other
			"JOB-6":   newest[:5],
			"job-":    newest[:50],
			"Job":     nil,
			"Job-7":   nil,
		} {
			found := shelltest.Do(s, protocol.OpTurnFind, protocol.TurnFindInput{SessionID: s.ID, IDPrefix: prefix})
			var got []string
			for _, turn := range found.Turns {
				got = append(got, turn.MessageID)
			}
			shelltest.Equal(t, prefix, got, want)
			shelltest.Equal(t, "more for "+prefix, found.More, prefix == "job-")
		}
		turn := shelltest.Do(s, protocol.OpTurnFind, protocol.TurnFindInput{SessionID: s.ID, IDPrefix: first}).Turns[0]
		events := s.Events()
		shelltest.Equal(t, "its first event", events[turn.FirstSeq-1].Body.(*protocol.TurnAdmitted).TurnID, first)
		shelltest.Equal(t, "its last event", events[turn.LastSeq-1].Body.(*protocol.TurnEnded).Turn, turn.Turn)
		h.Restart()
	}
}
