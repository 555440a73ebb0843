//go:build compat

package compat_test

import (
	"fmt"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
)

// A released host has no turn.find, and leaves an index without the starts of ids.
func TestTodaysCommandsFindOldTurnsOfAReleasedHost(t *testing.T) {
	eachRelease(t, func(t *testing.T, r *release) {
		h := r.start(t)
		s := shelltest.New(t, h)
		turnID := s.Submit("the-first", "echo found").TurnID
		for n := range 60 {
			s.Submit(fmt.Sprint("later-", n), "true")
		}
		s.Drain()
		finds := func() {
			for _, ref := range []string{turnID, turnID[:8], "the-first", "THE-F"} {
				shelltest.Equal(t, ref, output(t, inRoot(t, h, hosttest.Binary(t), "logs", "-q", "--tail", "1", ref)), "found\n")
			}
		}
		finds()
		h.Stop()
		finds()
		output(t, inRoot(t, h, hosttest.Binary(t), "start"))
		finds()
	})
}
