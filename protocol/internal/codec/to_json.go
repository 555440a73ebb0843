package codec

import (
	"strconv"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// maxJSONDepth bounds the recursion of both transcoders.
const maxJSONDepth = 10_000

// appendJSON transcodes the next msgpack value.
func (d *decoder) appendJSON(dst []byte, depth int) ([]byte, *FieldError) {
	t, err := d.peek()
	switch {
	case err != nil:
		return dst, err
	case depth > maxJSONDepth:
		return dst, Invalid("is nested too deeply")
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
		return appendFloat(dst, f), malformed(err)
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

func (d *decoder) appendJSONChildren(dst []byte, t token, depth int) ([]byte, *FieldError) {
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
		var err *FieldError
		if dst, err = d.appendJSON(dst, depth+1); err != nil {
			return dst, err
		}
		if isMap(t.code) && i%2 == 0 && dst[start] != '"' {
			return dst, Invalid("must be a map with string keys")
		}
	}
	return append(dst, brackets[1]), nil
}
