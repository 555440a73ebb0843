package watch

import (
	"slices"
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
)

// editorReach is how far from the cursor the editor looks, so that a key costs
// the same in a pasted megabyte.
const editorReach = 4096

// editor is a text and a cursor in it, shown on one row.
type editor struct{ before, after string }

func (e *editor) text() string { return e.before + e.after }

func (e *editor) set(text string) { *e = editor{before: text} }

// press handles the keys of readline that most people know.
func (e *editor) press(key string) {
	switch key {
	case "left", "ctrl+b":
		e.left(lastChar(e.before))
	case "right", "ctrl+f":
		e.right(firstChar(e.after))
	case "alt+left", "ctrl+left", "alt+b":
		e.left(lastWord(e.before))
	case "alt+right", "ctrl+right", "alt+f":
		e.right(len(e.after) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(e.after, unicode.IsSpace), inWord)))
	case "home", "ctrl+a":
		e.left(len(e.before))
	case "end", "ctrl+e":
		e.right(len(e.after))
	case "backspace", "shift+backspace", "ctrl+h":
		e.before = e.before[:len(e.before)-lastChar(e.before)]
	case "delete", "ctrl+d":
		e.after = e.after[firstChar(e.after):]
	case "ctrl+w", "alt+backspace":
		e.before = e.before[:len(e.before)-lastWord(e.before)]
	case "ctrl+u":
		e.before = ""
	case "ctrl+k":
		e.after = ""
	}
}

func (e *editor) left(n int) {
	at := len(e.before) - n
	e.before, e.after = e.before[:at], e.before[at:]+e.after
}

func (e *editor) right(n int) { e.before, e.after = e.before+e.after[:n], e.after[n:] }

// view returns what fits in width cells on either side of the cursor.
func (e *editor) view(width int) (before, after string) {
	visible := func(s string) string { return termtext.Line(strings.ReplaceAll(s, "\n", "↵")) }
	before, after = visible(near(e.before)), visible(utf8cut.Head(e.after, editorReach))
	room := width - max(1, min(termtext.Width(after), width/3))
	if termtext.Width(before) <= room {
		return before, after
	}
	start := len(before)
	for _, char := range slices.Backward(chars(before)) {
		if room -= termtext.Width(char); room < 1 {
			break
		}
		start -= len(char)
	}
	return "…" + before[start:], after
}

// near is the end of the text before the cursor.
func near(s string) string { return utf8cut.Tail(s, editorReach) }

// chars splits s into characters as a reader sees them.
func chars(s string) (all []string) {
	for g := displaywidth.StringGraphemes(s); g.Next(); {
		all = append(all, g.Value())
	}
	return all
}

func firstChar(s string) int {
	if g := displaywidth.StringGraphemes(s); g.Next() {
		return len(g.Value())
	}
	return 0
}

func lastChar(s string) int {
	if all := chars(near(s)); len(all) > 0 {
		return len(all[len(all)-1])
	}
	return 0
}

func lastWord(s string) int {
	return len(s) - len(strings.TrimRightFunc(strings.TrimRightFunc(s, unicode.IsSpace), inWord))
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

// pasted undoes what terminals and editors do to text: most send a line end as CR.
func pasted(text string) string {
	text = strings.ToValidUTF8(strings.TrimPrefix(text, "\ufeff"), "\ufffd")
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}
