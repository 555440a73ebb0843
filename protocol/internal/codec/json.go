package codec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"
)

// AppendJSON appends the fields of several structs as one JSON object, on one line.
func (c *Codec) AppendJSON(dst []byte, pointers ...any) ([]byte, error) {
	w := jsonWriter{codec: c, buf: append(dst, '{')}
	for _, pointer := range pointers {
		w.fields(reflect.ValueOf(pointer).Elem())
	}
	return append(w.buf, '}'), w.err
}

// Meaning spells a value so that equal inputs are equal bytes: as JSON with
// sorted keys, without the fields that the tags leave out.
func (c *Codec) Meaning(value any) []byte {
	w := jsonWriter{codec: c, buf: make([]byte, 0, 256), meaningOnly: true}
	w.value(reflect.ValueOf(value))
	return w.buf // no value that was decoded can fail
}

// jsonWriter writes tagged types as JSON. Unlike encoding/json it writes a nil
// list as [], leaves < and > readable, and is quick enough for a child's output.
type jsonWriter struct {
	codec       *Codec
	buf         []byte
	err         error
	meaningOnly bool
}

func (w *jsonWriter) note(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *jsonWriter) value(v reflect.Value) {
	switch v.Type() {
	case timeType:
		at := timeOf(v)
		if w.meaningOnly {
			at = at.UTC()
		}
		w.buf = append(at.AppendFormat(append(w.buf, '"'), time.RFC3339Nano), '"')
	case jsonType:
		w.embed(v.Bytes())
	case w.codec.Raw:
		var text json.RawMessage
		if err := w.codec.Decode(v.Bytes(), &text); err != nil {
			w.note(err)
		}
		w.embed(text)
	default:
		w.byKind(v)
	}
}

func (w *jsonWriter) byKind(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			w.buf = append(w.buf, "null"...)
		} else {
			w.value(v.Elem())
		}
	case reflect.Bool:
		w.buf = strconv.AppendBool(w.buf, v.Bool())
	case reflect.Int, reflect.Int64:
		w.buf = strconv.AppendInt(w.buf, v.Int(), 10)
	case reflect.Float64:
		w.buf = appendFloat(w.buf, v.Float())
	case reflect.String:
		w.buf = appendQuoted(w.buf, v.String())
	case reflect.Slice:
		w.buf = append(w.buf, '[')
		for i := range v.Len() {
			w.separate('[')
			w.value(v.Index(i))
		}
		w.buf = append(w.buf, ']')
	case reflect.Map:
		w.buf = append(w.buf, '{')
		for _, key := range sortedKeys(v) {
			w.separate('{')
			w.buf = append(appendQuoted(w.buf, key.String()), ':')
			w.value(v.MapIndex(key))
		}
		w.buf = append(w.buf, '}')
	case reflect.Struct:
		if union := w.codec.union(v.Type()); union != nil {
			text, err := union.JSON(v)
			w.note(err)
			w.embed(text)
			return
		}
		w.buf = append(w.buf, '{')
		w.fields(v)
		w.buf = append(w.buf, '}')
	default:
		w.note(fmt.Errorf("a %s has no form in JSON", v.Type()))
	}
}

// separate writes a comma, unless the list or object has just been opened.
func (w *jsonWriter) separate(opening byte) {
	if w.buf[len(w.buf)-1] != opening {
		w.buf = append(w.buf, ',')
	}
}

// fields adds a struct's fields to the open object.
func (w *jsonWriter) fields(v reflect.Value) {
	fields := layoutOf(v.Type()).fields
	if w.meaningOnly {
		fields = layoutOf(v.Type()).sorted()
	}
	for _, f := range fields {
		value, present := f.of(v)
		if !present || w.meaningOnly && f.meaning == "none" {
			continue
		}
		w.separate('{')
		w.buf = append(append(append(w.buf, '"'), f.name...), '"', ':')
		if w.meaningOnly && f.meaning == "float64" {
			w.embed(sortKeys(json.NewDecoder(bytes.NewReader(value.Bytes()))))
		} else {
			w.value(value)
		}
	}
}

// embed writes JSON from elsewhere, on one line and as valid UTF-8.
func (w *jsonWriter) embed(text []byte) {
	if len(text) == 0 {
		text = []byte("null")
	}
	if w.meaningOnly {
		exact := json.NewDecoder(bytes.NewReader(text))
		exact.UseNumber()
		text = sortKeys(exact)
	}
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	out := bytes.NewBuffer(w.buf)
	w.note(json.Compact(out, text))
	w.buf = out.Bytes()
}

func sortKeys(from *json.Decoder) []byte {
	var tree any
	_ = from.Decode(&tree) // what isn't JSON means null
	text, _ := json.Marshal(tree)
	return text
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// appendFloat spells a whole float as the integer that it equals. What JSON
// can't hold becomes null, since an event that can't be written stops its session.
func appendFloat(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case !isFinite(f):
		return append(dst, "null"...)
	case size != 0 && size < 1e-6 || size > maxSafeInteger:
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}
