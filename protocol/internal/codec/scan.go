package codec

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// The msgpack library believes the lengths that it reads, and has no limit on
// depth. So bytes from a peer are walked here before it sees them.

var errTruncated = errors.New("the msgpack ends in the middle of a value")

// token is the head of one msgpack value.
type token struct {
	code     byte
	payload  int // where a scalar's bytes start; an extension's start with its type
	next     int // where the next token starts
	children int // values inside an array, or keys and values inside a map
}

func isMap(code byte) bool {
	return msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32
}

func isArray(code byte) bool {
	return msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32
}

func isFloat(code byte) bool { return code == msgpcode.Float || code == msgpcode.Double }

func isInteger(code byte) bool {
	return msgpcode.IsFixedNum(code) || msgpcode.Uint8 <= code && code <= msgpcode.Int64
}

// IsString reports whether a value is a string.
func IsString(value []byte) bool { return len(value) > 0 && msgpcode.IsString(value[0]) }

// shapes gives, for the codes from 0xc0 to 0xdf, the width of the length field
// and the bytes that follow whatever it says.
var shapes = [32]struct{ width, fixed uint8 }{
	0x04: {1, 0}, 0x05: {2, 0}, 0x06: {4, 0}, // bin
	0x07: {1, 1}, 0x08: {2, 1}, 0x09: {4, 1}, // ext
	0x0a: {0, 4}, 0x0b: {0, 8}, // float
	0x0c: {0, 1}, 0x0d: {0, 2}, 0x0e: {0, 4}, 0x0f: {0, 8}, // uint
	0x10: {0, 1}, 0x11: {0, 2}, 0x12: {0, 4}, 0x13: {0, 8}, // int
	0x14: {0, 2}, 0x15: {0, 3}, 0x16: {0, 5}, 0x17: {0, 9}, 0x18: {0, 17}, // fixext
	0x19: {1, 0}, 0x1a: {2, 0}, 0x1b: {4, 0}, // str
	0x1c: {2, 0}, 0x1d: {4, 0}, // array
	0x1e: {2, 0}, 0x1f: {4, 0}, // map
}

func tokenAt(data []byte, at int) (token, error) {
	if at >= len(data) {
		return token{}, errTruncated
	}
	t := token{code: data[at], payload: at + 1}
	var length int64
	switch code := t.code; {
	case msgpcode.IsFixedNum(code):
	case code < 0xa0:
		length = int64(code & 0x0f)
	case code < 0xc0:
		length = int64(code & 0x1f)
	case code == 0xc1:
		return t, errors.New("the byte 0xc1 is not msgpack")
	default:
		shape := shapes[code-0xc0]
		if t.payload += int(shape.width); t.payload > len(data) {
			return t, errTruncated
		}
		for _, b := range data[at+1 : t.payload] {
			length = length<<8 | int64(b)
		}
		length += int64(shape.fixed)
	}
	if isMap(t.code) {
		length *= 2
	}
	if length > int64(len(data)-t.payload) { // a child takes at least a byte
		return t, errTruncated
	}
	if t.next = t.payload; isMap(t.code) || isArray(t.code) {
		t.children = int(length)
	} else {
		t.next += int(length)
	}
	return t, nil
}

// skip returns where the value at an offset ends.
func skip(data []byte, at int) (int, error) {
	for left := 1; left > 0; left-- {
		t, err := tokenAt(data, at)
		if err != nil {
			return 0, err
		}
		at, left = t.next, left+t.children
	}
	return at, nil
}

// Limits of [Scan].
const (
	MaxNesting = 32
	// MaxValues is the most keys and values that a caller accepts. Far past it, keys are not compared.
	MaxValues = 1 << 17
)

// Scan checks that data is exactly one value, nested within the limit, whose
// maps have distinct string keys. It returns the number of keys and values.
func Scan(data []byte) (int, error) {
	type level struct {
		left, firstKey int
		isMap          bool
	}
	var (
		levels [MaxNesting + 1]level
		keys   = make([]uint32, 0, 32) // where the keys of the open maps start
	)
	levels[0].left = 1
	at, count := 0, 0
	for depth := 0; depth >= 0; {
		open := &levels[depth]
		if open.left == 0 {
			if err := distinct(data, keys[open.firstKey:]); err != nil {
				return 0, err
			}
			keys, depth = keys[:open.firstKey], depth-1
			continue
		}
		t, err := tokenAt(data, at)
		if err != nil {
			return 0, err
		}
		if open.isMap && open.left%2 == 0 {
			if !msgpcode.IsString(t.code) {
				return 0, errors.New("a map has a key that is not a string")
			}
			// An input this large is refused for its size, so its keys need no memory.
			if count <= 2*MaxValues {
				keys = append(keys, uint32(at))
			}
		}
		open.left--
		at, count = t.next, count+1
		if isMap(t.code) || isArray(t.code) {
			if depth++; depth > MaxNesting {
				return 0, fmt.Errorf("values are nested more than %d deep", MaxNesting)
			}
			levels[depth] = level{t.children, len(keys), isMap(t.code)}
		}
	}
	if at != len(data) {
		return 0, fmt.Errorf("%d bytes follow the value; a frame holds exactly one map", len(data)-at)
	}
	return count, nil
}

func distinct(data []byte, keys []uint32) error {
	text := func(at uint32) []byte {
		t, _ := tokenAt(data, int(at))
		return data[t.payload:t.next]
	}
	slices.SortFunc(keys, func(a, b uint32) int { return bytes.Compare(text(a), text(b)) })
	for i := 1; i < len(keys); i++ {
		if key := text(keys[i]); bytes.Equal(key, text(keys[i-1])) {
			return fmt.Errorf("a map has the key %q twice", Clip(string(key)))
		}
	}
	return nil
}
