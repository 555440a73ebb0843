package protocol

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Raw is one msgpack value that has not been decoded.
type Raw []byte

// Decode fills the value that target points to, ignoring unknown fields.
// A *json.RawMessage receives the whole value as JSON.
func (r Raw) Decode(target any) error {
	if err := decode(r, target, false); err != nil {
		return err
	}
	return nil
}

func (r Raw) isRequestID() bool {
	var number int64
	return len(r) > 0 && (msgpcode.IsString(r[0]) && len(r) <= 1024+5 || isInteger(r[0]) || isFloat(r[0]) && r.Decode(&number) == nil)
}

// maxSafeInteger is the largest integer that every language holds exactly.
const maxSafeInteger = 1<<53 - 1

// decoder binds msgpack to tagged types. When strict, it holds the value to
// the rules of an input.
type decoder struct {
	data   []byte
	reader bytes.Reader
	lib    *msgpack.Decoder
	strict bool
}

var decoders = sync.Pool{New: func() any {
	d := new(decoder)
	d.lib = msgpack.NewDecoder(&d.reader)
	return d
}}

func decode(data []byte, target any, strict bool) *fieldError {
	d := decoders.Get().(*decoder)
	d.data, d.strict = data, strict
	d.reader.Reset(data)
	err := d.value(reflect.ValueOf(target).Elem(), "")
	d.data = nil
	d.reader.Reset(nil)
	decoders.Put(d)
	return err
}

func (d *decoder) offset() int { return len(d.data) - d.reader.Len() }

func (d *decoder) seek(at int) { _, _ = d.reader.Seek(int64(at), io.SeekStart) }

func (d *decoder) peek() (token, *fieldError) {
	t, err := tokenAt(d.data, d.offset())
	return t, malformed(err)
}

func malformed(err error) *fieldError {
	if err == nil {
		return nil
	}
	return invalid("is malformed: %v", err)
}

func (d *decoder) absent(t token) bool {
	return t.code == msgpcode.Nil || msgpcode.IsExt(t.code) && d.data[t.payload] == 0
}

func (d *decoder) raw() (Raw, *fieldError) {
	start := d.offset()
	end, err := skip(d.data, start)
	if err != nil {
		return nil, malformed(err)
	}
	d.seek(end)
	return d.data[start:end:end], nil
}

func (d *decoder) value(v reflect.Value, rule string) *fieldError {
	t, err := d.peek()
	if err != nil {
		return err
	}
	switch v.Type() {
	case eventType:
		return d.event(v.Addr().Interface().(*Event))
	case jsonType:
		text, err := d.appendJSON(nil, 0)
		v.SetBytes(text)
		return err
	case timeType:
		return d.time(v, t)
	}
	switch v.Kind() {
	case reflect.Interface:
		raw, err := d.raw()
		v.Set(reflect.ValueOf(raw))
		return err
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(v.Elem(), rule)
	case reflect.Bool:
		if t.code != msgpcode.True && t.code != msgpcode.False {
			return mismatch("true or false", t)
		}
		v.SetBool(t.code == msgpcode.True)
		d.seek(t.next)
		return nil
	case reflect.Int, reflect.Int64:
		return d.integer(v, t, rule)
	case reflect.String:
		return d.string(v, t, rule)
	case reflect.Slice:
		return d.list(v, t, rule)
	case reflect.Map, reflect.Struct:
		return d.object(v, t)
	}
	return invalid("can't be decoded into a %s", v.Type())
}

func mismatch(want string, t token) *fieldError {
	got := "binary data or an extension"
	switch {
	case t.code == msgpcode.Nil:
		got = "nil"
	case t.code == msgpcode.True || t.code == msgpcode.False:
		got = "a boolean"
	case isInteger(t.code) || isFloat(t.code):
		got = "a number"
	case msgpcode.IsString(t.code):
		got = "a string"
	case isArray(t.code):
		got = "a list"
	case isMap(t.code):
		got = "a map"
	}
	return invalid("must be %s, not %s", want, got)
}

func (d *decoder) integer(v reflect.Value, t token, rule string) *fieldError {
	var n int64
	var err error
	switch {
	case isFloat(t.code):
		var f float64
		if f, err = d.lib.DecodeFloat64(); f != math.Trunc(f) || math.Abs(f) > maxSafeInteger {
			return invalid("is %v; it must be a whole number below 2^53", f)
		}
		n = int64(f)
	case isInteger(t.code):
		if n, err = d.lib.DecodeInt64(); t.code == msgpcode.Uint64 && n < 0 {
			n = math.MaxInt64
		}
	default:
		return mismatch("an integer", t)
	}
	least := int64(0)
	if rule == "positive" {
		least = 1
	}
	if d.strict && (n < least || n > maxSafeInteger) {
		return invalid("is %d; it must be at least %d and below 2^53", n, least)
	}
	v.SetInt(n)
	return malformed(err)
}

func (d *decoder) text(t token) (string, *fieldError) {
	if !msgpcode.IsString(t.code) {
		return "", mismatch("a string", t)
	}
	d.seek(t.next)
	data := d.data[t.payload:t.next]
	if utf8.Valid(data) {
		return string(data), nil
	}
	return strings.ToValidUTF8(string(data), "\ufffd"), nil
}

func (d *decoder) string(v reflect.Value, t token, rule string) *fieldError {
	s, err := d.text(t)
	if err == nil && d.strict {
		if s, err = checkString(rule, s); err == nil {
			err = checkChoice(v.Type(), s)
		}
	}
	v.SetString(s)
	return err
}

// choices holds the values of the string types that inputs use. A table, since
// looking a method up by reflection would keep the linker from dropping any.
var choices = map[reflect.Type][]string{}

// choice lists a string type's values for [checkChoice].
func choice[T interface {
	~string
	Values() []T
}]() bool {
	for _, value := range T("").Values() {
		choices[reflect.TypeFor[T]()] = append(choices[reflect.TypeFor[T]()], string(value))
	}
	return true
}

var _ = choice[RefKind]() && choice[OnFailure]() && choice[BackendKind]() && choice[Permissions]() &&
	choice[HookPhase]() && choice[Placement]() && choice[TranscriptKind]() && choice[TaskOutcome]()

func checkChoice(t reflect.Type, s string) *fieldError {
	allowed := choices[t]
	for _, value := range allowed {
		if value == s {
			return nil
		}
	}
	if allowed == nil {
		return nil
	}
	return invalid("is %q; use one of: %s", clip(s), strings.Join(allowed, ", "))
}

func (d *decoder) time(v reflect.Value, t token) *fieldError {
	s, err := d.text(t)
	if err != nil {
		return err
	}
	at, parseErr := time.Parse(time.RFC3339Nano, s)
	if parseErr != nil {
		return invalid("is %q; it must be a time in RFC 3339", clip(s))
	}
	*v.Addr().Interface().(*time.Time) = at
	return nil
}

func (d *decoder) list(v reflect.Value, t token, rule string) *fieldError {
	if !isArray(t.code) {
		return mismatch("a list", t)
	}
	d.seek(t.next)
	v.Set(reflect.MakeSlice(v.Type(), 0, min(t.children, 1024)))
	for i := range t.children {
		v.Grow(1)
		v.SetLen(i + 1)
		if err := d.value(v.Index(i), rule); err != nil {
			return err.in(fmt.Sprintf("[%d]", i))
		}
	}
	return nil
}

// members calls each for every key of the map at t whose value is present.
func (d *decoder) members(t token, each func(key []byte) *fieldError) *fieldError {
	d.seek(t.next)
	for range t.children / 2 {
		key, err := d.peek()
		if err != nil {
			return err
		}
		if !msgpcode.IsString(key.code) {
			return mismatch("a map with string keys", key)
		}
		d.seek(key.next)
		name := d.data[key.payload:key.next]
		value, err := d.peek()
		if err == nil && d.absent(value) {
			d.seek(value.next)
		} else if err == nil {
			err = each(name)
		}
		if err != nil {
			return err.in(clip(strings.ToValidUTF8(string(name), "\ufffd")))
		}
	}
	return nil
}

func (d *decoder) object(v reflect.Value, t token) *fieldError {
	if !isMap(t.code) {
		return mismatch("a map", t)
	}
	bind := d.bindStruct
	if v.Kind() == reflect.Map {
		bind = d.bindMap
	}
	if err := bind(v, t); err != nil || !d.strict {
		return err
	}
	if c, ok := v.Addr().Interface().(checker); ok {
		return c.check()
	}
	return nil
}

func (d *decoder) bindMap(v reflect.Value, t token) *fieldError {
	v.Set(reflect.MakeMap(v.Type()))
	return d.members(t, func(key []byte) *fieldError {
		item := reflect.New(v.Type().Elem()).Elem()
		err := d.value(item, "")
		v.SetMapIndex(reflect.ValueOf(strings.ToValidUTF8(string(key), "\ufffd")), item)
		return err
	})
}

func (d *decoder) bindStruct(v reflect.Value, t token) *fieldError {
	l := layoutOf(v.Type())
	var seen uint64
	err := d.members(t, func(key []byte) *fieldError {
		f := l.byName[string(key)]
		switch {
		case f != nil:
			seen |= f.bit
			return d.value(v.FieldByIndex(f.index), f.rule)
		case d.strict:
			return invalid("is unknown; %s", l.describe())
		}
		_, err := d.raw()
		return err
	})
	if err != nil || !d.strict {
		return err
	}
	for _, f := range l.fields {
		if !f.optional && seen&f.bit == 0 {
			return invalid("is missing").in(f.name)
		}
	}
	return nil
}

func (l *layout) describe() string {
	if len(l.fields) == 0 {
		return "this takes no fields"
	}
	names := make([]string, len(l.fields))
	for i, f := range l.fields {
		names[i] = f.name
	}
	return "the fields are " + strings.Join(names, ", ")
}
