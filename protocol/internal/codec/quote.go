package codec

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

// escapeMarks has its lowest set bit in the first byte of x that is a control character,
// quote or backslash. Subtracting borrows into a byte's high bit only if the byte is smaller.
func escapeMarks(x uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	control, quote, backslash := x-ones*0x20, (x^ones*'"')-ones, (x^ones*'\\')-ones
	return (control | quote | backslash) &^ x & highs
}

func isPlain(c byte) bool { return c >= 0x20 && c != '"' && c != '\\' }

// plainPrefix counts the bytes before the first that JSON escapes.
func plainPrefix(s []byte) int {
	n := 0
	for ; n+8 <= len(s); n += 8 {
		if marks := escapeMarks(load8(s[n:])); marks != 0 {
			return n + bits.TrailingZeros64(marks)/8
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
	dst = append(slices.Grow(dst, len(s)+2), '"')
	for {
		read, written := quoteWords(dst[len(dst):cap(dst)], s)
		if dst, s = dst[:len(dst)+written], s[read:]; s == "" {
			return append(dst, '"')
		}
		switch c := s[0]; {
		case isPlain(c):
			dst = append(dst, c)
		case shortEscapes[c] != 0:
			dst = append(dst, '\\', shortEscapes[c])
		default:
			const digits = "0123456789abcdef"
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
		s = s[1:]
	}
}

// quoteWords quotes the start of s, while whole words are left, fit, and need only short escapes.
func quoteWords(out []byte, s string) (read, written int) {
	for read+8 <= len(s) && written+9 <= len(out) {
		// Each word is stored whole; what follows an escape is then written over.
		x, to := load8(s[read:read+8]), out[written:written+9]
		binary.LittleEndian.PutUint64(to, x)
		marks := escapeMarks(x)
		if marks == 0 {
			read, written = read+8, written+8
			continue
		}
		n := bits.TrailingZeros64(marks) / 8 & 7
		escape := shortEscapes[byte(x>>(8*n))]
		if escape == 0 {
			return read + n, written + n
		}
		to[n], to[n+1] = '\\', escape
		read, written = read+n+1, written+n+2
	}
	return read, written
}
