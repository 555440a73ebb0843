package ledger

import (
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

// fragmentChecks bounds the streamed lines of a call that are looked for inside its other lines.
const fragmentChecks = 64

// callSearch finds what a call streamed and its item no longer has, because the agent replaced
// it or the item was cut. Matches wait until the item shows whether it has them too.
type callSearch struct {
	search
	streamed int
	waiting  []streamedMatch
	// reported counts the lines of an item that may come again.
	reported map[string]int
}

type streamedMatch struct {
	Match
	at int
}

func (s *search) call(seq int64) *callSearch {
	c := s.calls[seq]
	if c == nil {
		c = &callSearch{search: search{pattern: s.pattern, open: map[string]*openLine{}}}
		c.found = func(m Match) error {
			m.Line, m.Text, m.Part = strings.Clone(m.Line), "", "tool"
			c.waiting = append(c.waiting, streamedMatch{m, c.streamed})
			return nil
		}
		s.calls[seq] = c
	}
	return c
}

func (s *search) streamed(p Passage) {
	c := s.call(p.Item.Seq)
	if p.Begins {
		c.waiting = nil
		clear(c.open)
	}
	c.streamed += len(p.Text)
	c.output(p)
	for len(c.waiting) > 0 && c.streamed-c.waiting[0].at > transcriptLimits.ItemBytes {
		s.report(c.waiting[0].Match)
		c.waiting[0], c.waiting = streamedMatch{}, c.waiting[1:]
	}
}

func (s *search) item(p Passage) {
	w, shown := WordsOf(p.Item)
	if !shown {
		return
	}
	if w.Kind == "question" {
		w.Output = w.State
	}
	c := s.call(p.Item.Seq)
	c.finishLines()
	var matches []Match
	whole := search{pattern: s.pattern, found: func(m Match) error {
		m.Part = w.Kind
		matches = append(matches, m)
		return nil
	}}
	for _, text := range []string{w.Title, w.Details, w.Output} {
		if text != "" {
			whole.lines(p, termtext.Plain(text))
		}
	}
	for _, m := range c.missingFrom(matches) {
		s.report(m)
	}
	counts := map[string]int{}
	for _, m := range matches {
		if counts[m.Line]++; counts[m.Line] > c.reported[m.Line] {
			s.report(m)
		}
	}
	delete(s.calls, p.Item.Seq)
	call, isCall := p.Item.Body.(*protocol.ToolItem)
	done := isCall && (call.Status == protocol.ToolCompleted || call.Status == protocol.ToolFailed)
	if p.Early && !done && len(counts) > 0 {
		again := s.call(p.Item.Seq)
		again.reported = make(map[string]int, len(counts))
		for line, n := range counts {
			again.reported[strings.Clone(line)] = n
		}
	}
}

// missingFrom lists the streamed matches that are neither among an item's, nor a part of one of those.
func (c *callSearch) missingFrom(matches []Match) (missing []Match) {
	if len(c.waiting) == 0 {
		return nil
	}
	left := map[string]int{}
	for _, m := range matches {
		left[m.Line]++
	}
	checks := 0
	for i, m := range c.waiting {
		n, known := left[m.Line]
		if n > 0 {
			left[m.Line]--
			continue
		}
		if !known && (checks < fragmentChecks || i == len(c.waiting)-1) {
			checks++
			if slices.ContainsFunc(matches, func(in Match) bool { return strings.Contains(in.Line, m.Line) }) {
				continue
			}
		}
		missing = append(missing, m.Match)
	}
	return missing
}
