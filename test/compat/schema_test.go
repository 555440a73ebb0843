//go:build compat

package compat_test

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
)

// schema is protocol/schema.json.
type schema struct {
	Definitions map[string]*shape `json:"$defs"`
	Operations  map[string]struct {
		Input, Result       *shape
		Mutates, NeedsEpoch bool
		IDField             string
	} `json:"x-operations"`
}

type shape struct {
	Ref                           string `json:"$ref"`
	Type, Format, Const, Pattern  string
	Enum, Required                []string
	Minimum, MinLength, MaxLength int
	Properties                    map[string]*shape
	Items                         *shape
	AdditionalProperties          json.RawMessage // false, or the shape of a map's values
	OneOf, AnyOf                  []*shape
}

func readSchema(t *testing.T, top string) (s schema) {
	if err := json.Unmarshal(hosttest.Must(os.ReadFile(filepath.Join(top, "protocol", "schema.json")))(t), &s); err != nil || len(s.Operations) == 0 {
		t.Fatalf("no operations in the schema of %s: %v", top, err)
	}
	return s
}

func (s schema) resolve(of *shape) *shape {
	if of != nil && of.Ref != "" {
		return s.Definitions[path.Base(of.Ref)]
	}
	return of
}

// alternatives are the members of a union, by what tells them apart on the wire.
func (s schema) alternatives(union *shape) map[string]*shape {
	members := map[string]*shape{}
	for _, member := range slices.Concat(union.OneOf, union.AnyOf) {
		member = s.resolve(member)
		tag := member.Type
		for _, property := range member.Properties {
			if property.Const != "" {
				tag = property.Const
			}
		}
		members[tag] = member
	}
	return members
}

func (s *shape) values() (values *shape) {
	if json.Unmarshal(s.AdditionalProperties, &values) != nil {
		return nil
	}
	return values
}

// comparison walks two schemas as the wire has them, so the names of definitions don't count.
type comparison struct {
	t             *testing.T
	released, now schema
	// A host must go on accepting all that a client could send, and sending all that a client could rely on.
	fromClient bool
	seen       map[[2]*shape]bool
}

func (c comparison) compare(at string, was, is *shape) {
	was, is = c.released.resolve(was), c.now.resolve(is)
	if was == nil || c.seen[[2]*shape{was, is}] {
		return
	}
	c.seen[[2]*shape{was, is}] = true
	if is == nil {
		c.t.Errorf("%s has gone", at)
		return
	}
	if was.Type != is.Type || was.Format != is.Format || was.Const != is.Const {
		c.t.Errorf("%s was %q and is %q", at, was.Type+was.Format+was.Const, is.Type+is.Format+is.Const)
		return
	}
	for _, value := range was.Enum {
		if is.Enum != nil && !slices.Contains(is.Enum, value) {
			c.t.Errorf("%s can no longer be %q", at, value)
		}
	}
	if c.fromClient {
		if is.Minimum > was.Minimum || is.MinLength > was.MinLength || is.MaxLength != 0 && (was.MaxLength == 0 || is.MaxLength < was.MaxLength) ||
			is.Pattern != "" && is.Pattern != was.Pattern || is.Enum != nil && was.Enum == nil {
			c.t.Errorf("%s accepts less than it did", at)
		}
		for _, name := range is.Required {
			if !slices.Contains(was.Required, name) {
				c.t.Errorf("%s.%s has become required", at, name)
			}
		}
	} else {
		for _, name := range was.Required {
			if is.Properties[name] != nil && !slices.Contains(is.Required, name) {
				c.t.Errorf("%s.%s may now be absent", at, name)
			}
		}
	}
	for name, property := range was.Properties {
		c.compare(at+"."+name, property, is.Properties[name])
	}
	alternatives := c.now.alternatives(is)
	for tag, member := range c.released.alternatives(was) {
		c.compare(at+"("+tag+")", member, alternatives[tag])
	}
	c.compare(at+"[]", was.Items, is.Items)
	c.compare(at+".*", was.values(), is.values())
}

func TestTheSchemaOnlyGrows(t *testing.T) {
	eachRelease(t, func(t *testing.T, r *release) {
		released, now := readSchema(t, r.dir), readSchema(t, today)
		in := comparison{t: t, released: released, now: now, fromClient: true, seen: map[[2]*shape]bool{}}
		out := comparison{t: t, released: released, now: now, seen: map[[2]*shape]bool{}}
		in.compare("ClientFrame", released.Definitions["ClientFrame"], now.Definitions["ClientFrame"])
		out.compare("HostFrame", released.Definitions["HostFrame"], now.Definitions["HostFrame"])
		for name, was := range released.Operations {
			is, ok := now.Operations[name]
			if !ok {
				t.Errorf("the operation %s has gone", name)
				continue
			}
			if is.Mutates != was.Mutates || is.IDField != was.IDField || is.NeedsEpoch && !was.NeedsEpoch {
				t.Errorf("%s is retried by other rules than it was", name)
			}
			in.compare(name+" input", was.Input, is.Input)
			out.compare(name+" result", was.Result, is.Result)
		}
	})
}
