package protocol

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// jsonWriter writes tagged types as JSON. Unlike encoding/json it writes a nil
// list as [], leaves < and > readable, and is quick enough for a child's output.
type jsonWriter struct {
	buf []byte
	err error
	// meaningOnly sorts keys and leaves out incidental fields.
	meaningOnly bool
}

func (w *jsonWriter) value(v reflect.Value) {
	switch v.Type() {
	case timeType:
		w.buf = append(timeOf(v).AppendFormat(append(w.buf, '"'), time.RFC3339Nano), '"')
		return
	case jsonType:
		w.embed(v.Bytes())
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		w.value(v.Elem())
	case reflect.Bool:
		w.buf = strconv.AppendBool(w.buf, v.Bool())
	case reflect.Int, reflect.Int64:
		w.buf = strconv.AppendInt(w.buf, v.Int(), 10)
	case reflect.String:
		w.buf = appendQuoted(w.buf, v.String())
	case reflect.Slice:
		w.buf = append(w.buf, '[')
		for i := range v.Len() {
			if i > 0 {
				w.buf = append(w.buf, ',')
			}
			w.value(v.Index(i))
		}
		w.buf = append(w.buf, ']')
	case reflect.Struct:
		w.buf = append(w.buf, '{')
		w.fields(v)
		w.buf = append(w.buf, '}')
	default:
		w.err = fmt.Errorf("a %s has no form in a ledger", v.Type())
	}
}

// embed writes JSON from elsewhere, on one line and as valid UTF-8.
func (w *jsonWriter) embed(text []byte) {
	if w.meaningOnly {
		var tree any
		if json.Unmarshal(text, &tree) == nil {
			text, _ = json.Marshal(tree) // sorts the keys
		}
	}
	if len(text) == 0 {
		text = []byte("null")
	}
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	out := bytes.NewBuffer(w.buf)
	if err := json.Compact(out, text); err != nil {
		w.err = err
	}
	w.buf = out.Bytes()
}

// fields adds a struct's fields to the open object.
func (w *jsonWriter) fields(v reflect.Value) {
	fields := layoutOf(v.Type()).fields
	if w.meaningOnly {
		fields = layoutOf(v.Type()).sorted
	}
	for _, f := range fields {
		value, present := f.of(v)
		if !present || w.meaningOnly && f.incidental {
			continue
		}
		if w.buf[len(w.buf)-1] != '{' {
			w.buf = append(w.buf, ',')
		}
		w.buf = append(append(append(w.buf, '"'), f.name...), '"', ':')
		w.value(value)
	}
}

// maxJSONDepth bounds the recursion of both transcoders.
const maxJSONDepth = 10_000

// appendJSON transcodes the next msgpack value.
func (d *decoder) appendJSON(dst []byte, depth int) ([]byte, *fieldError) {
	t, err := d.peek()
	switch {
	case err != nil:
		return dst, err
	case depth > maxJSONDepth:
		return dst, invalid("is nested too deeply")
	case isMap(t.code) || isArray(t.code):
		return d.appendJSONChildren(dst, t, depth)
	case msgpcode.IsString(t.code):
		s, err := d.text(t)
		return appendQuoted(dst, s), err
	case t.code == msgpcode.Uint64:
		n, err := d.lib.DecodeUint64()
		return strconv.AppendUint(dst, n, 10), malformed(err)
	case isInteger(t.code):
		n, err := d.lib.DecodeInt64()
		return strconv.AppendInt(dst, n, 10), malformed(err)
	case isFloat(t.code):
		f, err := d.lib.DecodeFloat64()
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return append(dst, "null"...), nil
		}
		return strconv.AppendFloat(dst, f, 'g', -1, 64), malformed(err)
	}
	d.seek(t.next)
	switch {
	case d.absent(t):
		return append(dst, "null"...), nil
	case t.code == msgpcode.True || t.code == msgpcode.False:
		return strconv.AppendBool(dst, t.code == msgpcode.True), nil
	}
	return dst, mismatch("a value that JSON has", t)
}

func (d *decoder) appendJSONChildren(dst []byte, t token, depth int) ([]byte, *fieldError) {
	brackets := "[]"
	if isMap(t.code) {
		brackets = "{}"
	}
	d.seek(t.next)
	dst = append(dst, brackets[0])
	for i := range t.children {
		switch {
		case isMap(t.code) && i%2 == 1:
			dst = append(dst, ':')
		case i > 0:
			dst = append(dst, ',')
		}
		start := len(dst)
		var err *fieldError
		if dst, err = d.appendJSON(dst, depth+1); err != nil {
			return dst, err
		}
		if isMap(t.code) && i%2 == 0 && dst[start] != '"' {
			return dst, invalid("must be a map with string keys")
		}
	}
	return append(dst, brackets[1]), nil
}
