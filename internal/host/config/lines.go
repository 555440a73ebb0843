package config

import (
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2/unstable"
)

// place is where a table, key or list item is written. The decoder forgets
// that, so a second pass builds a tree of places beside its tree of values.
type place struct {
	line     int
	children map[string]*place // by key, or by index
	// latest is the open item of an array of tables.
	latest *place
}

// child falls back on its parent's line.
func (p *place) child(key string) *place {
	if found := p.children[key]; found != nil {
		return found
	}
	return &place{line: p.line}
}

func (p *place) add(key string, line int) *place {
	if p.children == nil {
		p.children = map[string]*place{}
	}
	if p.children[key] == nil {
		p.children[key] = &place{line: line}
	}
	return p.children[key]
}

type locator struct{ newlines []int }

// locate takes a text that the decoder has accepted.
func locate(text []byte) *place {
	var l locator
	for offset, c := range text {
		if c == '\n' {
			l.newlines = append(l.newlines, offset)
		}
	}
	var parser unstable.Parser
	parser.Reset(text)
	root := &place{line: 1}
	table := root
	for parser.NextExpression() {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table:
			table, _ = l.follow(root, node)
		case unstable.ArrayTable:
			list, line := l.follow(root, node)
			list.latest = list.add(strconv.Itoa(len(list.children)), line)
			table = list.latest
		default:
			l.keyValue(table, node)
		}
	}
	return root
}

func (l locator) line(node *unstable.Node) int {
	before, _ := slices.BinarySearch(l.newlines, int(node.Raw.Offset))
	return before + 1
}

// follow walks a dotted key.
func (l locator) follow(at *place, node *unstable.Node) (end *place, line int) {
	for key := node.Key(); key.Next(); {
		if at.latest != nil {
			at = at.latest
		}
		line = l.line(key.Node())
		at = at.add(string(key.Node().Data), line)
	}
	return at, line
}

func (l locator) keyValue(table *place, node *unstable.Node) {
	at, _ := l.follow(table, node)
	l.value(at, node.Value())
}

func (l locator) value(at *place, node *unstable.Node) {
	for children := node.Children(); children.Next(); {
		if child := children.Node(); node.Kind == unstable.InlineTable {
			l.keyValue(at, child)
		} else {
			// Some kinds of value carry no position, and so seem to be on line 1.
			l.value(at.add(strconv.Itoa(len(at.children)), max(l.line(child), at.line)), child)
		}
	}
}
