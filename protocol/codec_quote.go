package protocol

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

// All of a child's output passes through here, so strings are scanned eight bytes at a time.

func load8[T string | []byte](b T) uint64 {
	_ = b[7]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// plainBytes counts the bytes of x before the first control character, quote or
// backslash. Subtracting borrows into a byte's high bit only if the byte is smaller.
func plainBytes(x uint64) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	control, quote, backslash := x-ones*0x20, (x^ones*'"')-ones, (x^ones*'\\')-ones
	return bits.TrailingZeros64((control|quote|backslash)&^x&highs) / 8
}

func isPlain(c byte) bool { return c >= 0x20 && c != '"' && c != '\\' }

// plainPrefix counts the bytes before the first that JSON escapes.
func plainPrefix(s []byte) int {
	n := 0
	for ; n+8 <= len(s); n += 8 {
		if plain := plainBytes(load8(s[n:])); plain < 8 {
			return n + plain
		}
	}
	for n < len(s) && isPlain(s[n]) {
		n++
	}
	return n
}

var shortEscapes = [256]byte{'\n': 'n', '\t': 't', '\r': 'r', '"': '"', '\\': '\\'}

func appendQuoted(dst []byte, s string) []byte {
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\ufffd")
	}
	dst = append(dst, '"')
	for len(s) > 0 {
		// Each word is stored whole; what follows an escape is then written over.
		dst = slices.Grow(dst, len(s))
		out, n := dst[len(dst):len(dst)+len(s)], 0
		for ; n+8 <= len(s); n += 8 {
			x := load8(s[n:])
			binary.LittleEndian.PutUint64(out[n:], x)
			if plain := plainBytes(x); plain < 8 {
				n += plain
				break
			}
		}
		for ; n < len(s) && isPlain(s[n]); n++ {
			out[n] = s[n]
		}
		if dst = dst[:len(dst)+n]; n == len(s) {
			break
		}
		if c := s[n]; shortEscapes[c] != 0 {
			dst = append(dst, '\\', shortEscapes[c])
		} else {
			const digits = "0123456789abcdef"
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
		s = s[n+1:]
	}
	return append(dst, '"')
}
