package watch

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/turntext"
	"github.com/runtimehost/runtime-host/protocol"
)

// silenceTime is how long an agent must do nothing else before its log shows.
const silenceTime = 5 * time.Second

// sessionView is the chosen session as the screen has it.
type sessionView struct {
	id       string
	snapshot protocol.Snapshot
	follower *follower // that the snapshot came from; nil while it is only the list's summary
	lines    []line
	log      []line // the agent's latest, since it was last heard
	heardAt  time.Time
	err      error
	question *question // the oldest that is open
	undoneBy map[string]string

	// frozen is the transcript as it was when the user scrolled back; nil while the output is live.
	frozen   *pager
	entryID  string // under the queue's cursor
	queueTop int
}

func (v *sessionView) removed() bool { return errors.Is(v.err, protocol.ErrNotFound) }

// noteQuestion prepares the oldest open question, once.
func (v *sessionView) noteQuestion() {
	switch open := v.snapshot.OpenInteractions(); {
	case len(open) == 0 || v.removed():
		v.question = nil
	case v.question == nil || v.question.InteractionID != open[0].InteractionID:
		v.question = newQuestion(v.id, open[0])
	}
}

// entry is the queue's i-th, counting steering first.
func (v *sessionView) entry(i int) (entry protocol.Entry, steering bool) {
	queue := v.snapshot.Queue
	if i < len(queue.Steering) {
		return queue.Steering[i], true
	}
	return queue.Followup[i-len(queue.Steering)], false
}

// cursor is the place of the chosen entry, or -1. When that entry leaves the
// queue no other takes its place, lest a key meant for one hit the next.
func (v *sessionView) cursor() int {
	for i := range v.snapshot.Queue.Len() {
		if entry, _ := v.entry(i); entry.EntryID == v.entryID {
			return i
		}
	}
	return -1
}

func (v *sessionView) moveCursor(to int) {
	if n := v.snapshot.Queue.Len(); n > 0 {
		entry, _ := v.entry(max(min(to, n-1), 0))
		v.entryID = entry.EntryID
	}
}

// scroll moves through the output, which stands still until it is back at its end.
func (v *sessionView) scroll(by, width, height int) {
	if v.frozen == nil {
		if by >= 0 {
			return
		}
		lines := slices.Clone(v.lines)
		v.frozen = &pager{top: math.MaxInt32, draw: func(width int) []string { return lastRows(lines, width, math.MaxInt) }}
		v.frozen.rows(width, height)
	}
	v.frozen.top += by
	if v.frozen.rows(width, height); v.frozen.below == 0 {
		v.frozen = nil
	}
}

func (v *sessionView) heading(width int, home string) string {
	session := v.snapshot.Session
	spans := []span{{bold, label(session)}}
	switch {
	case v.removed():
		spans = append(spans, span{alarm, " · removed"})
	case v.frozen != nil:
		spans = append(spans, span{yellow, fmt.Sprintf(" · %s back, esc returns", termtext.Count(v.frozen.below, "line"))})
	case session.Archived:
		spans = append(spans, span{yellow, " · archived"})
	}
	if title := title(session); title != "" {
		spans = append(spans, span{plain, " · " + termtext.Excerpt(title, width/3)})
	}
	spans = append(spans, v.usage()...)
	dir := session.Cwd
	if rest, ok := strings.CutPrefix(dir, home); ok && home != "" && (rest == "" || rest[0] == '/') {
		dir = "~" + rest
	}
	if w := session.Worktree; w != nil {
		dir = "branch " + w.Branch + " · " + dir
	}
	if dir != "" {
		spans = append(spans, span{faint, " · " + backend(session) + " · " + dir})
	}
	return rule(width, spans...)
}

// usage says how full the agent's context is, and what the conversation has cost.
func (v *sessionView) usage() (spans []span) {
	agent := v.snapshot.Session.Agent
	if agent == nil || agent.Usage == nil {
		return nil
	}
	text := " · context " + tokens(agent.Usage.Used)
	if size := agent.Usage.Size; size > 0 {
		text += "/" + tokens(size)
	}
	spans = append(spans, span{plain, text})
	if cost := cmp.Or(agent.Usage.Cost, cmp.Or(v.snapshot.Turn, &protocol.Turn{}).CostSoFar); cost != nil {
		spans = append(spans, span{plain, " · " + money(*cost)})
	}
	return spans
}

// logRows draws the agent's log while its turn is otherwise silent, since that may be all that says why.
func (v *sessionView) logRows(width, height int, now time.Time) []string {
	if !isOn(v.snapshot.Turn) || v.question != nil || now.Sub(v.heardAt) < silenceTime {
		return nil
	}
	return lastRows(v.log, width, height)
}

func (v *sessionView) outputRows(width, height int, hostIsUp bool, now time.Time) []string {
	switch {
	case v.frozen != nil:
		return v.frozen.rows(width, height)
	case v.err != nil && hostIsUp && !v.removed():
		return paragraph(width, red, explain(v.err))
	case v.follower == nil || len(v.lines) > 0:
		log := v.logRows(width, (height+1)/2, now)
		return append(lastRows(v.lines, width, height-len(log)), log...)
	case v.snapshot.Session.Backend.Kind == protocol.BackendExternal:
		return paragraph(width, faint, "An external session runs nothing; 'runtime-host mail' reaches it.")
	}
	return paragraph(width, faint, "Nothing has run here yet.")
}

// queueRows draws the queue in at most height rows.
func (v *sessionView) queueRows(width, height int, focused bool) []string {
	queue := v.snapshot.Queue
	if height < 1 || queue.Len() == 0 && queue.PausedBy == "" && !focused {
		return nil
	}
	heading := []span{{bold, "Queue"}, {faint, fmt.Sprintf(" · %d waiting", queue.Len())}}
	switch queue.PausedBy {
	case protocol.PausedByUser:
		heading = append(heading, span{yellow, " · paused" + turntext.Until(queue.PausedUntil) + ", p resumes"})
	case protocol.PausedByFailure:
		heading = append(heading, span{yellow, " · paused by a failure, p resumes"})
	}
	rows, at := []string{rule(width, heading...)}, -1
	if focused {
		at = v.cursor()
	} else {
		v.queueTop = 0
	}
	v.queueTop = window(v.queueTop, at, height-1, queue.Len())
	for i := v.queueTop; i < min(v.queueTop+height-1, queue.Len()); i++ {
		entry, steering := v.entry(i)
		place := fmt.Sprintf("%d. ", i+1-len(queue.Steering))
		if steering {
			place = "steering: "
		}
		if starts := turntext.Condition(entry); starts != "" {
			place += starts + ": "
		}
		text := oneLine(turntext.Cause(entry.Cause) + messageText(entry.Content, entry.From))
		if i == at {
			rows = append(rows, row(width, span{reversed, cell("▸ "+place+text, width)}))
		} else {
			rows = append(rows, row(width, span{faint, "  " + place}, span{plain, text}))
		}
	}
	return rows
}

// pager shows a part of a text that doesn't change.
type pager struct {
	title    string
	question *question // that it shows, if any
	diff     *diffView // likewise
	draw     func(width int) []string
	top      int
	below    int // rows after the last one shown

	width, height int
	drawn         []string
}

func (p *pager) rows(width, height int) []string {
	if p.width != width {
		before := len(p.drawn)
		if p.width, p.drawn = width, p.draw(width); before > 0 {
			p.top = min(p.top, before) * len(p.drawn) / before
		}
	}
	p.height = height
	p.top = window(p.top, -1, height, len(p.drawn))
	end := min(p.top+height, len(p.drawn))
	p.below = len(p.drawn) - end
	return slices.Clone(p.drawn[p.top:end])
}
