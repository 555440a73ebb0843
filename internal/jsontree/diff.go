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
	n := 0
	for n < len(old) && n < len(now) && old[n] == now[n] {
		n++
	}
	head := utf8cut.TrimPartialEnd(old[:n])
	old, now = old[len(head):], now[len(head):]
	for n = 0; n < len(old) && n < len(now) && old[len(old)-1-n] == now[len(now)-1-n]; {
		n++
	}
	tail := utf8cut.TrimPartialStart(old[len(old)-n:])
	old, now = old[:len(old)-len(tail)], now[:len(now)-len(tail)]

	chars := utf8.RuneCountInString
	const worthAnEdit = 64
	kept := overlap(old, now)
	if kept < worthAnEdit {
		return []protocol.ToolEdit{{Path: path, Text: now, Remove: chars(old), FromEnd: chars(tail)}}
	}
	return []protocol.ToolEdit{
		{Path: path, Text: now[kept:], FromEnd: chars(tail)},
		{Path: path, Remove: chars(old[:len(old)-kept]), FromStart: new(chars(head))},
	}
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
