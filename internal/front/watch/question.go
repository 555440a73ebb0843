package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

const (
	// settleTime is how long a question that follows another must show before a
	// key answers it: until then the key was meant for the one before.
	settleTime = 600 * time.Millisecond
	// followTime is how soon after another a question counts as following it.
	followTime = 2 * time.Second
	// repeatTime is more than the time between the strokes of a key that is held.
	repeatTime = 120 * time.Millisecond
)

// question is an agent's request for permission, ready to be shown.
type question struct {
	protocol.Interaction
	sessionID     string
	title, detail string
}

// answerGuard knows which question is on the screen, and since when.
type answerGuard struct {
	shown     *question // nil if none is
	lastID    string    // of the question that was shown last
	lastSeen  time.Time
	drawnAt   time.Time
	armedAt   time.Time
	lastKey   string
	lastKeyAt time.Time
}

// drawn notes the question of a frame, or nil.
func (g *answerGuard) drawn(q *question, now time.Time) {
	if g.drawnAt = now; g.shown != nil {
		g.lastSeen = now
	}
	if g.shown = q; q == nil || q.InteractionID == g.lastID {
		return
	}
	if g.lastID = q.InteractionID; now.Sub(g.lastSeen) < followTime {
		g.armedAt = now.Add(settleTime)
	}
}

func (g *answerGuard) armed(now time.Time) bool { return g.shown != nil && !now.Before(g.armedAt) }

// pressed notes any key. One that is held keeps the guard from being armed.
func (g *answerGuard) pressed(key string, now time.Time) {
	if key == g.lastKey && isAnswer(key) && now.Sub(g.lastKeyAt) < repeatTime {
		g.armedAt = now.Add(settleTime)
	}
	g.lastKey, g.lastKeyAt = key, now
}

func isAnswer(key string) bool { return len(key) == 1 && strings.Contains("yn123456789", key) }

// option is what a key stands for. A letter never grants or refuses for good.
func (q *question) option(key string) (protocol.InteractionOption, bool) {
	switch n, _ := strconv.Atoi(key); {
	case key == "y":
		return q.Option(protocol.OptionAllowOnce)
	case key == "n":
		return q.Option(protocol.OptionRejectOnce)
	case 1 <= n && n <= len(q.Options):
		return q.Options[n-1], true
	}
	return protocol.InteractionOption{}, false
}

// whole draws all of the question, for the pager.
func (q *question) whole(width int) []string {
	return slices.Concat(paragraph(width, bold, q.title), paragraph(width, plain, q.detail), q.optionRows(width, faint, faint))
}

// rows draws the question in at most height rows, or not at all if its start and its options don't fit.
func (q *question) rows(width, height, others int, armed bool) []string {
	keyStyle, nameStyle := keycap, plain
	if !armed {
		keyStyle, nameStyle = faint, faint
	}
	options := q.optionRows(width, keyStyle, nameStyle)
	room := height - len(options) - 1
	if room < 1 {
		return nil
	}
	limit := (room + 1) * width * 4 // more than can show
	body := paragraph(width, bold, utf8cut.Head(q.title, limit))
	if q.detail != "" {
		body = append(body, paragraph(width, plain, utf8cut.Head(q.detail, limit))...)
	}
	heading := []span{{urgent, "Approval needed"}}
	if len(body) > room || max(len(q.title), len(q.detail)) > limit {
		body, heading = body[:min(room, len(body))], append(heading, span{alarm, " · cut short, v shows all"})
	}
	if others > 0 {
		heading = append(heading, span{faint, fmt.Sprintf(" · %d more after it", others)})
	}
	return slices.Concat([]string{rule(width, heading...)}, body, options)
}

func (q *question) optionRows(width int, keyStyle, nameStyle style) (rows []string) {
	var spans []span
	for i, option := range q.Options[:min(len(q.Options), 9)] {
		key := strconv.Itoa(i + 1)
		for _, letter := range []string{"y", "n"} {
			if meant, ok := q.option(letter); ok && meant == option {
				key += "/" + letter
			}
		}
		next := []span{{keyStyle, key}, {nameStyle, " " + utf8cut.Head(cmp.Or(option.Name, option.Kind), 400)}}
		if len(spans) > 0 && spansWidth(spans)+spansWidth(next) > width {
			rows, spans = append(rows, row(width, spans[:len(spans)-1]...)), nil
		}
		spans = append(append(spans, next...), span{plain, "   "})
	}
	return append(rows, row(width, spans[:max(len(spans)-1, 0)]...))
}
