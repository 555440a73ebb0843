// Package jsontree works on an agent's JSON as a tree: it merges objects, finds
// the edits that turn one value into another, and applies them. Numbers keep their digits.
package jsontree

import (
	"bytes"
	"encoding/json"
)

// Parse returns nil for what isn't JSON. It mends bad UTF-8 as a ledger does, so that characters are counted alike.
func Parse(text json.RawMessage) (tree any) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(text, []byte("\ufffd"))))
	decoder.UseNumber()
	_ = decoder.Decode(&tree)
	return tree
}

// Format spells a tree, with sorted keys. It returns nil for nil.
func Format(tree any) json.RawMessage {
	if tree == nil {
		return nil
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(tree) // a parsed tree always encodes
	return bytes.TrimSpace(out.Bytes())
}

// Merge lays one value over another. Objects are merged key by key, at any depth.
func Merge(under, over json.RawMessage) json.RawMessage {
	switch {
	case over == nil:
		return under
	case under == nil:
		return over
	}
	return Format(merge(Parse(under), Parse(over)))
}

func merge(under, over any) any {
	base, isObject := under.(map[string]any)
	more, alsoObject := over.(map[string]any)
	if !isObject || !alsoObject {
		return over
	}
	for key, value := range more {
		base[key] = merge(base[key], value)
	}
	return base
}

// MapStrings changes every string value of a parsed tree, in place.
func MapStrings(tree any, change func(string) string) any {
	switch node := tree.(type) {
	case string:
		return change(node)
	case []any:
		for i, item := range node {
			node[i] = MapStrings(item, change)
		}
	case map[string]any:
		for key, value := range node {
			node[key] = MapStrings(value, change)
		}
	}
	return tree
}
