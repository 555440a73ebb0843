package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// FromJSON appends JSON as msgpack, in one pass, with no values in between.
// It is how a ledger's lines reach the wire unchanged, unknown fields included.
func FromJSON(dst, text []byte) ([]byte, error) {
	t := transcoder{packer: newPacker(dst), rest: text}
	defer t.release()
	if !t.value(0) || t.skipSpace() {
		return dst, fmt.Errorf("invalid JSON near byte %d", len(text)-len(t.rest))
	}
	return t.buf, t.err
}

type transcoder struct {
	*packer
	rest []byte
}

// skipSpace reports whether anything is left.
func (t *transcoder) skipSpace() bool {
	for len(t.rest) > 0 && (t.rest[0] == ' ' || t.rest[0] == '\n' || t.rest[0] == '\t' || t.rest[0] == '\r') {
		t.rest = t.rest[1:]
	}
	return len(t.rest) > 0
}

func (t *transcoder) take(word string) bool {
	if !t.skipSpace() || len(t.rest) < len(word) || string(t.rest[:len(word)]) != word {
		return false
	}
	t.rest = t.rest[len(word):]
	return true
}

func (t *transcoder) value(depth int) bool {
	switch {
	case depth > maxJSONDepth:
		return false
	case t.take(`"`):
		return t.string()
	case t.take("{"):
		return t.children(msgpcode.Map32, "}", depth)
	case t.take("["):
		return t.children(msgpcode.Array32, "]", depth)
	case t.take("true"):
		t.note(t.lib.EncodeBool(true))
	case t.take("false"):
		t.note(t.lib.EncodeBool(false))
	case t.take("null"):
		t.note(t.lib.EncodeNil())
	default:
		return t.number()
	}
	return true
}

// open writes a header whose length is not yet known, and returns where it is.
func (t *transcoder) open(code byte) int {
	t.buf = append(t.buf, code, 0, 0, 0, 0)
	return len(t.buf) - 4
}

func (t *transcoder) children(code byte, closing string, depth int) bool {
	length, count := t.open(code), uint32(0)
	for ; !t.take(closing); count++ {
		if count > 0 && !t.take(",") {
			return false
		}
		if code == msgpcode.Map32 && (!t.take(`"`) || !t.string() || !t.take(":")) {
			return false
		}
		if !t.value(depth + 1) {
			return false
		}
	}
	binary.BigEndian.PutUint32(t.buf[length:], count)
	return true
}

func (t *transcoder) number() bool {
	n := len(t.rest) - len(bytes.TrimLeft(t.rest, "+-.0123456789Ee"))
	digits := string(t.rest[:n])
	if i, err := strconv.ParseInt(digits, 10, 64); err == nil {
		t.note(t.lib.EncodeInt(i))
	} else if u, err := strconv.ParseUint(digits, 10, 64); err == nil {
		t.note(t.lib.EncodeUint(u))
	} else if f, err := strconv.ParseFloat(digits, 64); err == nil || f != 0 { // out of range is ±Inf
		t.note(t.lib.EncodeFloat64(f))
	} else {
		return false
	}
	t.rest = t.rest[n:]
	return true
}

func (t *transcoder) string() bool {
	n := plainPrefix(t.rest)
	if n < 32 && n < len(t.rest) && t.rest[n] == '"' {
		t.buf = append(append(t.buf, msgpcode.FixedStrLow|byte(n)), t.rest[:n]...)
		t.rest = t.rest[n+1:]
		return true
	}
	length := t.open(msgpcode.Str32)
	for ; n < len(t.rest) && t.rest[n] >= 0x20; n = plainPrefix(t.rest) {
		t.buf = append(t.buf, t.rest[:n]...)
		closed := t.rest[n] == '"'
		if t.rest = t.rest[n+1:]; closed {
			binary.BigEndian.PutUint32(t.buf[length:], uint32(len(t.buf)-length-4))
			return true
		}
		if !t.escape() {
			return false
		}
	}
	return false
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escape handles what follows a backslash.
func (t *transcoder) escape() bool {
	if len(t.rest) > 0 && unescaped[t.rest[0]] != 0 {
		t.buf, t.rest = append(t.buf, unescaped[t.rest[0]]), t.rest[1:]
		return true
	}
	r, ok := codeUnit(t.rest)
	if !ok {
		return false
	}
	t.rest = t.rest[5:]
	if utf16.IsSurrogate(r) && len(t.rest) > 0 && t.rest[0] == '\\' {
		if low, _ := codeUnit(t.rest[1:]); utf16.DecodeRune(r, low) != utf8.RuneError {
			r, t.rest = utf16.DecodeRune(r, low), t.rest[6:]
		}
	}
	t.buf = utf8.AppendRune(t.buf, r) // a lone surrogate becomes U+FFFD
	return true
}

// codeUnit reads a "u" and four hexadecimal digits.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < 5 || text[0] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(text[1:5]), 16, 16)
	return rune(n), err == nil
}
