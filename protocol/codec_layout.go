package protocol

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// layout is what the tags of a struct say, with embedded structs flattened.
type layout struct {
	fields []*field // as declared
	sorted []*field // by name
	byName map[string]*field
}

type field struct {
	name     string
	index    []int
	bit      uint64 // marks the field as seen
	optional bool
	rule     string
	// incidental fields are no part of what an input means.
	incidental bool
}

var layouts sync.Map // reflect.Type → *layout

// Types that the codecs don't treat by their kind.
var (
	timeType  = reflect.TypeFor[time.Time]()
	jsonType  = reflect.TypeFor[json.RawMessage]()
	rawType   = reflect.TypeFor[Raw]()
	eventType = reflect.TypeFor[Event]()
)

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{byName: map[string]*field{}}
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		l.byName[name] = &field{
			name:       name,
			index:      f.Index,
			bit:        1 << len(l.fields),
			optional:   options != "",
			rule:       f.Tag.Get("is"),
			incidental: f.Tag.Get("secret") != "" || name == "originHostEpoch",
		}
		l.fields = append(l.fields, l.byName[name])
	}
	l.sorted = slices.SortedFunc(slices.Values(l.fields), func(a, b *field) int { return strings.Compare(a.name, b.name) })
	layouts.Store(t, l)
	return l
}

// of returns the field's value in v, and whether it is to be written.
func (f *field) of(v reflect.Value) (reflect.Value, bool) {
	value := v.FieldByIndex(f.index)
	return value, !f.optional || !value.IsZero()
}

func timeOf(v reflect.Value) time.Time {
	t, _ := reflect.TypeAssert[time.Time](v)
	return t.UTC()
}

func sortedKeys(v reflect.Value) []reflect.Value {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return keys
}
