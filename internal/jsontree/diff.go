package jsontree

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

var escapeKey = strings.NewReplacer("~", "~0", "/", "~1")

// Diff returns the edits that turn one parsed tree into another, below a path.
// Text that grows costs only what is new, also if it loses lines at its start. The new tree must not be nil.
func Diff(path string, old, now any) []protocol.ToolEdit {
	edits, ok := diff(path, old, now)
	if !ok {
		return []protocol.ToolEdit{{Path: path, Value: Format(now)}}
	}
	return edits
}

// diff reports false if the value must be replaced whole.
func diff(path string, old, now any) (edits []protocol.ToolEdit, ok bool) {
	// An edit can't say null, which on the wire means absent, so a new null replaces what holds it.
	child := func(key string, old, now any, existed bool) bool {
		if now == nil {
			return existed && old == nil
		}
		edits = append(edits, Diff(path+"/"+key, old, now)...)
		return true
	}
	switch now := now.(type) {
	case string:
		before, wasText := old.(string)
		return diffText(path, before, now), wasText
	case []any:
		before, wasList := old.([]any)
		if !wasList || len(now) < len(before) {
			return nil, false
		}
		for i, item := range now {
			var was any
			if i < len(before) {
				was = before[i]
			}
			if !child(strconv.Itoa(i), was, item, i < len(before)) {
				return nil, false
			}
		}
		return edits, true
	case map[string]any:
		before, wasObject := old.(map[string]any)
		kept := 0
		for _, key := range slices.Sorted(maps.Keys(now)) {
			was, existed := before[key]
			if !wasObject || !child(escapeKey.Replace(key), was, now[key], existed) {
				return nil, false
			}
			if existed {
				kept++
			}
		}
		return edits, wasObject && kept == len(before)
	}
	return nil, old == now
}

func diffText(path, old, now string) []protocol.ToolEdit {
	if added, grew := strings.CutPrefix(now, old); grew && added == "" {
		return nil
	} else if grew {
		return []protocol.ToolEdit{{Path: path, Text: added}}
	}
	head := commonStart(old, now)
	old, now = old[len(head):], now[len(head):]
	tail := commonEnd(old, now)
	old, now = old[:len(old)-len(tail)], now[:len(now)-len(tail)]

	chars := utf8.RuneCountInString
	inOld, inNow, length := sharedPart(old, now)
	if length < worthAnEdit {
		return []protocol.ToolEdit{{Path: path, Text: now, Remove: chars(old), FromEnd: chars(tail)}}
	}
	return []protocol.ToolEdit{
		{Path: path, Text: now[inNow+length:], Remove: chars(old[inOld+length:]), FromEnd: chars(tail)},
		{Path: path, Text: now[:inNow], Remove: chars(old[:inOld]), FromStart: new(chars(head))},
	}
}

// worthAnEdit is the least text that it pays to keep between two edits.
const worthAnEdit = 64

func commonStart(a, b string) string {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return utf8cut.TrimPartialEnd(a[:n])
}

func commonEnd(a, b string) string {
	n := 0
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return utf8cut.TrimPartialStart(a[len(a)-n:])
}

// sharedPart finds long text that both have, in linear time: the end of the old at the start of the
// new, as in a window that slides, or else the old one's middle, as between a header and a footer that change.
func sharedPart(old, now string) (inOld, inNow, length int) {
	length = overlap(old, now)
	from := len(utf8cut.Head(old, len(old)/4))
	at := strings.Index(now, utf8cut.Head(old[from:], len(old)/2))
	if at < 0 || length >= len(old)/2 {
		return len(old) - length, 0, length
	}
	before, after := len(commonEnd(old[:from], now[:at])), len(commonStart(old[from:], now[at:]))
	return from - before, at - before, before + after
}

// overlap is the length of the longest end of a that is the start of b, by Knuth, Morris and Pratt's method.
func overlap(a, b string) int {
	b = b[:min(len(a), len(b))]
	if b == "" {
		return 0
	}
	border := make([]int32, len(b))
	advance := func(matched int, c byte) int {
		for matched > 0 && (matched == len(b) || b[matched] != c) {
			matched = int(border[matched-1])
		}
		if b[matched] == c {
			matched++
		}
		return matched
	}
	for i := 1; i < len(b); i++ {
		border[i] = int32(advance(int(border[i-1]), b[i]))
	}
	matched := 0
	for i := len(a) - len(b); i < len(a); i++ {
		matched = advance(matched, a[i])
	}
	return matched
}
