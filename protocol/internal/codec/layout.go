package codec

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
	fields []*field        // as declared
	sorted func() []*field // by name
	byName map[string]*field
}

type field struct {
	name     string
	index    []int
	bit      uint64 // marks the field as seen
	optional bool
	rule     string
	meaning  string // its tag: empty, "none" or "float64"
}

var layouts sync.Map // reflect.Type → *layout

// Types that are not treated by their kind.
var (
	timeType = reflect.TypeFor[time.Time]()
	jsonType = reflect.TypeFor[json.RawMessage]()
)

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	// A short command spends much of its own time here, so nothing grows.
	visible := reflect.VisibleFields(t)
	l := &layout{fields: make([]*field, 0, len(visible)), byName: make(map[string]*field, len(visible))}
	for _, f := range visible {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		l.byName[name] = &field{
			name:     name,
			index:    f.Index,
			bit:      1 << len(l.fields),
			optional: options != "",
			rule:     f.Tag.Get("is"),
			meaning:  f.Tag.Get("meaning"),
		}
		if f.Tag.Get("secret") != "" {
			l.byName[name].meaning = "none"
		}
		l.fields = append(l.fields, l.byName[name])
	}
	if len(l.fields) > 64 {
		panic(t.String() + " has more fields than a decoder can mark as seen; nest some")
	}
	l.sorted = sync.OnceValue(func() []*field {
		return slices.SortedFunc(slices.Values(l.fields), func(a, b *field) int { return strings.Compare(a.name, b.name) })
	})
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

// Field returns the address of the field that has a name, in the struct that pointer points to.
func Field(pointer any, name string) any {
	v := reflect.ValueOf(pointer).Elem()
	return v.FieldByIndex(layoutOf(v.Type()).byName[name].index).Addr().Interface()
}
