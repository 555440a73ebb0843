// Package codec reads and writes tagged Go types as msgpack and as JSON, and
// turns either format into the other. One set of struct tags drives it all:
//
//	json:"name"            a required field
//	json:"name,omitzero"   an optional one; a nil list is absent, an empty list is []
//	is:"rule"              passed to [Codec.CheckString] when an input is decoded
//	secret:"true"          no part of [Codec.Meaning]
//	meaning:"none"         no part of it either
//	meaning:"float64"      JSON whose numbers count only as far as a float64 holds them
//
// The msgpack library writes scalars and reads numbers. The rest is done here,
// because the library believes the lengths that a peer claims, has no limit on
// depth, accepts duplicate keys, and can't tell an absent list from an empty one.
package codec

import "reflect"

// Codec holds what the tags can't say about a protocol.
type Codec struct {
	// Raw is a named []byte that holds one undecoded msgpack value. A field of type any decodes to it.
	Raw reflect.Type
	// Unions are the types whose fields depend on one of them.
	Unions []Union
	// CheckString checks a string of an input against its type and its `is` tag, and returns its canonical form.
	CheckString func(t reflect.Type, rule, s string) (string, *FieldError)
	// CheckObject gets a pointer to each struct or map of an input, once that is filled.
	CheckObject func(pointer any) *FieldError
}

// Union says how to encode a type that its tags don't describe.
type Union struct {
	Type reflect.Type
	// JSON spells a value.
	JSON func(value reflect.Value) ([]byte, error)
	// Decode fills a value. Each call of read decodes the same bytes into another target.
	Decode func(pointer any, read func(target any) *FieldError) *FieldError
}

func (c *Codec) union(t reflect.Type) *Union {
	for i := range c.Unions {
		if c.Unions[i].Type == t {
			return &c.Unions[i]
		}
	}
	return nil
}
