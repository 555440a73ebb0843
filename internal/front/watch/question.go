package watch

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/runtimehost/runtime-host/internal/formtext"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// maxOptions is how many options have a key.
const maxOptions = 9

// question is an agent's request for permission, or its question, ready to be shown.
type question struct {
	protocol.Interaction
	sessionID     string
	title, detail string
	diff          []string // which follows the detail
	form          *form    // nil if there is nothing to fill in
}

func newQuestion(sessionID string, asked protocol.Interaction) *question {
	call := toolcall.Of(asked)
	q := &question{Interaction: asked, sessionID: sessionID, title: call.Title, detail: call.Details()}
	if diff := call.Diff(); diff != "" {
		q.detail, q.diff = strings.TrimSuffix(q.detail, diff), strings.Split(diff, "\n")
	}
	if asked.Kind == protocol.InteractionQuestion {
		var labels []string
		if fields := asked.Form(); len(fields) > 0 {
			q.form = &form{fields: fields, typed: make([]editor, len(fields))}
			for _, field := range fields {
				labels = append(labels, formtext.Label(field))
			}
		}
		var about string
		if title := (protocol.Interaction{ToolCall: asked.ToolCall}).Subject(); title != (protocol.Interaction{}).Subject() {
			about = "for: " + title
		}
		parts := []string{asked.URL, strings.Join(labels, ", "), about, q.detail}
		q.title, q.detail = asked.Message, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
	}
	q.detail = strings.TrimSuffix(q.detail, "\n")
	return q
}

// option is what a key stands for. A letter never grants or refuses for good, and never picks one of several ways to say yes.
func (q *question) option(key string) (protocol.InteractionOption, bool) {
	switch n, _ := strconv.Atoi(key); {
	case key == "y" && q.Kind == protocol.InteractionQuestion:
		return q.OptionByID(protocol.OptionAccept)
	case key == "y" && len(q.OptionsOfKind(protocol.OptionAllowOnce)) == 1:
		return q.Option(protocol.OptionAllowOnce)
	case key == "n":
		return q.Option(protocol.OptionRejectOnce)
	case 1 <= n && n <= len(q.Options):
		return q.Options[n-1], true
	}
	return protocol.InteractionOption{}, false
}

// hints names the keys that answer.
func (q *question) hints() (hints []binding) {
	yes, no := "approve", "deny"
	if q.form != nil {
		yes, no = "answer", "decline"
	} else if q.Kind == protocol.InteractionQuestion {
		yes, no = "accept", "decline"
	}
	if _, ok := q.option("y"); ok {
		hints = append(hints, binding{"y", yes})
	} else {
		hints = append(hints, binding{fmt.Sprint("1-", min(len(q.Options), maxOptions)), "choose"})
	}
	if _, ok := q.option("n"); ok {
		hints = append(hints, binding{"n", no})
	}
	return hints
}

// whole draws all of the question, for the pager.
func (q *question) whole(width int) []string {
	rows, _ := q.body(width, math.MaxInt32)
	if q.form != nil {
		for _, field := range q.form.fields {
			rows = append(append(rows, row(width)), fieldRows(width, field)...)
		}
	}
	return append(rows, q.optionRows(width, faint, faint)...)
}

// body draws the first rows of what is asked, at a cost that the rest doesn't add to.
func (q *question) body(width, height int) (rows []string, cut bool) {
	limit := (height + 1) * width * 4 // more than can show
	add := func(s style, text string) {
		rows, cut = append(rows, paragraph(width, s, utf8cut.Head(text, limit))...), cut || len(text) > limit
	}
	if add(bold, q.title); q.detail != "" {
		add(plain, q.detail)
	}
	for i := 0; i < len(q.diff) && len(rows) <= height; i++ {
		add(diffStyle(q.diff, i), q.diff[i])
	}
	return rows[:min(len(rows), height)], cut || len(rows) > height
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
	heading := []span{{urgent, "Approval needed"}}
	if q.Kind == protocol.InteractionQuestion {
		heading[0].text = "Question"
	}
	body, cut := q.body(width, room)
	if cut {
		heading = append(heading, span{alarm, " · cut short, v shows all"})
	}
	if others > 0 {
		heading = append(heading, span{faint, fmt.Sprintf(" · %d more after it", others)})
	}
	return slices.Concat([]string{rule(width, heading...)}, body, options)
}

func (q *question) optionRows(width int, keyStyle, nameStyle style) (rows []string) {
	var spans []span
	for i, option := range q.Options[:min(len(q.Options), maxOptions)] {
		key := strconv.Itoa(i + 1)
		for _, letter := range []string{"y", "n"} {
			if meant, ok := q.option(letter); ok && meant == option {
				key += "/" + letter
			}
		}
		if q.form != nil && option.OptionID == protocol.OptionAccept {
			option.Name = "Answer"
		}
		next := []span{{keyStyle, key}, {nameStyle, " " + utf8cut.Head(cmp.Or(option.Name, option.Kind), 400)}}
		if len(spans) > 0 && spansWidth(spans)+spansWidth(next) > width {
			rows, spans = append(rows, row(width, spans[:len(spans)-1]...)), nil
		}
		spans = append(append(spans, next...), span{plain, "   "})
	}
	rows = append(rows, row(width, spans[:max(len(spans)-1, 0)]...))
	if more := len(q.Options) - maxOptions; more > 0 {
		rows = append(rows, row(width, span{faint, "'runtime-host approve' has " + termtext.Count(more, "more option")}))
	}
	return rows
}
