package codec

import (
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// packer writes tagged types as msgpack. The library's own struct encoder
// can't tell an absent list from an empty one, which inputs do.
type packer struct {
	codec *Codec
	buf   []byte
	lib   *msgpack.Encoder
	err   error
}

var packers = sync.Pool{New: func() any {
	w := new(packer)
	w.lib = msgpack.NewEncoder(w)
	return w
}}

// AppendMsgpack appends a struct as a map whose first entry is key and value.
// A json.RawMessage anywhere in it is written as the value that it spells.
func (c *Codec) AppendMsgpack(dst []byte, key, value string, pointer any) ([]byte, error) {
	w := newPacker(dst)
	defer w.release()
	w.codec = c
	w.object(reflect.ValueOf(pointer).Elem(), key, value)
	return w.buf, w.err
}

func newPacker(dst []byte) *packer {
	w := packers.Get().(*packer)
	w.buf, w.err = dst, nil
	return w
}

func (w *packer) release() {
	w.buf = nil
	packers.Put(w)
}

func (w *packer) Write(p []byte) (int, error) {
	if need := len(w.buf) + len(p); need > cap(w.buf) {
		// Doubling leaves less garbage behind a large frame than append's own growth, and what follows a long text should fit too.
		w.buf = append(make([]byte, 0, max(need+need/16, 2*cap(w.buf))), w.buf...)
	}
	w.buf = append(w.buf, p...)
	return len(p), nil
}

func (w *packer) WriteByte(b byte) error {
	w.buf = append(w.buf, b)
	return nil
}

func (w *packer) note(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *packer) json(text []byte) {
	if len(text) == 0 {
		w.note(w.lib.EncodeNil())
		return
	}
	var err error
	w.buf, err = FromJSON(w.buf, text)
	w.note(err)
}

func (w *packer) value(v reflect.Value) {
	switch v.Type() {
	case w.codec.Raw:
		w.buf = append(w.buf, v.Bytes()...)
	case jsonType:
		w.json(v.Bytes())
	case timeType:
		w.note(w.lib.EncodeString(timeOf(v).Format(time.RFC3339Nano)))
	default:
		w.byKind(v)
	}
}

func (w *packer) byKind(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			w.note(w.lib.EncodeNil())
		} else {
			w.value(v.Elem())
		}
	case reflect.Bool:
		w.note(w.lib.EncodeBool(v.Bool()))
	case reflect.Int, reflect.Int32, reflect.Int64:
		w.note(w.lib.EncodeInt(v.Int()))
	case reflect.Uint, reflect.Uint32, reflect.Uint64:
		w.note(w.lib.EncodeUint(v.Uint()))
	case reflect.Float64:
		w.note(w.lib.EncodeFloat64(v.Float()))
	case reflect.String:
		w.note(w.lib.EncodeString(v.String()))
	case reflect.Slice:
		w.note(w.lib.EncodeArrayLen(v.Len()))
		for i := range v.Len() {
			w.value(v.Index(i))
		}
	case reflect.Map:
		w.note(w.lib.EncodeMapLen(v.Len()))
		for _, key := range sortedKeys(v) {
			w.value(key)
			w.value(v.MapIndex(key))
		}
	case reflect.Struct:
		if union := w.codec.union(v.Type()); union != nil {
			text, err := union.JSON(v)
			w.note(err)
			w.json(text)
		} else {
			w.object(v)
		}
	default:
		w.note(fmt.Errorf("a %s has no form on the wire", v.Type()))
	}
}

// object writes a struct, after any keys and values that are to go first.
func (w *packer) object(v reflect.Value, first ...string) {
	fields, count := layoutOf(v.Type()).fields, 0
	for _, f := range fields {
		if _, present := f.of(v); present {
			count++
		}
	}
	w.note(w.lib.EncodeMapLen(count + len(first)/2))
	for _, text := range first {
		w.note(w.lib.EncodeString(text))
	}
	for _, f := range fields {
		if value, present := f.of(v); present {
			w.note(w.lib.EncodeString(f.name))
			w.value(value)
		}
	}
}
