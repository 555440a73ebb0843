package ledger

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

const (
	// A line longer than searchWindow is searched in parts, which overlap by the longest pattern.
	searchWindow   = 256 << 10
	longestPattern = 16 << 10
)

// PatternOptions says how [Pattern] takes its text.
type PatternOptions struct {
	Regexp     bool // as a regular expression, instead of as it is
	IgnoreCase bool
}

// Pattern compiles what [Log.Search] looks for.
func Pattern(text string, options PatternOptions) (*regexp.Regexp, error) {
	switch {
	case text == "":
		return nil, errors.New("it is empty")
	case len(text) > longestPattern:
		return nil, errors.New("it is longer than 16 KiB; search for a part of it")
	case strings.Contains(text, "\n"):
		return nil, errors.New("it has a line break, and a search goes line by line; give one line")
	case !options.Regexp:
		text = regexp.QuoteMeta(termtext.Text(text))
	default:
		if _, err := regexp.Compile(text); err != nil {
			return nil, err
		}
	}
	if options.IgnoreCase {
		return regexp.Compile("(?mi)" + text)
	}
	return regexp.Compile("(?m)" + text)
}

// Match is a line of a transcript that has the pattern.
type Match struct {
	// Passage is the one in which the line begins.
	Passage
	// Line is safe for a terminal, and Line[Start:End] is its first match.
	Line       string
	Start, End int
	// Part is the Kind of the item's [Words], if it is no message or output.
	Part string
}

// Search passes on each line of the transcript that matches. Lines are searched
// as a screen shows them: whole, wherever events cut them, and without colours.
func (l Log) Search(pattern *regexp.Regexp, found func(Match) error) (End, error) {
	s := &search{pattern: pattern, found: found, open: map[string]*openLine{}, calls: map[int64]*callSearch{}}
	end, err := l.Transcript(func(p Passage) error {
		switch p.Kind {
		case Asked, Steered:
			if p.Kind == Asked {
				s.finishLines() // late words may lack a line end
			}
			s.lines(p, termtext.Text(MessageText(p.Content)))
		case Said:
			if p.Begins && p.Stream == protocol.StreamMessage {
				s.finishLines()
			}
			s.output(p)
		case Streamed:
			s.streamed(p)
		case Whole:
			s.finishLines()
			s.item(p)
		case Dropped, Ended:
			s.finishLines()
		}
		return s.err
	})
	s.finishLines()
	return end, cmp.Or(err, s.err)
}

type search struct {
	pattern *regexp.Regexp
	found   func(Match) error
	err     error
	open    map[string]*openLine  // by stream
	calls   map[int64]*callSearch // by the item's seq
}

func (s *search) report(m Match) {
	if s.err == nil {
		s.err = s.found(m)
	}
}

// openLine is output whose line end has not come yet.
type openLine struct {
	first    Passage
	text     []byte
	reported bool // an earlier part of it matched
}

func (s *search) output(p Passage) {
	rest := p.Text
	if line := s.open[p.Stream]; line != nil {
		end, after, ends := strings.Cut(rest, "\n")
		line.text = append(line.text, end...)
		if !ends {
			s.shorten(line)
			return
		}
		s.finish(line)
		delete(s.open, p.Stream)
		rest = after
	}
	whole := strings.LastIndexByte(rest, '\n') + 1
	s.lines(p, termtext.Plain(rest[:whole]))
	if whole < len(rest) {
		s.open[p.Stream] = &openLine{first: p, text: []byte(rest[whole:])}
	}
}

func (s *search) shorten(line *openLine) {
	if len(line.text) < searchWindow {
		return
	}
	s.finish(line)
	line.text = slices.Delete(line.text, 0, len(utf8cut.Head(line.text, len(line.text)-longestPattern)))
}

func (s *search) finish(line *openLine) {
	line.reported = line.reported || s.lines(line.first, termtext.Plain(string(line.text)))
}

func (s *search) finishLines() {
	for _, stream := range slices.Sorted(maps.Keys(s.open)) {
		s.finish(s.open[stream])
	}
	clear(s.open)
}

// lines searches whole lines together, since most have no match.
func (s *search) lines(p Passage, text string) (matched bool) {
	if !s.pattern.MatchString(text) {
		return false
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if at := s.pattern.FindStringIndex(line); at != nil && s.err == nil {
			matched, s.err = true, s.found(Match{Passage: p, Line: line, Start: at[0], End: at[1]})
		}
	}
	return matched
}
