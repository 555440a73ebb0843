package jsontree

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/protocol"
)

var unescapeKey = strings.NewReplacer("~1", "/", "~0", "~")

// growingText stands in a tree for a string that has been edited, so that an append doesn't copy it.
type growingText []byte

func (t growingText) MarshalText() ([]byte, error) { return t, nil }

// Apply makes an edit to the object that its path starts at. It reports false,
// and changes nothing, if the path leads nowhere. An edited tree is fit only for Apply and [Format].
func Apply(object map[string]any, edit protocol.ToolEdit) bool {
	path, rooted := strings.CutPrefix(edit.Path, "/")
	if !rooted {
		return false
	}
	_, ok := apply(object, strings.Split(path, "/"), edit)
	return ok
}

func apply(node any, path []string, edit protocol.ToolEdit) (edited any, ok bool) {
	if len(path) == 0 && edit.Value != nil {
		return Parse(edit.Value), true
	} else if len(path) == 0 {
		return splice(node, edit)
	}
	switch node := node.(type) {
	case map[string]any:
		key := unescapeKey.Replace(path[0])
		if edited, ok = apply(node[key], path[1:], edit); ok {
			node[key] = edited
		}
		return node, ok
	case []any:
		at, err := strconv.Atoi(path[0])
		if err != nil || at < 0 || at > len(node) {
			return nil, false
		}
		if at == len(node) {
			node = append(node, nil)
		}
		if edited, ok = apply(node[at], path[1:], edit); ok {
			node[at] = edited
		}
		return node, ok
	}
	return nil, false
}

func splice(node any, edit protocol.ToolEdit) (any, bool) {
	text, ok := node.(growingText)
	if plain, isString := node.(string); isString {
		text = growingText(plain)
	} else if !ok {
		return nil, false
	}
	var from, to int
	if edit.FromStart != nil {
		from = forward(text, 0, *edit.FromStart)
		to = forward(text, from, edit.Remove)
	} else {
		to = backward(text, len(text), edit.FromEnd)
		from = backward(text, to, edit.Remove)
	}
	return slices.Replace(text, from, to, []byte(edit.Text)...), true
}

func forward(text []byte, at, chars int) int {
	for ; chars > 0 && at < len(text); chars-- {
		_, size := utf8.DecodeRune(text[at:])
		at += size
	}
	return at
}

func backward(text []byte, at, chars int) int {
	for ; chars > 0 && at > 0; chars-- {
		_, size := utf8.DecodeLastRune(text[:at])
		at -= size
	}
	return at
}
