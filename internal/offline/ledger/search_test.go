package ledger

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
)

func matches(t *testing.T, log Log, text string, options PatternOptions) (lines []string) {
	pattern, err := Pattern(text, options)
	check(t, err)
	_, err = log.Search(pattern, func(m Match) error {
		lines = append(lines, m.Line)
		return nil
	})
	check(t, err)
	return lines
}

func TestSearchDoesNotDependOnWhereEventsCutTheOutput(t *testing.T) {
	const output = "no\na needle\r\n\nnee\x1b[1mdle in bold\nnee\ndle\nneedle needle\n\xff needle at the end"
	want := []string{"a needle", "needle in bold", "needle needle", `\xff needle at the end`}
	random := rand.New(rand.NewPCG(1, 2))
	s := newScribe(t, protocol.SessionCreateInput{})
	const turns = 50
	for range turns {
		s.submit("go")
		s.start()
		for rest := output; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 20))
			s.say("stdout", rest[:n])
			s.say("stderr", "x")
			s.say("thought", "a needle that is in no transcript\n")
			rest = rest[n:]
		}
		s.finish()
	}
	log := s.write(oneSegment)
	if got := matches(t, log, "needle", PatternOptions{}); !slices.Equal(got, slices.Repeat(want, turns)) {
		t.Errorf("found %q", got)
	}
	if got := matches(t, log, `^a needle$|nee\sdle`, PatternOptions{Regexp: true}); !slices.Equal(got, slices.Repeat(want[:1], turns)) {
		t.Errorf("found %q", got)
	}
}

func TestALineOfAnyLengthMatchesOnceInBoundedMemory(t *testing.T) {
	s := newScribe(t, protocol.SessionCreateInput{})
	s.submit("go")
	s.start()
	s.say("stdout", strings.Repeat(".", searchWindow-3)+"needle"+strings.Repeat(".", 2*searchWindow)+"thread\n")
	log := s.write(oneSegment)
	for _, text := range []string{"needle", "thread", "..."} {
		if got := matches(t, log, text, PatternOptions{}); len(got) != 1 || len(got[0]) > 2*searchWindow {
			t.Errorf("%q is found in %d lines", text, len(got))
		}
	}
}
