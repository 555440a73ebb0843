package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// model is the protocol as both outputs see it.
type model struct {
	src         *source
	definitions []*definition // by name
	byType      map[reflect.Type]*definition
	operations  []protocol.Operation // by name
	err         error
}

// definition is a named type: a union, an enumeration, a map or else an object.
type definition struct {
	name    string
	doc     string
	goType  reflect.Type
	members []string // of a union
	values  []string // of an enumeration
	fields  []field
	// tagField and tag tell a union's members apart.
	tagField, tag string
	isInput       bool
}

type field struct {
	name     string
	doc      string
	goType   reflect.Type
	optional bool
	rule     string
}

var (
	timeType  = reflect.TypeFor[time.Time]()
	jsonType  = reflect.TypeFor[json.RawMessage]()
	eventType = reflect.TypeFor[protocol.Event]()
	// configType has values that Go holds as JSON, but that are only ever strings and booleans.
	configType = reflect.TypeFor[protocol.Config]()
)

// renamed holds the names that would shadow a JavaScript global, or say too little without their package.
var renamed = map[string]string{"Error": "Refusal", "Code": "ErrorCode", "Event": "SessionEvent"}

func buildModel(src *source) (*model, error) {
	m := &model{src: src, byType: map[reflect.Type]*definition{}, operations: protocol.Operations()}
	items := m.define(reflect.TypeFor[protocol.Item](), "")
	items.doc = "One thing to draw in a conversation, told apart by `kind`. Skip the kinds that you don't know."
	for _, body := range protocol.ItemBodies() {
		d := m.addMember(items, reflect.TypeOf(body).Elem(), "Item", "kind", body.ItemKind())
		d.fields = append(m.fieldsOf(reflect.TypeFor[protocol.ItemHeader]()), d.fields...)
	}
	events := m.define(eventType, "")
	events.doc = "One line of a session's ledger, told apart by `type`. Ignore the types that you don't know."
	for _, body := range protocol.EventBodies() {
		d := m.addMember(events, reflect.TypeOf(body).Elem(), "Event", "type", body.EventType())
		d.fields = append(m.fieldsOf(reflect.TypeFor[protocol.EventHeader]()), d.fields...)
	}
	for side, frames := range map[string][]protocol.Frame{"Client": protocol.ClientFrames(), "Host": protocol.HostFrames()} {
		union := &definition{name: side + "Frame", doc: "What a " + strings.ToLower(side) + " sends, told apart by `kind`."}
		m.definitions = append(m.definitions, union)
		for _, frame := range frames {
			m.addMember(union, reflect.TypeOf(frame).Elem(), "Frame", "kind", frame.FrameKind())
		}
	}
	for _, op := range m.operations {
		m.visit(op.Input)
		m.visit(op.Result)
		m.byType[op.Input].isInput = strings.HasSuffix(op.Input.Name(), "Input")
	}
	slices.SortFunc(m.operations, func(a, b protocol.Operation) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(m.definitions, func(a, b *definition) int { return strings.Compare(a.name, b.name) })
	for i, d := range m.definitions {
		if i > 0 && m.definitions[i-1].name == d.name {
			return nil, fmt.Errorf("two types would be named %s; add one of them to `renamed`", d.name)
		}
		m.translateDocs(d)
	}
	return m, m.err
}

func (m *model) define(t reflect.Type, suffix string) *definition {
	name := cmp.Or(renamed[t.Name()], strings.TrimSuffix(t.Name(), suffix)+suffix)
	d := &definition{name: name, doc: m.src.docs[t.Name()], goType: t}
	m.byType[t] = d
	m.definitions = append(m.definitions, d)
	return d
}

func (m *model) addMember(union *definition, t reflect.Type, suffix, tagField, tag string) *definition {
	d := m.define(t, suffix)
	d.tagField, d.tag, d.fields = tagField, tag, m.fieldsOf(t)
	union.members = append(union.members, d.name)
	return d
}

// visit defines t, if it has a name of its own, and all that it refers to.
func (m *model) visit(t reflect.Type) {
	if m.byType[t] != nil || t == timeType || t == jsonType {
		return
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		m.visit(t.Elem())
	case reflect.Map:
		m.define(t, "")
		m.visit(t.Elem())
	case reflect.Struct:
		d := m.define(t, "")
		d.fields = m.fieldsOf(t)
	case reflect.String:
		if method := reflect.Zero(t).MethodByName("Values"); method.IsValid() {
			d := m.define(t, "")
			for _, value := range method.Call(nil)[0].Seq2() {
				d.values = append(d.values, value.String())
			}
		}
	case reflect.Bool, reflect.Int, reflect.Int64, reflect.Float64, reflect.Interface:
	default:
		m.err = fmt.Errorf("a %s has no form in TypeScript or the schema yet", t)
	}
}

// fieldsOf flattens embedded structs, as the codecs do.
func (m *model) fieldsOf(t reflect.Type) []field {
	var fields []field
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous && name == "":
			fields = append(fields, m.fieldsOf(f.Type)...)
		case name != "" && name != "-":
			m.visit(f.Type)
			doc := withWireNames(m.src.docs[t.Name()+"."+f.Name], t)
			fields = append(fields, field{name, doc, f.Type, options != "", f.Tag.Get("is")})
		}
	}
	return fields
}

var (
	capitalised = regexp.MustCompile(`\[[^]]*\]|\b[A-Z][A-Za-z0-9]*\b`) // a link is one word
	docLink     = regexp.MustCompile(`\[\*?([A-Z]\w*)(\.\w+)?\]`)
	goOnly      = regexp.MustCompile(` (Fields of type any|It is an error itself).*`)
)

// withWireNames spells the fields of t that a comment mentions as the wire does.
func withWireNames(doc string, t reflect.Type) string {
	if t == nil || t.Kind() != reflect.Struct {
		return doc
	}
	return capitalised.ReplaceAllStringFunc(doc, func(word string) string {
		f, _ := t.FieldByName(word)
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			return "`" + name + "`"
		}
		return word
	})
}

// translateDocs rewrites Go's comments for readers who don't see the Go.
func (m *model) translateDocs(d *definition) {
	if d.goType != nil {
		if rest, ok := strings.CutPrefix(d.doc, d.goType.Name()+" "); ok {
			d.doc = d.name + " " + withWireNames(rest, d.goType)
		}
	}
	d.doc = m.plain(d.doc)
	for i := range d.fields {
		d.fields[i].doc = m.plain(d.fields[i].doc)
	}
}

func (m *model) plain(doc string) string {
	doc = strings.NewReplacer("Nil ", "Absent ", "A nil ", "An absent ", "a nil ", "an absent ", " nil", " absent").Replace(goOnly.ReplaceAllString(doc, ""))
	return docLink.ReplaceAllStringFunc(doc, func(link string) string {
		parts := docLink.FindStringSubmatch(link)
		for _, d := range m.definitions {
			if d.goType != nil && d.goType.Name() == parts[1] {
				return "`" + d.name + strings.ReplaceAll(withWireNames(parts[2], d.goType), "`", "") + "`"
			}
		}
		return parts[1] + parts[2]
	})
}
